//go:build linux

package trash

import (
	"context"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash/trashtest"
)

// watched starts a watcher, and returns once checkpoints go by it. Only a scan asks about the skipped folder "probe".
func watched(t *testing.T, pairs ...string) (r *rig, o CheckpointOptions, scans *atomic.Int64, ended chan error) {
	r, scans, ended = newRig(t), new(atomic.Int64), make(chan error, 1)
	if !r.sourceDir.HasTrueFolderTimes() {
		t.Skip("the temporary folder is on a filesystem that is not watched")
	}
	r.put(append(pairs, "probe/x", "")...)
	o = CheckpointOptions{Watched: true, Skip: func(path string) bool {
		if path == "probe" {
			scans.Add(1)
		}
		return path == "probe"
	}}
	r.checkpointWith(o)
	ctx, cancel := context.WithCancel(context.Background())
	s := sure(Open(r.source, r.folders()))
	go func() { ended <- s.Watch(ctx, time.Hour); close(ended) }()
	t.Cleanup(func() { cancel(); r.must(<-ended) })
	for tries := 0; scans.Swap(0) > 0; tries++ {
		if tries == 1000 {
			t.Fatal("checkpoints still scan")
		}
		time.Sleep(5 * time.Millisecond)
		r.checkpointWith(o)
	}
	return r, o, scans, ended
}

func TestWatcherSparesTheScanAndMissesNothing(t *testing.T) {
	r, o, scans, _ := watched(t, "src/a", "old", "mapped", "old", "linked", "old")
	finds := func(want string) {
		t.Helper()
		equal(r, "the changes", describeChanges(r.only(r.checkpointWith(o)).Changes), want)
	}
	r.put("src/a", "new", "new/deep/b", "1")
	finds("created new, created new/deep, created new/deep/b, modified src/a")
	r.put("new/deep/b", "before it has a watch")
	finds("modified new/deep/b")
	r.put("new/deep/b", "with one")
	finds("modified new/deep/b")
	r.sh("rm -r new; mkdir -p new/deep; echo > new/deep/c")
	finds("deleted new/deep/b, created new/deep/c")
	r.sh("rm new/deep/c")
	finds("deleted new/deep/c")

	mapping := sure(unix.Mmap(int(r.open("mapped").Fd()), 0, 3, unix.PROT_WRITE, unix.MAP_SHARED))
	defer func() { r.must(unix.Munmap(mapping)) }()
	copy(mapping, "new")
	finds("modified mapped")
	if scans.Load() > 2 { // An answer may come late on a busy machine.
		t.Errorf("%d scans", scans.Load())
	}

	r.sh("ln linked ../outside; echo 1 > linked")
	finds("modified linked")
	r.sh("echo 2 > ../outside")
	finds("modified linked")
	r.sh("mv src lib")
	finds("renamed lib from src")
	r.put("lib/a", "after a move")
	finds("modified lib/a")
}

func TestWatchedCheckpointsGiveEveryEarlierTree(t *testing.T) {
	r, o, _, _ := watched(t, "f", "f")
	r.must(os.RemoveAll(r.abs("probe")))
	sure(r.Checkpoint(t.Context(), o)) // As unseen work, that makes no operation.
	random := rand.New(rand.NewPCG(uint64(trashtest.Size(t, "GUARDIAN_TEST_SEED", 1)), 0))
	var trees []trashtest.Tree
	for range 30 {
		trees = append(trees, r.tree())
		r.changeRandomly(random)
		r.only(r.checkpointWith(o))
	}
	r.findsNothing()
	r.undoOneByOne(trees)
}

func TestWatcherEndsWithItsBaseline(t *testing.T) {
	r, _, _, ended := watched(t, "f", "f")
	r.must(sure(r.Baseline()).Drop(t.Context()))
	r.must(<-ended)
}

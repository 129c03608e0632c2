//go:build linux

package trash

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/trashtest"
)

// TestCheckpointToBeKilled is the process that TestKilledCheckpointsLoseNothing starts.
func TestCheckpointToBeKilled(t *testing.T) {
	top := os.Getenv("GUARDIAN_TEST_CHECKPOINT_IN")
	if top == "" {
		t.Skip("another test runs it")
	}
	r := rigIn(t, top)
	var steps atomic.Int64
	failAt(t, func(string) error {
		if strconv.FormatInt(steps.Add(1), 10) == os.Getenv("GUARDIAN_TEST_KILL_AT") {
			return syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		return nil
	})
	r.checkpoint()
}

func (r *rig) changeRandomly(random *rand.Rand) {
	for range 5 {
		for _, a := range trashtest.Random(random, r.source) {
			_ = a.Apply(r.source) // not every change can be made
		}
	}
	r.must(os.RemoveAll(r.abs("count")))
	r.put("count", fmt.Sprint(random.Uint64()))
}

// undoOneByOne checks that each tree is one operation away from the next, so that none was recorded twice or in part.
func (r *rig) undoOneByOne(trees []trashtest.Tree) {
	r.Helper()
	operations := sure(r.Operations(OpQuery{}))
	equal(r, "operations", len(operations), len(trees))
	for i, tree := range slices.Backward(trees) {
		r.undoExactly(UndoOptions{Op: operations[len(trees)-1-i].ID}, tree)
	}
	equal(r, "temporary files", fmt.Sprint(sure(filepath.Glob(r.poolPlace+"/incoming/*"))), "[]")
}

func TestKilledCheckpointsLoseNothing(t *testing.T) {
	r, random := covered(t, "f", "f"), rand.New(rand.NewPCG(uint64(trashtest.Size(t, "GUARDIAN_TEST_SEED", 1)), 0))
	var trees []trashtest.Tree
	for range trashtest.Size(t, "GUARDIAN_TEST_KILLS", 15) {
		trees = append(trees, r.tree())
		r.changeRandomly(random)
		child := exec.Command(os.Args[0], "-test.run=^TestCheckpointToBeKilled$")
		child.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "GUARDIAN_TEST_CHECKPOINT_IN="+r.top, fmt.Sprint("GUARDIAN_TEST_KILL_AT=", 1+random.IntN(18)))
		if out, _ := child.CombinedOutput(); child.ProcessState.ExitCode() > 0 {
			t.Fatalf("%s", out)
		}
		r.checkpoint()
	}
	r.undoOneByOne(trees)
}

func TestCheckpointOnAFullDiskLosesNothing(t *testing.T) {
	r, random := covered(t, "f", "f"), rand.New(rand.NewPCG(1, 0))
	r.OnError(func(error) {})
	var trees []trashtest.Tree
	for full := range int64(18) {
		trees = append(trees, r.tree())
		r.changeRandomly(random)
		var steps atomic.Int64
		failAt(t, func(string) error {
			if steps.Add(1) > full {
				return syscall.ENOSPC
			}
			return nil
		})
		_, err := r.Checkpoint(t.Context(), CheckpointOptions{Charge: func(string) Info { return Info{Command: "call"} }})
		r.Logf("full from step %d: %v", full, err)
		failAt(t, func(string) error { return nil })
		r.checkpoint()
	}
	r.undoOneByOne(trees)
}

func TestParallelCheckpointsRecordEachChangeOnce(t *testing.T) {
	r := covered(t, "0", "old", "1", "old", "2", "old", "3", "old")
	var agents sync.WaitGroup
	var changes atomic.Int64
	for i := range 4 {
		agents.Go(func() {
			s := sure(Open(r.source, r.folders()))
			defer func() { sure(0, s.Close()) }()
			sure(0, os.Remove(r.abs(strconv.Itoa(i))))
			for _, op := range sure(s.Checkpoint(t.Context(), CheckpointOptions{})).Operations {
				changes.Add(int64(len(sure(s.Changes(op.ID)))))
			}
		})
	}
	agents.Wait()
	equal(r, "changes", changes.Load(), 4)
	r.undo(UndoOptions{Since: time.Unix(1, 0)})
	r.has("3", "old")
}

func TestCheckpointThatRunsOutOfTimeIsNotComplete(t *testing.T) {
	r := newRig(t)
	r.put("a", "a", "b", "b", "c", "c")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := r.Checkpoint(ctx, CheckpointOptions{Begin: true})
	r.fails(err, context.Canceled)
	equal(r, "after no scan", sure(r.Baseline()).Status, BaselineNone)

	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	failAt(t, func(string) error { cancel(); return nil })
	equal(r, "the status", sure(r.Checkpoint(ctx, CheckpointOptions{Begin: true})).Baseline.Status, BaselineMaking)
	b := sure(r.Baseline())
	equal(r, "after one copy", fmt.Sprint(b.Status, " ", b.Covers("a"), b.Covers("b")), "being made true false")

	r.sh("rm a; echo new > b")
	op := r.recorded()
	equal(r, "the changes", describeChanges(op.Changes), "deleted a")
	equal(r, "not kept", op.NotKept[0].Path, "b")
	equal(r, "in the end", sure(r.Baseline()).Status, BaselineComplete)
}

func TestDamagedBaselineIsMadeAgain(t *testing.T) {
	r := covered(t, "f", "old")
	manifest := sure(filepath.Glob(r.poolPlace + "/baselines/*/manifest"))[0]
	whole := sure(os.ReadFile(manifest))
	r.must(os.WriteFile(manifest, append(slices.Clone(whole), "a torn frame"...), 0o600))
	r.put("f", "new")
	equal(r, "after a torn write", r.kept(r.recorded().Changes[0].Item), "old")

	r.must(os.WriteFile(manifest, whole[:len(whole)/2], 0o600))
	equal(r, "the status", sure(r.Baseline()).Status, BaselineNone)
	equal(r, "began", r.checkpoint().Began, true)
}

func TestMissingCopyIsNamedAndTheFileStays(t *testing.T) {
	r := covered(t, "f", "old")
	r.must(os.RemoveAll(r.poolPlace + "/objects"))
	r.put("f", "new")
	op := r.recorded()
	equal(r, "changes and losses", fmt.Sprint(len(op.Changes), " ", op.NotKept[0].Path), "0 f")
}

func TestCheckpointsOutliveAPowerCut(t *testing.T) {
	r := newPoweredRig(t, "small", "first", "large", large())
	r.checkpoint()
	r.put("small", "second", "large", large()+"2")
	r.recorded()
	r.put("small", "x", "large", "x")
	r.cut()
	r.recorded()
	r.keeps("small", "second", "first")
	r.keeps("large", large()+"2", large())
}

func TestDeleteOnARealFullDiskIsRecorded(t *testing.T) {
	disk := trashtest.Disk(t, 32<<20, "mkfs.ext4", "-q", "-m0")
	r := rigIn(t, disk)
	r.put("dir/a", "a", "dir/b", large(), "c", "old")
	r.checkpoint()
	r.sh("rm -r dir; echo new > c")
	trashtest.Fill(t, disk)
	equal(r, "the changes", describeChanges(r.recorded().Changes), "modified c, deleted dir, deleted dir/a, deleted dir/b")
	equal(r, "left out", sure(r.Baseline()).LeftOut[0].Why, GapNoRoom)
	r.must(os.Remove(filepath.Join(disk, "filler")))
	r.findsNothing()
	r.undo(UndoOptions{})
	r.has("dir/b", large())
	r.has("c", "old")
}

//go:build linux

package fusefs

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// waiting starts a request, and returns once it waits for a claim.
func (f *fixture) waiting(request func() fuse.Status) <-chan fuse.Status {
	f.Helper()
	waiters := func() (count int) {
		f.nodes.Lock()
		defer f.nodes.Unlock()
		for _, c := range f.nodes.claims.claims {
			if !c.granted {
				count++
			}
		}
		return count
	}
	before, done := waiters(), make(chan fuse.Status, 1)
	go func() { done <- request() }()
	for waiters() == before {
		if len(done) > 0 {
			f.Fatal("the request did not wait")
		}
		time.Sleep(time.Millisecond)
	}
	return done
}

func TestAFoldersMoveHoldsUpOnlyWhatIsBelowIt(t *testing.T) {
	f := newFixture(t, "busy/sub/large", "busy/small", "other/file", "top")
	busy, other, top := f.node("busy"), f.node("other/file"), f.node("top")
	longCopy, err := f.nodes.claim(using(f.node("busy/sub/large"), nil), nil)
	f.must(err)
	f.find("busy/small")
	f.expect("a rename beside the copy", f.renameIn(busy.id, "small", "tiny"), fuse.OK)

	move := f.waiting(func() fuse.Status { return f.renameIn(fuse.FUSE_ROOT_ID, "busy", "moved") })
	behindMove := f.waiting(func() fuse.Status { return f.renameIn(busy.id, "tiny", "last") })
	f.expect("another folder's move", f.renameIn(fuse.FUSE_ROOT_ID, "other", "elsewhere"), fuse.OK)
	if got := f.readNode(other.id) + " " + f.readNode(top.id); got != "other/file top" {
		t.Errorf("read %q", got)
	}

	f.nodes.release(longCopy)
	f.expect("the move", <-move, fuse.OK)
	f.expect("the request behind it", <-behindMove, fuse.OK)
	_, err = os.Stat(filepath.Join(f.Source, "moved/last"))
	f.must(err)
}

func TestAKilledCallerStopsWaitingAndLeavesNoClaim(t *testing.T) {
	f := newFixture(t, "d/large", "d/small")
	longCopy, err := f.nodes.claim(using(f.node("d/large"), nil), nil)
	f.must(err)
	defer f.nodes.release(longCopy)
	_, err = f.nodes.claim(claim{moves: [2]*node{f.node("d")}}, func() bool { return true })
	if !errors.Is(err, unix.EINTR) {
		t.Fatalf("got %v", err)
	}
	if got := f.readNode(f.find("d/small").NodeId); got != "d/small" {
		t.Errorf("read %q", got)
	}
}

// renameIn renames within one folder.

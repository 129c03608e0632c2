//go:build linux

package trash

import (
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// save replaces a file as an editor in the source does.
func (r *rig) save(path, text string) {
	r.put(path+".save", text)
	r.must(os.Rename(r.abs(path+".save"), r.abs(path)))
}

func (r *rig) holdsPrecious(text string) bool {
	for _, entry := range r.tree() {
		if entry.Content == trashtest.Sum([]byte(text)) {
			return true
		}
	}
	return slices.ContainsFunc(sure(r.Items(ItemQuery{Path: ".", All: true})), func(item Item) bool {
		return r.kept(item.ID) == text && item.Class == Precious && item.Bytes == int64(len(text))
	})
}

func TestASaveInTheSourceAtAnyStepOfAChangeSurvives(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	type race struct {
		before, change []act
		saved          string
		cannotExchange bool
	}
	linked := slices.Concat(makeFile("made", "made"), one(trashtest.Link, "made", "twin"))
	for name, c := range map[string]race{
		"rename over it":                      {change: mv("new", "f"), saved: "f"},
		"rename over it, without an exchange": {change: mv("new", "f"), saved: "f", cannotExchange: true},
		"rename it over another":              {change: mv("new", "f"), saved: "new"},
		"rename to a free name":               {change: mv("new", "free"), saved: "free"},
		"remove":                              {change: rm("f"), saved: "f"},
		"remove a scratch file":               {before: makeFile("made", "made"), change: rm("made"), saved: "made"},
		"remove a further name":               {before: linked, change: rm("made"), saved: "made"},
	} {
		t.Run(name, func(t *testing.T) {
			for at, reached := 1, true; reached; at++ {
				r := newRig(t)
				r.upkeep.stopped = true // only the change takes steps
				r.noExchange.Store(c.cannotExchange)
				r.by = By{Process: 1}
				r.put("f", "old", "new", "newer")
				op, count := r.Begin(Info{}), 0
				r.in(op, c.before)
				failAt(t, func(string) error {
					if count++; count == at {
						r.save(c.saved, "the person's save")
					}
					return nil
				})
				r.in(op, c.change)
				reached = count >= at
				fsys.FailStep.Store(nil)
				r.must(op.End())
				if reached && !r.holdsPrecious("the person's save") {
					t.Fatalf("a save at step %d is lost", at)
				}
			}
		})
	}
}

func TestASaveInPlaceWhileTheOldContentIsCopiedIsKeptToo(t *testing.T) {
	for _, change := range [][]act{overwrite("f", "agent"), writeAt("f", 0, "agent")} {
		r := newRig(t)
		r.put("f", "old")
		once(t, "copy", func() { r.put("f", "the person's save") })
		r.run(change)
		r.keeps("f", "the person's save", "old")
	}
}

func TestAFolderThatTakesAFilesNameStays(t *testing.T) {
	for _, change := range [][]act{rm("f"), mv("new", "f")} {
		r := newRig(t)
		r.put("f", "old", "new", "newer")
		once(t, "change", func() {
			r.must(os.Remove(r.abs("f")))
			r.put("f/inside", "the person's")
		})
		r.fails(r.apply(r.Begin(Info{}), change[0]), syscall.EISDIR)
		r.has("f/inside", "the person's")
		r.has("new", "newer")
		equal(t, "names of the new file", r.stat("new").Nlink, 1)
	}
}

func TestARenameOutOfAReadOnlyFolderChangesNothing(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may change any folder")
	}
	r := newRig(t)
	r.put("f", "old", "closed/new", "newer")
	r.must(os.Chmod(r.abs("closed"), 0o555))
	defer func() { r.must(os.Chmod(r.abs("closed"), 0o755)) }()
	before := r.tree()
	r.fails(r.apply(r.Begin(Info{}), mv("closed/new", "f")[0]), syscall.EACCES)
	r.isTree(before)
}

func TestAFileWhoseCopyCannotBeSyncedIsNotRenamedOver(t *testing.T) {
	r := newRig(t)
	r.must(os.Mkdir(r.abs("nested"), 0o755))
	if err := syscall.Mount("tmpfs", r.abs("nested"), "tmpfs", 0, ""); err != nil {
		t.Skipf("this user cannot mount: %v", err)
	}
	defer func() { r.must(syscall.Unmount(r.abs("nested"), syscall.MNT_DETACH)) }()
	r.upkeep.stopped = true
	r.put("nested/f", "old", "nested/new", "newer")
	failAt(t, func(step string) error {
		if step == "sync" {
			return syscall.EIO
		}
		return nil
	})
	op := r.Begin(Info{})
	r.fails(r.apply(op, mv("nested/new", "nested/f")[0]), syscall.EIO)
	r.has("nested/f", "old")
	fsys.FailStep.Store(nil)
	r.in(op, mv("nested/new", "nested/f"))
	r.keeps("nested/f", "old")
}

func TestARenameOnAFullDiskSparesASaveUnderItsFirstName(t *testing.T) {
	r := newRig(t)
	r.put("draft", "new", "final", "old", "saved", "saved meanwhile")
	var swapped atomic.Bool
	failAt(t, func(step string) error {
		if step == "changed" && !swapped.Swap(true) {
			r.must(os.Rename(r.abs("saved"), r.abs("draft")))
		}
		if step == "folder" && swapped.Load() {
			return syscall.ENOSPC
		}
		return nil
	})
	r.run(mv("draft", "final"))
	r.has("final", "new")
	r.has("draft", "saved meanwhile")
}

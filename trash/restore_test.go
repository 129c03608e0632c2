//go:build linux

package trash

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

func TestRestore(t *testing.T) {
	r := newRig(t)
	r.put("private/deep/a", "a", "private/b", "b", "notes", "first", "gone", "gone")
	r.must(os.Chmod(r.abs("private"), 0o700))
	before := r.tree()
	r.run(rm("private/deep/a", "private/deep", "private/b", "private"))
	folder := sure(r.Items(ItemQuery{}))
	if len(folder) != 1 || folder[0].Path != "private" || folder[0].Tally != (Tally{Files: 2, Bytes: 2}) {
		t.Fatalf("listed as %+v", folder)
	}
	equal(t, "members", sure(r.Reader().Members(folder[0].ID, 0))[1].Path, "private/deep/a")
	equal(t, "exported", sure(r.Reader().Export(folder[0].ID, filepath.Join(r.top, "out/copy"))), Tally{Files: 2, Bytes: 2})
	r.has("../out/copy/deep/a", "a")
	r.restore("private/deep/a")
	equal(t, "the parent's mode", r.stat("private").Mode&fsys.ModePerm, 0o700)
	equal(t, "the rest", r.restore("private").Tally, Tally{Files: 1, Bytes: 1})
	equal(t, "differences", before.Timeless().Diff(r.tree().Timeless()), "")
	equal(t, "items left", len(sure(r.Items(ItemQuery{}))), 0)

	r.run(overwrite("notes", "oops"))
	r.run(writeAt("notes", 4, " and more"))
	equal(t, "what the restore replaced", r.kept(r.restore("notes").Replaced), "oops and more")
	r.has("notes", "first")

	r.run(rm("gone"))
	r.put("gone", "another")
	id := sure(r.Newest("gone")).ID
	for to, want := range map[string]error{"": ErrOccupied, "notes": ErrOccupied, "notes/below": ErrOccupied, "secret": syscall.EACCES} {
		_, err := r.Restore(r.Context(), id, RestoreOptions{To: to, Check: func(string, Stat) error { return syscall.EACCES }})
		r.fails(err, want)
	}
	if _, err := r.Restore(r.Context(), id, RestoreOptions{To: "../out/escape"}); err == nil {
		t.Fatal("restored outside the source")
	}
	sure(r.Restore(r.Context(), id, RestoreOptions{To: "new/place"}))
	r.has("new/place", "gone")
	_, err := r.Restore(r.Context(), id, RestoreOptions{})
	r.fails(err, ErrNotFound)
}

func TestRestoreOfAFolderIsExactAndFollowsNoLink(t *testing.T) {
	r := newRig(t)
	r.put("d/e/f", "1", "x/y", "2")
	r.run(one(trashtest.Symlink, "d/link", "e/f"), mkdir("d/empty"), chmod("d/e", 0o750), []act{{Verb: trashtest.Xattr, Path: "d", To: "user.k", Data: []byte("v")}})
	before := r.tree()
	r.run(rm("d/e/f", "d/e", "d/link", "d/empty", "d"))
	r.restore("d")
	before["."] = r.tree()["."]
	r.isTree(before)

	r.run(rm("x/y"))
	r.run(rm("x"), one(trashtest.Symlink, "x", r.top))
	_, err := r.Restore(r.Context(), sure(r.Newest("x/y")).ID, RestoreOptions{})
	r.fails(err, ErrOccupied)
	r.run(rm("x"))
	sure(r.Restore(r.Context(), sure(r.Items(ItemQuery{All: true}))[1].ID, RestoreOptions{}))
	r.has("x/y", "2")
}

func TestRollBack(t *testing.T) {
	r := newRig(t)
	r.put("d/sub/a", "a", "d/b", "b", "edited", "my edits")
	before, op := r.tree(), r.Begin(Info{})
	r.in(op, rm("d/sub/a", "d/sub", "d/b", "edited"), makeFile("edited", "committed"))
	r.by.Class = Disposable
	r.in(op, makeFile("d/lock", "x"), rm("d/lock"))
	result := sure(r.RollBack(t.Context(), op.ID(), nil))
	r.isTree(before)
	if !slices.Contains(result.Paths, "d/sub/a") {
		t.Fatal(result.Paths)
	}
	r.keeps("edited", "committed")
	equal(t, "a second roll-back", len(sure(r.RollBack(t.Context(), op.ID(), nil)).Steps), 0)
	r.must(op.End())
	r.must(op.Note("denied", "d", "by a person"))
	equal(t, "note", sure(r.Operation(op.ID())).Notes[0].Kind, "denied")
	_, err := r.Undo(r.Context(), UndoOptions{})
	r.fails(err, ErrNothingToUndo)
}

func TestUndoSinceATimeWithinAHoldLeavesItsRollBack(t *testing.T) {
	r := newRig(t)
	r.put("held", "1", "later", "2")
	op := r.Begin(Info{})
	r.in(op, rm("held"))
	r.must(op.End())
	waiting := time.Unix(0, r.now())
	sure(r.RollBack(t.Context(), op.ID(), nil))
	r.run(rm("later"))
	r.undo(UndoOptions{Since: waiting})
	r.has("held", "1")
	r.has("later", "2")
}

func TestUndoOfACommandThatWentOnAfterItsRollBack(t *testing.T) {
	r := newRig(t)
	r.put("old", "1")
	before, op := r.tree(), r.Begin(Info{})
	r.in(op, mkdir("tmp"), makeFile("tmp/a", "2"), rm("tmp/a", "old"))
	sure(r.RollBack(t.Context(), op.ID(), nil))
	r.has("tmp/a", "2")
	r.in(op, makeFile("tmp/b", "3"))
	r.must(op.End())
	r.undo(UndoOptions{})
	equal(t, "differences", before.Timeless().Diff(r.tree().Timeless()), "")
}

func TestRollBackOfPartOfAScript(t *testing.T) {
	r := newRig(t)
	r.put("switched", "1", "d/a", "2", "taken", "3")
	before, op := r.tree(), r.Begin(Info{})
	op.Cut(Command{Line: "git switch"})
	r.in(op, rm("switched"))
	op.Cut(Command{Line: "rm"})
	r.in(op, rm("d/a", "taken"), mv("d", "e"), makeFile("made", "4"), rm("made"))
	r.must(op.End())
	other := r.run(makeFile("taken", "someone else's"))
	result := sure(r.RollBack(t.Context(), op.ID(), func(c Command) bool { return c.Line == "git switch" }))
	equal(t, "skipped", len(result.Skipped), 1)
	r.has("e/a", "2")
	r.has("made", "4")
	r.has("taken", "someone else's")
	r.lacks("switched")
	equal(t, "first undone", r.undo(UndoOptions{}).Operations[0].ID, other)
	r.undo(UndoOptions{})
	equal(t, "differences", before.Timeless().Diff(r.tree().Timeless()), "")
}

func TestWhatARestoreOfADisposableVersionReplacesIsPrecious(t *testing.T) {
	r := newRig(t)
	r.put("out", "built", "new", "rebuilt")
	r.by.Class = Disposable
	r.run(mv("new", "out"))
	r.put("out", "my notes")
	replaced := r.restore("out").Replaced
	sure(r.Purge(t.Context(), PurgeOptions{Disposable: true}))
	equal(t, "what was replaced", r.kept(replaced), "my notes")
}

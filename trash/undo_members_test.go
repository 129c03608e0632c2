//go:build linux

package trash

import (
	"testing"

	"github.com/guardian-fs/guardian/trash/trashtest"
)

// withRemovedTree returns the tree as it was, and the operation that then removed a folder in one piece.
func withRemovedTree(t *testing.T) (r *rig, before trashtest.Tree, id string) {
	r = newRig(t)
	r.put("top/dir/a", "1", "top/dir/b", "2", "top/dir/private/c", "3", "top/dir/private/d", "4")
	r.sh("cd top/dir; chmod 700 private; chmod 600 private/c; ln -s c private/link; mkdir private/empty")
	return r, r.tree(), r.removeTree("top/dir")
}

func (r *rig) removeTree(path string) string {
	op := r.Begin(Info{Command: "guardian rm"})
	sure(op.RemoveTree(Precious, path))
	r.must(op.End())
	return op.ID()
}

func TestUndoOfAPathInAFolderThatWentInOnePiece(t *testing.T) {
	r, before, id := withRemovedTree(t)
	r.undo(UndoOptions{Op: id, Paths: []string{"top/dir/private/c"}})
	r.has("top/dir/private/c", "3")
	r.lacks("top/dir/private/d")
	equal(r, "the folder's mode", r.stat("top/dir/private").Mode&0o777, 0o700)
	_, err := r.Undo(t.Context(), UndoOptions{Op: id, Paths: []string{"top/dir/never"}})
	r.fails(err, ErrNothingToUndo)

	r.undo(UndoOptions{Op: id, Paths: []string{"top/dir/private"}})
	r.has("top/dir/private/d", "4")
	r.lacks("top/dir/a")
	r.undo(UndoOptions{Op: id})
	before.Timeless().Equal(t, r.tree().Timeless())
}

func TestUndoOfAMemberCanBeUndone(t *testing.T) {
	r, before, id := withRemovedTree(t)
	part := r.undo(UndoOptions{Op: id, Paths: []string{"top/dir/a"}})
	r.undo(UndoOptions{Op: part.Op})
	r.lacks("top/dir")
	r.undo(UndoOptions{Op: id})
	before.Timeless().Equal(t, r.tree().Timeless())
}

func TestTheRestOfAFolderOverwritesNoMemberThatWasEdited(t *testing.T) {
	r, _, id := withRemovedTree(t)
	r.undo(UndoOptions{Op: id, Paths: []string{"top/dir/a"}})
	r.put("top/dir/a", "mine")
	result, _ := r.Undo(t.Context(), UndoOptions{Op: id})
	equal(r, "the conflict", result.Conflicts[0].Path, "top/dir/a")
	r.has("top/dir/a", "mine")
	r.lacks("top/dir/b")
}

func TestUndoOfAMemberGoesOnToItsEarlierChanges(t *testing.T) {
	r := newRig(t)
	r.put("dir/a", "first", "dir/b", "first")
	edit := r.run(overwrite("dir/a", "second"), overwrite("dir/b", "second"), makeFile("dir/new", "x"))
	r.undo(UndoOptions{Op: r.removeTree("dir"), Also: []string{edit}, Paths: []string{"dir/a", "dir/new"}})
	r.has("dir/a", "first")
	r.lacks("dir/b")
	r.lacks("dir/new")
}

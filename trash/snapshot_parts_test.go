//go:build linux

package trash

import (
	"errors"
	"os"
	"testing"
)

func TestUndoMakesTheFoldersAboveASnapshot(t *testing.T) {
	r := newRig(t)
	r.put("env/lib/deep/mine/a", "1", "env/bin/b", "2", "stays/c", "3")
	r.must(os.Chmod(r.abs("env/lib"), 0o700))
	before, op := r.tree(), r.Begin(Info{})
	r.must(errors.Join(op.Snapshot(Precious, "env/bin/b"), op.Snapshot(Precious, "env/lib/deep/mine"), op.Snapshot(Precious, "stays/c"), op.End()))
	r.must(errors.Join(os.RemoveAll(r.abs("env")), r.Settle(op.ID()), r.Settle(op.ID())))
	r.undo(UndoOptions{})
	r.isTree(before)
}

func TestUndoOfASnapshotLinksHardLinksAgain(t *testing.T) {
	r := newRig(t)
	r.put("dir/a", "a")
	r.must(os.Link(r.abs("dir/a"), r.abs("dir/b")))
	before := r.tree()
	op := r.Begin(Info{})
	r.must(errors.Join(op.Snapshot(Precious, "dir"), op.End(), os.RemoveAll(r.abs("dir")), r.Settle(op.ID())))
	r.undo(UndoOptions{})
	r.isTree(before)
}

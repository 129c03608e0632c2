//go:build linux

package trash

import (
	"slices"
	"testing"
	"time"
)

func (r *rig) asAgent(actions ...[]act) string {
	r.Helper()
	op := r.Begin(Info{Command: "test", Session: "session"})
	r.in(op, actions...)
	r.must(op.End())
	return op.ID()
}

func TestUndoGoesOnPastWhatWasMendedByHand(t *testing.T) {
	for name, c := range map[string]struct{ agents, persons []act }{
		"a new file deleted":        {makeFile("new", "junk"), rm("new")},
		"a new file saved again":    {makeFile("new", "junk"), saves["by rename"]("new", "junk")},
		"a deleted file made again": {rm("f"), makeFile("f", "original")},
		"another fetch":             {makeFile(".git/FETCH_HEAD", "1"), overwrite(".git/FETCH_HEAD", "2")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.put("f", "original", "other", "x", ".git/HEAD", "main")
			before := r.tree()
			id := r.asAgent(rm("other"), c.agents)
			r.later(c.persons)
			r.undo(UndoOptions{Op: id})
			equal(t, "differences", before.Timeless().Diff(r.tree().Timeless()), "")
		})
	}
}

func TestUndoLeavesAnAgentsFolderThatOthersHavePutFilesIn(t *testing.T) {
	r := newRig(t)
	id := r.asAgent(mkdir("new"), mkdir("new/deep"), mkdir("new/empty"), makeFile("new/deep/agents", "1"))
	r.later(makeFile("new/deep/persons", "2"))
	before := r.tree()
	undone := r.undo(UndoOptions{Op: id})
	r.has("new/deep/persons", "2")
	r.lacks("new/deep/agents")
	r.lacks("new/empty")
	r.undo(UndoOptions{Op: undone.Op})
	r.isTree(before)

	id = r.asAgent(mkdir("other"))
	r.later(makeFile("other/persons", "3"))
	r.refuses(UndoOptions{Op: id}, "[{other/persons "+addedSince+"}]")
}

func TestUndoGoesOnAfterAReplacedFileWasRestored(t *testing.T) {
	for restores := 1; restores <= 2; restores++ {
		r := newRig(t)
		r.put("f", "original", "other", "x")
		save := saves["by rename"]
		first := r.later(slices.Concat(rm("other"), save("f", "first")))
		second := r.later(save("f", "the second"))
		for range restores {
			sure(r.RestorePath(t.Context(), "f", time.Time{}, RestoreOptions{}))
		}
		r.undo(UndoOptions{Op: first, Also: []string{second}})
		r.has("f", "original")
		r.has("other", "x")
	}
}

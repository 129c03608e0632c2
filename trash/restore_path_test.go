//go:build linux

package trash

import (
	"fmt"
	"testing"
	"time"
)

func (r *rig) restorePath(path string, at time.Time) *Restored {
	r.Helper()
	restored, err := r.RestorePath(r.Context(), path, at, RestoreOptions{})
	r.must(err)
	return restored
}

func TestRestoreOfAPathWalksBackThroughRenames(t *testing.T) {
	r := newRig(t)
	r.put("src/old", "first")
	r.later(overwrite("src/old", "half-way"), saves["by rename"]("src/old", "second"))
	r.later(mv("src/old", "src/new"))
	r.later(saves["by backup"]("src/new", "third"))
	r.later(mv("src", "lib"))
	r.later(rm("lib/new"))
	for _, want := range []string{"third", "second", "first"} {
		r.restorePath("lib/new", time.Time{})
		r.has("lib/new", want)
	}
	_, err := r.RestorePath(r.Context(), "lib/new", time.Time{}, RestoreOptions{})
	r.fails(err, ErrNoSuchVersion)

	r.later(overwrite("lib/new", "fourth"))
	r.restorePath("lib/new", time.Time{})
	r.has("lib/new", "first")
}

func TestRestoreAtATime(t *testing.T) {
	r := newRig(t)
	r.put("d/f", "first", "d/gone", "gone", "d/early", "early")
	r.later(overwrite("d/f", "second"), rm("d/early"))
	then := time.Now()
	r.later(overwrite("d/f", "third"), makeFile("d/made", "x"))
	r.later(overwrite("d/f", "fourth"), overwrite("d/made", "y"), rm("d/gone"))
	_, err := r.RestorePath(r.Context(), "d/made", then, RestoreOptions{})
	r.fails(err, ErrNoSuchVersion)

	r.undo(UndoOptions{Op: r.restorePath("d/f", then).Op})
	r.has("d/f", "fourth")
	equal(t, "left", fmt.Sprint(r.restorePath("d", then).Left), "[{d/made is newer}]")
	r.has("d/f", "second")
	r.has("d/gone", "gone")
	r.lacks("d/early")
}

func TestRestoreOfAFolderBringsBackAllThatIsMissing(t *testing.T) {
	r := newRig(t)
	r.put("lib/1.py", "1", "lib/2.md", "2", "lib/3.md", "3", "lib/sub/4", "4")
	r.later(rm("lib/1.py"))
	r.later(overwrite("lib/2.md", "half-way"), rm("lib/2.md", "lib/3.md", "lib/sub/4", "lib/sub", "lib"))
	r.later(mkdir("lib"), makeFile("lib/3.md", "newer"), makeFile("lib/sub", "a file"))
	equal(t, "left", fmt.Sprint(r.restorePath("lib", time.Time{}).Left), "[{lib/3.md is there already, and differs} {lib/sub is there already, and differs}]")
	r.has("lib/1.py", "1")
	r.has("lib/2.md", "2")
	r.has("lib/3.md", "newer")
}

func TestRestoreOfAFolderPrefersWhatItsTreeHeld(t *testing.T) {
	r := newRig(t)
	r.put("lib/a", "old", "lib/b", "b")
	r.later(rm("lib/a", "lib/b"))
	r.later(makeFile("lib/a", "new"))
	op := r.Begin(Info{})
	sure(op.RemoveTree(Precious, "lib"))
	r.must(op.End())
	r.restorePath("lib", time.Time{})
	r.has("lib/a", "new")
	r.has("lib/b", "b")
}

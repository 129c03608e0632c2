package trash

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// sure unwraps a result that has to be there.
func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %.200s, want %.200s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// This is the one test that runs on every system.
func TestAFolderWithNoMount(t *testing.T) {
	source, folders := t.TempDir(), Folders{Data: t.TempDir()}
	t.Cleanup(func() {
		// os.RemoveAll fails under Wine.
		c := fsys.Cursor{Root: sure(fsys.OpenReal(filepath.Dir(source)))}
		defer c.Root.Close()
		defer c.Reset()
		sure(0, errors.Join(c.RemoveAll(filepath.Base(source)), c.RemoveAll(filepath.Base(folders.Data))))
	})
	read := func(path string) string { return string(sure(os.ReadFile(filepath.Join(source, path)))) }
	s := sure(Open(source, folders))
	setUp := s.Begin(Info{})
	for _, path := range []string{"tree/sub/a", "edited", "written", "read-only"} {
		sure(setUp.WriteFile(Precious, path, path))
	}
	sure(0, errors.Join(setUp.End(), os.Chmod(filepath.Join(source, "read-only"), 0o444)))

	op := s.Begin(Info{Command: "a tool"})
	sure(op.RemoveTree(Precious, "tree"))
	sure(op.RemoveTree(Precious, "read-only"))
	sure(op.WriteFile(Precious, "written", "new"))
	sure(0, errors.Join(op.Snapshot(Precious, "edited"), op.Snapshot(Precious, "made")))
	other := sure(Find(source, folders))
	equal(t, "running", sure(other.Operation(op.ID())).Running, true)
	sure(0, errors.Join(s.Close(), os.WriteFile(filepath.Join(source, "edited"), []byte("new"), 0o600), os.WriteFile(filepath.Join(source, "made"), nil, 0o600)))

	sure(0, other.Settle(op.ID()))
	equal(t, "items", len(sure(other.Items(ItemQuery{}))), 4)
	undone := sure(other.Undo(t.Context(), UndoOptions{Op: op.ID()}))
	for _, path := range []string{"tree/sub/a", "edited", "written", "read-only"} {
		equal(t, path, read(path), path)
	}
	equal(t, "entries", len(sure(os.ReadDir(source))), 4)
	sure(other.Undo(t.Context(), UndoOptions{Op: undone.Op}))
	equal(t, "redone", read("edited"), "new")
	sure(other.Restore(t.Context(), sure(other.Newest("tree/sub")).ID, RestoreOptions{}))
	equal(t, "restored", read("tree/sub/a"), "tree/sub/a")

	for _, text := range []string{"twin", "twin", "last"} {
		edit := other.Begin(Info{})
		sure(0, errors.Join(edit.Snapshot(Precious, "edited"), edit.End(), os.WriteFile(filepath.Join(source, "edited"), []byte(text+"!"), 0o600)))
		sure(0, errors.Join(other.Settle(edit.ID()), os.WriteFile(filepath.Join(source, "edited"), []byte(text), 0o600)))
	}
	sure(0, errors.Join(other.SkipTime(2*looseFor), other.Share(t.Context()), other.Pack(t.Context(), Limits{})))
	packed := sure(other.Newest("edited"))
	kept := sure(other.root.Lstat("packed/files/edited.~" + packed.ID + "~"))
	equal(t, "names of the shared file", kept.Nlink, 3)
	sure(other.Restore(t.Context(), packed.ID, RestoreOptions{}))
	equal(t, "a packed version", read("edited"), "twin")
	sure(other.Purge(t.Context(), PurgeOptions{Before: other.Now().Add(time.Second)}))
	equal(t, "operations", sure(other.Usage()).Operations, 0)
	sure(0, other.Close())
}

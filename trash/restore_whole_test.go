//go:build unix

package trash

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

func TestARestoreThatFailsHalfWayLeavesNothing(t *testing.T) {
	source := t.TempDir()
	s := sure(Open(source, Folders{Data: t.TempDir()}))
	defer func() { sure(0, s.Close()) }()
	setUp := s.Begin(Info{})
	for _, path := range []string{"tree/a", "tree/b"} {
		sure(setUp.WriteFile(Precious, path, path))
	}
	sure(0, setUp.End())
	op := s.Begin(Info{})
	sure(op.RemoveTree(Precious, "tree"))
	sure(0, op.End())
	// Into a folder that exists, the files come back one by one.
	tree, id := filepath.Join(source, "tree"), sure(s.Newest("tree")).ID
	sure(0, os.Mkdir(tree, 0o755))

	refused, failed := errors.New("refused"), false
	failOnceAIsBack := func(step string) error {
		if _, err := os.Lstat(filepath.Join(tree, "a")); err != nil || step != "change" || failed {
			return nil
		}
		failed = true
		return refused
	}
	fsys.FailStep.Store(&failOnceAIsBack)
	defer fsys.FailStep.Store(nil)
	_, err := s.Restore(t.Context(), id, RestoreOptions{})
	equal(t, "refused", errors.Is(err, refused), true)
	equal(t, "entries after the failure", len(sure(os.ReadDir(tree))), 0)
	sure(s.Restore(t.Context(), id, RestoreOptions{}))
	equal(t, "entries after the second try", len(sure(os.ReadDir(tree))), 2)
}

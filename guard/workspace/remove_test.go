package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/trash"
)

func TestAFailedRemovalSaysWhetherAllIsBack(t *testing.T) {
	for remade, want := range map[bool]string{false: "nothing was deleted", true: "not all that went before it could be put back"} {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		source := t.TempDir()
		file := filepath.Join(source, "notes")
		must(os.WriteFile(file, []byte("old"), 0o600))
		store, err := trash.Open(source, trash.Folders{Data: t.TempDir()})
		must(err)
		op := store.Begin(trash.Info{})
		_, err = op.RemoveTree(trash.Precious, "notes")
		must(err)
		if remade {
			must(os.WriteFile(file, []byte("someone else's"), 0o600))
		}
		if got := (&Workspace{store: store}).rollBackRemoval(t.Context(), op.ID(), 1); !strings.HasPrefix(got, want) {
			t.Errorf("remade: %v; it says %q", remade, got)
		}
		must(errors.Join(op.End(), store.Close()))
	}
}

//go:build darwin || windows

package subpath

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRealSpellsAFolderAsTheVolumeDoes(t *testing.T) {
	parent := t.TempDir()
	if err := os.Mkdir(filepath.Join(parent, "Work"), 0o700); err != nil {
		t.Fatal(err)
	}
	// A volume that tells case apart has no such folder.
	if got, err := Real(filepath.Join(parent, "work")); !os.IsNotExist(err) && filepath.Base(got) != "Work" {
		t.Errorf("got %q, %v", got, err)
	}
}

package fsys

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAJunctionIsMadeAndReadBack(t *testing.T) {
	parent, target := t.TempDir(), filepath.Join(t.TempDir(), "Zoë's library")
	d := Dir(parent)
	if err := d.junction(target, "link"); err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(filepath.Join(target, "src"), 0o700); err != nil {
		t.Fatal(err)
	}
	text, err := d.Readlink("link")
	if st, _ := d.Lstat("link"); err != nil || text != target || !st.IsSymlink() {
		t.Errorf("the link is %+v, and leads to %q: %v", st, text, err)
	}
	if _, err := os.Stat(filepath.Join(parent, "link", "src")); err != nil {
		t.Error(err)
	}
}

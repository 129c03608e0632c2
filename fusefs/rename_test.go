//go:build linux || darwin

package fusefs

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash"
)

// Where case is ignored, the kernel looks up both spellings before it asks for the rename.
func TestARenameOfCaseAloneKeepsTheNode(t *testing.T) {
	f := newFixture(t, "docs/a")
	folder := f.node("docs")
	f.must(os.Rename(filepath.Join(f.source, "docs"), filepath.Join(f.source, "DOCS")))
	f.find("DOCS")
	var st unix.Stat_t
	to, err := f.enterExisting(f.nodes.root, "DOCS", &st)
	f.must(err)
	from := to
	from.Name, from.Path = "docs", "docs"
	f.recordRename(from, to, trash.Replace)
	if got := f.nodes.path(folder); got != "DOCS" {
		t.Errorf("the folder's path is %q", got)
	}
}

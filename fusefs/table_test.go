//go:build linux

package fusefs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// An undo and redo of a local clone does this: its objects have other names, which keep its folders in the table.
func TestAForgottenFolderThatComesBackCanBeChanged(t *testing.T) {
	f := newFixture(t, "clone/objects/a")
	clone, away := filepath.Join(f.Source, "clone"), filepath.Join(f.Source, "..", "away")
	f.must(os.Link(clone+"/objects/a", filepath.Join(f.Source, "a")))
	linked := f.node("a")
	f.find("clone/objects/a")
	folder := f.nodes.child(f.nodes.root, "clone")

	f.must(os.Rename(clone, away))
	f.reconcile(link{f.nodes.root, "clone"}, vanished|foreign)
	f.Forget(f.nodes.child(folder, "objects").id, 1)
	f.Forget(folder.id, 1)
	f.nodes.paths(linked)
	f.must(os.Rename(away, clone))

	in := fuse.MkdirIn{InHeader: header(f.find("clone/objects").NodeId), Mode: 0o755}
	f.expect("mkdir", f.Mkdir(nil, &in, "new", &fuse.EntryOut{}), fuse.OK)
}

package rig

import (
	"testing"

	"github.com/guardian-fs/guardian/trash/trashtest"
)

// Tree is a folder's state, by relative path.
type Tree = trashtest.Tree

// Snapshot reads what is in dir, but for the relative paths in skip. Only regular
// files keep their times, since a folder's moves with any passing temporary file.
func Snapshot(t testing.TB, dir string, skip ...string) Tree {
	t.Helper()
	tree := trashtest.Read(t, dir, skip...)
	delete(tree, ".")
	for name, entry := range tree {
		if !entry.Mode.IsRegular() {
			entry.Mtime = 0
			tree[name] = entry
		}
	}
	return tree
}

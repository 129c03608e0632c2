// Package trashtest makes random changes to a folder and compares trees, for tests of the store and the mount.
package trashtest

import (
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Entry is all that an undo has to bring back of one path.
type Entry struct {
	Mode    fs.FileMode
	Size    int64
	Content string // a checksum, or a link's target
	Xattrs  string
	SameAs  string // the first name of the same inode
	Mtime   int64
}

// Tree maps relative paths to entries.
type Tree map[string]Entry

// Sum is the Content of a file with these bytes.
func Sum(data []byte) string { return formatSum(int64(len(data)), crc32.ChecksumIEEE(data)) }

func formatSum(size int64, checksum uint32) string { return fmt.Sprintf("%d:%08x", size, checksum) }

// Read describes a folder, but for the relative paths in skip.
func Read(t testing.TB, root string, skip ...string) Tree {
	t.Helper()
	tree, firstNames := Tree{}, map[uint64]string{}
	err := filepath.WalkDir(root, func(path string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(root, path)
		name = filepath.ToSlash(name)
		switch {
		case !slices.Contains(skip, name):
			tree[name], err = readEntry(path, name, firstNames)
		case found.IsDir():
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func readEntry(path, name string, firstNames map[uint64]string) (Entry, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Mode: info.Mode(), Mtime: info.ModTime().UnixNano(), Xattrs: xattrs(path)}
	// Folders have no hard links, and the roots of two filesystems may share a number.
	if inode, known := inodeOf(info); known && !info.IsDir() {
		entry.SameAs = firstNames[inode]
		if entry.SameAs == "" {
			firstNames[inode] = name
		}
	}
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		entry.Content, err = os.Readlink(path)
	case 0:
		entry.Size = info.Size()
		entry.Content, err = sumFile(path)
	}
	return entry, err
}

func sumFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	checksum := crc32.NewIEEE()
	size, err := io.Copy(checksum, file)
	return formatSum(size, checksum.Sum32()), err
}

// Timeless returns the tree without times, for comparing folders that were changed at different moments.
func (tree Tree) Timeless() Tree {
	out := Tree{}
	for name, entry := range tree {
		entry.Mtime = 0
		out[name] = entry
	}
	return out
}

// Diff describes how got differs from the tree, or returns "".
func (tree Tree) Diff(got Tree) string {
	both := maps.Clone(tree)
	maps.Copy(both, got)
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if tree[name] != got[name] {
			fmt.Fprintf(&out, "%q:\n\twant %+v\n\tgot  %+v\n", name, tree[name], got[name])
		}
	}
	return out.String()
}

// Equal stops the test unless got is the same tree.
func (tree Tree) Equal(t testing.TB, got Tree) {
	t.Helper()
	if diff := tree.Diff(got); diff != "" {
		t.Fatalf("the trees differ:\n%.4000s", diff)
	}
}

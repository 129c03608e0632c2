package trash

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// Former returns live, a view of the source, with all that the changes deleted or replaced as it was before them.
// The changes are from [Store.Changes], oldest first. Whoever judges a delete afterwards needs the evidence that went with it.
func (s *Store) Former(live fs.FS, changes []Change) fs.FS {
	f := formerFS{s, live, map[string]Change{}, map[string][]string{}}
	for _, c := range changes {
		_, seen := f.earlier[c.Path]
		if !seen && (c.Kind == ChangeDeleted || c.Kind == ChangeModified) {
			parent, name := subpath.Split(c.Path)
			f.earlier[c.Path], f.names[parent] = c, append(f.names[parent], name)
		}
	}
	return f
}

type formerFS struct {
	store   *Store
	live    fs.FS
	earlier map[string]Change
	names   map[string][]string // of what is in earlier, by folder
}

func (f formerFS) Stat(name string) (fs.FileInfo, error) {
	if c, changed := f.earlier[name]; changed {
		return modelInfo{name, c.Before}, nil
	}
	return fs.Stat(f.live, name)
}

func (f formerFS) Lstat(name string) (fs.FileInfo, error) {
	if c, changed := f.earlier[name]; changed {
		return modelInfo{name, c.Before}, nil
	}
	return fs.Lstat(f.live, name)
}

func (f formerFS) ReadLink(name string) (string, error) { return fs.ReadLink(f.live, name) }

func (f formerFS) Open(name string) (fs.File, error) {
	c, changed := f.earlier[name]
	if !changed {
		return f.live.Open(name)
	}
	content, err := f.store.Before(c)
	if err != nil {
		return nil, err
	}
	return modelFile{content, modelInfo{name, c.Before}}, nil
}

func (f formerFS) ReadDir(folder string) ([]fs.DirEntry, error) {
	present, err := fs.ReadDir(f.live, folder)
	if err != nil && !f.earlier[folder].Before.IsDir() {
		return nil, err
	}
	entries := map[string]fs.DirEntry{}
	for _, entry := range present {
		entries[entry.Name()] = entry
	}
	for _, name := range f.names[folder] {
		entries[name] = fs.FileInfoToDirEntry(modelInfo{name, f.earlier[subpath.Join(folder, name)].Before})
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }), nil
}

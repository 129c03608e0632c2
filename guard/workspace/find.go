package workspace

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// finder knows the user's workspaces, as seen from one folder. While that folder
// is in a mount, only a question about another place makes it touch any file.
type finder struct {
	base    string
	mounts  []control.Mount
	stores  func() (*trash.Stores, error)
	clients map[string]*Client // by source; a detached one by its store
}

// newFinder looks from dir, the value of -C, or from the current folder if it is "".
func newFinder(dir string) (*finder, error) {
	mounts, err := control.Mounts()
	if err != nil {
		return nil, err
	}
	base, err := control.Absolute(config.ExpandHome(dir))
	if err != nil {
		return nil, err
	}
	if _, mounted := control.Around(mounts, base); !mounted {
		base = filepath.FromSlash(paths.Resolve(base))
	}
	f := &finder{base: base, mounts: mounts, clients: map[string]*Client{}}
	f.stores = sync.OnceValues(f.listStores)
	return f, nil
}

// client returns the client of a source. Of several daemons it takes the one whose mount the user is in.
func (f *finder) client(source string) *Client {
	if c := f.clients[source]; c != nil {
		return c
	}
	c := &Client{Source: source, base: f.base}
	for _, m := range f.mounts {
		if m.Source != source {
			continue
		}
		c.mounts = append(c.mounts, m)
		if m.Live && (c.Mount == nil || subpath.Within(f.base, m.Point)) {
			c.Mount = &m
		}
	}
	f.clients[source] = c
	return c
}

// known returns the sources that have a mount or a store, by their paths as far as those are known.
func (f *finder) known() (sources []string, err error) {
	stores, err := f.stores()
	for _, store := range stores.All {
		sources = append(sources, store.Source)
	}
	for _, m := range f.mounts {
		sources = append(sources, m.Source)
	}
	slices.Sort(sources)
	return slices.Compact(sources), err
}

// clientsWhere returns the clients of the known sources that pass a test.
func (f *finder) clientsWhere(wanted func(source string) bool) (clients []*Client) {
	sources, _ := f.known() // Inside `guardian run` only the mounts are in reach, as they were for its commands.
	for _, source := range sources {
		if wanted(source) {
			clients = append(clients, f.client(source))
		}
	}
	return clients
}

// Close syncs what this process changed.
func (f *finder) Close() (err error) {
	for _, c := range f.clients {
		err = errors.Join(err, c.Close())
	}
	return err
}

// Around returns the workspace that keeps what changes in a folder: its mount;
// else the nearest folder above with a store, a repository or a settings file;
// else the current folder, if that holds it; else the folder itself. It stays
// on one filesystem, since keeping a file is a rename.
func (f *finder) Around(folder string) (*Client, error) {
	if m, mounted := f.mountOf(folder); mounted {
		return f.client(m.Source), nil
	}
	fallback := ""
	for dir := range foldersAbove(folder) {
		if config.IsProjectRoot(dir) || f.hasStore(dir) {
			return f.client(dir), nil
		}
		if fallback == "" || dir == f.base && filepath.Dir(dir) != dir {
			fallback = dir
		}
	}
	if fallback == "" {
		return nil, fmt.Errorf("there is no folder %s", folder)
	}
	return f.client(fallback), nil
}

// mountOf returns the mount around a path, unless the path is on another filesystem that is mounted inside it.
func (f *finder) mountOf(path string) (control.Mount, bool) {
	m, mounted := control.Around(f.mounts, path)
	return m, mounted && !slices.ContainsFunc(m.Overmounts(), func(point string) bool { return subpath.Within(path, point) })
}

// foldersAbove yields the existing folders from folder upward, on one filesystem.
func foldersAbove(folder string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var first os.FileInfo
		for dir, below := folder, ""; dir != below; dir, below = filepath.Dir(dir), dir {
			info, err := os.Stat(dir)
			if err != nil || !info.IsDir() {
				continue
			}
			if first == nil {
				first = info
			}
			if guard.IdentityOf(first).Dev != guard.IdentityOf(info).Dev || !yield(dir) {
				return
			}
		}
	}
}

// Resolve makes a user's path absolute and follows the links in all but its
// last name, as the kernel would for an unlink.
func (f *finder) Resolve(name string) string {
	name = filepath.FromSlash(config.ExpandHome(name))
	switch {
	case filepath.IsAbs(name):
	case filepath.VolumeName(name) != "" || name != "" && os.IsPathSeparator(name[0]):
		name, _ = filepath.Abs(name) // On Windows, relative to a drive.
	default:
		name = f.base + string(filepath.Separator) + name // Join would take link/.. for the link's own folder.
	}
	dir, last := filepath.Split(strings.TrimRight(name, string(filepath.Separator)))
	if dir == "" || last == "." || last == ".." {
		dir, last = name, ""
	}
	if resolved, err := subpath.Real(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(filepath.FromSlash(paths.Resolve(filepath.Clean(dir))), last)
}

// Holder returns the workspace that keeps the changes to an absolute path, and
// the path's name there. A project's root belongs to the workspace above it.
func (f *finder) Holder(path string) (*Client, string, error) {
	folder := filepath.Dir(path)
	if _, mounted := f.mountOf(path); mounted {
		folder = path
	}
	c, err := f.Around(folder)
	if err != nil {
		return nil, "", err
	}
	relative, _ := c.relative(path)
	return c, relative, nil
}

// Find returns the workspace around dir, the value of -C, or around the current
// folder if it is "". It does not touch a mount.
func Find(dir string) (*Client, error) {
	f, err := newFinder(dir)
	if err != nil {
		return nil, err
	}
	if err := f.checkBase(); err != nil {
		return nil, err
	}
	return f.Around(f.base)
}

// ForPath returns the workspace of a path that the user gave, and the path's name there.
func ForPath(dir, name string) (*Client, string, error) {
	f, err := newFinder(dir)
	if err != nil {
		return nil, "", err
	}
	path := f.Resolve(name)
	if c, err := f.Around(path); err == nil && c.Source == path {
		return c, ".", nil
	}
	return f.Holder(path)
}

func (f *finder) checkBase() error {
	if _, mounted := control.Around(f.mounts, f.base); mounted {
		return nil
	}
	if info, err := os.Stat(f.base); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder; -C takes a workspace's source or mount point, as 'guardian status' lists them", f.base)
	}
	return nil
}

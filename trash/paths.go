package trash

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// isMissing also holds for a path that leads through a file or a link.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

func ignoreMissing(err error) error {
	if isMissing(err) {
		return nil
	}
	return err
}

func isOutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

func ignoreExisting(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// split is path.Split for clean relative paths, with "." as the topmost parent.
func split(name string) (parent, base string) {
	if i := strings.LastIndexByte(name, '/'); i >= 0 {
		return name[:i], name[i+1:]
	}
	return ".", name
}

func join(parent, name string) string {
	switch {
	case parent == ".":
		return name
	case name == ".":
		return parent
	}
	return parent + "/" + name
}

// below returns name relative to folder, if it is that folder or lies under it.
func below(folder, name string) (string, bool) {
	switch {
	case folder == ".":
		return name, true
	case name == folder:
		return ".", true
	case len(name) > len(folder) && name[len(folder)] == '/' && name[:len(folder)] == folder:
		return name[len(folder)+1:], true
	}
	return "", false
}

func within(folder, name string) bool {
	_, ok := below(folder, name)
	return ok
}

// ancestors yields the folders above name, topmost first, without the root.
func ancestors(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(name) {
			if name[i] == '/' && !yield(name[:i]) {
				return
			}
		}
	}
}

// isLocal reports whether name is clean and stays inside the folder that it is relative to.
func isLocal(name string) bool {
	return filepath.IsLocal(name) && path.Clean(name) == name && filepath.ToSlash(name) == name
}

// checkPath cleans a path that a caller gave.
func (s *Store) checkPath(name string) (string, error) {
	clean := path.Clean(filepath.ToSlash(name))
	if name == "" || !isLocal(clean) {
		return "", fmt.Errorf("%s is not a path inside %s", name, s.source)
	}
	if s.inside != "" && within(s.inside, clean) {
		return "", fmt.Errorf("%s is part of the trash itself", name)
	}
	return clean, nil
}

// walk opens a folder below d. It follows no link and has no limit on length.
func (d dir) walk(name string) (dir, error) {
	if opened, err := d.walkInKernel(name); err == nil || errors.Is(err, fs.ErrNotExist) {
		return opened, err
	}
	current := d
	opened := false
	for element := range strings.SplitSeq(name, "/") {
		next, err := current.sub(element)
		if opened {
			current.close()
		}
		if err != nil {
			return next, err
		}
		current, opened = next, true
	}
	return current, nil
}

// names lists a folder in order.
func (d dir) names(name string) ([]string, error) {
	f, err := d.open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

func (d dir) readFile(name string) ([]byte, error) {
	f, err := d.open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	st, err := handleOf(f).stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, st.Size)
	n, err := handleOf(f).ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// write opens a file with flag, and writes data in one call.
func (d dir) write(name string, flag int, data []byte) error {
	f, err := d.open(name, os.O_WRONLY|flag, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// replaceFile writes a small file of the store atomically.
func (d dir) replaceFile(name string, data []byte) error {
	temporary := name + "." + newID()
	err := d.write(temporary, os.O_CREATE|os.O_EXCL, data)
	if err == nil {
		err = d.sync(temporary)
	}
	if err == nil {
		err = d.rename(temporary, d, name, Replace)
	}
	if err != nil {
		_ = d.unlink(temporary)
	}
	return err
}

// cursor resolves paths under a root. It keeps the latest parent open, as neighbours tend to follow each other.
type cursor struct {
	root   dir
	parent dir
	path   string // of parent; "" when none is open
}

// at returns name's parent, which is valid until the next call, and its last element.
func (c *cursor) at(name string) (dir, string, error) {
	parent, base := split(name)
	if parent != c.path {
		c.reset()
		opened, err := c.root.walk(parent)
		if err != nil {
			return opened, base, err
		}
		c.parent, c.path = opened, parent
	}
	return c.parent, base, nil
}

// reset closes the open parent. Call it after a folder has moved, and when done.
func (c *cursor) reset() {
	if c.path != "" {
		c.parent.close()
		c.path = ""
	}
}

func (c *cursor) lstat(name string) (Stat, error) {
	parent, base, err := c.at(name)
	if err != nil {
		return Stat{}, ignoreMissing(err)
	}
	return parent.lstat(base)
}

func (c *cursor) place(name string) (Place, error) {
	parent, base, err := c.at(name)
	if err != nil {
		return Place{}, err
	}
	st, err := parent.lstat(base)
	return Place{Dir: parent.descriptor(), Name: base, Path: name, Stat: st}, err
}

func (c *cursor) names(name string) ([]string, error) {
	parent, base, err := c.at(name)
	if err != nil {
		return nil, err
	}
	return parent.names(base)
}

func (c *cursor) open(name string) (*os.File, error) {
	parent, base, err := c.at(name)
	if err != nil {
		return nil, err
	}
	return parent.openAnyway(base)
}

// visit calls fn for name and all under it, a folder after what it holds. It follows no link.
// A folder that cannot be listed is passed with the error.
func (c *cursor) visit(name string, fn func(name string, st Stat, err error) error) error {
	st, err := c.lstat(name)
	if err == nil && !st.Exists() {
		return nil
	}
	var children []string
	if st.IsDir() {
		children, err = c.names(name)
	}
	for _, child := range children {
		if err := c.visit(join(name, child), fn); err != nil {
			return err
		}
	}
	return fn(name, st, err)
}

// openAnyway opens a file that its owner may have made unreadable.
func (d dir) openAnyway(name string) (*os.File, error) {
	f, err := d.open(name, os.O_RDONLY, 0)
	if !errors.Is(err, fs.ErrPermission) {
		return f, err
	}
	st, _ := d.lstat(name)
	if !st.Exists() || st.IsSymlink() || d.chmod(name, st.Mode|0o400) != nil {
		return nil, err
	}
	f, err = d.open(name, os.O_RDONLY, 0)
	_ = d.chmod(name, st.Mode)
	return f, err
}

// removeAll deletes a tree of the store. It follows no link and opens up unwritable folders.
func (c *cursor) removeAll(name string) error {
	parent, base, err := c.at(name)
	if err != nil {
		return ignoreMissing(err)
	}
	st, err := parent.lstat(base)
	if err != nil || !st.Exists() {
		return err
	}
	if !st.IsDir() {
		return ignoreMissing(parent.unlink(base))
	}
	if st.Mode&0o700 != 0o700 {
		_ = parent.chmod(base, 0o700)
	}
	children, err := parent.names(base)
	for _, child := range children {
		err = errors.Join(err, c.removeAll(join(name, child)))
	}
	if err != nil {
		return err
	}
	if parent, base, err = c.at(name); err != nil {
		return err
	}
	return ignoreMissing(parent.rmdir(base))
}

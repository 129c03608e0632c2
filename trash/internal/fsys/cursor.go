package fsys

import (
	"cmp"
	"os"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// Cursor resolves paths under a root. It keeps the latest parent open, as neighbours tend to follow each other.
type Cursor struct {
	Root   Dir
	Reach  reach // of At and Names; a tree is always traversed on one mount
	parent Dir
	path   string // of parent; "" when none is open
}

// At returns name's parent, which is valid until the next call, and its last element.
func (c *Cursor) At(name string) (Dir, string, error) {
	parent, base := subpath.Split(name)
	if parent == c.path {
		return c.parent, base, nil
	}
	from, rest := c.Root, parent
	if further, inside := subpath.Below(parent, c.path); inside && c.path != "" {
		from, rest = c.parent, further
	}
	opened, err := from.Walk(rest, c.Reach)
	c.Reset()
	if err == nil {
		c.parent, c.path = opened, parent
	}
	return opened, base, err
}

// MakeParents is At for a name whose folders may be missing. They are made for their owner alone.
func (c *Cursor) MakeParents(name string) (Dir, string, error) {
	if parent, base, err := c.At(name); !IsMissing(err) {
		return parent, base, err
	}
	for folder := range subpath.Ancestors(name) {
		parent, base, err := c.At(folder)
		if err == nil {
			err = IgnoreExisting(parent.Mkdir(base, 0o700))
		}
		if err != nil {
			return parent, base, err
		}
	}
	return c.At(name)
}

// leave steps up from a folder to the one that held it, which saves a walk from the root at each level of a deep tree.
func (c *Cursor) leave(name string, holder Inode) {
	if c.path != name || name == "." {
		return
	}
	above, err := c.parent.up()
	c.Reset()
	if err != nil {
		return
	}
	if st, _ := above.Stat(); st.Inode() != holder {
		above.Close() // The folder has been moved meanwhile.
		return
	}
	c.parent = above
	c.path, _ = subpath.Split(name)
}

// Reset closes the open parent. Call it after a folder has moved, and when done.
func (c *Cursor) Reset() {
	if c.path != "" {
		c.parent.Close()
		c.path = ""
	}
}

func (c *Cursor) Lstat(name string) (Stat, error) {
	parent, base, err := c.At(name)
	if err != nil {
		return Stat{}, IgnoreMissing(err)
	}
	return parent.Lstat(base)
}

func (c *Cursor) Names(name string) ([]string, error) { return c.list(name, c.Reach) }

func (c *Cursor) list(name string, reach reach) ([]string, error) {
	parent, base, err := c.At(name)
	if err != nil {
		return nil, err
	}
	if reach == StayOnMount && parent.isMountPoint(base) {
		return nil, ErrMounted
	}
	return parent.Names(base)
}

func (c *Cursor) Open(name string) (*os.File, error) {
	parent, base, err := c.At(name)
	if err != nil {
		return nil, err
	}
	return parent.openAnyway(base)
}

// visitor is told of a name and its state, or of why that could not be read or listed.
type visitor func(name string, st Stat, err error) error

// Visit calls fn for name and all under it, a folder after what it holds. It follows no link and enters no mount.
func (c *Cursor) Visit(name string, fn visitor) error {
	return c.traverse(name, Inode{}, func(string, Stat) {}, fn)
}

// traverse is Visit, and calls enter before it lists a folder. holder is the folder that name lies in, if known.
func (c *Cursor) traverse(name string, holder Inode, enter func(name string, st Stat), fn visitor) error {
	st, err := c.Lstat(name)
	if err == nil && !st.Exists() {
		return nil
	}
	var children []string
	if st.IsDir() {
		enter(name, st)
		children, err = c.list(name, StayOnMount)
	}
	for _, child := range children {
		if err := c.traverse(subpath.Join(name, child), st.Inode(), enter, fn); err != nil {
			return err
		}
	}
	c.leave(name, holder)
	return fn(name, st, err)
}

// RemoveAll deletes as much as it can of a tree of the store, and returns the first failure. It opens up unwritable folders.
func (c *Cursor) RemoveAll(name string) (failure error) {
	openUp := func(name string, st Stat) {
		if parent, base, err := c.At(name); err == nil && st.Mode&0o700 != 0o700 && !parent.isMountPoint(base) {
			_ = parent.Chmod(base, 0o700)
		}
	}
	_ = c.traverse(name, Inode{}, openUp, func(name string, st Stat, err error) error {
		if err == nil {
			err = c.remove(name, st)
		}
		failure = cmp.Or(failure, IgnoreMissing(err))
		return nil
	})
	return failure
}

func (c *Cursor) remove(name string, st Stat) error {
	parent, base, err := c.At(name)
	switch {
	case err != nil:
		return err
	case st.IsDir():
		return parent.Rmdir(base)
	}
	return parent.Unlink(base)
}

// Digest is "" for a file that cannot be read.
func (c *Cursor) Digest(name string) string {
	f, err := c.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	sum, _ := HandleOf(f).Digest()
	return sum
}

package trash

import (
	"errors"
	"os"
)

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

// measure counts the files of a tree, and passes each to visit if that is given.
func (c *cursor) measure(name string, visit func(name string, st Stat)) (total Tally) {
	_ = c.visit(name, func(name string, st Stat, _ error) error {
		if st.Exists() && !st.IsDir() {
			if total.add(Tally{1, st.Size}); visit != nil {
				visit(name, st)
			}
		}
		return nil
	})
	return total
}

package trash

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// editor changes the source by path, through an operation, so that all it does can be undone.
type editor struct {
	op        *Op
	view      *view
	near, far fsys.Cursor // two, for the two ends of a rename
	paths     []string
	unbatched string          // a folder in which a batch has failed
	lastKept  *journal.Record // the latest thing that it kept
	// A version that was traced before the editor began may rest on any of these.
	moved     map[string]string // kept hard links, to their paths
	spare     []string          // copies of those, to drop at the end
	rewritten map[fsys.Inode]struct{}
	// copiedBack has, for relink, the paths of the files on other filesystems that came back as copies.
	copiedBack map[fsys.Inode]string
}

func (op *Op) newEditor(v *view) (*editor, error) {
	var remakeErr error
	if op.kind != KindCommand {
		remakeErr = v.remakeSource()
	}
	root, err := op.store.openSource()
	err = cmp.Or(remakeErr, err)
	source := fsys.Cursor{Root: root, Reach: fsys.CrossMounts}
	return &editor{op: op, view: v, near: source, far: source, moved: map[string]string{}, copiedBack: map[fsys.Inode]string{}}, err
}

func (e *editor) close() {
	for _, name := range e.spare {
		_ = e.view.kept.RemoveAll(name)
	}
	e.reset()
}

// reset closes the open folders. Call it after one has moved.
func (e *editor) reset() {
	e.near.Reset()
	e.far.Reset()
	e.view.close()
}

// do runs a change to paths. If that is not permitted, it opens up the user's own folders there for as long as it takes.
func (e *editor) do(change func() error, paths ...location) error {
	err := change()
	if errors.Is(err, fs.ErrPermission) {
		e.reset()
		var closers []func()
		for _, at := range paths {
			closers = append(closers, e.openUp(at)...)
		}
		if len(closers) > 0 {
			err = change()
		}
		for i := range closers {
			closers[len(closers)-1-i]()
		}
		e.reset()
	}
	for _, at := range paths {
		if at.live && err == nil && (len(e.paths) == 0 || e.paths[len(e.paths)-1] != at.name) {
			e.paths = append(e.paths, at.name)
		}
	}
	return err
}

// openUp gives the owner full access to a path's folders, itself included, and returns how to take it back.
func (e *editor) openUp(at location) (closers []func()) {
	c, err := e.view.cursor(at.live)
	if err != nil {
		return nil
	}
	open := func(folder string) {
		parent, name, err := c.At(folder)
		if err != nil {
			return
		}
		if st, _ := parent.Lstat(name); st.IsDir() && st.Mode&0o700 != 0o700 && parent.Chmod(name, st.Mode|0o700) == nil {
			if opened, err := parent.Sub(name); err == nil {
				closers = append(closers, func() {
					e.op.store.report("give "+folder+" its mode back", opened.Chmod(".", st.Mode))
					opened.Close()
				})
			}
		}
	}
	open(".")
	for folder := range subpath.Ancestors(at.name) {
		open(folder)
	}
	open(at.name)
	return closers
}

// at runs change with a fresh look at a path.
func (e *editor) at(verb, path string, change func(at Place, parent fsys.Dir) error) error {
	return fsys.PathError(verb, path, e.do(func() error {
		at, err := placeOf(&e.near, path)
		if err != nil {
			return err
		}
		return change(at, e.op.store.parentOf(at))
	}, live(path)))
}

// remove moves whatever is at a path into the store, a folder with all that it holds.
func (e *editor) remove(class Class, path string) (*journal.Record, error) {
	was, _ := e.near.Lstat(path)
	var r *journal.Record
	err := e.at("remove", path, func(at Place, parent fsys.Dir) (err error) {
		if at.Stat.IsDir() {
			if names, err := parent.Names(at.Name); len(names) > 0 || err != nil {
				r, err = e.removeTree(class, at, was.Mode)
				return err
			}
		}
		return e.op.retrying(&at, func() (err error) {
			r, err = e.op.remove(e.deleter(class), at)
			return err
		})
	})
	if was.IsDir() {
		e.reset()
	}
	return r, err
}

// deleter describes a delete, which is explicit unless it is a step of an undo or a restore.
func (e *editor) deleter(class Class) By { return By{Class: class, Explicit: e.op.kind == KindCommand} }

func (e *editor) removeTree(class Class, at Place, mode uint32) (*journal.Record, error) {
	op, s := e.op, e.op.store
	if s.inside != "" && subpath.Within(s.inside, at.Path) {
		return nil, errors.New("it holds the trash itself")
	}
	if err := fsys.CheckNoMount(filepath.Join(cmp.Or(e.near.Root.Path(), s.source), at.Path)); err != nil {
		return nil, err
	}
	var shared []keptLink // named from the top of the tree
	total := measure(&e.far, at.Path, func(name string, st Stat) {
		if st.IsRegular() && st.Nlink > 1 {
			shared = append(shared, keptLink{st.Inode(), name[len(at.Path):], class})
		}
	})
	f := s.files.hold(at.Stat.Inode())
	defer s.files.release(f)
	at.Stat.Mode = mode // it may have been opened up for the move
	r := op.removal(f, e.deleter(class), at)
	r.Flags, r.Details = r.Flags|journal.FlagTree, &journal.Details{Files: total.Files, Bytes: total.Bytes}
	err := op.keep(&r, func(to fsys.Dir, name string) error {
		links := slices.Clone(shared)
		for i := range links {
			links[i].name = op.keptName(&r).String() + links[i].name
		}
		move := func() error { return s.parentOf(at).Rename(at.Name, to, name, NoReplace) }
		return s.linked.listAhead(links, func() error { return op.perform([]Place{at}, move, &r) })
	})
	op.forgetFolders()
	return &r, err
}

func (e *editor) rename(class Class, from, to string, mode RenameMode) error {
	folder := false
	err := e.do(func() error {
		source, err := placeOf(&e.near, from)
		if err != nil {
			return err
		}
		target, err := placeOf(&e.far, to)
		if err != nil {
			return err
		}
		folder = source.Stat.IsDir() || target.Stat.IsDir()
		if mode == NoReplace && changesCase(source, target) {
			mode = Replace
		}
		return e.op.Rename(By{Class: class}, source, target, mode)
	}, live(from), live(to))
	if folder {
		e.reset()
	}
	return fsys.PathError("rename", from, err)
}

// makeFolder makes a folder that is open to its owner, whatever the mode.
func (e *editor) makeFolder(class Class, path string, mode uint32, xattrs []fsys.Xattr) error {
	return e.at("make", path, func(at Place, parent fsys.Dir) error {
		return e.op.Create(By{Class: class}, at, func() (Stat, error) {
			if err := parent.Mkdir(at.Name, mode&fsys.ModePerm|0o700); err != nil {
				return Stat{}, err
			}
			if len(xattrs) > 0 {
				if f, err := parent.Open(at.Name, os.O_RDONLY, 0); err == nil {
					fsys.SetXattrs(fsys.HandleOf(f), xattrs)
					f.Close()
				}
			}
			return parent.Lstat(at.Name)
		})
	})
}

// makeParents makes the missing folders above a path. Each has the mode that modeOf gives, or else its own parent's.
func (e *editor) makeParents(class Class, path string, modeOf func(folder string) uint32) error {
	if _, _, err := e.near.At(path); !fsys.IsMissing(err) {
		return nil
	}
	above, err := e.near.Lstat(".")
	for folder := range subpath.Ancestors(path) {
		if err != nil {
			break
		}
		mode := above.Mode & 0o775
		above, err = e.near.Lstat(folder)
		if above.Exists() && !above.IsDir() {
			return fsys.PathError("make", folder, syscall.ENOTDIR)
		}
		if err == nil && !above.Exists() {
			if modeOf != nil && modeOf(folder) != 0 {
				mode = modeOf(folder)
			}
			above.Mode, err = mode, fsys.IgnoreExisting(e.makeFolder(class, folder, mode, nil))
		}
	}
	return err
}

// setAttrs gives a path the owner, mode and times of want, or without times only the first two.
func (e *editor) setAttrs(class Class, path string, want Stat, times bool) error {
	change := func() error {
		at, err := placeOf(&e.near, path)
		if err != nil {
			return err
		}
		if !times {
			want.Atime, want.Mtime = at.Stat.Atime, at.Stat.Mtime
		}
		if fsys.SameAttrs(at.Stat, want) && at.Stat.Atime == want.Atime {
			return nil
		}
		parent := e.op.store.parentOf(at)
		return e.op.SetAttr(By{Class: class}, at, func() (Stat, error) {
			err := parent.SetAttrs(at.Name, want)
			st, _ := parent.Lstat(at.Name)
			return st, err
		})
	}
	parent, _ := subpath.Split(path)
	count := len(e.paths)
	err := e.do(change, live(parent))
	e.paths = e.paths[:count]
	if count == 0 || e.paths[count-1] != path {
		e.paths = append(e.paths, path)
	}
	return fsys.PathError("set the mode and times of", path, err)
}

// setXattr gives an extended attribute the value that a record kept, or removes it.
func (e *editor) setXattr(path string, r *journal.Record) error {
	return e.at("set an attribute of", path, func(at Place, parent fsys.Dir) error {
		if !at.Stat.IsDir() && !at.Stat.IsRegular() {
			return nil
		}
		return e.op.SetXattr(By{Class: r.Class()}, at, r.Name, func() (Stat, error) {
			err := parent.WithXattrs(at.Name, at.Stat, func(h fsys.Handle) error {
				if len(r.Xattrs) == 0 {
					return h.RemoveXattr(r.Name)
				}
				return h.SetXattr(r.Xattrs[0])
			})
			st, _ := parent.Lstat(at.Name)
			return st, err
		})
	})
}

func placeOf(c *fsys.Cursor, name string) (Place, error) {
	parent, base, err := c.At(name)
	if err != nil {
		return Place{}, err
	}
	st, err := parent.Lstat(base)
	return Place{Dir: parent.Descriptor(), Name: base, Path: name, Stat: st}, err
}

package trash

import (
	"errors"
	"os"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// revert gives a path the content and attributes of a version. The same inode is rewritten in place,
// so that its other names and those who have it open see the change.
func (e *editor) revert(class Class, path string, ver *version) error {
	now, err := e.near.Lstat(path)
	if err != nil {
		return fsys.PathError("read", path, err)
	}
	isSameFile := ver.isOfPresentFile || now.Inode() == ver.stat.Inode() || now.Inode() == ver.baseStat.Inode()
	inPlace := now.IsRegular() && isSameFile
	if inPlace && now.Inode() == ver.baseStat.Inode() {
		ver.base = live(path) // wherever it was, it has come back
		if _, again := e.rewritten[now.Inode()]; again {
			ver.baseStat = now // an older version has all the ranges of a newer one
		}
	} else if to, ok := e.moved[ver.base.name]; ok && !ver.base.live {
		ver.base = live(to)
	}
	addTo(&e.rewritten, now.Inode())
	content, err := e.view.open(ver)
	if err != nil {
		return fsys.PathError("rebuild", path, err)
	}
	defer content.close()
	var file *os.File
	if inPlace {
		if writable := now; now.Mode&0o600 != 0o600 {
			writable.Mode |= 0o600
			_ = e.setAttrs(class, path, writable, false)
		}
		// This fails for a running program, which is then replaced.
		_ = e.at("open", path, func(at Place, parent fsys.Dir) (err error) {
			file, err = parent.Open(at.Name, os.O_RDWR, 0)
			return err
		})
	}
	if file == nil {
		return e.install(class, path, Replace, func(d fsys.Dir, name string) error { return content.writeTo(d, name, ver.stat) })
	}
	w := rewriter{editor: e, by: By{Class: class}, file: file, path: path}
	if err := errors.Join(w.rewrite(content), file.Close()); err != nil {
		return fsys.PathError("write", path, err)
	}
	return e.setAttrs(class, path, ver.stat, true)
}

// rewriter writes a version over an open file.
type rewriter struct {
	*editor
	by   By
	file *os.File
	path string
}

func (w *rewriter) rewrite(content *reader) error {
	st, err := fsys.HandleOf(w.file).Stat()
	if err != nil {
		return err
	}
	w.op.store.Opened(st.Dev, st.Ino)
	size := content.stat.Size
	if st.Inode() != content.baseStat.Inode() {
		if err := w.edit(truncation(0), func() error { return w.file.Truncate(0) }); err != nil {
			return err
		}
		return w.edit(edit{end: size}, func() error { return content.fill(w.file) })
	}
	if st.Size != size {
		if err := w.edit(truncation(size), func() error { return w.file.Truncate(size) }); err != nil {
			return err
		}
	}
	// All that will be overwritten is kept first, so that one sync covers it.
	err = content.keptRuns(func(start, end int64) error {
		return w.edit(edit{start: start, end: end}, func() error { return nil })
	})
	if err := errors.Join(err, w.op.store.Sync(st.Dev, st.Ino)); err != nil {
		return err
	}
	return content.keptRuns(func(start, end int64) error {
		return w.edit(edit{start: start, end: end}, func() error { return fsys.CopyRange(w.file, content, start, end) })
	})
}

func (w *rewriter) edit(change edit, do func() error) error {
	h := fsys.HandleOf(w.file)
	st, err := h.Stat()
	if err != nil {
		return err
	}
	return w.op.edit(w.by, File{FD: int(h), Path: w.path, Stat: st}, change, func() (Stat, error) {
		if err := do(); err != nil {
			return st, err
		}
		return h.Stat()
	})
}

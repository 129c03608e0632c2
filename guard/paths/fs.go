package paths

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// NewFS returns a view of root that, unlike root.FS, also takes names that are not UTF-8.
func NewFS(root *os.Root) fs.FS { return view{root} }

// DirFS is the same for a folder that is reached by its path. A daemon must not use it on its source.
func DirFS(dir string) fs.FS { return view{byPath(dir)} }

type view struct{ opener }

type opener interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	Readlink(name string) (string, error)
}

// Open does not wait for the writer of a pipe.
func (v view) Open(name string) (fs.File, error) {
	file, err := v.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (v view) ReadLink(name string) (string, error) { return v.Readlink(name) }

type byPath string

func (dir byPath) join(name string) string                { return filepath.Join(string(dir), name) }
func (dir byPath) Stat(name string) (fs.FileInfo, error)  { return os.Stat(dir.join(name)) }
func (dir byPath) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(dir.join(name)) }
func (dir byPath) Readlink(name string) (string, error)   { return os.Readlink(dir.join(name)) }
func (dir byPath) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(dir.join(name), flag, perm)
}

// ReadFile reads at most limit bytes of a regular file, and nothing of any other kind.
func ReadFile(fsys fs.FS, path string, limit int64) ([]byte, error) {
	if fsys == nil {
		return nil, fs.ErrNotExist
	}
	info, err := fs.Stat(fsys, path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrInvalid}
	}
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	content := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, limit))
	return content.Bytes(), err
}

// ReadPath is ReadFile for a path of this machine.
func ReadPath(path string, limit int64) ([]byte, error) {
	return ReadFile(DirFS(filepath.Dir(path)), filepath.Base(path), limit)
}

// Exists reports whether anything is at a path of this machine, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// listFolder calls visit for a folder's entries until it returns false. It reads
// a batch at a time, so that a huge folder neither fills the memory nor outlasts ctx.
func listFolder(ctx context.Context, fsys fs.FS, folder string, visit func(name string, isDir bool) bool) error {
	const batch = 2048
	file, err := fsys.Open(folder)
	if err != nil {
		return err
	}
	file = forNamesOnly(file)
	defer file.Close() //nolint:errcheck // only read
	list, ok := file.(fs.ReadDirFile)
	for ok && ctx.Err() == nil {
		entries, err := list.ReadDir(batch)
		slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		for _, entry := range entries {
			if !visit(entry.Name(), entry.IsDir()) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// enter returns a view of a folder. Below an os.Root that spares opening each folder on the way, for each call.
func enter(fsys fs.FS, folder string) (inside fs.FS, leave func(), err error) {
	v, _ := fsys.(view)
	switch from := v.opener.(type) {
	case byPath:
		return DirFS(from.join(folder)), func() {}, nil
	case interface {
		OpenRoot(name string) (*os.Root, error)
	}:
		root, err := from.OpenRoot(folder)
		return NewFS(root), func() { _ = root.Close() }, err
	}
	inside, err = fs.Sub(fsys, folder)
	return inside, func() {}, err
}

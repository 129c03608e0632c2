//go:build !likemac

package paths

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// OpenFS is NewFS for a view that is asked often. Call release when it is no longer needed.
func OpenFS(root *os.Root) (fsys fs.FS, release func()) {
	top, err := root.Open(".")
	if err != nil {
		return NewFS(root), func() {}
	}
	return view{beneathRoot{root, top}}, func() { _ = top.Close() }
}

// beneathRoot has the kernel resolve a whole path at once, where an os.Root opens each folder on the way.
type beneathRoot struct {
	*os.Root
	top *os.File
}

func (b beneathRoot) Stat(name string) (fs.FileInfo, error) { return b.stat(name, 0, b.Root.Stat) }

func (b beneathRoot) Lstat(name string) (fs.FileInfo, error) {
	return b.stat(name, unix.O_NOFOLLOW, b.Root.Lstat)
}

func (b beneathRoot) stat(name string, flags uint64, slowly func(string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	file, err := b.reach(name, flags)
	switch {
	case errors.Is(err, unix.ENOENT):
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	case err != nil:
		return slowly(name)
	}
	defer file.Close()
	return file.Stat()
}

// OpenFile takes the short way to a deep folder. The last step stays with an os.Root, whose listings need no path.
func (b beneathRoot) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	const deep = 12
	if strings.Count(name, "/") > deep {
		if file, err := b.openInParent(name, flag, perm); err == nil {
			return file, nil
		}
	}
	return b.Root.OpenFile(name, flag, perm)
}

func (b beneathRoot) openInParent(name string, flag int, perm fs.FileMode) (*os.File, error) {
	parent, err := b.reach(parentOf(name), unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	root, err := os.OpenRoot("/proc/self/fd/" + strconv.Itoa(int(parent.Fd())))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(baseName(name), flag, perm)
}

// reach opens a path of any length with O_PATH. It refuses links and mounts, which are left to the os.Root:
// through a link to "..", the kernel would enter a mount that covers the root.
func (b beneathRoot) reach(name string, flags uint64) (*os.File, error) {
	from := b.top
	for len(name) >= unix.PathMax {
		first := parentOf(name[:unix.PathMax-1])
		next, err := openBeneath(from, cmp.Or(first, name), unix.O_DIRECTORY)
		if err != nil {
			return nil, err
		}
		defer next.Close()
		from, name = next, name[len(first)+1:]
	}
	return openBeneath(from, name, flags)
}

func openBeneath(folder *os.File, name string, flags uint64) (*os.File, error) {
	how := unix.OpenHow{Flags: flags | unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV}
	var fd int
	var openErr error
	conn, err := folder.SyscallConn()
	if err == nil {
		err = conn.Control(func(dir uintptr) { fd, openErr = unix.Openat2(int(dir), name, &how) })
	}
	if err := cmp.Or(err, openErr); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

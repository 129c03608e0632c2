package paths

import (
	"errors"
	"io/fs"
	"os"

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

// stat leaves links and mounts to slowly: through a link to "..", the kernel would enter a mount that covers the root.
func (b beneathRoot) stat(name string, flags uint64, slowly func(string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	how := unix.OpenHow{Flags: flags | unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV}
	var fd int
	var openErr error
	top, err := b.top.SyscallConn()
	if err == nil {
		err = top.Control(func(dir uintptr) { fd, openErr = unix.Openat2(int(dir), name, &how) })
	}
	switch {
	case errors.Is(openErr, unix.ENOENT):
		return nil, &fs.PathError{Op: "stat", Path: name, Err: openErr}
	case err != nil || openErr != nil:
		return slowly(name)
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	return file.Stat()
}

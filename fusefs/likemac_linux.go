//go:build likemac

package fusefs

import (
	"errors"
	"strconv"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// The build tag likemac is for tests. It gives Linux the files that end in _mac.go,
// and this one makes Linux's kernel behave as nearly like macFUSE as it can.

const inodeFlags = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOFOLLOW

// Serve serves f on device, a mounted /dev/fuse descriptor, which it takes over.
func Serve(f *FS, device int) (*Server, error) {
	return serve(f, "/dev/fd/"+strconv.Itoa(device), &fuse.MountOptions{
		MaxWrite:             largestWrite,
		ExtraCapabilities:    fuse.CAP_ATOMIC_O_TRUNC,
		DisabledCapabilities: fuse.CAP_PASSTHROUGH | fuse.CAP_READDIRPLUS | fuse.CAP_PARALLEL_DIROPS | fuse.CAP_AUTO_INVAL_DATA,
	})
}

// openAt opens a link itself, as O_SYMLINK does.
func openAt(dir int, name string, flags int) (int, error) {
	fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ELOOP) && flags == inodeFlags {
		return unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	}
	return fd, err
}

// reopen gives no more rights than fd has, like /dev/fd on macOS.
func reopen(fd, flags int) (int, error) {
	has, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil {
		return -1, err
	}
	if openFlags(flags).writes() && !openFlags(has).writes() {
		return -1, unix.EACCES
	}
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
}

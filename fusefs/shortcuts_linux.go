//go:build !likemac

package fusefs

import (
	"errors"
	"sync/atomic"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// MountsInPlace says whether a mount may cover its own source.
const MountsInPlace = true

const (
	// searchFlags open a folder for use in *at calls.
	searchFlags = unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC
	// inodeFlags open any kind of file for its metadata.
	inodeFlags    = unix.O_PATH
	opensAnyInode = true

	keepAccessTime = unix.O_NOATIME
	// dropOldPages is no flag, as the kernel drops them at each OPEN unless told to keep them.
	dropOldPages = 0

	cachesNames    = true
	writesDirectly = true
)

type declinedOnThisSystem interface {
	ReleaseDir(*fuse.ReleaseIn)
}

func openAt(dir int, name string, flags int) (int, error) {
	return unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

var lacksOpenat2 atomic.Bool

// openBeneath opens a path that has no link in it. It returns
// errors.ErrUnsupported if the path must be walked by hand.
func openBeneath(root int, path string, flags int) (int, error) {
	if len(path) >= unix.PathMax || lacksOpenat2.Load() {
		return -1, errors.ErrUnsupported
	}
	fd, err := unix.Openat2(root, path, &unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) {
		lacksOpenat2.Store(true)
		return -1, errors.ErrUnsupported
	}
	return fd, err
}

// reopen returns a new description of fd's file.
func reopen(fd, flags int) (int, error) {
	return unix.Open(descriptorPath(fd), flags|unix.O_CLOEXEC, 0)
}

func linkDescriptor(fd, dir int, name string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(fd), dir, name, unix.AT_SYMLINK_FOLLOW)
}

//go:build darwin || likemac

package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// MountsInPlace is false because xnu leads "." from a covered folder into the mount on top of it, where the
// daemon would wait for itself. Libraries name "." unasked, as x/sys does for every listing.
const MountsInPlace = false

const (
	// searchFlags open a folder for use in *at calls.
	searchFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC
	// opensAnyInode is false because there is no O_PATH: a socket or an unreadable file has no descriptor.
	opensAnyInode = false

	keepAccessTime = 0
	// dropOldPages is FOPEN_PURGE_UBC with FOPEN_PURGE_ATTR. Without it macFUSE keeps the pages of a file whose size is the same.
	dropOldPages = 1<<31 | 1<<30

	// cachesNames is false, as the option novncache has it.
	cachesNames    = false
	writesDirectly = false
)

type declinedOnThisSystem interface {
	CopyFileRange(<-chan struct{}, *fuse.CopyFileRangeIn) (uint32, fuse.Status)
	Fallocate(<-chan struct{}, *fuse.FallocateIn) fuse.Status
	Tmpfile(<-chan struct{}, *fuse.CreateIn, *fuse.CreateOut) fuse.Status
	GetLk(<-chan struct{}, *fuse.LkIn, *fuse.LkOut) fuse.Status
	SetLk(<-chan struct{}, *fuse.LkIn) fuse.Status
	SetLkw(<-chan struct{}, *fuse.LkIn) fuse.Status
}

func openBeneath(int, string, int) (int, error) { return -1, errors.ErrUnsupported }
func linkDescriptor(int, int, string) error     { return unix.ENOENT }
func isInReadlink(uint32) (reads, known bool)   { return false, false }

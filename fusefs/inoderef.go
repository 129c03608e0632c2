//go:build linux || darwin

package fusefs

import (
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash"
)

// inodeRef reaches an inode's metadata. Without a name, fd is the inode; with one, fd is its folder.
type inodeRef struct {
	fd   int
	name string
}

func (r inodeRef) chown(uid, gid int) error {
	if r.name == "" {
		return chownInode(r.fd, uid, gid)
	}
	return unix.Fchownat(r.fd, r.name, uid, gid, unix.AT_SYMLINK_NOFOLLOW)
}

func (r inodeRef) chmod(mode uint32) error {
	if r.name == "" {
		return chmodInode(r.fd, mode)
	}
	return unix.Fchmodat(r.fd, r.name, mode, unix.AT_SYMLINK_NOFOLLOW)
}

func (r inodeRef) setTimes(times [2]unix.Timespec) error {
	if r.name == "" {
		return setInodeTimes(r.fd, times)
	}
	return unix.UtimesNanoAt(r.fd, r.name, times[:], unix.AT_SYMLINK_NOFOLLOW)
}

func (r inodeRef) statAfter(st *unix.Stat_t) (trash.Stat, error) {
	if r.name == "" {
		return statAfter(r.fd, st)
	}
	err := lstatAt(r.fd, r.name, st)
	return trash.StatOf(st), err
}

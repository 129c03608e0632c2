package fsys

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// IsOpenElsewhere reports whether another program, among the processes that this one may look at, has the folder open.
func (d Dir) IsOpenElsewhere() bool {
	folder, _ := d.Stat()
	name := filepath.Base(d.Path())
	self := inodeBehind("/proc/self/exe")
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, descriptor := range descriptors {
		// The name comes first, since a stat of just any file could wait for a stuck mount.
		target, _ := os.Readlink(descriptor)
		process := filepath.Dir(filepath.Dir(descriptor))
		if filepath.Base(target) == name && inodeBehind(descriptor) == folder.Inode() && inodeBehind(process+"/exe") != self {
			return true
		}
	}
	return false
}

// inodeBehind follows one of /proc's links. The result is zero if it cannot.
func inodeBehind(link string) Inode {
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, link, unix.AT_STATX_DONT_SYNC, unix.STATX_INO, &st) != nil {
		return Inode{}
	}
	return Inode{unix.Mkdev(st.Dev_major, st.Dev_minor), st.Ino}
}

// IsOnlyUser reports whether this is the only descriptor or mapping of its file. Only then is a write lease granted.
// Where the filesystem has no leases, it takes that to be so.
func (h Handle) IsOnlyUser() bool {
	_, err := unix.FcntlInt(uintptr(h), unix.F_SETLEASE, unix.F_WRLCK)
	if err == nil {
		_, _ = unix.FcntlInt(uintptr(h), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return !errors.Is(err, unix.EAGAIN)
}

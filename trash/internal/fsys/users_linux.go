package fsys

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// IsOpenElsewhere reports whether another process, among those that this one may look at, has the folder open.
func (d Dir) IsOpenElsewhere() bool {
	folder, _ := d.Stat()
	name := filepath.Base(d.Path())
	self, _ := os.Readlink("/proc/self")
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, descriptor := range descriptors {
		// The name comes first, since a stat of just any file could wait for a stuck mount.
		target, _ := os.Readlink(descriptor)
		if filepath.Base(target) != name || filepath.Dir(descriptor) == "/proc/"+self+"/fd" {
			continue
		}
		var st unix.Statx_t
		err := unix.Statx(unix.AT_FDCWD, descriptor, unix.AT_STATX_DONT_SYNC, unix.STATX_INO, &st)
		if err == nil && (Inode{unix.Mkdev(st.Dev_major, st.Dev_minor), st.Ino}) == folder.Inode() {
			return true
		}
	}
	return false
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

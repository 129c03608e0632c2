package fsys

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	searchOnly = unix.O_PATH
	errNoXattr = unix.ENODATA
)

// NoAtime is a flag for Open that leaves the time of access alone.
const NoAtime = unix.O_NOATIME

// HasTrueFolderTimes reports whether a folder's ctime changes whenever its names do, as on the local filesystems.
func (d Dir) HasTrueFolderTimes() bool { return d.HasBarriers() }

func renameSpecial(from Dir, name string, to Dir, toName string, mode RenameMode) error {
	flags := uint(unix.RENAME_NOREPLACE)
	if mode == Exchange {
		flags = unix.RENAME_EXCHANGE
	}
	return unix.Renameat2(int(from), name, int(to), toName, flags)
}

func (d Dir) mknod(name string, st Stat) error {
	return unix.Mknodat(int(d), name, st.Mode, int(st.Rdev))
}

// Clone makes a new file that shares the content's blocks.
func (d Dir) Clone(name string, from Handle) error {
	f, err := d.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, unfinished)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := unix.IoctlFileClone(int(f.Fd()), int(from)); err != nil {
		_ = d.Unlink(name)
		return err
	}
	return nil
}

// copyInKernel copies as much of a range as it can without reading it, and returns how far it got.
func copyInKernel(to, from Handle, start, end int64) int64 {
	for start < end {
		read, written := start, start
		n, err := unix.CopyFileRange(int(from), &read, int(to), &written, int(min(end-start, 1<<30)), 0)
		if err != nil || n == 0 {
			break
		}
		start += int64(n)
	}
	return start
}

// SyncFilesystem flushes the whole filesystem, and reports whether it could.
func (d Dir) SyncFilesystem() bool {
	f, err := d.Open(".", os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	return unix.Syncfs(int(f.Fd())) == nil
}

// StartWriteback lets several files share one commit of the filesystem's journal.
func (d Dir) StartWriteback(name string) {
	if f, err := d.Open(name, os.O_RDONLY, 0); err == nil {
		_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
		f.Close()
	}
}

// FlushAsRenameWould spares programs that do not sync an empty file after a power cut. ext4 does
// that for a file that is renamed over another, but not for one that is exchanged.
func (d Dir) FlushAsRenameWould(name string) {
	var fs unix.Statfs_t
	if unix.Fstatfs(int(d), &fs) == nil && fs.Type == unix.EXT4_SUPER_MAGIC {
		d.StartWriteback(name)
	}
}

// walkInKernel takes one call for a whole path. Kernels before 5.6 lack it, and some containers refuse it.
func (d Dir) walkInKernel(name string, reach reach) (Dir, error) {
	how := unix.OpenHow{Flags: searchOnly | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if reach == StayOnMount {
		how.Resolve |= unix.RESOLVE_NO_XDEV
	}
	fd, err := unix.Openat2(int(d), name, &how)
	return Dir(fd), err
}

// Path returns where the folder is now, or "".
func (d Dir) Path() string { return subpath.OfDescriptor(uintptr(d)) }

func (h Handle) Allocate(size int64) error { return unix.Fallocate(int(h), 0, 0, size) }

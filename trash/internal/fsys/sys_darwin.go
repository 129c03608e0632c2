package fsys

import "golang.org/x/sys/unix"

const (
	searchOnly = unix.O_RDONLY
	errNoXattr = unix.ENOATTR
)

func renameSpecial(from Dir, name string, to Dir, toName string, mode RenameMode) error {
	flags := uint32(unix.RENAME_EXCL)
	if mode == Exchange {
		flags = unix.RENAME_SWAP
	}
	return unix.RenameatxNp(int(from), name, int(to), toName, flags)
}

func (d Dir) mknod(string, Stat) error { return unix.ENOTSUP }

// Clone makes a new file that shares the content's blocks.
func (d Dir) Clone(name string, from Handle) error {
	if err := unix.Fclonefileat(int(from), int(d), name, 0); err != nil {
		return err
	}
	return d.Chmod(name, unfinished)
}

func (d Dir) HasBarriers() bool { return true }

// Barrier writes a file out ahead of all later writes, without waiting for a flush of the disk's cache.
func (h Handle) Barrier() error {
	if _, err := unix.FcntlInt(uintptr(h), unix.F_BARRIERFSYNC, 0); err == nil {
		return nil
	}
	return ignoreUnsyncable(unix.Fsync(int(h)))
}

//go:build unix

package fsys

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Dir is an open folder. None of its methods follows a link in the last element.
type Dir int

func OpenDir(path string) (Dir, error) {
	fd, err := unix.Open(path, searchOnly|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return Dir(fd), err
}

func (d Dir) Descriptor() int { return int(d) }

func (d Dir) Close() { unix.Close(int(d)) }

func (d Dir) Sub(name string) (Dir, error) {
	fd, err := unix.Openat(int(d), name, searchOnly|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	return Dir(fd), err
}

func (d Dir) up() (Dir, error) { return d.Sub("..") }

// Open does not block on a named pipe.
func (d Dir) Open(name string, flag int, perm uint32) (*os.File, error) {
	fd, err := unix.Openat(int(d), name, flag|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_NONBLOCK, perm)
	if err != nil {
		return nil, err
	}
	// Blocking again, or the runtime would try to poll it.
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, flag&(unix.O_APPEND|NoAtime)); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (d Dir) Stat() (Stat, error) { return Handle(d).Stat() }

// Lstat gives a zero Stat if nothing is there.
func (d Dir) Lstat(name string) (Stat, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(int(d), name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return Stat{}, IgnoreMissing(err)
	}
	return StatOf(&st), nil
}

// Allocated returns how many bytes of the disk a file or folder takes.
func (d Dir) Allocated(name string) int64 {
	var st unix.Stat_t
	_ = unix.Fstatat(int(d), name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return st.Blocks * 512
}

func (d Dir) Mkdir(name string, perm uint32) error { return unix.Mkdirat(int(d), name, perm) }
func (d Dir) Unlink(name string) error             { return unix.Unlinkat(int(d), name, 0) }
func (d Dir) Rmdir(name string) error              { return unix.Unlinkat(int(d), name, unix.AT_REMOVEDIR) }
func (d Dir) symlink(target, name string) error    { return unix.Symlinkat(target, int(d), name) }

func (d Dir) Link(name string, to Dir, toName string) error {
	return unix.Linkat(int(d), name, int(to), toName, 0)
}

func (d Dir) Rename(name string, to Dir, toName string, mode RenameMode) error {
	if mode == Replace {
		return unix.Renameat(int(d), name, int(to), toName)
	}
	err := renameSpecial(d, name, to, toName, mode)
	if mode == NoReplace && (errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOTSUP)) {
		// Network filesystems lack the flag.
		if st, _ := to.Lstat(toName); st.Exists() {
			return unix.EEXIST
		}
		return unix.Renameat(int(d), name, int(to), toName)
	}
	return err
}

func (d Dir) Readlink(name string) (string, error) {
	buffer := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(int(d), name, buffer)
	return string(buffer[:max(n, 0)]), err
}

// Chmod must not be given a symbolic link.
func (d Dir) Chmod(name string, mode uint32) error {
	return unix.Fchmodat(int(d), name, mode&ModePerm, 0)
}

func (d Dir) chown(name string, uid, gid uint32) error {
	return unix.Fchownat(int(d), name, int(uid), int(gid), unix.AT_SYMLINK_NOFOLLOW)
}

func (d Dir) SetTimes(name string, atime, mtime int64) error {
	times := []unix.Timespec{unix.NsecToTimespec(atime), unix.NsecToTimespec(mtime)}
	return unix.UtimesNanoAt(int(d), name, times, unix.AT_SYMLINK_NOFOLLOW)
}

func (d Dir) Space() (Volume, error) {
	var fs unix.Statfs_t
	err := unix.Fstatfs(int(d), &fs)
	block := uint64(fs.Bsize)
	return Volume{Free: int64(fs.Bavail * block), Capacity: int64(fs.Blocks * block), FreeInodes: int64(fs.Ffree), Inodes: int64(fs.Files)}, err
}

// Sync flushes a file or folder to the disk.
func (d Dir) Sync(name string) error {
	f, err := d.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	return ignoreUnsyncable(f.Sync())
}

// ignoreUnsyncable is for the filesystems that have no sync, as some network ones.
func ignoreUnsyncable(err error) error {
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// Handle is a descriptor that someone else closes.
type Handle int

func (h Handle) Stat() (Stat, error) {
	var st unix.Stat_t
	err := unix.Fstat(int(h), &st)
	return StatOf(&st), err
}

func (h Handle) readSome(p []byte, offset int64) (int, error) { return unix.Pread(int(h), p, offset) }

// NextData finds the first stretch at or after offset that is not a hole.
func (h Handle) NextData(offset, size int64) (start, end int64) {
	start, err := unix.Seek(int(h), offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return size, size
	}
	if err != nil {
		return offset, size
	}
	end, err = unix.Seek(int(h), start, unix.SEEK_HOLE)
	if err != nil {
		return start, size
	}
	return start, min(end, size)
}

// Xattrs returns the extended attributes that can be read.
func (h Handle) Xattrs() []Xattr {
	list, _ := readSized(func(p []byte) (int, error) { return unix.Flistxattr(int(h), p) })
	var all []Xattr
	for name := range strings.SplitSeq(list, "\x00") {
		if name == "" {
			continue
		}
		if value, err := readSized(func(p []byte) (int, error) { return unix.Fgetxattr(int(h), name, p) }); err == nil {
			all = append(all, Xattr{name, value})
		}
	}
	return all
}

func readSized(read func([]byte) (int, error)) (string, error) {
	size, err := read(nil)
	if err != nil || size == 0 {
		return "", err
	}
	buffer := make([]byte, size)
	size, err = read(buffer)
	return string(buffer[:max(size, 0)]), err
}

func (h Handle) SetXattr(x Xattr) error { return unix.Fsetxattr(int(h), x.Name, []byte(x.Value), 0) }

func (h Handle) RemoveXattr(name string) error {
	if err := unix.Fremovexattr(int(h), name); !errors.Is(err, errNoXattr) {
		return err
	}
	return nil
}

// Lock takes an advisory lock, which ends with the process. Unless told to wait, it reports whether it got it.
func (h Handle) Lock(how LockMode) (bool, error) {
	flags := [...]int{LockWait: unix.LOCK_EX, LockTry: unix.LOCK_EX | unix.LOCK_NB, LockProbe: unix.LOCK_SH | unix.LOCK_NB, LockShared: unix.LOCK_SH}[how]
	for {
		err := unix.Flock(int(h), flags)
		if errors.Is(err, unix.EWOULDBLOCK) {
			return false, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return err == nil, err
		}
	}
}

func (h Handle) Unlock() { _ = unix.Flock(int(h), unix.LOCK_UN) }

func IsFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

func IsOtherDevice(err error) bool { return errors.Is(err, unix.EXDEV) }

func IsOutOfLinks(err error) bool { return errors.Is(err, unix.EMLINK) }

// MayBeInUse is false, as an open file can be changed like any other here.
func MayBeInUse(error) bool { return false }

func (d Dir) IsHeldOpen(string) bool { return false }

// IsLocked reports whether a program has a POSIX lock on any part of a file.
func (d Dir) IsLocked(name string) bool {
	f, err := d.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	probe := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(f.Fd(), unix.F_GETLK, &probe) == nil && probe.Type != unix.F_UNLCK
}

func isMine(st Stat) bool { return int(st.UID) == os.Geteuid() }

// CanRemake reports whether this user can make a copy that has all of a file's attributes.
func CanRemake(st Stat) bool {
	if os.Geteuid() == 0 || isMine(st) && int(st.GID) == os.Getegid() {
		return true
	}
	groups, _ := os.Getgroups()
	return isMine(st) && slices.Contains(groups, int(st.GID))
}

func IsOwner(info fs.FileInfo) bool { return isMine(Stat{UID: info.Sys().(*syscall.Stat_t).Uid}) }

// StatOf converts the result of a stat call.
//
//nolint:unconvert,nolintlint // the fields' types differ between systems
func StatOf(st *unix.Stat_t) Stat {
	return Stat{
		Dev: uint64(st.Dev), Ino: st.Ino, Rdev: uint64(st.Rdev),
		Mode: uint32(st.Mode), Nlink: uint32(st.Nlink), UID: st.Uid, GID: st.Gid,
		Size: st.Size, Atime: st.Atim.Nano(), Mtime: st.Mtim.Nano(), Ctime: st.Ctim.Nano(),
	}
}

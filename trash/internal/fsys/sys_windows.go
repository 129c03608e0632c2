package fsys

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Dir is a folder's extended-length path. None of its methods follows a link or junction in the last element.
type Dir string

func OpenDir(name string) (Dir, error) {
	switch {
	case strings.HasPrefix(name, `\\?\`):
	case strings.HasPrefix(name, `\\`):
		name = `\\?\UNC` + name[1:]
	default:
		name = `\\?\` + name
	}
	return Dir(name).Sub(".")
}

func (d Dir) Join(name string) string {
	if name == "." {
		return string(d)
	}
	return strings.TrimSuffix(string(d), `\`) + `\` + filepath.FromSlash(name)
}

func (d Dir) Descriptor() int { return -1 }
func (d Dir) Close()          {}

func (d Dir) Sub(name string) (Dir, error) {
	st, err := d.Lstat(name)
	switch {
	case err != nil:
		return "", err
	case !st.Exists():
		return "", windows.ERROR_FILE_NOT_FOUND
	case !st.IsDir():
		return "", syscall.ENOTDIR
	}
	return Dir(d.Join(name)), nil
}

func (d Dir) up() (Dir, error) { return Dir(filepath.Dir(string(d))), nil }

// openAnyUnfollowed opens folders too, and a link or junction itself.
const openAnyUnfollowed = windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OPEN_REPARSE_POINT

// create shares everything, so that an open file can be renamed and deleted as on Unix.
func (d Dir) create(name string, access, disposition uint32) (windows.Handle, error) {
	wide, err := windows.UTF16PtrFromString(d.Join(name))
	if err != nil {
		return 0, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return windows.CreateFile(wide, access, share, nil, disposition, openAnyUnfollowed, 0)
}

func (d Dir) Open(name string, flag int, _ uint32) (*os.File, error) {
	access, disposition := uint32(windows.GENERIC_READ), uint32(windows.OPEN_EXISTING)
	switch {
	case flag&os.O_APPEND != 0:
		access |= windows.FILE_APPEND_DATA
	case flag&(os.O_WRONLY|os.O_RDWR) != 0:
		access |= windows.GENERIC_WRITE
	}
	switch {
	case flag&os.O_EXCL != 0:
		disposition = windows.CREATE_NEW
	case flag&os.O_CREATE != 0:
		disposition = windows.OPEN_ALWAYS
	}
	h, err := d.create(name, access, disposition)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(h), d.Join(name)), nil
}

func (d Dir) Stat() (Stat, error) { return d.Lstat(".") }

// Lstat gives a zero Stat if nothing is there.
func (d Dir) Lstat(name string) (Stat, error) {
	h, err := d.create(name, windows.FILE_READ_ATTRIBUTES, windows.OPEN_EXISTING)
	if err != nil {
		return Stat{}, IgnoreMissing(err)
	}
	defer windows.CloseHandle(h) //nolint:errcheck // only read
	return Handle(h).Stat()
}

// Allocated goes by the size, since the store's copies are not sparse here.
func (d Dir) Allocated(name string) int64 {
	st, _ := d.Lstat(name)
	return BlockEnd(st.Size)
}

func (d Dir) Mkdir(name string, _ uint32) error    { return os.Mkdir(d.Join(name), 0o700) }
func (d Dir) Unlink(name string) error             { return os.Remove(d.Join(name)) }
func (d Dir) Readlink(name string) (string, error) { return os.Readlink(d.Join(name)) }
func (d Dir) chown(string, uint32, uint32) error   { return nil }
func (d Dir) mknod(string, Stat) error             { return errors.ErrUnsupported }
func (d Dir) Clone(string, Handle) error           { return errors.ErrUnsupported }
func (d Dir) Rmdir(name string) error              { return syscall.Rmdir(d.Join(name)) }

func (d Dir) Link(name string, to Dir, toName string) error {
	return os.Link(d.Join(name), to.Join(toName))
}

func (d Dir) Rename(name string, to Dir, toName string, mode RenameMode) error {
	switch mode {
	case Replace:
		return d.replace(name, to, toName)
	case Exchange:
		return errors.ErrUnsupported
	}
	from, err := windows.UTF16PtrFromString(d.Join(name))
	if err != nil {
		return err
	}
	target, err := windows.UTF16PtrFromString(to.Join(toName))
	if err != nil {
		return err
	}
	return windows.MoveFileEx(from, target, 0)
}

// replace lifts the target's read-only attribute, which here keeps a rename from taking its place.
func (d Dir) replace(name string, to Dir, toName string) error {
	err := os.Rename(d.Join(name), to.Join(toName))
	if !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return err
	}
	target, _ := to.Lstat(toName)
	isReadOnly := target.IsRegular() && target.Mode&0o200 == 0
	if !isReadOnly || to.Chmod(toName, target.Mode|0o200) != nil {
		return err
	}
	if err := os.Rename(d.Join(name), to.Join(toName)); err != nil {
		return errors.Join(err, to.Chmod(toName, target.Mode))
	}
	return nil
}

func (d Dir) Chmod(name string, mode uint32) error {
	return os.Chmod(d.Join(name), os.FileMode(mode&0o777))
}

func (d Dir) SetTimes(name string, atime, mtime int64) error {
	if st, err := d.Lstat(name); err != nil || st.IsSymlink() {
		return err
	}
	return os.Chtimes(d.Join(name), time.Unix(0, atime), time.Unix(0, mtime))
}

func (d Dir) Space() (Volume, error) {
	wide, err := windows.UTF16PtrFromString(string(d))
	if err != nil {
		return Volume{}, err
	}
	var available, total uint64
	err = windows.GetDiskFreeSpaceEx(wide, &available, &total, nil)
	return Volume{Free: int64(available), Capacity: int64(total)}, err
}

// Sync flushes a file to the disk. Folders and read-only files cannot be flushed.
func (d Dir) Sync(name string) error {
	if st, err := d.Lstat(name); err != nil || !st.IsRegular() || st.Mode&0o200 == 0 {
		return err
	}
	f, err := d.Open(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// Handle is a file's handle that someone else closes.
type Handle int

func (h Handle) Stat() (Stat, error) {
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(windows.Handle(h), &info); err != nil {
		return Stat{}, err
	}
	st := Stat{
		Dev: uint64(info.VolumeSerialNumber), Ino: uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		Nlink: info.NumberOfLinks, Size: int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		Atime: info.LastAccessTime.Nanoseconds(), Mtime: info.LastWriteTime.Nanoseconds(),
	}
	st.Ctime = cmp.Or(h.changeTime(), st.Mtime)
	switch {
	case info.FileAttributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 && h.isLink():
		st.Mode = ModeSymlink | 0o777
	case info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0:
		st.Mode = ModeDir | 0o777
	case info.FileAttributes&windows.FILE_ATTRIBUTE_READONLY != 0:
		st.Mode = ModeRegular | 0o444
	default:
		st.Mode = ModeRegular | 0o666
	}
	return st, nil
}

// changeTime also moves when a program sets the time of modification back. It is 0 on FAT, which has none.
func (h Handle) changeTime() int64 {
	var info struct {
		_          [3]int64
		change     windows.Filetime
		attributes [2]uint32
	}
	err := windows.GetFileInformationByHandleEx(windows.Handle(h), windows.FileBasicInfo, (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	if err != nil || info.change == (windows.Filetime{}) {
		return 0
	}
	return info.change.Nanoseconds()
}

// isLink tells links and junctions from other reparse points, such as files synced to a cloud.
func (h Handle) isLink() bool {
	const nameSurrogate = 0x20000000
	var info struct{ attributes, tag uint32 }
	err := windows.GetFileInformationByHandleEx(windows.Handle(h), windows.FileAttributeTagInfo,
		(*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return err != nil || info.tag == 0 || info.tag&nameSurrogate != 0
}

func (h Handle) readSome(p []byte, offset int64) (int, error) {
	var n uint32
	err := windows.ReadFile(windows.Handle(h), p, &n, &windows.Overlapped{Offset: uint32(offset), OffsetHigh: uint32(offset >> 32)})
	if errors.Is(err, windows.ERROR_HANDLE_EOF) {
		return 0, nil
	}
	return int(n), err
}

func (h Handle) NextData(offset, size int64) (start, end int64) { return offset, size }
func (h Handle) Xattrs() []Xattr                                { return nil }
func (h Handle) SetXattr(Xattr) error                           { return nil }
func (h Handle) RemoveXattr(string) error                       { return nil }

// lockedByte lies past any content, since a lock here also bars reading and writing.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

// Lock takes a lock that ends with the process. Unless told to wait, it reports whether it got it.
func (h Handle) Lock(how LockMode) (bool, error) {
	flags := [...]uint32{
		LockWait:   windows.LOCKFILE_EXCLUSIVE_LOCK,
		LockTry:    windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY,
		LockProbe:  windows.LOCKFILE_FAIL_IMMEDIATELY,
		LockShared: 0,
	}[how]
	err := windows.LockFileEx(windows.Handle(h), flags, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func (h Handle) Unlock() { _ = windows.UnlockFileEx(windows.Handle(h), 0, 1, 0, lockedByte()) }

func IsFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

func IsOtherDevice(err error) bool { return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) }

// MayBeInUse reports whether a file that another program has open could be the cause.
func MayBeInUse(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED) ||
		errors.Is(err, windows.ERROR_LOCK_VIOLATION) || errors.Is(err, windows.ERROR_USER_MAPPED_FILE)
}

// IsHeldOpen asks to have a file or folder alone, for a moment.
func (d Dir) IsHeldOpen(name string) bool {
	wide, err := windows.UTF16PtrFromString(d.Join(name))
	if err != nil {
		return false
	}
	const shareNothing = 0
	h, err := windows.CreateFile(wide, windows.GENERIC_READ|windows.DELETE, shareNothing, nil, windows.OPEN_EXISTING, openAnyUnfollowed, 0)
	if err == nil {
		_ = windows.CloseHandle(h) // only probed
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}

// IsLocked goes by whether the file is open, since Windows cannot be asked about locks.
func (d Dir) IsLocked(name string) bool { return d.IsHeldOpen(name) }

func isMine(Stat) bool { return true }

func IsOwner(fs.FileInfo) bool { return true }

func (d Dir) HasBarriers() bool { return false }

// Barrier does nothing: without barriers, all that is kept gets a full sync.
func (h Handle) Barrier() error { return nil }

// CanRemake is false, since a copy lacks the access list and the alternate streams.
func CanRemake(Stat) bool { return false }

func IsOutOfLinks(err error) bool { return errors.Is(err, windows.ERROR_TOO_MANY_LINKS) }

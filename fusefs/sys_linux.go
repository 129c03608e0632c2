package fusefs

import (
	"errors"
	"strconv"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// openToExecute is the kernel's __FMODE_EXEC.
	openToExecute = 0x20

	timeOmit = unix.UTIME_OMIT
	timeNow  = unix.UTIME_NOW

	renameNoReplace = unix.RENAME_NOREPLACE
	renameExchange  = unix.RENAME_EXCHANGE
)

func descriptorPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func mknodAt(dir int, name string, mode, device uint32) error {
	return unix.Mknodat(dir, name, mode, int(device))
}

func chownInode(fd, uid, gid int) error { return unix.Fchownat(fd, "", uid, gid, unix.AT_EMPTY_PATH) }

// The calls below try the descriptor first, which is quicker but fails for O_PATH.

func chmodInode(fd int, mode uint32) error {
	if err := unix.Fchmod(fd, mode); !errors.Is(err, unix.EBADF) {
		return err
	}
	return unix.Chmod(descriptorPath(fd), mode)
}

func setInodeTimes(fd int, times [2]unix.Timespec) error {
	switch _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0); errno {
	case 0:
		return nil
	case unix.EBADF:
		return unix.UtimesNanoAt(unix.AT_FDCWD, descriptorPath(fd), times[:], 0)
	default:
		return errno
	}
}

func getXattr(fd int, name string, value []byte) (int, error) {
	if size, err := unix.Fgetxattr(fd, name, value); !errors.Is(err, unix.EBADF) {
		return size, err
	}
	return unix.Getxattr(descriptorPath(fd), name, value)
}

func listXattrs(fd int, names []byte) (int, error) { return unix.Listxattr(descriptorPath(fd), names) }

func setXattr(fd int, name string, value []byte, in *fuse.SetXAttrIn) error {
	return unix.Setxattr(descriptorPath(fd), name, value, int(in.Flags))
}

func removeXattr(fd int, name string) error { return unix.Removexattr(descriptorPath(fd), name) }

func syncFile(fd int, dataOnly bool) error {
	if dataOnly {
		return unix.Fdatasync(fd)
	}
	return unix.Fsync(fd)
}

func dropsPrivileges(in *fuse.OpenIn) bool { return in.Mode&fuse.OPEN_KILL_SUIDGID != 0 }

func writeAppends(in *fuse.WriteIn) bool { return in.Flags&unix.O_APPEND != 0 }

func convertPlatformStat(*fuse.Attr, *unix.Stat_t) {}

func (*FS) checkFileFlags(*node, *fuse.SetAttrIn) error { return nil }

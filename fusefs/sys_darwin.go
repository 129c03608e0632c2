package fusefs

import (
	"errors"
	"runtime"
	"strconv"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// inodeFlags open a file or link for its metadata, if it may be read.
	inodeFlags = unix.O_EVTONLY | unix.O_SYMLINK | unix.O_NONBLOCK

	openToExecute = 0

	timeNow  = -1
	timeOmit = -2

	renameNoReplace = unix.RENAME_EXCL
	renameExchange  = unix.RENAME_SWAP
)

func openAt(dir int, name string, flags int) (int, error) {
	if flags&unix.O_SYMLINK == 0 {
		flags |= unix.O_NOFOLLOW
	}
	return unix.Openat(dir, name, flags|unix.O_CLOEXEC, 0)
}

func descriptorPath(fd int) string { return "/dev/fd/" + strconv.Itoa(fd) }

// reopen returns another descriptor of fd's file, with no more rights than fd has.
func reopen(fd, flags int) (int, error) {
	return unix.Open(descriptorPath(fd), flags|unix.O_CLOEXEC, 0)
}

// mknodAt makes regular files, FIFOs and sockets. macOS has no mknodat before
// version 13, so a thread that ends with the call enters the folder instead.
func mknodAt(dir int, name string, mode, _ uint32) error {
	if isRegular(mode) {
		fd, err := unix.Openat(dir, name, unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode&^unix.S_IFMT)
		if err != nil {
			return err
		}
		return unix.Close(fd)
	}
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := unix.PthreadFchdir(dir)
		if err == nil {
			err = makeSpecialFile(name, mode)
		}
		result <- err
	}()
	return <-result
}

func makeSpecialFile(name string, mode uint32) error {
	switch mode & unix.S_IFMT {
	case unix.S_IFIFO:
		return unix.Mkfifo(name, mode&^unix.S_IFMT)
	case unix.S_IFSOCK:
		socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		defer unix.Close(socket)
		if err := unix.Bind(socket, &unix.SockaddrUnix{Name: name}); err != nil {
			return err
		}
		return unix.Chmod(name, mode&^unix.S_IFMT)
	}
	return unix.EPERM
}

func chownInode(fd, uid, gid int) error    { return unix.Fchown(fd, uid, gid) }
func chmodInode(fd int, mode uint32) error { return unix.Fchmod(fd, mode) }

func setInodeTimes(fd int, times [2]unix.Timespec) error {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return err
	}
	values := make([]unix.Timeval, len(times))
	for i, current := range []unix.Timespec{st.Atim, st.Mtim} {
		switch times[i].Nsec {
		case timeOmit:
			values[i] = unix.NsecToTimeval(current.Nano())
		case timeNow:
			values[i] = unix.NsecToTimeval(time.Now().UnixNano())
		default:
			values[i] = unix.NsecToTimeval(times[i].Nano())
		}
	}
	return unix.Futimes(fd, values)
}

func getXattr(fd int, name string, value []byte) (int, error) { return unix.Fgetxattr(fd, name, value) }
func listXattrs(fd int, names []byte) (int, error)            { return unix.Flistxattr(fd, names) }
func removeXattr(fd int, name string) error                   { return unix.Fremovexattr(fd, name) }

func setXattr(fd int, name string, value []byte, in *fuse.SetXAttrIn) error {
	if in.Position != 0 {
		return unix.ENOTSUP // part of a resource fork
	}
	return unix.Fsetxattr(fd, name, value, int(in.Flags)&(unix.XATTR_CREATE|unix.XATTR_REPLACE))
}

// syncFile always flushes the disk's cache, since macFUSE sends the same request for F_FULLFSYNC and fsync.
func syncFile(fd int, _ bool) error {
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_FULLFSYNC, 0); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return unix.Fsync(fd) // as on a network volume
}

// checkFileFlags refuses a chflags that would change anything: the store can neither record flags nor keep a locked file.
func (f *FS) checkFileFlags(n *node, in *fuse.SetAttrIn) error {
	if in.Valid&fuse.FATTR_FLAGS == 0 {
		return nil
	}
	var st unix.Stat_t
	if err := f.stat(n, &st); err != nil || st.Flags == in.Flags_ {
		return err
	}
	return unix.ENOTSUP
}

func dropsPrivileges(*fuse.OpenIn) bool { return false }

// writeAppends is false because macOS sends an append as whole pages at their offsets.
func writeAppends(*fuse.WriteIn) bool { return false }

func convertPlatformStat(out *fuse.Attr, st *unix.Stat_t) {
	out.Crtime_, out.Crtimensec_ = uint64(st.Btim.Sec), uint32(st.Btim.Nsec)
	out.Flags_ = st.Flags
}

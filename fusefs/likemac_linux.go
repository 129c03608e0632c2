//go:build likemac

package fusefs

import (
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// The build tag likemac is for tests. It gives Linux the files that end in _mac.go,
// and this one makes Linux's kernel behave as nearly like macFUSE as it can.

const inodeFlags = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOFOLLOW

// Serve serves f on device, a mounted /dev/fuse descriptor, which it takes over.
func Serve(f *FS, device int) (*Server, error) {
	return serve(f, &likeMacFUSE{macFS: macFS{f}}, "/dev/fd/"+strconv.Itoa(device), &fuse.MountOptions{
		MaxWrite:             largestWrite,
		DisabledCapabilities: fuse.CAP_PASSTHROUGH | fuse.CAP_READDIRPLUS | fuse.CAP_PARALLEL_DIROPS | fuse.CAP_AUTO_INVAL_DATA,
	})
}

// likeMacFUSE turns Linux's requests into those that macFUSE would send.
type likeMacFUSE struct {
	macFS
	sharing sync.Mutex
	shared  []*sharedHandle
}

// sharedHandle serves all who have a file open with one access mode.
type sharedHandle struct {
	node   uint64
	access int
	opened fuse.OpenOut
	users  int
}

// Open passes on only the access mode, and only for the first to use it. The others get an ACCESS.
func (k *likeMacFUSE) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	in.Flags &= unix.O_ACCMODE
	access := int(in.Flags)
	if !k.join(in.NodeId, access, out) {
		status := k.macFS.Open(cancel, in, out)
		if status.Ok() {
			k.sharing.Lock()
			defer k.sharing.Unlock()
			k.shared = append(k.shared, &sharedHandle{in.NodeId, access, *out, 1})
		}
		return status
	}
	mask := map[int]uint32{unix.O_RDONLY: fuse.R_OK, unix.O_WRONLY: fuse.W_OK, unix.O_RDWR: fuse.R_OK | fuse.W_OK}[access]
	status := k.Access(cancel, &fuse.AccessIn{InHeader: in.InHeader, Mask: mask})
	if !status.Ok() {
		k.Release(cancel, &fuse.ReleaseIn{Fh: out.Fh})
	}
	return status
}

func (k *likeMacFUSE) join(node uint64, access int, out *fuse.OpenOut) bool {
	k.sharing.Lock()
	defer k.sharing.Unlock()
	i := slices.IndexFunc(k.shared, func(h *sharedHandle) bool { return h.node == node && h.access == access })
	if i < 0 {
		return false
	}
	k.shared[i].users++
	*out = k.shared[i].opened
	out.OpenFlags |= fuse.FOPEN_KEEP_CACHE
	return true
}

func (k *likeMacFUSE) Release(cancel <-chan struct{}, in *fuse.ReleaseIn) {
	k.sharing.Lock()
	defer k.sharing.Unlock()
	if i := slices.IndexFunc(k.shared, func(h *sharedHandle) bool { return h.opened.Fh == in.Fh }); i >= 0 {
		k.shared[i].users--
		if k.shared[i].users > 0 {
			return
		}
		k.shared = slices.Delete(k.shared, i, i+1)
	}
	k.macFS.Release(cancel, in)
}

// Write does not say whether it appends. An append goes to the size that macFUSE would have fetched when it was last notified.
func (k *likeMacFUSE) Write(cancel <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	if n := k.nodes.get(in.NodeId); writeAppends(in) {
		k.nodes.Lock()
		in.Offset = uint64(n.seen.size)
		k.nodes.Unlock()
	}
	in.Flags = 0
	return k.macFS.Write(cancel, in, data)
}

// openAt opens a link itself, as O_SYMLINK does.
func openAt(dir int, name string, flags int) (int, error) {
	fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ELOOP) && flags == inodeFlags {
		return unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	}
	return fd, err
}

// reopen gives no more rights than fd has, like /dev/fd on macOS.
func reopen(fd, flags int) (int, error) {
	has, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil {
		return -1, err
	}
	if openFlags(flags).writes() && !openFlags(has).writes() {
		return -1, unix.EACCES
	}
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
}

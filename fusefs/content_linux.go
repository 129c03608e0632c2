//go:build !likemac

package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash"
)

func (f *FS) Fallocate(_ <-chan struct{}, in *fuse.FallocateIn) fuse.Status {
	const clearing = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_ZERO_RANGE
	if in.Mode&^(clearing|unix.FALLOC_FL_KEEP_SIZE) != 0 {
		return fuse.ENOTSUP
	}
	h := f.handles.get(in.Fh)
	return f.status(f.edit(h, killed(in.Pid), func(file trash.File) error {
		start, end := int64(in.Offset), int64(in.Offset+in.Length)
		if in.Mode&clearing == 0 {
			start = file.Stat.Size // nothing that exists changes
		}
		if in.Mode&unix.FALLOC_FL_KEEP_SIZE != 0 {
			end = min(end, file.Stat.Size)
		}
		return f.overwrite(h.node, f.Gate.Caller(in.Pid), file, start, max(end-start, 0), func() error {
			return unix.Fallocate(h.fd, in.Mode, int64(in.Offset), int64(in.Length))
		})
	}))
}

func (f *FS) CopyFileRange(_ <-chan struct{}, in *fuse.CopyFileRangeIn) (uint32, fuse.Status) {
	// A short copy is allowed, and keeps the caller interruptible.
	const largestCopy = 256 << 20
	from, to := f.handles.get(in.FhIn), f.handles.get(in.FhOut)
	if from == nil {
		return 0, fuse.EBADF
	}
	if err := f.checkRead(from, in.Pid); err != nil {
		return 0, f.status(err)
	}
	var source unix.Stat_t
	if err := unix.Fstat(from.fd, &source); err != nil {
		return 0, f.status(err)
	}
	fromOffset, toOffset := int64(in.OffIn), int64(in.OffOut)
	length := min(int64(min(in.Len, largestCopy)), source.Size-fromOffset)
	if length <= 0 {
		return 0, fuse.OK
	}
	copied := 0
	err := f.edit(to, killed(in.Pid), func(file trash.File) error {
		if err := to.setAppend(false); err != nil {
			return err
		}
		return f.overwrite(to.node, f.Gate.Caller(in.Pid), file, toOffset, length, func() (err error) {
			copied, err = unix.CopyFileRange(from.fd, &fromOffset, to.fd, &toOffset, int(length), 0)
			return err
		})
	})
	if err != nil {
		return 0, f.status(err)
	}
	return uint32(copied), fuse.OK
}

func (f *FS) Tmpfile(_ <-chan struct{}, in *fuse.CreateIn, out *fuse.CreateOut) fuse.Status {
	parent := f.nodes.get(in.NodeId)
	dir, err := f.dirs.acquire(parent)
	if err != nil {
		return f.status(err)
	}
	defer f.dirs.release(parent)
	flags := openFlags(in.Flags)
	fd, err := unix.Openat(dir, ".", flags.backing()|int(flags&unix.O_EXCL)|unix.O_TMPFILE|unix.O_CLOEXEC, in.Mode&^unix.S_IFMT)
	if err != nil {
		return f.status(err)
	}
	var st unix.Stat_t
	err = unix.Fstat(fd, &st)
	if err == nil && f.createsForOthers(&in.InHeader) {
		err = handOver(&in.InHeader, dir, fd, &st)
	}
	if err != nil {
		unix.Close(fd)
		return f.status(err)
	}

	f.nodes.Lock()
	n := f.nodes.createLocked(&st)
	n.lookups, n.unlinked, n.changedAt = 1, true, ticks()
	f.nodes.Unlock()
	h := &handle{node: n, fd: fd, appends: flags.has(unix.O_APPEND), opener: f.Gate.Caller(in.Pid)}
	out.NodeId = n.id
	f.fillAttr(&out.Attr, &st)
	out.Nlink = 1 // the kernel takes one off
	out.OpenFlags = f.cachePolicy(h, flags, "", &st)
	out.Fh = f.register(h)
	return fuse.OK
}

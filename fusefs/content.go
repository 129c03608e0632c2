//go:build linux || darwin

package fusefs

import (
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/trash"
)

func (f *FS) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	h := f.handles.get(in.Fh)
	if h == nil {
		return nil, fuse.EBADF
	}
	if err := f.checkRead(h, in.Pid); err != nil {
		return nil, f.status(err)
	}
	return fuse.ReadResultFd(uintptr(h.fd), int64(in.Offset), min(len(buffer), int(in.Size))), fuse.OK
}

// checkRead catches a reader other than the opener, as in `cat < .env`.
func (f *FS) checkRead(h *handle, thread uint32) error {
	if !h.sensitive {
		return nil
	}
	var st unix.Stat_t
	if err := unix.Fstat(h.fd, &st); err != nil {
		return err
	}
	for _, path := range f.nodes.paths(h.node) {
		if err := f.Gate.CheckRead(f.Gate.Caller(thread), trash.File{FD: h.fd, Path: path, Stat: trash.StatOf(&st)}); err != nil {
			return err
		}
	}
	return nil
}

// edit runs change with h's file locked against other changes.
func (f *FS) edit(h *handle, interrupt trash.Interrupt, change func(trash.File) error) error {
	if h == nil || h.opener == nil {
		return unix.EBADF
	}
	claimed, err := f.nodes.claim(using(h.node, nil), interrupt)
	if err != nil {
		return err
	}
	defer f.nodes.release(claimed)
	h.node.changing.Lock()
	defer h.node.changing.Unlock()
	var st unix.Stat_t
	if err := unix.Fstat(h.fd, &st); err != nil {
		return err
	}
	f.observeSettled(h.node, &st)
	return change(trash.File{FD: h.fd, Path: f.nodes.path(h.node), Stat: trash.StatOf(&st), Interrupt: interrupt})
}

// overwrite has the gate keep a range of file, and then runs write.
func (f *FS) overwrite(n *node, caller *guard.Caller, file trash.File, offset, length int64, write func() error) error {
	var st unix.Stat_t
	err := f.Gate.Write(caller, file, offset, length, func() (trash.Stat, error) {
		if err := write(); err != nil {
			return trash.Stat{}, err
		}
		return statAfter(file.FD, &st)
	})
	if err == nil {
		f.changed(n, &st)
	}
	return err
}

func statAfter(fd int, st *unix.Stat_t) (trash.Stat, error) {
	err := unix.Fstat(fd, st)
	return trash.StatOf(st), err
}

func (f *FS) writer(h *handle, in *fuse.WriteIn) *guard.Caller {
	if in.Pid == 0 || in.WriteFlags&fuse.WRITE_CACHE != 0 {
		return h.opener
	}
	return f.Gate.Caller(in.Pid)
}

func (f *FS) Write(_ <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	h := f.handles.get(in.Fh)
	offset, written := int64(in.Offset), 0
	var interrupt trash.Interrupt
	if in.WriteFlags&fuse.WRITE_CACHE == 0 { // writeback must not be lost with whoever set it off
		interrupt = killed(in.Pid)
	}
	err := f.edit(h, interrupt, func(file trash.File) error {
		// fcntl can switch O_APPEND, and writeback never appends.
		appends := writeAppends(in) && in.WriteFlags&fuse.WRITE_CACHE == 0
		if err := h.setAppend(appends); err != nil {
			return err
		}
		if appends {
			offset = file.Stat.Size
		}
		return f.overwrite(h.node, f.writer(h, in), file, offset, int64(len(data)), func() (err error) {
			if in.WriteFlags&fuse.WRITE_KILL_SUIDGID != 0 {
				f.dropPrivileges(h.node, file)
			}
			if appends {
				written, err = unix.Write(h.fd, data)
			} else {
				written, err = unix.Pwrite(h.fd, data, offset)
			}
			return err
		})
	})
	if err != nil {
		return 0, f.status(err)
	}
	// Writeback comes from the pages themselves, and dropping them would wait for this very request.
	if in.WriteFlags&fuse.WRITE_CACHE == 0 {
		f.settleWrite(h, int64(in.Offset), offset, int64(written))
	}
	return uint32(written), fuse.OK
}

func (h *handle) setAppend(appends bool) error {
	if appends == h.appends {
		return nil
	}
	flags := unix.O_NONBLOCK
	if appends {
		flags |= unix.O_APPEND
	}
	_, err := unix.FcntlInt(uintptr(h.fd), unix.F_SETFL, flags)
	if err == nil {
		h.appends = appends
	}
	return err
}

// settleWrite corrects the page cache after a write that the kernel aimed at
// asked and that went to offset.
func (f *FS) settleWrite(h *handle, asked, offset, length int64) {
	n := h.node
	f.nodes.Lock()
	misplaced := asked != offset || h.appends && n.seen.size != offset+length
	if n.pages != noPages && (misplaced || h.direct) {
		n.pages = stalePages
	} else if n.pages == filledPages {
		n.pages = somePages
	}
	readers := n.open != nil && slices.ContainsFunc(n.open.handles, func(other *handle) bool { return !other.direct })
	f.nodes.Unlock()

	switch {
	case misplaced:
		f.outdate(n)
	case h.direct && readers:
		// Before 6.18 the kernel leaves a page that was read during a direct write.
		_ = f.kernel.dropPages(n.id, offset, length) // fails only if nothing is cached
	}
}

// dropPrivileges clears setuid and setgid for a writer who may not keep them.
// The backing filesystem does that itself, unless the daemon is root.
func (f *FS) dropPrivileges(n *node, file trash.File) {
	mode := file.Stat.Mode &^ unix.S_IFMT
	plain := mode &^ unix.S_ISUID
	if mode&unix.S_IXGRP != 0 {
		plain &^= unix.S_ISGID
	}
	if plain == mode {
		return
	}
	if f.privileged {
		if err := unix.Fchmod(file.FD, plain); err != nil {
			f.Log.Printf("clear setuid: %v", err)
		}
	}
	_ = f.kernel.dropAttributes(n.id) // fails only if nothing is cached
}

// truncate needs n.changing held.
func (f *FS) truncate(n *node, caller *guard.Caller, file trash.File, size int64, dropPrivileges bool) error {
	var st unix.Stat_t
	err := f.Gate.Truncate(caller, file, size, func() (trash.Stat, error) {
		if err := unix.Ftruncate(file.FD, size); err != nil {
			return trash.Stat{}, err
		}
		if dropPrivileges {
			f.dropPrivileges(n, file)
		}
		return statAfter(file.FD, &st)
	})
	if err == nil {
		f.changed(n, &st)
		f.nodes.Lock()
		if size == 0 && n.open == nil {
			n.pages = noPages // the kernel truncates its pages too
		}
		f.nodes.Unlock()
	}
	return err
}

func (f *FS) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	h := f.handles.get(in.Fh)
	if h == nil {
		return fuse.EBADF
	}
	f.kernel.yield()
	// The new content must not reach the disk without the old.
	if err := f.Store.Sync(h.node.key.dev, h.node.key.ino); err != nil {
		return f.status(err)
	}
	const dataOnly = 1
	return f.status(syncFile(h.fd, in.FsyncFlags&dataOnly != 0))
}

func (f *FS) Lseek(_ <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	h := f.handles.get(in.Fh)
	if h == nil {
		return fuse.EBADF
	}
	offset, err := unix.Seek(h.fd, int64(in.Offset), int(in.Whence))
	out.Offset = uint64(offset)
	return f.status(err)
}

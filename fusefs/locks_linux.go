//go:build !likemac

package fusefs

import (
	"errors"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Locks are taken on the backing file, so that they hold against the source too.

func (f *FS) GetLk(_ <-chan struct{}, in *fuse.LkIn, out *fuse.LkOut) fuse.Status {
	h := f.handles.get(in.Fh)
	if h == nil {
		return fuse.EBADF
	}
	var lock syscall.Flock_t
	in.Lk.ToFlockT(&lock)
	err := f.openFileOf(h).locks.test(h, in.Owner, &lock)
	out.Lk.FromFlockT(&lock)
	return f.status(err)
}

func (f *FS) SetLk(_ <-chan struct{}, in *fuse.LkIn) fuse.Status {
	err := f.tryLock(in)
	if errors.Is(err, unix.EAGAIN) {
		// The kernel does not wait for a RELEASE, so the holder may have closed already.
		f.kernel.yield()
		time.Sleep(200 * time.Microsecond)
		err = f.tryLock(in)
	}
	return f.status(err)
}

// SetLkw polls, since a blocked system call could not be interrupted.
func (f *FS) SetLkw(interrupted <-chan struct{}, in *fuse.LkIn) fuse.Status {
	const longestPause = 10 * time.Millisecond
	for pause := 50 * time.Microsecond; ; pause = min(2*pause, longestPause) {
		if err := f.tryLock(in); !errors.Is(err, unix.EAGAIN) {
			return f.status(err)
		}
		f.kernel.yield()
		select {
		case <-interrupted:
			return fuse.EINTR
		case <-time.After(pause):
		}
	}
}

func (f *FS) tryLock(in *fuse.LkIn) (err error) {
	h := f.handles.get(in.Fh)
	if h == nil {
		return unix.EBADF
	}
	if in.LkFlags&fuse.LK_FLOCK != 0 {
		err = unix.Flock(h.fd, flockOperation(in.Lk.Typ)|unix.LOCK_NB)
	} else {
		var lock syscall.Flock_t
		in.Lk.ToFlockT(&lock)
		err = f.openFileOf(h).locks.set(h, in.Owner, in.Lk.Pid, &lock)
	}
	if err == nil && in.Lk.Typ != unix.F_UNLCK {
		f.revalidate(h)
	}
	return err
}

func flockOperation(kind uint32) int {
	switch kind {
	case unix.F_RDLCK:
		return unix.LOCK_SH
	case unix.F_WRLCK:
		return unix.LOCK_EX
	}
	return unix.LOCK_UN
}

// revalidate brings an open file's caches up to date, as taking a lock on it must.
func (f *FS) revalidate(h *handle) {
	var st unix.Stat_t
	n := h.node
	n.changing.Lock()
	if unix.Fstat(h.fd, &st) == nil && !f.observeSettled(n, &st) {
		f.nodes.Lock()
		if n.changedOutsideWithin(timestampGrain) {
			n.markStale()
		}
		f.nodes.Unlock()
	}
	n.changing.Unlock()
	f.dropOutdated(n)
}

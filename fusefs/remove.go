//go:build linux || darwin

package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/trash"
)

func (f *FS) Unlink(interrupted <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return f.status(f.removeOrWait(interrupted, in, name, false))
}

func (f *FS) Rmdir(interrupted <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return f.status(f.removeOrWait(interrupted, in, name, true))
}

func (f *FS) removeOrWait(interrupted <-chan struct{}, in *fuse.InHeader, name string, folder bool) error {
	if f.echo.sent(in) {
		return f.echoRemove(in, name)
	}
	parent, caller := f.nodes.get(in.NodeId), f.Gate.Caller(in.Pid)
	for {
		err := f.remove(caller, killed(in.Pid), parent, name, folder)
		held, waits := errors.AsType[*guard.Held](err)
		if !waits {
			return err
		}
		f.kernel.yield()
		parent.dir.holds.Add(1)
		err = held.Wait(interrupted)
		parent.dir.holds.Add(-1)
		if err != nil {
			return err
		}
	}
}

func (f *FS) remove(caller *guard.Caller, interrupt trash.Interrupt, parent *node, name string, folder bool) error {
	claimed, err := f.nodes.claim(using(parent, nil), interrupt)
	if err != nil {
		return err
	}
	defer f.nodes.release(claimed)
	var st unix.Stat_t
	p, err := f.enterExisting(parent, name, &st)
	if err != nil {
		return err
	}
	defer f.leave(p)
	p.Interrupt = interrupt
	switch {
	case p.Stat.Mode == 0:
		return unix.ENOENT
	case folder && !isDir(p.Stat.Mode):
		return unix.ENOTDIR
	case !folder && isDir(p.Stat.Mode):
		return unix.EISDIR
	}

	parent.changing.Lock()
	defer parent.changing.Unlock()
	// A write in flight must finish before its file becomes the kept one, and
	// the next must find that the file has lost its name.
	defer f.lockContent(p)()
	if err := f.Gate.Remove(caller, p.Place); err != nil {
		return err
	}
	f.nodes.Lock()
	n := f.nodes.unlinkLocked(p.link())
	parent.changedAt = ticks()
	f.nodes.Unlock()
	if n != nil && n.dir != nil {
		f.dirs.retire(n.dir)
	} else if n != nil && p.Stat.Nlink > 1 && f.statByName(n, &st) == nil {
		f.recordNewCtime(n, p.Stat, &st)
	}
	return nil
}

// lockContent holds off changes to the file at p, until the function it returns is called.
func (f *FS) lockContent(p place) (unlock func()) {
	f.nodes.Lock()
	n := f.nodes.byInode.get(inodeKey{p.Stat.Dev, p.Stat.Ino})
	f.nodes.Unlock()
	if n == nil || n.dir != nil || p.Stat.Mode == 0 {
		return func() {}
	}
	n.changing.Lock()
	return n.changing.Unlock
}

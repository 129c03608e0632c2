//go:build linux || darwin

package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash"
)

const (
	ownerAttributes = fuse.FATTR_UID | fuse.FATTR_GID
	timeAttributes  = fuse.FATTR_ATIME | fuse.FATTR_MTIME
)

func (f *FS) SetAttr(_ <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	n := f.nodes.get(in.NodeId)
	if n == nil || f.echo.sent(&in.InHeader) {
		return f.status(f.getAttr(n, out))
	}
	if err := f.checkFileFlags(n, in); err != nil {
		return f.status(err)
	}
	wanted := in.Valid & (fuse.FATTR_MODE | ownerAttributes | timeAttributes)
	if in.Valid&fuse.FATTR_SIZE != 0 {
		if err := f.resize(n, in); err != nil {
			return f.status(err)
		}
		if in.Valid&fuse.FATTR_MTIME_NOW != 0 {
			wanted &^= timeAttributes // truncating has done that
		}
	} else if wanted == 0 && in.Valid&fuse.FATTR_KILL_SUIDGID != 0 {
		wanted = ownerAttributes // chown(-1, -1)
	}
	if wanted == 0 {
		return f.status(f.getAttr(n, out))
	}

	var st unix.Stat_t
	err := f.changeMetadata(n, in.Pid, "", &st, func(file inodeRef) error { return applyAttributes(file, in, wanted) })
	if err != nil {
		return f.status(err)
	}
	if n.dir != nil && wanted&fuse.FATTR_MODE != 0 {
		f.enforceMode(n, modeOf(&st))
	}
	f.replyAttr(n, &st, out)
	return fuse.OK
}

func (f *FS) resize(n *node, in *fuse.SetAttrIn) error {
	truncate := func(file trash.File) error {
		return f.truncate(n, f.Gate.Caller(in.Pid), file, int64(in.Size), in.Valid&fuse.FATTR_KILL_SUIDGID != 0)
	}
	if id, given := in.GetFh(); given {
		return f.edit(f.handles.get(id), killed(in.Pid), truncate)
	}
	var opened fuse.OpenOut
	if err := f.open(n, in.Pid, unix.O_WRONLY, false, &opened); err != nil {
		return err
	}
	h := f.handles.get(opened.Fh)
	defer f.unregister(opened.Fh, h)
	return f.edit(h, killed(in.Pid), truncate)
}

func applyAttributes(file inodeRef, in *fuse.SetAttrIn, wanted uint32) error {
	if wanted&ownerAttributes != 0 {
		uid, _ := in.GetUID()
		gid, _ := in.GetGID()
		if err := file.chown(int(int32(uid)), int(int32(gid))); err != nil {
			return err
		}
	}
	if mode, given := in.GetMode(); given {
		if err := file.chmod(mode); err != nil {
			return err
		}
	}
	if wanted&timeAttributes == 0 {
		return nil
	}
	return file.setTimes([2]unix.Timespec{
		timespec(in.Valid, fuse.FATTR_ATIME, fuse.FATTR_ATIME_NOW, in.Atime, in.Atimensec),
		timespec(in.Valid, fuse.FATTR_MTIME, fuse.FATTR_MTIME_NOW, in.Mtime, in.Mtimensec),
	})
}

func timespec(valid, given, now uint32, seconds uint64, nanoseconds uint32) unix.Timespec {
	switch {
	case valid&given == 0:
		return unix.Timespec{Nsec: timeOmit}
	case valid&now != 0:
		return unix.Timespec{Nsec: timeNow}
	}
	return unix.Timespec{Sec: int64(seconds), Nsec: int64(nanoseconds)}
}

// changeMetadata runs apply on n through the gate, and leaves the result in st.
// xattr names the extended attribute that it changes, if any.
func (f *FS) changeMetadata(n *node, thread uint32, xattr string, st *unix.Stat_t, apply func(inodeRef) error) error {
	caller, interrupt := f.Gate.Caller(thread), killed(thread)
	claimed, err := f.nodes.claim(using(n, nil), interrupt)
	if err != nil {
		return err
	}
	defer f.nodes.release(claimed)
	n.changing.Lock()
	defer n.changing.Unlock()
	at := trash.Place{Dir: -1}
	// The store reads an attribute's old value by name. All else can do with a descriptor.
	if xattr == "" && f.statOpen(n, st) {
		at.Path = f.nodes.path(n)
	} else if p, err := f.locate(n, st); err == nil {
		defer f.leave(p)
		at = p.Place
	} else if !errors.Is(err, unix.ESTALE) || !f.statOpen(n, st) {
		return err
	}
	at.Stat, at.Interrupt = trash.StatOf(st), interrupt
	f.observeSettled(n, st)

	change := func(file inodeRef) error {
		do := func() (trash.Stat, error) {
			if err := apply(file); err != nil {
				return trash.Stat{}, err
			}
			return file.statAfter(st)
		}
		if xattr != "" {
			return f.Gate.SetXattr(caller, at, xattr, do)
		}
		return f.Gate.SetAttr(caller, at, do)
	}
	hasName := at.Dir >= 0 && n != f.nodes.root
	if hasName && !opensAnyInode && xattr == "" {
		err = change(inodeRef{at.Dir, at.Name})
	} else {
		err = f.withInode(n, func(fd int) error { return change(inodeRef{fd: fd}) })
	}
	if err == nil {
		f.changed(n, st)
	}
	return err
}

// enforceMode withdraws what the kernel has cached of a folder that its owner
// may no longer list or search, since only requests are checked.
func (f *FS) enforceMode(folder *node, mode uint32) {
	const listAndSearch = unix.S_IRUSR | unix.S_IXUSR
	if f.privileged || f.AllowOther || mode&listAndSearch == listAndSearch {
		return
	}
	f.dropAll(folder)
	if mode&unix.S_IXUSR == 0 && !f.kernel.expireAllNames() {
		for _, name := range f.childNames(folder) {
			f.expire(expiry{link: link{folder, name}})
		}
	}
}

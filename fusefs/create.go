//go:build linux || darwin

package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/trash"
)

// create adds a name through the gate, and returns its node and place. build makes it, exclusively, and fills st.
func (f *FS) create(in *fuse.InHeader, caller *guard.Caller, name string, mode uint32, out *fuse.EntryOut,
	build func(dir int, st *unix.Stat_t) error,
) (*node, trash.Place, error) {
	parent := f.nodes.get(in.NodeId)
	claimed, err := f.nodes.claim(using(parent, nil), killed(in.Pid))
	if err != nil {
		return nil, trash.Place{}, err
	}
	defer f.nodes.release(claimed)
	p, err := f.enter(parent, name)
	if err != nil {
		return nil, trash.Place{}, err
	}
	defer f.leave(p)
	p.parent.changing.Lock()
	defer p.parent.changing.Unlock()

	var st unix.Stat_t
	err = f.Gate.Create(caller, p.Place, mode, func() (trash.Stat, error) {
		err := build(p.Dir, &st)
		if err == nil && f.createsForOthers(in) {
			err = handOverAt(in, p, &st)
		}
		return trash.StatOf(&st), err
	})
	if err != nil {
		return nil, trash.Place{}, err
	}
	f.nodes.Lock()
	f.nodes.byInode.remove(keyOf(&st)) // whatever had this number before is gone
	f.nodes.Unlock()
	n := f.announce(p.link(), p.Dir, &st, out)
	f.changed(n, &st)
	p.Stat = trash.StatOf(&st)
	return n, p.Place, nil
}

// createsForOthers reports whether a new inode would wrongly be root's.
func (f *FS) createsForOthers(in *fuse.InHeader) bool {
	return f.privileged && (in.Uid != 0 || in.Gid != 0)
}

func handOverAt(in *fuse.InHeader, p place, st *unix.Stat_t) error {
	fd, err := openAt(p.Dir, p.Name, inodeFlags)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return handOver(in, p.Dir, fd, st)
}

// handOver gives the new inode fd in dir to the caller, and updates st.
func handOver(in *fuse.InHeader, dir, fd int, st *unix.Stat_t) error {
	var parent unix.Stat_t
	if err := unix.Fstat(dir, &parent); err != nil {
		return err
	}
	group := int(in.Gid)
	if parent.Mode&unix.S_ISGID != 0 {
		group = -1
	}
	if err := chownInode(fd, int(in.Uid), group); err != nil {
		return err
	}
	if st.Mode&(unix.S_ISUID|unix.S_ISGID) != 0 { // chown has cleared them
		if err := chmodInode(fd, modeOf(st)&^unix.S_IFMT); err != nil {
			return err
		}
	}
	return unix.Fstat(fd, st)
}

func (f *FS) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	flags := openFlags(in.Flags)
	h := &handle{fd: -1, appends: flags.has(unix.O_APPEND), opener: f.Gate.Caller(in.Pid)}
	n, made, err := f.create(&in.InHeader, h.opener, name, in.Mode&^unix.S_IFMT|unix.S_IFREG, &out.EntryOut, func(dir int, st *unix.Stat_t) (err error) {
		h.fd, err = unix.Openat(dir, name, flags.backing()|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, in.Mode&^unix.S_IFMT)
		if err != nil {
			return err
		}
		return unix.Fstat(h.fd, st)
	})
	if err != nil && h.fd >= 0 {
		unix.Close(h.fd)
	}
	if errors.Is(err, unix.EEXIST) && !flags.has(unix.O_EXCL) {
		err = f.openInstead(in, name, out)
	} else if err == nil {
		h.node = n
		h.sensitive = flags.reads() && f.Gate.Sensitive(made.Path, &made.Stat)
		out.OpenFlags = f.cachePolicy(h, flags|unix.O_TRUNC, made.Path, &unix.Stat_t{})
		out.Fh = f.register(h)
	}
	return f.status(err)
}

// openInstead serves a CREATE of a file that has just appeared in the source.
func (f *FS) openInstead(in *fuse.CreateIn, name string, out *fuse.CreateOut) error {
	parent := f.nodes.get(in.NodeId)
	dir, err := f.dirs.acquire(parent)
	if err != nil {
		return err
	}
	defer f.dirs.release(parent)
	parent.dir.noteReplaced()
	n, err := f.lookupForUse(link{parent, name}, dir, &out.EntryOut)
	if err != nil {
		return staleIfMoved(err)
	}
	// The kernel checks other users' permissions only for a file it has looked up.
	err = unix.ESTALE
	if isRegular(out.Mode) && !f.AllowOther {
		err = f.open(n, in.Pid, openFlags(in.Flags), false, &out.OpenOut)
	}
	if err != nil {
		f.Forget(out.NodeId, 1)
	} else if openFlags(in.Flags).has(unix.O_TRUNC) {
		out.Size = 0
	}
	out.SetAttrTimeout(0)
	return err
}

// createUnopened is create for all but CREATE.
func (f *FS) createUnopened(in *fuse.InHeader, name string, mode uint32, out *fuse.EntryOut, build func(dir int) error) fuse.Status {
	if f.echo.sent(in) {
		return f.status(f.echoCreate(in, name, mode, out))
	}
	_, _, err := f.create(in, f.Gate.Caller(in.Pid), name, mode, out, func(dir int, st *unix.Stat_t) error {
		if err := build(dir); err != nil {
			return err
		}
		return lstatAt(dir, name, st)
	})
	return f.status(err)
}

func (f *FS) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	permissions := in.Mode &^ unix.S_IFMT
	return f.createUnopened(&in.InHeader, name, unix.S_IFDIR|permissions, out, func(dir int) error {
		return unix.Mkdirat(dir, name, permissions)
	})
}

func (f *FS) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	return f.createUnopened(&in.InHeader, name, in.Mode, out, func(dir int) error {
		return mknodAt(dir, name, in.Mode, in.Rdev)
	})
}

func (f *FS) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	return f.createUnopened(in, name, unix.S_IFLNK|0o777, out, func(dir int) error {
		return unix.Symlinkat(target, dir, name)
	})
}

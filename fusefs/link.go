//go:build linux || darwin

package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/trash"
)

func (f *FS) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	n := f.nodes.get(in.Oldnodeid)
	if n == nil {
		return f.status(unix.ESTALE)
	}
	parent, interrupt := f.nodes.get(in.NodeId), killed(in.Pid)
	claimed, err := f.nodes.claim(using(n, parent), interrupt)
	if err != nil {
		return f.status(err)
	}
	defer f.nodes.release(claimed)
	to, err := f.enter(parent, name)
	if err != nil {
		return f.status(err)
	}
	defer f.leave(to)
	to.Interrupt = interrupt
	to.parent.changing.Lock()
	defer to.parent.changing.Unlock()
	n.changing.Lock()
	defer n.changing.Unlock()

	var st unix.Stat_t
	if err := f.link(n, f.Gate.Caller(in.Pid), to, &st); err != nil {
		return f.status(err)
	}
	f.changed(n, &st)
	f.announce(to.link(), to.Dir, &st, out)
	return fuse.OK
}

func (f *FS) link(n *node, caller *guard.Caller, to place, st *unix.Stat_t) error {
	through := func(from trash.Place, link func() error) error {
		f.observeSettled(n, st)
		return f.Gate.Link(caller, from, to.Place, func() (trash.Stat, error) {
			err := link()
			if err == nil {
				err = lstatAt(to.Dir, to.Name, st)
			}
			return trash.StatOf(st), err
		})
	}
	from, err := f.locate(n, st)
	if err == nil {
		defer f.leave(from)
		return through(from.Place, func() error { return unix.Linkat(from.Dir, from.Name, to.Dir, to.Name, 0) })
	}
	h := f.anyHandle(n)
	if h == nil {
		return err
	}
	defer h.release()
	// Only an O_TMPFILE file has no name at all. An unlinked one has the store's.
	if !errors.Is(err, unix.ESTALE) || unix.Fstat(h.fd, st) != nil || st.Nlink > 0 {
		return unix.ENOENT
	}
	return through(trash.Place{Dir: -1, Stat: trash.StatOf(st)}, func() error { return linkDescriptor(h.fd, to.Dir, to.Name) })
}

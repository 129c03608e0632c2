//go:build darwin || likemac

package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// macFS makes up for the requests that macFUSE leaves out, and for its locks. It builds on two that
// always come ahead of an open: a LOOKUP, since no name is cached, and an ACCESS.
type macFS struct{ *FS }

func (m macFS) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	// A caller's folder cannot be read during a change in that folder.
	m.Gate.Caller(in.Pid).PrepareCwd()
	m.dropIfEdited(m.nodes.get(in.NodeId), name)
	status := m.FS.Lookup(cancel, in, name, out)
	if n := m.nodes.get(out.NodeId); n != nil && n.dir != nil && n.dir.holds.Load() > 0 {
		// A held delete has its folder's lock, which every path through that folder needs.
		// Under another id the folder has another lock.
		out.NodeId = m.nodes.addID(n)
	}
	return status
}

// dropIfEdited returns once the kernel has forgotten the size and pages of a file that has changed in the
// source. It takes no size from a LOOKUP, and would read old pages or append over the file's new end.
func (m macFS) dropIfEdited(parent *node, name string) {
	var st unix.Stat_t
	p, err := m.enterExisting(parent, name, &st)
	if err != nil {
		return
	}
	m.leave(p)
	m.nodes.Lock()
	n := m.nodes.findLocked(p.link(), &st)
	m.nodes.Unlock()
	if n == nil {
		return
	}
	m.noteIfSettled(n, &st)

	m.nodes.Lock()
	edited := n.doubtedAt != 0
	n.doubtedAt = 0
	if edited && n.open != nil {
		n.open.outdated.Store(false)
	}
	m.nodes.Unlock()
	if edited {
		m.kernel.(*Server).awaitDrop(n.id)
	}
}

// Access leaves the rules to OPEN, whose refusal is explained. If the file is open already, it makes
// OPEN's checks itself, since the next opener may share that handle and send no OPEN.
func (m macFS) Access(cancel <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	n := m.nodes.get(in.NodeId)
	flags, opens := openFlagsFor[in.Mask&(fuse.R_OK|fuse.W_OK)]
	if n == nil || n.dir != nil || !opens {
		return m.FS.Access(cancel, in)
	}
	var st unix.Stat_t
	if _, err := m.access(n, in.Mask, &st); err != nil {
		return m.FS.Access(cancel, in) // It knows which errors a removed file is spared.
	}
	shared := m.anyHandle(n)
	if shared == nil {
		return fuse.OK
	}
	defer shared.release()
	return m.status(m.admit(&handle{fd: shared.fd}, m.nodes.paths(n), in.Pid, flags, &st))
}

var openFlagsFor = map[uint32]openFlags{fuse.R_OK: unix.O_RDONLY, fuse.W_OK: unix.O_WRONLY, fuse.R_OK | fuse.W_OK: unix.O_RDWR}

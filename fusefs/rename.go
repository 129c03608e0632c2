//go:build linux || darwin

package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

func (f *FS) Rename(_ <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	if f.echo.sent(&in.InHeader) {
		return f.status(f.echoRename())
	}
	var mode trash.RenameMode
	switch in.Flags {
	case 0:
		mode = trash.Replace
	case renameNoReplace:
		mode = trash.NoReplace
	case renameExchange:
		mode = trash.Exchange
	default:
		return fuse.EINVAL
	}
	from, to := link{f.nodes.get(in.NodeId), oldName}, link{f.nodes.get(in.Newdir), newName}
	if from.parent == nil || to.parent == nil {
		return f.status(unix.ESTALE)
	}
	c, interrupt := using(from.parent, to.parent), killed(in.Pid)
	for i, l := range []link{from, to} {
		if n := f.nodes.child(l.parent, l.name); n != nil && n.dir != nil {
			c.moves[i] = n
		}
	}
	claimed, err := f.nodes.claim(c, interrupt)
	if err != nil {
		return f.status(err)
	}
	defer f.nodes.release(claimed)
	return f.status(f.rename(f.Gate.Caller(in.Pid), interrupt, from, to, mode))
}

func (f *FS) rename(caller *guard.Caller, interrupt trash.Interrupt, oldLink, newLink link, mode trash.RenameMode) error {
	var moved, replaced unix.Stat_t
	from, err := f.enterExisting(oldLink.parent, oldLink.name, &moved)
	if err != nil {
		return err
	}
	defer f.leave(from)
	to, err := f.enterExisting(newLink.parent, newLink.name, &replaced)
	if err != nil {
		return err
	}
	defer f.leave(to)
	to.Interrupt = interrupt
	switch {
	case from.Stat.Mode == 0, to.Stat.Mode == 0 && mode == trash.Exchange:
		return unix.ENOENT
	case to.Stat.Mode != 0 && mode == trash.NoReplace:
		return unix.EEXIST
	case f.holdsStore(from.Path), mode == trash.Exchange && f.holdsStore(to.Path):
		return unix.EACCES
	}

	defer lockFolders(from.parent, to.parent)()
	defer f.lockContent(from)()
	if keyOf(&moved) != keyOf(&replaced) {
		defer f.lockContent(to)()
	}
	if mode == trash.Replace {
		f.pinReplaced(to)
	}
	if err := f.Gate.Rename(caller, from.Place, to.Place, mode); err != nil {
		return err
	}
	f.recordRename(from, to, mode)
	return nil
}

func (f *FS) holdsStore(path string) bool {
	return f.hidden != inodeKey{} && subpath.Within(f.Store.Inside(), path)
}

func lockFolders(a, b *node) (unlock func()) {
	if a.id > b.id {
		a, b = b, a
	}
	a.changing.Lock()
	if a == b {
		return a.changing.Unlock
	}
	b.changing.Lock()
	return func() {
		b.changing.Unlock()
		a.changing.Unlock()
	}
}

func (f *FS) recordRename(from, to place, mode trash.RenameMode) {
	f.nodes.Lock()
	moved, other := f.nodes.unnameLocked(from.link()), f.nodes.unlinkLocked(to.link())
	if moved == nil && from.Stat.Dev == to.Stat.Dev && from.Stat.Ino == to.Stat.Ino {
		// Only the name's case has changed, and the lookup of the new spelling has taken the old one's place.
		moved, other = other, nil
	}
	from.parent.changedAt, to.parent.changedAt = ticks(), ticks()
	if moved != nil {
		moved.addLink(to.link())
	}
	if other != nil && mode == trash.Exchange {
		other.addLink(from.link())
	}
	if isDir(from.Stat.Mode) || isDir(to.Stat.Mode) {
		f.nodes.epoch++
	}
	f.nodes.Unlock()

	var st unix.Stat_t
	if moved != nil && lstatAt(to.Dir, to.Name, &st) == nil {
		f.recordNewCtime(moved, from.Stat, &st)
	}
	if other != nil && other.dir != nil && mode != trash.Exchange {
		f.dirs.retire(other.dir)
	}
}

// recordNewCtime keeps the ctime that a change of names gave n from passing for an edit in the source.
func (f *FS) recordNewCtime(n *node, before trash.Stat, after *unix.Stat_t) {
	f.nodes.Lock()
	defer f.nodes.Unlock()
	n.changedAt = ticks()
	if n.matches(after) && n.seen == (stamp{before.Size, before.Mtime, before.Ctime}) {
		n.seen.ctime = after.Ctim.Nano()
	}
}

//go:build linux || darwin

package fusefs

import (
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	watchedTimeout = time.Hour
	// unwatchedTimeout bounds how long a change in the source stays unseen
	// where nothing reports it.
	unwatchedTimeout = 25 * time.Millisecond
)

func timeoutIn(folder *node) time.Duration {
	if folder != nil && folder.dir.watch.Load() != 0 {
		return watchedTimeout
	}
	return unwatchedTimeout
}

func (f *FS) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	parent := f.nodes.get(in.NodeId)
	if f.echo.sent(in) && f.echoLookup(parent, name, out) {
		return fuse.OK
	}
	dir, err := f.dirs.acquire(parent)
	if err != nil {
		return f.status(err)
	}
	defer f.dirs.release(parent)
	_, err = f.lookupForUse(link{parent, name}, dir, out)
	if errors.Is(err, unix.ENOENT) && cachesNames && !isDatabaseLog(name) {
		out.SetEntryTimeout(timeoutIn(parent))
		return fuse.OK
	}
	return f.status(err)
}

// lookupForUse is lookup for a caller whose next request is about the node.
func (f *FS) lookupForUse(l link, dir int, out *fuse.EntryOut) (*node, error) {
	var st unix.Stat_t
	if err := f.statVisible(dir, l.name, &st); err != nil {
		return nil, err
	}
	if !l.parent.dir.mayBeReplaced(&st) {
		return f.announce(l, dir, &st, out), nil
	}
	fd, err := openAt(dir, l.name, inodeFlags)
	if err != nil {
		return f.lookup(l, dir, out)
	}
	if unix.Fstat(fd, &st) != nil || isDir(modeOf(&st)) {
		unix.Close(fd)
		return f.lookup(l, dir, out)
	}
	n := f.announce(l, dir, &st, out)
	f.nodes.pin(n, l, fd)
	out.SetEntryTimeout(0)
	return n, nil
}

func (f *FS) lookup(l link, dir int, out *fuse.EntryOut) (*node, error) {
	var st unix.Stat_t
	if err := f.statVisible(dir, l.name, &st); err != nil {
		return nil, err
	}
	return f.announce(l, dir, &st, out), nil
}

func (f *FS) statVisible(dir int, name string, st *unix.Stat_t) error {
	if err := lstatAt(dir, name, st); err != nil {
		return err
	}
	if keyOf(st) == f.hidden {
		return unix.ENOENT
	}
	return nil
}

// announce gives the kernel a reference to the inode just found under l.
func (f *FS) announce(l link, dir int, st *unix.Stat_t, out *fuse.EntryOut) *node {
	f.nodes.Lock()
	n := f.nodes.findLocked(l, st)
	if n == nil {
		n = f.nodes.createLocked(st)
	}
	gone := f.nodes.nameLocked(n, l, st)
	n.lookups++
	unchanged := n.seen == stampOf(st)
	_, pinned := f.nodes.pins[n]
	f.nodes.Unlock()

	for _, old := range gone {
		f.expire(expiry{link: old})
	}
	if !unchanged {
		f.observe(n, st)
	}
	if n.dir != nil && n.dir.watch.Load() == 0 && f.watcher.add(n, dir, l.name) {
		// A change just before the watch began would otherwise be cached for long.
		var again unix.Stat_t
		if lstatAt(dir, l.name, &again) == nil && n.matches(&again) {
			st = &again
		}
	}
	out.NodeId = n.id
	if !pinned && !l.parent.dir.mayBeReplaced(st) {
		if cachesNames {
			out.SetEntryTimeout(timeoutIn(l.parent))
		}
		out.SetAttrTimeout(attrTimeout(n, l.parent))
	}
	f.fillAttr(&out.Attr, st)
	f.keepPrivate(n, l, dir, out)
	return n
}

func attrTimeout(n, parent *node) time.Duration {
	if n.dir != nil {
		return timeoutIn(n)
	}
	return timeoutIn(parent)
}

func (f *FS) Forget(id, lookups uint64) {
	n := f.nodes.get(id)
	if n == nil {
		return
	}
	if id != n.id {
		f.nodes.removeID(id)
	}
	for _, folder := range f.nodes.forget(n, lookups) {
		f.watcher.remove(folder)
		f.dirs.retire(folder.dir)
	}
}

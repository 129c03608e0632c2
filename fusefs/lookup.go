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
	if f.pins.awaited.Load() {
		err = f.lookupPinned(link{parent, name}, dir, out)
	} else {
		_, err = f.lookup(link{parent, name}, dir, out)
	}
	if errors.Is(err, unix.ENOENT) {
		f.pins.endRetry(in.Pid)
		if cachesAbsence && !isDatabaseLog(name) {
			out.SetEntryTimeout(timeoutIn(parent))
			return fuse.OK
		}
	}
	return f.status(err)
}

func (f *FS) lookup(l link, dir int, out *fuse.EntryOut) (*node, error) {
	var st unix.Stat_t
	if err := lstatAt(dir, l.name, &st); err != nil {
		return nil, err
	}
	if keyOf(&st) == f.hidden {
		return nil, unix.ENOENT
	}
	return f.announce(l, dir, &st, out), nil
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
	out.SetEntryTimeout(timeoutIn(l.parent))
	out.SetAttrTimeout(attrTimeout(n, l.parent))
	f.fillAttr(&out.Attr, st)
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
	f.pins.drop(n)
	for _, folder := range f.nodes.forget(n, lookups) {
		f.watcher.remove(folder)
		f.dirs.retire(folder.dir)
	}
}

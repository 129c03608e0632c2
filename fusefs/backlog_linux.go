//go:build !likemac

package fusefs

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

const (
	// promptReports is how many reports can be looked into before the next ones are due.
	promptReports = 500
	// mostReports bounds the backlog's memory. Past it, new reports wait in the kernel.
	mostReports = 1 << 17
)

// news is what one read of the watcher's queue says.
type news struct {
	names []reportedName
	// relisted holds the folders whose listings or attributes have changed.
	relisted   map[*node]bool
	overflowed bool
}

type reportedName struct {
	link
	what report
}

func (n *news) note(folder *node, name []byte, what report) {
	if what&(appeared|vanished) != 0 {
		n.relisted[folder] = true
	}
	if last := len(n.names) - 1; last >= 0 && n.names[last].parent == folder && n.names[last].name == string(name) {
		n.names[last].what |= what
	} else {
		n.names = append(n.names, reportedName{link{folder, string(name)}, what})
	}
}

// backlog holds the reports that have yet to be compared with the source.
type backlog struct {
	fs      *FS
	pending shrinkingMap[link, report]
	order   []link
	// unchecked holds the folders whose reports were lost.
	unchecked []*node
	// namesExpired says that the kernel then agreed to look up every name again.
	namesExpired bool
}

// add takes in news. What will not be looked into at once is withdrawn from the
// kernel unseen, so that a flood of changes delays only what file watchers hear.
func (b *backlog) add(got news) {
	if got.overflowed {
		b.recheckAll()
	}
	for folder := range got.relisted {
		b.fs.dropAll(folder)
	}
	flooded := len(b.order)+len(got.names) > promptReports && (!got.overflowed || !b.namesExpired)
	for _, each := range got.names {
		b.queue(each.link, each.what)
		if flooded {
			b.withdrawUnseen(each)
		}
	}
}

func (b *backlog) queue(l link, what report) {
	earlier := b.pending.get(l)
	if earlier == 0 {
		b.order = append(b.order, l)
	}
	b.pending.set(l, earlier|what)
}

func (b *backlog) withdrawUnseen(name reportedName) {
	if name.what&(appeared|vanished) != 0 {
		b.fs.expire(expiry{link: name.link})
	} else if n := b.fs.nodes.child(name.parent, name.name); n != nil {
		_ = b.fs.kernel.dropAttributes(n.id) // fails only if nothing is cached
	}
}

// work reconciles until deadline, and reports whether it has finished.
func (b *backlog) work(deadline time.Time) bool {
	var postponed []link
	for time.Now().Before(deadline) || len(b.order) > mostReports {
		if len(b.order) > 0 {
			l := b.order[0]
			b.order = b.order[1:]
			if b.fs.reconcile(l, b.pending.get(l)) {
				b.pending.remove(l)
			} else {
				postponed = append(postponed, l)
			}
		} else if !b.recheckNext() {
			b.order, b.unchecked = nil, nil
			break
		}
	}
	b.order = append(b.order, postponed...)
	return len(b.order) == 0 && len(b.unchecked) == 0
}

// recheckAll doubts everything that the kernel knows, after reports were lost.
func (b *backlog) recheckAll() {
	// Expiring all names at once detaches what is mounted on them.
	b.namesExpired = !b.fs.Confined && b.fs.kernel.expireAllNames()
	b.unchecked = b.fs.watcher.watched()
	for _, folder := range b.unchecked {
		b.fs.dropAll(folder)
	}
}

// recheckNext queues the names of one unchecked folder, and reports whether there was one.
func (b *backlog) recheckNext() bool {
	if len(b.unchecked) == 0 {
		return false
	}
	folder := b.unchecked[0]
	b.unchecked = b.unchecked[1:]
	names := b.fs.childNames(folder)
	if !b.namesExpired {
		names = append(names, b.fs.unknownNames(folder)...)
	}
	for _, name := range names {
		b.queue(link{folder, name}, touched)
	}
	return true
}

// unknownNames lists what the kernel may have cached as missing.
func (f *FS) unknownNames(folder *node) (names []string) {
	_ = f.list(&fuse.ReadIn{InHeader: fuse.InHeader{NodeId: folder.id}, Size: 1 << 20}, func(_ *node, _ int, entry fuse.DirEntry) bool {
		if entry.Name != "." && entry.Name != ".." && f.nodes.child(folder, entry.Name) == nil {
			names = append(names, entry.Name)
		}
		return true
	}) // a folder that cannot be listed has gone
	return names
}

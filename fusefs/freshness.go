//go:build linux || darwin

package fusefs

import (
	"time"

	"golang.org/x/sys/unix"
)

// ownChangeSpan is how long reports about a node may be about the mount's own change to it.
const ownChangeSpan = 500 * time.Millisecond

const tick = 100 * time.Millisecond

var started = time.Now()

// ticks is a coarse clock that is never 0.
func ticks() int32 { return int32(time.Since(started)/tick) + 1 }

// isWithin reports whether a moment in ticks, or 0 for never, is at most span ago.
func isWithin(moment int32, span time.Duration) bool {
	return moment != 0 && ticks()-moment <= int32(span/tick)
}

func (n *node) changedThroughMount() bool { return isWithin(n.changedAt, ownChangeSpan) }

// takeDoubtLocked reports whether the kernel may have a wrong size or old pages for n. Of the replies and
// notifications that cross about a changing file, it ignores all but the first, and a cached read ends at the
// size that it has. An open ends the doubt once those have had time to arrive.
func (n *node) takeDoubtLocked() bool {
	const crossing = time.Second
	doubted := n.doubtedAt != 0
	if !isWithin(n.doubtedAt, crossing) {
		n.doubtedAt = 0
	}
	return doubted
}

func (n *node) changedOutsideWithin(span time.Duration) bool {
	return time.Since(time.Unix(0, n.seen.ctime)) < span && !n.changedThroughMount()
}

// changed records a change made through the mount, which the kernel knows of.
func (f *FS) changed(n *node, st *unix.Stat_t) {
	f.nodes.Lock()
	defer f.nodes.Unlock()
	n.seen, n.mode, n.changedAt = stampOf(st), uint16(modeOf(st)), ticks()
}

// observe notes a state of n that is on its way to the kernel in a reply.
func (f *FS) observe(n *node, st *unix.Stat_t) {
	if f.noteIfSettled(n, st) {
		// The kernel would ignore a reply that a notification has overtaken.
		const afterReply = 2 * time.Millisecond
		time.AfterFunc(afterReply, func() {
			_ = f.kernel.dropAttributes(n.id) // fails only if nothing is cached
			f.dropOutdated(n)
		})
	}
}

// noteIfSettled is note for a state that was read without n.changing held.
func (f *FS) noteIfSettled(n *node, st *unix.Stat_t) (differs bool) {
	if n.dir != nil {
		return false
	}
	settled := n.changing.TryLock()
	if settled {
		defer n.changing.Unlock()
	}
	f.nodes.Lock()
	current := stampOf(st).ctime >= n.seen.ctime
	if st.Size != n.seen.size && !n.changedThroughMount() {
		n.doubtedAt = ticks()
	}
	f.nodes.Unlock()
	return settled && current && f.note(n, st)
}

// observeSettled notes n's state, which was read with n.changing held, and
// reports whether it has changed in the source. If so, the kernel has been told.
func (f *FS) observeSettled(n *node, st *unix.Stat_t) bool {
	if n.dir != nil || !f.note(n, st) {
		return false
	}
	if f.kernel.dropAttributes(n.id) != nil {
		// The reply that makes the node known is still on its way.
		for _, l := range f.nodes.links(n) {
			f.expire(expiry{link: l})
		}
	}
	go f.dropOutdated(n)
	return true
}

func (f *FS) note(n *node, st *unix.Stat_t) (differs bool) {
	f.nodes.Lock()
	differs = n.seen != stampOf(st)
	if differs {
		n.seen, n.mode, n.doubtedAt = stampOf(st), uint16(modeOf(st)), ticks()
		n.markStale()
	}
	f.nodes.Unlock()
	if differs && modeOf(st)&unix.S_IFMT == unix.S_IFLNK {
		go f.dropAll(n) // a new link with the old one's inode number
	}
	return differs
}

func (n *node) markStale() {
	if n.pages != noPages {
		n.pages = stalePages
	}
	if n.open.usesPages() {
		n.open.outdated.Store(true)
	}
}

// outdate withdraws what the kernel has cached of an open file, without waiting.
func (f *FS) outdate(n *node) {
	f.nodes.Lock()
	n.markStale()
	f.nodes.Unlock()
	_ = f.kernel.dropAttributes(n.id) // fails only if nothing is cached
	go f.dropOutdated(n)
}

// dropOutdated returns once n's open handles can no longer read old pages. A
// file that is not open loses them at its next OPEN instead. No lock may be held.
func (f *FS) dropOutdated(n *node) {
	f.nodes.Lock()
	open := n.open
	f.nodes.Unlock()
	if open == nil {
		return
	}
	open.dropping.Lock()
	defer open.dropping.Unlock()
	if open.outdated.Swap(false) {
		f.dropAll(n)
	}
}

func (f *FS) dropAll(n *node) {
	_ = f.kernel.dropPages(n.id, 0, 0) // fails only if nothing is cached
}

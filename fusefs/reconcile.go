//go:build linux || darwin

package fusefs

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// report is what is said to have happened to a name in the source. The mount's
// own changes are reported like any other, so a report is only a reason to look.
type report uint8

const (
	appeared report = 1 << iota
	vanished
	modified
	// closed follows any open for writing, and is all that reports a write through a mapping.
	closed
	touched
	// foreign says that it was certainly not the mount's doing.
	foreign
)

// Refresh makes the kernel, and file watchers in the mount, see changes that
// were made directly in the source.
func (f *FS) Refresh(paths []string) {
	f.watcher.catchUp()
	folders, seen := map[*node]bool{}, map[link]bool{}
	for _, path := range paths {
		if l := f.nearestKnown(path); l.parent != nil && !seen[l] {
			seen[l] = true
			what := appeared | vanished | modified | foreign
			if l.parent.dir.watch.Load() != 0 {
				what = touched // the watcher has announced it
			}
			for !f.reconcile(l, what) {
				time.Sleep(time.Millisecond)
			}
			folders[l.parent] = true
			f.dropIfOpen(f.nodes.child(l.parent, l.name))
		}
	}
	for folder := range folders {
		f.dropAll(folder)
	}
	f.expiries.wait()
}

// dropIfOpen returns once an open file's mappings have been written back, and it has no cached pages.
func (f *FS) dropIfOpen(n *node) {
	if n == nil || n.dir != nil {
		return
	}
	f.nodes.Lock()
	n.markStale()
	f.nodes.Unlock()
	f.dropOutdated(n)
}

// nearestKnown returns path's last element whose folder the kernel knows.
func (f *FS) nearestKnown(path string) link {
	f.nodes.Lock()
	defer f.nodes.Unlock()
	var l link
	folder := f.nodes.root
	for name := range strings.SplitSeq(path, "/") {
		if folder == nil || folder.dir == nil || name == "." || name == ".." || name == "" {
			break
		}
		l = link{folder, name}
		folder = folder.dir.children.get(name)
	}
	return l
}

// reconcile compares a name with the table, and withdraws what the kernel has
// wrong. It returns false if a change through the mount is in the way.
func (f *FS) reconcile(l link, what report) bool {
	dir, err := f.dirs.acquire(l.parent)
	if err != nil {
		return true // the folder has gone, which its own parent reports
	}
	defer f.dirs.release(l.parent)
	var st unix.Stat_t
	exists := lstatAt(dir, l.name, &st) == nil
	if f.isOwnChange(l, exists, &st, what) {
		return true
	}

	if !lockBriefly(&l.parent.changing) {
		return false
	}
	defer l.parent.changing.Unlock()
	known := f.nodes.child(l.parent, l.name)
	if known != nil && known.dir == nil {
		if !lockBriefly(&known.changing) {
			return false
		}
		defer known.changing.Unlock()
	}
	err = lstatAt(dir, l.name, &st)
	switch {
	case err == nil && keyOf(&st) == f.hidden, err != nil && !errors.Is(err, unix.ENOENT):
	case err != nil:
		f.reconcileGone(l, known, what)
	case known != nil && known.matches(&st):
		f.reconcileSame(l, known, &st, what)
	default:
		f.reconcileOther(l, known, &st, what)
	}
	return true
}

// isOwnChange is the quick answer for most reports: the table already agrees.
func (f *FS) isOwnChange(l link, exists bool, st *unix.Stat_t, what report) bool {
	f.nodes.Lock()
	defer f.nodes.Unlock()
	known := l.parent.dir.children.get(l.name)
	switch {
	case what&foreign != 0:
		return false
	case known == nil:
		return !exists && l.parent.changedThroughMount()
	}
	return exists && known.matches(st) && known.changedThroughMount() &&
		(known.seen == stampOf(st) || known.dir != nil && what&touched == 0)
}

func lockBriefly(mu *sync.Mutex) bool {
	for range 5 {
		if mu.TryLock() {
			return true
		}
		time.Sleep(50 * time.Microsecond)
	}
	return false
}

func (f *FS) reconcileGone(l link, known *node, what report) {
	f.nodes.Lock()
	f.nodes.loseLocked(l)
	own := known == nil && what&foreign == 0 && l.parent.changedThroughMount()
	f.nodes.Unlock()
	if own {
		return
	}
	gone := expiry{link: l}
	if known != nil || what&vanished != 0 {
		gone.echo, gone.mode = echoRemoval, unix.S_IFREG
	}
	if known != nil {
		gone.mode, gone.former = f.withdraw(known), known
	}
	f.expire(gone)
}

// withdraw drops what depends on a name that n has lost, and returns n's mode.
func (f *FS) withdraw(n *node) uint32 {
	if n.dir != nil {
		f.dirs.retire(n.dir)
	}
	f.nodes.Lock()
	mode, aliased := uint32(n.mode), n.parent != nil
	f.nodes.Unlock()
	if aliased {
		_ = f.kernel.dropAttributes(n.id) // fails only if nothing is cached
	}
	return mode
}

func (f *FS) reconcileSame(l link, n *node, st *unix.Stat_t, what report) {
	differs := f.observeSettled(n, st)
	f.nodes.Lock()
	own := !differs && what&foreign == 0 && n.changedThroughMount()
	if !own && what&(modified|closed) != 0 && n.pages != noPages {
		n.pages = stalePages // timestamps miss some edits
	}
	isNew := what&appeared != 0 && n.changedAt == 0
	f.nodes.Unlock()
	if n.dir != nil {
		_ = f.kernel.dropAttributes(n.id) // fails only if nothing is cached
	}
	switch {
	case own:
	case isNew:
		f.echo.send(expiry{link: l, echo: echoCreation, mode: modeOf(st)})
	case n.dir == nil && (differs || what&(modified|appeared) != 0):
		f.echo.send(expiry{link: l, echo: echoChange, mode: modeOf(st)})
	}
}

func (f *FS) reconcileOther(l link, known *node, st *unix.Stat_t, what report) {
	f.nodes.Lock()
	f.nodes.loseLocked(l)
	// What is open or entered must keep working under its new name.
	var gone []link
	moved := f.nodes.findLocked(l, st)
	if moved != nil && (moved.open != nil || moved.dir != nil) {
		gone = f.nodes.nameLocked(moved, l, st)
	}
	f.nodes.Unlock()
	for _, old := range gone {
		f.expire(expiry{link: old, echo: echoRemoval, mode: modeOf(st)})
	}
	if moved != nil {
		_ = f.kernel.dropAttributes(moved.id) // fails only if nothing is cached
	}
	if known != nil {
		f.withdraw(known)
	}
	switch {
	case known != nil && isRegular(known.fileType) && isRegular(modeOf(st)):
		f.expire(expiry{link: l, echo: echoReplacement, mode: modeOf(st), former: known})
	case known != nil || what&appeared != 0:
		f.expire(expiry{link: l, echo: echoCreation, mode: modeOf(st)})
	case what&modified != 0:
		f.expire(expiry{link: l, echo: echoChange, mode: modeOf(st)})
	default:
		f.expire(expiry{link: l})
	}
}

func (f *FS) childNames(folder *node) []string {
	f.nodes.Lock()
	defer f.nodes.Unlock()
	return slices.Collect(maps.Keys(folder.dir.children.entries))
}

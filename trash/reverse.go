package trash

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// reverse plans how to take back one record.
func (p *planner) reverse(r *journal.Record) {
	l := p.lives[r]
	if l != nil {
		p.noteEditWithin(r, l)
	}
	switch {
	case r.Kind == journal.KindFolder:
		if n := p.find(r.Path); n.stat.IsDir() {
			p.wantFolder(r, n, false)
		}
	case r.Has(journal.FlagNameless):
		if !l.born && slices.Contains(l.firstWrites, r) {
			p.skipped = append(p.skipped, Conflict{r.Path, "was written after it had lost that name"})
		}
	case r.Kind == journal.KindExchange:
		p.unexchange(r, l, p.others[r])
	case l.born && !isFolder(r):
		p.unmakeFile(r, l)
	case p.members[r] != nil:
		p.unremoveMembers(r, p.members[r])
	case p.isPartlyBack(r):
		p.unremoveMembers(r, []string{"."})
	case r.Kind == journal.KindRemove:
		p.unremove(r)
	case r.Kind == journal.KindCreate:
		p.unmake(r, l, r.Path)
	case r.Kind == journal.KindLink:
		p.unmake(r, l, r.To)
	case r.Kind == journal.KindRename:
		p.unrename(r, l)
	default:
		p.unchange(r, l)
	}
}

func isFolder(r *journal.Record) bool { return r.Outcome().IsDir() }

// unmakeFile handles a file that the records created. Wherever it is first met it is removed, and from
// then on only its names are followed. So a temporary file is not put back, and may have expired.
func (p *planner) unmakeFile(r *journal.Record, l *life) {
	switch r.Kind {
	case journal.KindRemove:
		if mayNotHaveHappened(r) && p.find(r.Path).stat.Inode() == r.Subject() || p.isBack(r) {
			return
		}
		p.setGhost(r.Path, true)
	case journal.KindRename, journal.KindLink:
		if mayNotHaveHappened(r) && !p.isGhost(r.To) && p.find(r.To).stat.Inode() != r.Subject() {
			return
		}
		p.banish(r, l, r.To)
		p.setGhost(r.To, false)
		if r.Kind == journal.KindRename {
			p.setGhost(r.Path, true)
		}
	default:
		p.banish(r, l, r.Path)
		p.setGhost(r.Path, r.Kind != journal.KindCreate)
	}
}

func (p *planner) banish(r *journal.Record, l *life, path string) {
	isEarlierAndBack := func(removal *journal.Record) bool { return removal.Time < r.Time && p.isBack(removal) }
	if !p.isGhost(path) && !slices.ContainsFunc(p.restored[path], isEarlierAndBack) {
		p.unmake(r, l, path)
	}
}

// unmake removes a name that the records made.
func (p *planner) unmake(r *journal.Record, l *life, path string) {
	if r.Kind == journal.KindCreate && mayNotHaveHappened(r) {
		if n := p.find(path); n.on != nil && n.stat.Inode() != r.Subject() && n.stat.Ctime < r.ClockTime()-renameTime {
			return // this is older, so the creation failed
		}
	}
	if p.spares(path) || p.isGoneAlready(r, path) {
		return
	}
	n, changed := p.expect(r, l, path, r.Outcome())
	if n == nil || !changed && p.staysForLaterFiles(r, l, path, n) {
		return
	}
	if n.stat.IsDir() && !changed {
		changed = p.checkEmptied(r, path, n)
	}
	a := p.remove(r, path, n, changed)
	if removal := p.via[r]; removal != nil {
		a.source = &journal.Record{}
		p.parked[removal] = &parked{n, a.source}
	}
	if last := len(l.arrivals) - 1; last >= 0 { // All its names have the same content, so any can go to any origin.
		a.arrival = &Arrival{Path: path, From: l.arrivals[last].From, Time: l.arrivals[last].ClockTime(), Stat: n.stat}
		l.arrivals = l.arrivals[:last]
	}
	if a.source != nil || a.arrival != nil { // It is needed in the store.
		p.find(path).emptied = nil
	}
}

// checkEmptied reports whether a folder that is to go holds anything that came later.
func (p *planner) checkEmptied(r *journal.Record, path string, n *node) (newer bool) {
	if r.Has(journal.FlagTree) {
		return p.checkTree(r, path, n)
	}
	for _, name := range p.namesIn(n) {
		if child := subpath.Join(path, name); !p.goesWith(n, child) {
			p.conflict(r, child, addedSince)
			newer = true
		}
	}
	return newer
}

func (p *planner) checkTree(r *journal.Record, path string, n *node) (newer bool) {
	if n.on == nil || r.Journal.Unsettled {
		return false
	}
	c, _ := p.view.cursor(n.on.live)
	made := r.Journal.LastAtMost()
	if p.allWork {
		made = p.latest
	}
	var later []string
	measure(c, n.on.name, func(name string, st Stat) {
		if min(st.Mtime, st.Ctime) > made {
			later = append(later, path+name[len(n.on.name):])
		}
	})
	first := slices.IndexFunc(later, func(name string) bool {
		file := p.find(name)
		isTakenBack := file.checked && (!file.stat.Exists() || file.foundBy != nil && file.foundBy.Stat.Mtime <= made)
		return !isTakenBack && !p.isObject(name)
	})
	if first >= 0 {
		p.conflict(r, later[first], changedSince)
	}
	return first >= 0
}

// makeWay frees a path and makes its parents, both of which take force.
func (p *planner) makeWay(r *journal.Record, path string) {
	if parent, _ := p.parentOf(path); !parent.stat.IsDir() {
		folder, _ := subpath.Split(p.current(path))
		if !parent.stat.Exists() {
			p.conflict(r, folder, goneSince)
		}
		p.makeWay(r, folder)
		above, _ := p.parentOf(folder)
		made := &node{stat: Stat{Mode: above.stat.Mode&0o775 | ModeDir}, checked: true, children: parent.children, ghosts: parent.ghosts}
		p.add(StepRestore, r, folder, made).record = &journal.Record{Details: journal.NoDetails}
		p.set(folder, made)
	}
	if n := p.find(path); n.stat.Exists() {
		p.conflict(r, path, "has since been made again")
		p.remove(r, path, n, true)
	}
}

func (p *planner) unremove(r *journal.Record) {
	n := p.find(r.Path)
	if waiting := p.parked[r]; waiting != nil {
		p.makeWay(r, r.Path)
		p.add(StepRestore, r, r.Path, waiting.node).source = waiting.source
		p.set(r.Path, waiting.node)
		return
	}
	if r.Stat.IsDir() && r.Kept == journal.KeptNothing {
		p.remakeFolder(r, n)
		return
	}
	looksTheSame := n.on != nil && fsys.SameContent(n.stat, r.Stat)
	mayBeTheSame := r.Gone || !r.Journal.Ended || n.stat.Inode() == r.Subject()
	if looksTheSame && mayBeTheSame || r.Has(journal.FlagRecovered) && n.stat.Exists() {
		p.inexact = true
		return // it never went, or has been restored
	}
	if p.isOutdated(r) {
		return
	}
	source, st := p.keptFor(r)
	switch {
	case source != nil:
		p.restore(r, source, st)
	case n.stat.IsRegular() && p.isObject(r.Path): // An object's name stands for its content.
	default:
		p.skip(r, r.Path, whyGone(r, n))
		n.checked = true
	}
}

// restore plans the return of what r removed. The record source has it, in the state st.
func (p *planner) restore(r, source *journal.Record, st Stat) {
	if n := p.find(r.Path); p.isRemadeAlike(source, st, n) {
		p.remove(r, r.Path, n, false)
	}
	p.makeWay(r, r.Path)
	back := &node{stat: st, content: source, contentAsOf: r.Time, checked: true, foundBy: r}
	if st.IsDir() {
		back.on = &location{false, source.KeptName().String()}
	}
	p.add(StepRestore, r, r.Path, back).source = source
	p.set(r.Path, back)
}

func whyGone(r *journal.Record, n *node) string {
	switch {
	case r.Has(journal.FlagRestored) && n.stat.Exists():
		return "was restored and has changed since"
	case r.Has(journal.FlagRestored):
		return "was restored and has since been moved or deleted"
	case r.KeptClass() == Disposable:
		return "has expired"
	}
	return "is no longer in the trash"
}

// keptFor finds a removed file in the store. One that was put back and removed again is under a later record.
func (p *planner) keptFor(r *journal.Record) (*journal.Record, Stat) {
	if p.kept.Exists() {
		return r, p.kept
	}
	st, err := p.view.keptNow(r)
	if st.Exists() || err != nil {
		p.fail(err)
		return r, st
	}
	var best *journal.Record
	key := r.Subject()
	later, err := p.view.history(key, r.Time)
	for len(later) > 0 && err == nil {
		next := later[0]
		later = later[1:]
		if next.Kind == journal.KindCreate && next.Subject() != key && fsys.SameContent(next.Stat, r.Stat) {
			key = next.Subject()
			later, err = p.view.history(key, next.Time)
			continue
		}
		if next.Kind != journal.KindRemove || !fsys.SameContent(next.Stat, r.Stat) || p.claimed[next.ID()] || p.lives[next] != nil {
			continue
		}
		if now, _ := p.view.keptNow(next); now.Exists() && (best == nil || next.Path == r.Path) {
			best, st = next, now
		}
	}
	p.fail(err)
	if best != nil {
		p.claimed[best.ID()] = true
	}
	return best, st
}

func (p *planner) remakeFolder(r *journal.Record, n *node) {
	switch {
	case n.stat.IsDir():
		p.inexact = true
	case n.emptied != nil && p.hasXattrsOf(r, n.emptied):
		// The operation made the folder anew. This one will do, and a shell may be standing in it.
		p.actions[n.emptiedBy].dropped = true
		n = n.emptied
		n.want = &Stat{}
		n.times, n.class = true, r.Class()
		p.set(r.Path, n)
	default:
		p.makeWay(r, r.Path)
		n = &node{stat: r.Stat}
		p.add(StepRestore, r, r.Path, n)
		p.set(r.Path, n)
	}
	n.checked = true
	p.wantFolder(r, n, true)
}

func (p *planner) hasXattrsOf(r *journal.Record, folder *node) bool {
	parent, name, err := p.view.live.At(folder.on.name)
	return err == nil && slices.Equal(parent.Xattrs(name, folder.stat), r.Xattrs)
}

// wantFolder notes a folder's earlier times, and with all its mode and owner too. A folder in which
// something else has changed since keeps its times, or tools that cache listings would miss that.
func (p *planner) wantFolder(r *journal.Record, n *node, all bool) {
	if n.want == nil {
		current := n.stat
		n.want, n.class = &current, Disposable
		n.times = n.on == nil || n.blind || n.stat.Mtime <= p.latest || n.stat.Mtime == r.Outcome().Mtime || r.Journal.Unsettled
	}
	if all || n.blind && n.want.Ino == 0 {
		*n.want, n.class = r.Stat, min(n.class, r.Class())
	}
	n.want.Atime, n.want.Mtime = r.Stat.Atime, r.Stat.Mtime
}

func (p *planner) unrename(r *journal.Record, l *life) {
	if !r.Journal.Ended && p.find(r.Path).stat.Inode() == r.Subject() && p.find(r.To).stat.Inode() != r.Subject() {
		return
	}
	if !r.Stat.IsDir() && p.spares(r.To) {
		p.skipped = append(p.skipped, Conflict{r.Path, "has become one of a repository's objects, which stay"})
		return
	}
	if n, _ := p.expect(r, l, r.To, r.Stat); n != nil {
		p.move(r, r.To, r.Path, n)
	}
}

func (p *planner) move(r *journal.Record, from, to string, n *node) {
	p.makeWay(r, to)
	p.add(StepRename, r, from, n).To = p.current(to)
	p.set(from, &node{checked: true})
	p.set(to, n)
}

func (p *planner) unexchange(r *journal.Record, l, other *life) {
	if !r.Journal.Ended && p.find(r.Path).stat.Inode() == r.Subject() {
		return
	}
	side := func(l *life, path string, was Stat) (n *node, ghost bool) {
		ghost = l.born && !was.IsDir()
		if ghost {
			p.banish(&journal.Record{Kind: journal.KindExchange, Stat: was, Flags: r.Flags, Details: journal.NoDetails, Journal: r.Journal}, l, path)
		} else {
			n, _ = p.expect(r, l, path, was)
		}
		return n, ghost
	}
	first, firstGhost := side(l, r.To, r.Stat)
	second, secondGhost := side(other, r.Path, r.Other)
	p.setGhost(r.Path, firstGhost)
	p.setGhost(r.To, secondGhost)
	switch {
	case first != nil && second != nil:
		a := p.add(StepRename, r, r.To, first)
		a.To, a.exchange = r.Path, true
		p.set(r.Path, first)
		p.set(r.To, second)
	case first != nil:
		p.move(r, r.To, r.Path, first)
	case second != nil:
		p.move(r, r.Path, r.To, second)
	}
}

// unchange takes back a span. Content and attributes go straight to how the earliest span found them.
func (p *planner) unchange(r *journal.Record, l *life) {
	if n := p.find(r.Path); !n.stat.Exists() && !n.checked && !n.blind && p.wentUnseen(r) {
		n.checked, p.inexact = true, true
	}
	n, changed := p.expect(r, l, r.Path, r.Outcome())
	if changed || n == nil {
		l.disturbed = true
	}
	if slices.Contains(l.firstWrites, r) {
		p.unwrite(r, l, n)
		return
	}
	if n == nil || n.stat.Mode&ModeType != r.Stat.Mode&ModeType {
		return
	}
	if r.Kind == journal.KindXattr {
		p.add(StepMetadata, r, r.Path, n)
	}
	switch {
	case n.stat.IsDir():
		p.wantFolder(r, n, true)
		if r.Kind == journal.KindAttr && slices.Contains(l.firstSpans, r) && !l.born {
			p.add(StepMetadata, r, r.Path, n).record = nil // shown here, done last
		}
	case slices.Contains(l.firstSpans, r):
		a := p.add(StepMetadata, &journal.Record{Flags: r.Flags}, r.Path, n)
		// Newer content that stays must not get an older time.
		a.state, a.times, a.hidden = r.Stat, !l.disturbed || l.reverted, r.Kind == journal.KindXattr || l.reverted
	}
}

// wentUnseen reports whether a file that a checkpoint saw overwritten was then deleted by no known command, and
// not moved. Its earlier content can come back to the empty path without taking anything from anyone.
func (p *planner) wentUnseen(r *journal.Record) bool {
	if r.Kind != journal.KindWrite || !r.Has(journal.FlagObserved) {
		return false
	}
	later, err := p.view.history(r.Outcome().Inode(), r.Time)
	i := slices.IndexFunc(later, func(next *journal.Record) bool { return next.Journal.ID != r.Journal.ID })
	return err == nil && i >= 0 && later[i].Kind == journal.KindRemove && later[i].Journal.Info.Role == RoleUnseen
}

func (p *planner) unwrite(r *journal.Record, l *life, n *node) {
	ver, err := p.view.versionOf(r)
	var unbuildable *rebuildError
	switch {
	case errors.As(err, &unbuildable):
		p.skip(r, r.Path, "cannot be rebuilt: "+unbuildable.reason)
	case isNotFound(err):
		p.skip(r, r.Path, whyGone(r, &node{}))
	case err != nil && !errors.Is(err, fs.ErrPermission):
		p.err = err
	default:
		if err != nil {
			ver = nil // traced once the undo has opened the folders on the way
		}
		if n == nil || !n.stat.IsRegular() {
			p.makeWay(r, r.Path)
		}
		n = &node{stat: r.Stat, content: r, contentAsOf: r.Time, checked: true, foundBy: r}
		if old := p.find(r.Path); old.stat.Exists() {
			n.edits = old.edits
		}
		a := p.add(StepRevert, r, r.Path, n)
		a.version, a.forced, l.reverted = ver, l.disturbed, true
		p.set(r.Path, n)
		return
	}
	l.disturbed, l.reverted = true, false
}

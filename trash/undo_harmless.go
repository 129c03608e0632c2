package trash

import (
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// People mend some of an agent's work by hand before they undo the rest. These later changes are in no undo's way.

const (
	goneSince  = "has since been deleted or moved"
	addedSince = "has since been added to a folder that the operation made"
)

// tolerates reports whether a later change can stay while an agent's record is taken back. It is a conflict
// all the same if nothing else is left to do, or the undo would go on to the work before.
func (p *planner) tolerates(r *journal.Record, path, reason string) bool {
	if r.Journal.Info.Session == "" || r.Class() != Precious || p.via[r] != nil || inGit(path) || p.isObject(path) {
		return false
	}
	p.tolerated, p.inexact = append(p.tolerated, Conflict{path, reason}), true
	return true
}

// isGoneAlready reports whether somebody has deleted what a record made.
func (p *planner) isGoneAlready(r *journal.Record, path string) bool {
	n := p.find(path)
	if n.stat.Exists() || n.checked || n.blind || mayNotHaveHappened(r) {
		return false
	}
	if r.Outcome().IsRegular() {
		p.followRename(r, path)
	}
	n.checked = !p.find(path).stat.Exists() && p.tolerates(r, path, goneSince)
	return n.checked
}

// staysForLaterFiles reports whether a folder that a record made is left, since others have put something in it.
func (p *planner) staysForLaterFiles(r *journal.Record, l *life, path string, n *node) bool {
	if !n.stat.IsDir() || r.Has(journal.FlagTree) || len(l.arrivals) > 0 || !n.isLive() || n.on.name != path {
		return false
	}
	names := p.namesIn(n)
	isObject := func(name string) bool { return p.isObject(subpath.Join(path, name)) }
	return len(names) > 0 && !slices.ContainsFunc(names, isObject) && p.tolerates(r, subpath.Join(path, names[0]), addedSince)
}

// isBack reports whether a restore has put the file that a record removed in its place again.
func (p *planner) isBack(removal *journal.Record) bool {
	n := p.find(removal.Path)
	isBack := removal.Has(journal.FlagRestored) && n.on != nil && fsys.SameContent(n.stat, removal.Stat)
	p.inexact = p.inexact || isBack
	return isBack
}

// isRemadeAlike reports whether n has the bytes and mode of a kept file, as after git restore.
func (p *planner) isRemadeAlike(source *journal.Record, kept Stat, n *node) bool {
	if !n.isLive() || !kept.IsRegular() || !looksAlike(kept, n.stat) {
		return false
	}
	ver, err := p.view.versionOf(source)
	return err == nil && p.haveSameBytes(ver, &version{path: source.Path, stat: n.stat, base: *n.on, baseStat: n.stat})
}

// changesNothing reports whether an edit only saved the same bytes again.
func (p *planner) changesNothing(edit *laterEdit) bool {
	left := edit.left.Outcome()
	if edit.conflict != changedSince || edit.movedTo != "" || !looksAlike(left, edit.foundState()) {
		return false
	}
	base, baseErr := p.view.versionAfter(edit.left, left)
	edited, err := p.versionFound(edit)
	return baseErr == nil && err == nil && p.haveSameBytes(base, edited)
}

func looksAlike(was, now Stat) bool {
	return was.Mode == now.Mode && was.Size == now.Size && now.Nlink == 1
}

func (p *planner) haveSameBytes(a, b *version) bool {
	textA, problemA := p.readText(a, nil)
	textB, problemB := p.readText(b, nil)
	return problemA+problemB == "" && textA == textB
}

package trash

import (
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A folder that went in one piece has one record. An undo of some paths in it, its members, copies those and leaves it whole.

// unremoveMembers plans their return, with the folders that lead to them.
func (p *planner) unremoveMembers(tree *journal.Record, members []string) {
	top := p.view.inTree(tree, ".")
	if top == nil {
		p.skip(tree, tree.Path, whyGone(tree, p.find(tree.Path)))
		return
	}
	top.state = tree.Stat
	for _, path := range members {
		member := p.view.inTree(tree, path)
		if member == nil {
			continue
		}
		p.remakeMember(top)
		for folder := range subpath.Ancestors(path) {
			if above := p.view.inTree(tree, folder); above != nil {
				p.remakeMember(above)
			}
		}
		p.unremoveMember(member)
	}
}

func (p *planner) remakeMember(folder *found) {
	p.remakeFolder(folder.asFolder().Record, p.find(folder.fullPath()))
}

func (p *planner) unremoveMember(member *found) {
	path := member.fullPath()
	switch {
	case member.state.IsDir():
		p.remakeMember(member)
		for _, child := range p.view.childrenOf(member) {
			p.unremoveMember(child)
		}
	case fsys.SameContent(p.find(path).stat, member.state):
		p.inexact = true // It is back already.
	default:
		p.makeWay(member.Record, path)
		back := &node{stat: member.state, on: &location{false, member.keptPath()}, checked: true}
		p.add(StepRestore, member.Record, path, back).member = member
		p.set(path, back)
	}
}

// isPartlyBack reports whether a folder that went in one piece is there again because a member was brought back. The rest then joins that.
func (p *planner) isPartlyBack(r *journal.Record) bool {
	if r.Kind != journal.KindRemove || !r.Has(journal.FlagTree) || p.parked[r] != nil || !p.find(r.Path).stat.IsDir() {
		return false
	}
	isLink := func(m journal.UndoMark) bool { return m.Op == r.Journal.ID && m.From == linksOnly }
	return slices.ContainsFunc(p.view.all, func(e *catalog.Entry) bool {
		return e.Kind != KindRollback && e.UndoneBy == "" && slices.ContainsFunc(e.Marks, isLink)
	})
}

package trash

import (
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// keepTo narrows the selection to the files at or under some paths. What belongs with such a file comes
// along: its other names, the temporary file that replaced it, and the deleted folders above it.
func (chosen *selection) keepTo(paths []string) {
	files := fileGroups(chosen.records)
	wanted := map[*life]bool{}
	paths = withDatabaseFiles(paths)
	for _, r := range slices.Backward(chosen.records) {
		for _, path := range paths {
			switch {
			case subpath.Within(r.Path, path) || r.To != "" && subpath.Within(r.To, path):
				wanted[files[r]] = true
			case r.Kind == journal.KindRemove && r.Has(journal.FlagTree) && subpath.Within(path, r.Path):
				member, _ := subpath.Relative(path, r.Path)
				chosen.members[r] = append(chosen.members[r], member)
			}
		}
		paths = withFormerNames(paths, r)
	}
	var kept []*journal.Record
	left := map[*journal.Journal][]*journal.Record{}
	folders := map[string]bool{} // above what is kept
	for _, r := range chosen.records {
		holdsKept := r.Kind == journal.KindRemove && r.Stat.IsDir() && folders[r.Path]
		isWanted := wanted[files[r]] && r.Kind != journal.KindFolder
		if isWanted {
			delete(chosen.members, r)
		}
		isTakenWhole := isWanted || holdsKept && chosen.members[r] == nil
		if !isTakenWhole {
			left[r.Journal] = append(left[r.Journal], r)
		}
		if !isTakenWhole && chosen.members[r] == nil {
			continue
		}
		kept = append(kept, r)
		for folder := range subpath.Ancestors(r.Path) {
			folders[folder] = true
		}
	}
	chosen.narrow(kept, left)
}

// narrow keeps some records. An operation counts as taken back whole if what is left of it changes nothing.
func (chosen *selection) narrow(kept []*journal.Record, left map[*journal.Journal][]*journal.Record) {
	touched := map[string]bool{}
	for _, r := range kept {
		touched[r.Journal.ID] = true
	}
	for j, records := range left {
		switch {
		case !touched[j.ID]:
		case len(changesOf(&journal.Journal{Records: records})) > 0:
			chosen.partial[j.ID] = true
		default:
			kept = append(kept, records...)
		}
	}
	sortByTime(kept)
	chosen.records = kept
	chosen.entries = slices.DeleteFunc(chosen.entries, func(e *catalog.Entry) bool { return !touched[e.ID] })
}

// withFormerNames adds the names that paths had before a folder above them was renamed.
func withFormerNames(paths []string, r *journal.Record) []string {
	if r.Kind != journal.KindRename || !r.Stat.IsDir() {
		return paths
	}
	for _, path := range paths {
		if rest, moved := subpath.Relative(path, r.To); moved && !slices.Contains(paths, subpath.Join(r.Path, rest)) {
			paths = append(paths, subpath.Join(r.Path, rest))
		}
	}
	return paths
}

// fileGroups gives the records that cannot be taken back apart the same life: those of one file, and of the files that were renamed over it.
func fileGroups(records []*journal.Record) map[*journal.Record]*life {
	p := planner{lives: map[*journal.Record]*life{}, others: map[*journal.Record]*life{}, via: map[*journal.Record]*journal.Record{}}
	p.traceLives(records)
	joined := map[*life]*life{}
	group := func(l *life) *life {
		for joined[l] != nil {
			l = joined[l]
		}
		return l
	}
	replaced := map[string]*life{}
	for _, r := range records {
		other := p.others[r]
		switch {
		case r.Kind == journal.KindRemove && r.Has(journal.FlagReplaced):
			replaced[r.Path] = p.lives[r]
		case r.Kind == journal.KindRename:
			other, replaced[r.To] = replaced[r.To], nil
		}
		if other != nil && group(other) != group(p.lives[r]) {
			joined[group(p.lives[r])] = group(other)
		}
	}
	for r, l := range p.lives {
		p.lives[r] = group(l)
	}
	return p.lives
}

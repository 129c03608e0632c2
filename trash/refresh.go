package trash

import (
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// A refresh replaces a file by one that means the same; see [By.Refresh]. What it kept is disposable,
// while its records stay, since an undo of what came before has to see through it.

// refreshedBy returns the rename that caused a removal, which is written right after it, or nil.
// A checkpoint has one write for both.
func refreshedBy(removal *journal.Record) *journal.Record {
	if removal.Kind == journal.KindWrite {
		return removal
	}
	records := removal.Journal.Records
	if next := slices.Index(records, removal) + 1; next < len(records) && records[next].Has(journal.FlagRefresh) {
		return records[next]
	}
	return nil
}

// withoutExpiredRefreshes leaves out each refresh whose old file is no longer kept, and the making
// of its new file. That one then stays, where an undo would otherwise leave neither.
func (v *view) withoutExpiredRefreshes(records []*journal.Record) []*journal.Record {
	var dropped map[*journal.Record]struct{}
	for _, removal := range records {
		if !removal.IsRefreshed() || removal.Has(journal.FlagRestored) {
			continue
		}
		st, err := v.keptNow(removal)
		if st.Exists() || err != nil {
			continue
		}
		if removal.Kind == journal.KindWrite {
			addTo(&dropped, removal)
		} else if rename := refreshedBy(removal); rename != nil {
			addTo(&dropped, removal)
			for _, r := range slices.Backward(rename.Journal.About(rename.Subject())) {
				if r.Time > rename.Time {
					continue
				}
				addTo(&dropped, r)
				if r.Kind == journal.KindCreate {
					break
				}
			}
		}
	}
	if dropped == nil {
		return records
	}
	return slices.DeleteFunc(slices.Clone(records), func(r *journal.Record) bool { _, ok := dropped[r]; return ok })
}

// onlyRefreshed reports whether nothing but refreshes lead from what r left of an inode to the file that is there now.
// The number alone does not tell an inode, as that of an expired file is used again.
func (p *planner) onlyRefreshed(r *journal.Record, key fsys.Inode, now Stat) bool {
	for key != now.Inode() || !leftAs(r, key, now) {
		later, err := p.view.history(key, r.Time)
		var removal *journal.Record
		for _, each := range later {
			replaces := each.Kind == journal.KindRemove || each.Kind == journal.KindWrite && each.Has(journal.FlagObserved)
			if replaces && leftAs(r, key, each.Stat) {
				removal = each
			}
		}
		if err != nil || removal == nil || !removal.IsRefreshed() {
			return false
		}
		r = refreshedBy(removal)
		if r == nil {
			return false
		}
		key = r.Outcome().Inode()
	}
	return true
}

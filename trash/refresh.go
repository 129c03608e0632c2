package trash

import "slices"

// A refresh replaces a file by one that means the same; see [By.Refresh]. What it kept is disposable,
// while its records stay, since an undo of what came before has to see through it.

func (r *record) isRefreshed() bool { return r.kind == kindRemove && r.has(flagRefresh) }

func (j *journal) demoteRefreshed() {
	for _, r := range j.records {
		if r.isRefreshed() {
			r.flags |= flagDemoted
		}
	}
}

// refreshedBy returns the rename that caused a removal, which is written right after it, or nil.
func refreshedBy(removal *record) *record {
	records := removal.journal.records
	if next := slices.Index(records, removal) + 1; next < len(records) && records[next].has(flagRefresh) {
		return records[next]
	}
	return nil
}

// withoutExpiredRefreshes leaves out each refresh whose old file is no longer kept, and the making
// of its new file. That one then stays, where an undo would otherwise leave neither.
func (v *view) withoutExpiredRefreshes(records []*record) []*record {
	var dropped map[*record]struct{}
	for _, removal := range records {
		if !removal.isRefreshed() || removal.has(flagRestored) {
			continue
		}
		st, err := v.keptNow(removal)
		if st.Exists() || err != nil {
			continue
		}
		if rename := refreshedBy(removal); rename != nil {
			addTo(&dropped, removal)
			for _, r := range slices.Backward(rename.journal.about(rename.subject())) {
				if r.time > rename.time {
					continue
				}
				if addTo(&dropped, r); r.kind == kindCreate {
					break
				}
			}
		}
	}
	if dropped == nil {
		return records
	}
	return slices.DeleteFunc(slices.Clone(records), func(r *record) bool { _, ok := dropped[r]; return ok })
}

// onlyRefreshed reports whether nothing but refreshes lead from what r left of an inode to the file that is there now.
// The number alone does not tell an inode, as that of an expired file is used again.
func (p *planner) onlyRefreshed(r *record, key inode, now Stat) bool {
	for key != now.inode() || !leftAs(r, key, now) {
		later, err := p.view.history(key, r.time)
		var removal *record
		for _, each := range later {
			if each.kind == kindRemove && leftAs(r, key, each.stat) {
				removal = each
			}
		}
		if err != nil || removal == nil || !removal.isRefreshed() {
			return false
		}
		if r = refreshedBy(removal); r == nil {
			return false
		}
		key = r.subject()
	}
	return true
}

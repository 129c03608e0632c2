package trash

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// protectVersions goes through each inode that has a surviving version kept as ranges or a length.
func (p *purger) protectVersions() error {
	oldest, err := p.oldestDeltas()
	if len(oldest) == 0 || err != nil {
		return err
	}
	copied, err := p.followCopies(oldest)
	if err != nil {
		return err
	}
	p.trees, err = p.affected(oldest)
	if err != nil {
		return err
	}
	for _, key := range slices.AppendSeq(copied, maps.Keys(p.trees)) {
		if err := p.protect(key, oldest[key]-1, nil); err != nil {
			return err
		}
	}
	return nil
}

// isCopyOf reports whether a record brought a copy back in an inode's place.
func isCopyOf(r *journal.Record, key fsys.Inode) bool {
	return r.Kind == journal.KindCreate && r.Other.Exists() && r.Other.Inode() == key && r.Subject() != key
}

// followCopies returns those of the inodes that came back as copies, and adds the copies to them.
func (p *purger) followCopies(oldest map[fsys.Inode]int64) (copied []fsys.Inode, err error) {
	var keys []uint64
	for key := range oldest {
		keys = append(keys, catalog.InodeKey(key))
	}
	for _, e := range slices.Backward(p.view.all) {
		if e.Kind == KindCommand || !e.Filter.HasAny(keys) {
			continue
		}
		j, err := p.view.journalOf(e)
		if err != nil {
			return nil, err
		}
		for _, r := range j.Records {
			if key := r.Other.Inode(); oldest[key] != 0 && isCopyOf(r, key) {
				copied, keys = append(copied, key), append(keys, catalog.InodeKey(r.Subject()))
				oldest[r.Subject()] = cmp.Or(oldest[r.Subject()], r.Time)
			}
		}
	}
	return copied, nil
}

// oldestDeltas returns the time of each inode's oldest such version.
func (p *purger) oldestDeltas() (map[fsys.Inode]int64, error) {
	oldest := map[fsys.Inode]int64{}
	for _, e := range p.view.all {
		if e.Deltas == 0 {
			continue
		}
		j, err := p.view.journalOf(e)
		if err != nil {
			return nil, err
		}
		for _, r := range j.Records {
			if key := r.Subject(); p.survivesAsDelta(r) && (oldest[key] == 0 || r.Time < oldest[key]) {
				oldest[key] = r.Time
			}
		}
	}
	return oldest, nil
}

func (p *purger) survivesAsDelta(r *journal.Record) bool {
	return r.IsDelta() && !r.Gone && !p.isVictim(r)
}

// affected returns those of the inodes that the purge touches, each with the kept trees that hold it.
func (p *purger) affected(inodes map[fsys.Inode]int64) (map[fsys.Inode][]*journal.Record, error) {
	affected := map[fsys.Inode][]*journal.Record{}
	oldest := slices.Min(slices.Collect(maps.Values(inodes)))
	search := func(tree *journal.Record, name string) {
		measure(&p.view.kept, name, func(_ string, st Stat) {
			if inodes[st.Inode()] != 0 {
				affected[st.Inode()] = append(affected[st.Inode()], tree)
			}
		})
	}
	for standIn, member := range p.members {
		search(standIn, member.keptPath())
	}
	for _, e := range p.view.all {
		if len(p.victims[e.ID]) == 0 && !p.erased[e.ID] {
			continue
		}
		j, err := p.view.journalOf(e)
		if err != nil {
			return nil, err
		}
		for _, r := range j.Records {
			for _, key := range [...]fsys.Inode{r.Subject(), r.Other.Inode()} {
				if _, known := affected[key]; !known && inodes[key] != 0 {
					affected[key] = nil
				}
			}
			if r.MovesFolder() && r.Kind != journal.KindRemove && r.Class() == Precious && r.Time > oldest {
				delete(p.erased, e.ID) // it may be the only way to find one of them
			}
			if r.Has(journal.FlagTree) && p.isVictim(r) {
				search(r, r.KeptName().String())
			}
		}
	}
	return affected, nil
}

// protect walks one inode's history from a time on, with the surviving versions that rest on what comes next.
func (p *purger) protect(key fsys.Inode, after int64, resting []*journal.Record) error {
	history, err := p.view.history(key, after)
	if err != nil {
		return err
	}
	history = append(history, p.trees[key]...)
	sortByTime(history)
	for _, r := range history {
		if r.Kind == journal.KindCreate && !r.Other.Exists() {
			resting = nil
		}
		if len(resting) > 0 && p.isVictim(r) && r.Kept != journal.KeptNothing {
			resting = p.release(resting, r)
		}
		if len(resting) > 0 {
			delete(p.erased, r.Journal.ID)
		}
		switch {
		case len(resting) > 0 && isCopyOf(r, key):
			err = errors.Join(err, p.protect(r.Subject(), r.Time, slices.Clone(resting)))
		case r.KeptWhole() && !r.Gone:
			resting = nil
		case p.survivesAsDelta(r):
			resting = append(resting, r)
		}
	}
	return err
}

// release frees a victim from the versions that rest on it, and returns those that still do.
func (p *purger) release(resting []*journal.Record, victim *journal.Record) []*journal.Record {
	last := -1
	for i, r := range resting {
		// A version that has a reason goes only once that has been checked.
		mustStay := r.KeptClass() == Precious || r.Reason != ""
		// Whoever purges precious content means its shorter lengths too.
		isMeant := !p.automatic && victim.KeptClass() == Precious && r.Kept != journal.KeptRanges
		if mustStay && !isMeant {
			last = i
		}
	}
	if last >= 0 && p.mayRewrite && victim.Kept == journal.KeptRanges && !isStillWritten(victim) {
		into := resting[len(resting)-1]
		p.folds[into] = append(p.folds[into], victim)
		return resting
	}
	if last >= 0 && !p.makeIndependent(resting[last], victim) {
		p.result.Needed = append(p.result.Needed, p.view.describe(p.spare(victim)))
		return resting
	}
	for _, r := range resting[last+1:] {
		p.add(r.Journal.ID, r.Seq)
		p.result.Also = append(p.result.Also, p.view.describe(&found{Record: r, itemKind: kindOf(r, false)}))
	}
	return nil
}

// isStillWritten reports whether a span may yet add to its ranges.
func isStillWritten(r *journal.Record) bool {
	later := r.Journal.About(r.Subject())
	return r.Journal.Running && later[len(later)-1].Seq == r.Seq
}

// makeIndependent reports whether a version can now do without a victim.
func (p *purger) makeIndependent(r, victim *journal.Record) bool {
	if p.automatic && (!p.mayRewrite || !victim.KeptWhole()) {
		return false
	}
	return p.dryRun || p.makeWhole(r) == nil
}

// spare takes a victim off the list, and returns its item.
func (p *purger) spare(victim *journal.Record) *found {
	if member := p.members[victim]; member != nil {
		delete(p.members, victim)
		return member
	}
	delete(p.victims[victim.Journal.ID], victim.Seq)
	return &found{Record: victim, itemKind: kindOf(victim, false)}
}

// makeWhole turns a version kept as ranges or a length into a plain file. One that is already beyond rebuilding needs nothing.
func (p *purger) makeWhole(r *journal.Record) error {
	v, s := p.view, p.view.store
	ver, err := v.versionOf(r)
	if errors.Is(err, ErrCannotRebuild) && !v.isOutdated(r) {
		return nil
	}
	ranges, whole := r.KeptName(), r.KeptName()
	ranges.Place, whole.Place = journal.InRanges, journal.InExtra
	folder, _ := subpath.Split(whole.String())
	if err == nil {
		err = errors.Join(fsys.IgnoreExisting(s.root.Mkdir(folder, 0o700)), v.kept.RemoveAll(whole.String()))
	}
	if err == nil {
		ver.stat = readable(ver.stat)
		err = v.writeVersion(ver, s.root, whole.String())
	}
	if err == nil {
		err = s.syncKept([]journal.KeptName{whole}, nil)
	}
	if err == nil {
		err = s.amendDurably(r.Journal, journal.Record{Kind: journal.KindWhole, Seq: r.Seq})
	}
	if err != nil {
		return err
	}
	return fsys.IgnoreMissing(s.root.Unlink(ranges.String()))
}

// isOutdated reports whether a record's file may have been changed or moved by an operation since the view was read.
func (v *view) isOutdated(r *journal.Record) bool {
	fresh := v.store.read()
	defer fresh.close()
	entries, err := fresh.entries()
	keys := append(catalog.MovedKeys(r.Path), catalog.InodeKey(r.Subject()))
	return err != nil || slices.ContainsFunc(entries, func(e *catalog.Entry) bool {
		seen := v.byID[e.ID]
		return (seen == nil || seen.Running) && e.Filter.HasAny(keys)
	})
}

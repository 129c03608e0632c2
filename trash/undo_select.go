package trash

import (
	"fmt"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// selection is the records that an undo takes back, in order of time.
type selection struct {
	entries []*catalog.Entry
	records []*journal.Record
	from    int32
	// partial names the operations that are taken back path by path.
	partial map[string]bool
	// members has the paths that are wanted of each folder which went in one piece. Its removal stays in effect.
	members map[*journal.Record][]string
	// allWork means that others' changes between the records go back with them.
	allWork bool
	since   time.Time

	leaves       func(Operation, string) bool
	repositories Repositories
}

// selectNamed takes what is still in effect of the operations that the options name.
func (v *view) selectNamed(o UndoOptions) (*selection, error) {
	named, err := v.namedBy(o)
	if err != nil {
		return nil, err
	}
	chosen := &selection{
		from: int32(o.FromCommand), partial: map[string]bool{}, members: map[*journal.Record][]string{},
		allWork: !o.Since.IsZero(), since: o.Since, leaves: o.Leaves, repositories: o.Repositories,
	}
	// An operation's records are left out if an undo has taken them back, unless that undo is taken back here too.
	undone := map[string][]journal.UndoMark{}
	var included []*catalog.Entry
	for _, e := range v.all {
		takesBackOthers := slices.ContainsFunc(e.Marks, func(m journal.UndoMark) bool { return !named[m.Op] })
		cancelsOut := e.Kind == KindUndo && len(e.Marks) > 0 && !e.Forced && !takesBackOthers && len(undone[e.ID]) == 0
		// A time within a hold is no state to go back to: the files were half deleted.
		endsEarlierHold := chosen.allWork && e.Kind == KindRollback && takesBackOthers
		switch {
		case !named[e.ID] && e.UndoneBy == "", named[e.ID] && cancelsOut:
			for _, mark := range e.Marks {
				undone[mark.Op] = append(undone[mark.Op], mark)
			}
		case named[e.ID] && !endsEarlierHold:
			included = append(included, e)
		}
	}
	for _, e := range included {
		chosen.partial[e.ID] = slices.ContainsFunc(undone[e.ID], journal.UndoMark.IsPartial)
		if err := v.include(chosen, e, undone[e.ID]); err != nil {
			return nil, err
		}
	}
	if len(chosen.entries) > 1 {
		sortByTime(chosen.records)
	}
	if o.Paths != nil {
		chosen.keepTo(o.Paths)
	}
	return chosen, nil
}

// namedBy returns the ids of the options' operations, and of the roll-backs that put a part of one back.
func (v *view) namedBy(o UndoOptions) (map[string]bool, error) {
	if _, err := v.entries(); err != nil {
		return nil, err
	}
	named := map[string]bool{}
	for _, id := range o.named() {
		e, err := v.entry(id)
		if err != nil {
			return nil, err
		}
		if e.UndoneBy != "" && len(o.Also) == 0 {
			return nil, fmt.Errorf("%w: %s was already undone by %s", ErrNothingToUndo, e.ID, e.UndoneBy)
		}
		named[id] = true
	}
	for _, e := range slices.Backward(v.all) {
		putsPartBack := e.Kind == KindRollback && len(e.Marks) == 1 && e.Marks[0].From == linksOnly && named[e.Marks[0].Op]
		isSince := o.Op == "" && !o.Since.IsZero() && !e.End.Before(o.Since)
		if putsPartBack || isSince {
			named[e.ID] = true
		}
	}
	return named, nil
}

func (o *UndoOptions) named() []string {
	if o.Op == "" {
		return nil
	}
	return append([]string{o.Op}, o.Also...)
}

// include adds an operation's records, but for those that marks cover.
func (v *view) include(chosen *selection, e *catalog.Entry, marks []journal.UndoMark) error {
	j, err := v.journal(e.ID)
	if err != nil {
		return err
	}
	count := len(chosen.records)
	records := v.withoutOlder(j, chosen.since).Records
	if countChangeRecords(records) < countChangeRecords(j.Records) {
		chosen.partial[e.ID] = true
	}
	for _, r := range records {
		if r.Command >= chosen.from && !isCovered(marks, r) && !chosen.leavesOut(e, r) {
			chosen.records = append(chosen.records, r)
		}
	}
	if len(chosen.records) > count {
		chosen.entries = append(chosen.entries, e)
	}
	return nil
}

// leavesOut keeps a rename unless both of its names are left.
func (chosen *selection) leavesOut(e *catalog.Entry, r *journal.Record) bool {
	return chosen.leaves != nil && chosen.leaves(e.Operation, r.Path) && (r.To == "" || chosen.leaves(e.Operation, r.To))
}

// marks returns the records by which an undo that began at a time says what it took back.
func (chosen *selection) marks(until int64, forced bool) (marks []*journal.Record) {
	taken := map[string][]*journal.Record{}
	gaveMembers := map[string]bool{}
	for _, r := range chosen.records {
		if chosen.members[r] != nil {
			gaveMembers[r.Journal.ID] = true
		} else if chosen.partial[r.Journal.ID] {
			taken[r.Journal.ID] = append(taken[r.Journal.ID], r)
		}
	}
	for _, e := range chosen.entries {
		parts := []journal.Part{{}}
		if gaveMembers[e.ID] {
			parts, marks = nil, append(marks, journal.UndoMark{Op: e.ID, From: linksOnly, Until: until}.Record())
		}
		if records := taken[e.ID]; records != nil {
			parts = records[0].Journal.PartsOf(records)
		}
		for _, part := range parts {
			mark := journal.UndoMark{Op: e.ID, From: chosen.from, Until: until, Part: part}.Record()
			if forced {
				mark.Flags = journal.FlagForced
			}
			marks = append(marks, mark)
		}
	}
	return marks
}

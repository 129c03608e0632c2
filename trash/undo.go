package trash

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// linksOnly is the first command of a mark that ties a partial roll-back to its operation, and takes nothing back.
const linksOnly = math.MaxInt32

// selection is what an undo takes back.
type selection struct {
	entries []*catalog.Entry
	records []*journal.Record
	from    int32
	leaves  func(Operation, string) bool

	repositories Repositories
}

// Undo takes operations back, all or nothing. If paths have changed since and Force is not set, it
// returns a *ConflictError together with what it would have done. If ctx ends first, nothing is undone.
func (s *Store) Undo(ctx context.Context, o UndoOptions) (*Undone, error) {
	unlock, err := s.lock(ctx, patience)
	if err != nil {
		return nil, err
	}
	defer unlock()
	v := s.read()
	defer func() { v.close() }()
	var mended []string
	if !o.DryRun {
		mended, err = s.mendInterrupted(v, o)
		if err != nil {
			return nil, err
		}
		if mended != nil {
			v.close()
			v = s.read()
		}
	}
	chosen, p, err := v.choose(o)
	if err != nil {
		return &Undone{Paths: mended}, err
	}
	result, err := s.carryOut(ctx, v, chosen, p, o)
	result.Paths = append(result.Paths, mended...)
	return result, err
}

func (v *view) choose(o UndoOptions) (*selection, *planner, error) {
	entries, err := v.entries()
	if err != nil {
		return nil, nil, err
	}
	if o.Op != "" || !o.Since.IsZero() {
		return v.planFor(v.selectNamed(o))
	}
	for _, e := range entries {
		// Repeating an undo walks further back, so undos themselves are passed over.
		if e.Kind == KindUndo && len(e.Marks) > 0 || e.Kind == KindRollback || e.UndoneBy != "" || !e.ChangedPrecious() || o.Only != nil && !o.Only(e.Operation) {
			continue
		}
		chosen := newSelection(o)
		chosen, p, err := v.planFor(chosen, v.selectOne(chosen, e))
		if !errors.Is(err, ErrNothingToUndo) && (err != nil || len(p.conflicts) > 0 || p.changesPrecious()) {
			return chosen, p, err
		}
	}
	return nil, nil, ErrNothingToUndo
}

func (v *view) planFor(chosen *selection, err error) (*selection, *planner, error) {
	if err != nil {
		return nil, nil, err
	}
	if len(chosen.entries) > 1 {
		sortByTime(chosen.records)
	}
	p, err := v.plan(chosen.records, chosen.repositories)
	if err == nil && len(p.conflicts)+len(p.skipped)+len(p.actions)+len(p.spared) == 0 {
		return nil, nil, ErrNothingToUndo
	}
	return chosen, p, err
}

func (p *planner) changesPrecious() bool {
	return len(p.spared) > 0 || slices.ContainsFunc(p.actions, func(a action) bool { return !a.hidden && a.Class == Precious })
}

// include adds an operation's records, but for those that marks cover.
func (v *view) include(chosen *selection, e *catalog.Entry, marks []journal.UndoMark) error {
	j, err := v.journal(e.ID)
	if err != nil {
		return err
	}
	count := len(chosen.records)
	for _, r := range j.Records {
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

func newSelection(o UndoOptions) *selection {
	return &selection{from: int32(o.FromCommand), leaves: o.Leaves, repositories: o.Repositories}
}

// selectNamed takes the operations that the options name, by id or by time.
func (v *view) selectNamed(o UndoOptions) (*selection, error) {
	chosen, ids := newSelection(o), o.Also
	if o.Op != "" {
		ids = append([]string{o.Op}, ids...)
	} else if err := v.selectSince(chosen, o.Since.UnixNano(), o.Only); err != nil {
		return nil, err
	}
	for _, id := range ids {
		e, err := v.entry(id)
		if err != nil {
			return nil, err
		}
		if e.UndoneBy != "" {
			return nil, fmt.Errorf("%w: %s was already undone by %s", ErrNothingToUndo, e.ID, e.UndoneBy)
		}
		if err := v.selectOne(chosen, e); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

// selectOne takes what is left of an operation, with the roll-back that put part of it back.
func (v *view) selectOne(chosen *selection, target *catalog.Entry) error {
	for _, e := range v.all {
		// A command that went on after its roll-back ends later than that.
		if e.End.Before(target.Start) {
			break
		}
		if e.Kind == KindRollback && e.UndoneBy == "" && len(e.Marks) == 1 && e.Marks[0].Op == target.ID && e.Marks[0].From == linksOnly {
			if err := v.include(chosen, e, nil); err != nil {
				return err
			}
		}
	}
	return v.include(chosen, target, target.Undone)
}

// selectSince takes every operation from a time on. An exact undo and what it took back cancel out.
func (v *view) selectSince(chosen *selection, since int64, only func(Operation) bool) error {
	inRange := func(id string) bool { return v.byID[id] != nil && v.byID[id].End.UnixNano() >= since }
	cancelled := map[string][]journal.UndoMark{}
	for _, e := range v.all {
		if !inRange(e.ID) {
			break
		}
		takesBackEarlier := slices.ContainsFunc(e.Marks, func(m journal.UndoMark) bool { return !inRange(m.Op) })
		if e.Kind == KindRollback && takesBackEarlier {
			continue // The time falls within a hold, when the files were half deleted.
		}
		cancels := e.Kind == KindUndo && len(e.Marks) > 0 && !e.Forced && len(cancelled[e.ID]) == 0 && !takesBackEarlier
		if cancels {
			for _, mark := range e.Marks {
				cancelled[mark.Op] = append(cancelled[mark.Op], mark)
			}
		} else if only != nil && !only(e.Operation) {
			continue
		} else if err := v.include(chosen, e, cancelled[e.ID]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) carryOut(ctx context.Context, v *view, chosen *selection, p *planner, o UndoOptions) (*Undone, error) {
	result := &Undone{Conflicts: p.conflicts, Skipped: p.skipped, ObjectsLeft: p.objectsLeft(), Steps: make([]Step, 0, len(p.actions))}
	for _, e := range chosen.entries {
		result.Operations = append(result.Operations, v.maskedOperation(e.Operation))
	}
	for i := range p.actions {
		if a := &p.actions[i]; !a.hidden {
			result.Steps = append(result.Steps, a.Step)
		}
	}
	onlyLosses := len(result.Steps) == 0 && len(p.skipped) > 0
	result.Unforceable = len(p.refusals) > 0 || len(p.conflicts) > 0 && onlyLosses
	if result.Unforceable || len(p.conflicts) > 0 && !o.Force {
		return result, &ConflictError{p.conflicts}
	}
	defer func() { result.Arrivals = p.arrivals() }()
	if err := p.check(o.Check); err != nil || o.DryRun {
		return result, err
	}
	id, paths, err := s.execute(ctx, v, chosen, p, o)
	result.Paths = paths
	if err == nil {
		result.Op = id
		return result, nil
	}
	if id != "" {
		if _, failure := s.takeBack(o.Info, true, id); failure != nil {
			return result, fmt.Errorf("%w; the undo is half done, and nothing is lost: undoing %s takes it back", err, id)
		}
	}
	return result, fmt.Errorf("%w; nothing was undone", err)
}

func (p *planner) arrivals() (arrivals []Arrival) {
	for i := range p.actions {
		if arrival := p.actions[i].arrival; arrival != nil {
			arrivals = append(arrivals, *arrival)
		}
	}
	return arrivals
}

func (p *planner) check(allowed func(path string, st Stat) error) error {
	for i := range p.actions {
		a := &p.actions[i]
		if allowed == nil || a.hidden && a.Dir {
			continue
		}
		st := a.state
		if a.Kind == StepRestore {
			st = Stat{}
		}
		if err := allowed(a.Path, st); err != nil {
			return err
		}
		if a.To != "" {
			if err := allowed(a.To, Stat{}); err != nil {
				return err
			}
		}
	}
	return nil
}

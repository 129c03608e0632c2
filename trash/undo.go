package trash

import (
	"context"
	"math"
	"slices"
)

// linksOnly is the first command of a mark that ties the return of some files to their operation, and takes no record back.
const linksOnly = math.MaxInt32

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
	chosen, p, err := v.planFor(o)
	if err != nil {
		return &Undone{Paths: mended}, err
	}
	result, err := s.carryOut(ctx, v, chosen, p, o)
	result.Paths = append(result.Paths, mended...)
	return result, err
}

func (v *view) planFor(o UndoOptions) (*selection, *planner, error) {
	chosen, err := v.selectNamed(o)
	if err != nil {
		return nil, nil, err
	}
	p, err := v.plan(chosen)
	if err != nil || len(p.conflicts) > 0 {
		return chosen, p, err
	}
	if len(p.skipped)+len(p.actions)+len(p.spared) == 0 || o.NeedsPrecious && !p.changesPrecious() {
		return nil, nil, ErrNothingToUndo
	}
	return chosen, p, nil
}

func (p *planner) changesPrecious() bool {
	return len(p.spared) > 0 || slices.ContainsFunc(p.actions, func(a action) bool { return !a.hidden && a.Class == Precious })
}

func (s *Store) carryOut(ctx context.Context, v *view, chosen *selection, p *planner, o UndoOptions) (*Undone, error) {
	result := &Undone{Conflicts: p.conflicts, Skipped: slices.Clip(p.skipped), ObjectsLeft: p.objectsLeft(), Steps: make([]Step, 0, len(p.actions))}
	for _, e := range chosen.entries {
		result.Operations = append(result.Operations, v.maskedOperation(e.Operation))
		if j, err := v.journal(e.ID); err == nil { // The plan has read it.
			result.Skipped = append(result.Skipped, notKeptIn(j.Notes, o.Paths)...)
		}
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
	op, paths, err := s.execute(ctx, v, chosen, p, o)
	result.Paths = paths
	if err != nil {
		return result, s.abandon(op, err, "undone")
	}
	result.Op = op.ID()
	return result, nil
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

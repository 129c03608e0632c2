package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/trash"
)

const undoRequest control.Request[undoArgs, undoReply] = "undo"

// ErrConflict marks an undo that was refused because paths have changed since.
const ErrConflict control.Code = "conflict"

// errNothingToUndo marks a named operation that has left nothing to take back.
const errNothingToUndo control.Code = "nothing to undo"

// UndoOptions says what to take back, and how.
type UndoOptions struct {
	Choice
	DryRun, Force bool
	Info          trash.Info
	MaxSteps      int // to report; 0 is all
}

// undoArgs is an undo's part in one workspace, which adds the checks itself.
type undoArgs struct {
	trash.UndoOptions
	MaxSteps int
}

type undoPart struct {
	in *Client
	undoArgs
}

// Undone reports an undo. Its Steps are sorted by path, precious ones first.
type Undone struct {
	undoReply
	In      *Client
	Refused bool // with ErrConflict
	// Elsewhere reports the same commands' parts in other workspaces.
	Elsewhere []Undone
	// Returned are the absolute paths from which files had been moved in, and that have them again.
	Returned   []string
	PassedOver []PassedOver
}

// ListedReturns is as many of Returned as there are steps to list. Each has a step that removed it.
func (u Undone) ListedReturns() []string { return u.Returned[:min(len(u.Returned), len(u.Steps))] }

// Parts returns the undo in each workspace, its own first.
func (u Undone) Parts() []Undone { return append([]Undone{u}, u.Elsewhere...) }

type undoReply struct {
	trash.Undone
	// TotalSteps and Summary include the steps past MaxSteps.
	TotalSteps int
	Summary    string
}

// Taken returns the operations that were taken back in all workspaces, newest first.
func (u Undone) Taken() (taken []Operation) {
	for _, part := range u.Parts() {
		taken = append(taken, part.In.Paired(part.Operations)...)
	}
	sortNewestFirst(taken)
	return taken
}

// Undo takes the chosen operations back in all workspaces, or none. With ErrConflict it also returns the conflicts.
func (s *Selection) Undo(ctx context.Context, options UndoOptions, progress func(done, total int64)) (Undone, error) {
	options.Info.Call = trash.NewID() // It ties the parts together, so that one id redoes all.
	for {
		chosen, err := s.Choose(ctx, options.Choice)
		if err == nil {
			err = chosen.stopAtUnkeptDelete(ctx, options)
		}
		if err != nil {
			return Undone{}, err
		}
		undone, err := s.undoTogether(ctx, chosen.undoParts(options), progress)
		switch {
		case !errors.Is(err, errNothingToUndo):
			undone.PassedOver = chosen.PassedOver
			return undone, err
		case !options.isLatest():
			return undone, options.nothingLeft(err)
		}
		// Its files have been restored one by one, so the command before it is meant.
		for _, op := range chosen.Operations {
			options.Exhausted = append(options.Exhausted, op.ID)
		}
	}
}

func (c Choice) nothingLeft(err error) error {
	switch {
	case len(c.Paths) > 0:
		return ErrNotFound.Errorf("nothing to undo at those paths; 'guardian log PATH' shows what has happened there")
	case !c.Since.IsZero():
		return nothingSince(c.Since)
	}
	return err
}

func nothingSince(since time.Time) error {
	return ErrNotFound.Errorf("nothing to undo since %s; 'guardian log' shows what has happened", since.Format(time.DateTime))
}

func (c Chosen) undoParts(options UndoOptions) (parts []undoPart) {
	byWorkspace := c.byWorkspace()
	for _, found := range byWorkspace {
		args := trash.UndoOptions{
			Op: found.ids[0], Also: found.ids[1:], Paths: found.paths, Since: c.since, FromCommand: c.fromCommand,
			DryRun: options.DryRun, Force: options.Force, Info: options.Info,
		}
		args.NeedsPrecious = options.isLatest() && len(byWorkspace) == 1 && !slices.ContainsFunc(c.Operations, func(op Operation) bool { return op.ExplicitDelete })
		parts = append(parts, undoPart{found.in, undoArgs{args, options.MaxSteps}})
	}
	return parts
}

// undoTogether first makes sure that the later parts can be undone. If one fails all the same, it takes back the others and returns that one.
func (s *Selection) undoTogether(ctx context.Context, parts []undoPart, progress func(done, total int64)) (Undone, error) {
	if len(parts) == 0 {
		return Undone{}, errNothingToUndo.Errorf("nothing to undo; 'guardian log' shows what has happened")
	}
	for _, part := range parts[1:] {
		part.DryRun = true
		if planned, err := part.run(ctx, nil); err != nil && !errors.Is(err, errNothingToUndo) {
			return planned, err
		}
	}
	var results []Undone
	var undos []string
	var nothing error
	for _, part := range parts {
		result, err := part.run(ctx, progress)
		switch {
		case errors.Is(err, errNothingToUndo):
			nothing = cmp.Or(nothing, err)
		case err != nil:
			return result, errors.Join(err, s.takeBack(ctx, undos, part.Info))
		default:
			results = append(results, result)
			if !part.DryRun {
				undos = append(undos, result.Op)
			}
		}
	}
	if len(results) == 0 {
		return Undone{}, nothing
	}
	if !parts[0].DryRun || len(results) == 1 { // Else it is too early to tell what the other parts put back.
		for i := range results {
			s.returnArrivals(ctx, &results[i], parts[0].DryRun)
		}
	}
	undone := results[0]
	undone.Elsewhere = results[1:]
	return undone, nil
}

func (p undoPart) run(ctx context.Context, progress func(done, total int64)) (Undone, error) {
	p.in.settleOthers(ctx)
	reply, err := undoRequest.Stream(ctx, p.in.endpoint(), p.undoArgs, control.Stream{Progress: progress})
	return Undone{undoReply: reply, In: p.in, Refused: errors.Is(err, ErrConflict)}, err
}

// takeBack undoes the first steps of something that could not be finished.
func (s *Selection) takeBack(ctx context.Context, operations []string, info trash.Info) (problem error) {
	ctx, info.Call = context.WithoutCancel(ctx), ""
	for _, id := range slices.Backward(operations) {
		op, err := s.Operation(ctx, id)
		if err == nil {
			_, err = undoPart{op.In, undoArgs{UndoOptions: trash.UndoOptions{Op: id, Info: info}}}.run(ctx, nil)
		}
		if err != nil {
			problem = errors.Join(problem, fmt.Errorf("part of it is still in effect, and 'guardian undo %s' takes that back: %w", id, err))
		}
	}
	return problem
}

package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// partsLimit is how long a daemon gets to say whether it has a part.
const partsLimit = 10 * time.Second

// part is what a command did in one workspace: its operations there, newest first.
type part struct {
	in  *Client
	ids []string
}

// partsOf finds the operations in effect that share a call with the targets, which lie in home. It returns
// those in other workspaces, and the further ones in home. A command that paused and kept to home is undone piece by piece.
func (s *Selection) partsOf(ctx context.Context, home *Client, targets []trash.Operation) (others []part, siblings []string, err error) {
	isTarget := idsOf(targets)
	calls := callsOf(targets, isTarget)
	sources, _ := s.known() // Inside `guardian run` only the mounts are in reach, as they were for the command.
	if len(calls) == 0 {
		others, err = s.tiedParts(ctx, slices.Collect(maps.Keys(isTarget)))
		return others, nil, err
	}
	for _, source := range sources {
		found := part{in: s.client(source)}
		for _, op := range s.operationsOfCalls(ctx, found.in, calls) {
			if slices.Contains(calls, op.Call) && op.UndoneBy == "" && !isTarget[op.ID] {
				found.ids = append(found.ids, op.ID)
			}
		}
		if found.in == home {
			siblings = found.ids
		} else if len(found.ids) > 0 {
			others = append(others, found)
		}
	}
	if len(others) == 0 && targets[0].Kind == trash.KindCommand {
		return nil, nil, nil
	}
	return others, siblings, nil
}

// callsOf leaves out the targets that cancel each other: an undo, and what it took back.
func callsOf(targets []trash.Operation, isTarget map[string]bool) (calls []string) {
	for _, op := range targets {
		cancelled := op.UndoneBy != "" || slices.ContainsFunc(op.Undoes, func(id string) bool { return isTarget[id] })
		if op.Call != "" && !cancelled && !stillRuns(op) {
			calls = append(calls, op.Call)
		}
	}
	return calls
}

// operationsOfCalls lets no damaged store or silent daemon block the undos of all other workspaces.
func (s *Selection) operationsOfCalls(ctx context.Context, c *Client, calls []string) []Operation {
	ctx, cancel := context.WithTimeout(ctx, partsLimit)
	defer cancel()
	operations, err := c.operations(ctx, trash.OpQuery{Calls: calls, All: true}, "")
	if err != nil && c.Mount != nil {
		s.Problems = append(s.Problems, fmt.Errorf("what the command did in %s, if anything, stays: %w", c.Root(), err))
	}
	return operations
}

// tiedParts serves the sweeps that were recorded without a call.
func (s *Selection) tiedParts(ctx context.Context, targets []string) (parts []part, err error) {
	ids, err := tiedTo(targets...)
	for _, id := range ids {
		if op, err := s.Operation(ctx, id); err == nil && op.UndoneBy == "" {
			parts = append(parts, part{op.In, []string{id}})
		}
	}
	return parts, err
}

// stillRuns reports whether an operation's command has not ended. An undo
// then means one period of a server, or one line of a script, and not all that they did.
func stillRuns(op trash.Operation) bool {
	top, err := proc.Lookup(op.PID)
	return err == nil && op.SID != 0 && top.SID == op.SID && !top.Zombie
}

// takeBack undoes the first steps of something that could not be finished.
func (s *Selection) takeBack(ctx context.Context, operations []string, info trash.Info) (problem error) {
	info.Call = ""
	for _, id := range slices.Backward(operations) {
		op, err := s.Operation(context.WithoutCancel(ctx), id)
		if err == nil {
			_, err = s.undoIn(context.WithoutCancel(ctx), op.In, undoArgs{UndoOptions: UndoOptions{Op: id, Info: info}}, nil)
		}
		if err != nil {
			problem = errors.Join(problem, fmt.Errorf("part of it is still in effect, and 'guardian undo %s' takes that back: %w", id, err))
		}
	}
	return problem
}

// returnArrivals copies back to where it came from what an undo has removed, if
// it had been moved in from a place that no store watched. It says so in the undo's report.
func (s *Selection) returnArrivals(ctx context.Context, undone *Undone, options UndoOptions) {
	slices.SortFunc(undone.Arrivals, func(a, b trash.Arrival) int { return strings.Compare(a.Path+"/", b.Path+"/") })
	outer := ""
	for _, arrival := range undone.Arrivals {
		if outer != "" && subpath.Within(arrival.Path, outer) {
			continue
		}
		outer = arrival.Path
		if isBack(arrival) {
			continue
		}
		if err := s.returnArrival(ctx, arrival, options); err != nil {
			reason := fmt.Sprintf("was moved here from %s, and cannot go back (%v); 'guardian trash restore' has the only copy", Abbreviate(arrival.From), err)
			undone.Skipped = append(undone.Skipped, trash.Conflict{Path: arrival.Path, Reason: reason})
		} else {
			undone.Returned = append(undone.Returned, arrival.From)
		}
	}
}

// isBack reports whether the place that a file came from has it: it was only copied, or a part of the same undo has put it there.
func isBack(arrival trash.Arrival) bool {
	info, err := os.Lstat(arrival.From)
	if err != nil {
		return false
	}
	const coarsestTick = 2 * time.Second
	newerBy := info.ModTime().Sub(time.Unix(0, arrival.Stat.Mtime))
	alike := info.IsDir() == arrival.Stat.IsDir() && (info.IsDir() || info.Size() == arrival.Stat.Size)
	neverLeft := newerBy < 0 && info.Mode().IsRegular()
	return neverLeft || alike && newerBy.Abs() <= coarsestTick
}

func (s *Selection) returnArrival(ctx context.Context, arrival trash.Arrival, options UndoOptions) error {
	switch {
	case paths.Exists(arrival.From):
		return errors.New("something else is there")
	case !paths.Exists(filepath.Dir(arrival.From)):
		return errors.New("that folder is gone")
	case options.DryRun:
		return nil
	}
	item, err := s.Item(ctx, arrival.Item)
	if err == nil {
		_, err = s.restoreOne(ctx, item, arrival.From, options.Info)
	}
	return err
}

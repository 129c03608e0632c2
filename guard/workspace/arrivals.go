package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// exportRequest copies items out of the store. It answers with the reason for each that failed, by the item's id.
const exportRequest control.Request[[]trash.Arrival, map[string]string] = "export"

// returnArrivals copies back to where it came from what an undo has removed, if it had been moved in from a
// place that no store watched. No operation records that, as none had its leaving. The undo's report tells of it.
func (s *Selection) returnArrivals(ctx context.Context, undone *Undone, dryRun bool) {
	leave := func(arrival trash.Arrival, cause any) {
		reason := fmt.Sprintf("was moved here from %s, and cannot go back (%v); 'guardian trash restore' has the only copy", Abbreviate(arrival.From), cause)
		undone.Skipped = append(undone.Skipped, trash.Conflict{Path: arrival.Path, Reason: reason})
	}
	var leaving []trash.Arrival
	arrivals := subpath.Outermost(undone.Arrivals, func(a trash.Arrival) string { return a.Path })
	for _, arrival := range slices.DeleteFunc(arrivals, isBack) {
		if err := s.checkWayBack(arrival.From); err != nil {
			leave(arrival, err)
		} else {
			leaving = append(leaving, arrival)
		}
	}
	var failures map[string]string
	var err error
	if len(leaving) > 0 && !dryRun {
		failures, err = exportRequest.Call(ctx, undone.In.endpoint(), leaving)
	}
	for _, arrival := range leaving {
		switch {
		case err != nil:
			leave(arrival, err)
		case failures[arrival.Item] != "":
			leave(arrival, failures[arrival.Item])
		default:
			undone.Returned = append(undone.Returned, arrival.From)
		}
	}
}

// isBack reports whether the place that a file came from has it: it was only copied, or another store's undo has put it there.
func isBack(arrival trash.Arrival) bool {
	there, here := trash.StatAt(arrival.From), arrival.Stat
	switch {
	case !there.Exists() || there.IsDir() != here.IsDir():
		return false
	case there.Ctime < arrival.Time-guard.ClockGrain.Nanoseconds(): // It never left.
		return true
	case there.IsDir():
		return there.Mtime == here.Mtime
	}
	return there.Size == here.Size && there.Mtime <= here.Mtime // A script's copy may have a later time than its original.
}

// checkWayBack lets a missing secret return, as a mount lets mv bring one.
func (s *Selection) checkWayBack(origin string) error {
	switch {
	case paths.Exists(origin):
		return errors.New("something else is there")
	case !paths.Exists(filepath.Dir(origin)):
		return errors.New("that folder is gone")
	}
	return s.checkOutside(origin, func(rule *paths.Rule) bool { return rule.Secret && rule.Versioned })
}

func (w *Workspace) export(_ context.Context, peer control.Peer, arrivals []trash.Arrival) (map[string]string, error) {
	kept, failures := w.store.Reader(), map[string]string{}
	for _, arrival := range arrivals {
		if _, err := w.copyOut(kept, peer, arrival.Item, arrival.From); err != nil {
			failures[arrival.Item] = err.Error()
		} else if path, inside := subpath.InRoot(arrival.From, w.source); inside {
			w.changed([]string{path})
		}
	}
	return failures, nil
}

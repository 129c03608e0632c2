package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// restoreEachRequest answers with the reason for each restore that failed, by the item's id.
const restoreEachRequest control.Request[[]restoreArgs, map[string]string] = "restore each"

// returnArrivals copies back to where it came from what an undo has removed, if
// it had been moved in from a place that no store watched. It says so in the undo's report.
func (s *Selection) returnArrivals(ctx context.Context, undone *Undone, options trash.UndoOptions) {
	leave := func(arrival trash.Arrival, cause any) {
		reason := fmt.Sprintf("was moved here from %s, and cannot go back (%v); 'guardian trash restore' has the only copy", Abbreviate(arrival.From), cause)
		undone.Skipped = append(undone.Skipped, trash.Conflict{Path: arrival.Path, Reason: reason})
	}
	var leaving []trash.Arrival
	var restores []restoreArgs
	arrivals := subpath.Outermost(undone.Arrivals, func(a trash.Arrival) string { return a.Path })
	for _, arrival := range slices.DeleteFunc(arrivals, isBack) {
		if args, err := s.wayBack(undone.In, arrival, options.Info); err != nil {
			leave(arrival, err)
		} else {
			leaving, restores = append(leaving, arrival), append(restores, args)
		}
	}
	var failures map[string]string
	var err error
	if len(restores) > 0 && !options.DryRun {
		failures, err = restoreEachRequest.Call(ctx, undone.In.endpoint(), restores)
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

func (s *Selection) wayBack(in *Client, arrival trash.Arrival, info trash.Info) (restoreArgs, error) {
	switch {
	case paths.Exists(arrival.From):
		return restoreArgs{}, errors.New("something else is there")
	case !paths.Exists(filepath.Dir(arrival.From)):
		return restoreArgs{}, errors.New("that folder is gone")
	}
	return s.restoreArgsFor(Item{Item: trash.Item{ID: arrival.Item, Path: arrival.Path}, In: in}, arrival.From, info)
}

func (w *Workspace) restoreEach(ctx context.Context, peer control.Peer, restores []restoreArgs) (map[string]string, error) {
	kept, failures := w.store.Reader(), map[string]string{}
	for _, args := range restores {
		if _, err := w.restoreFrom(ctx, kept, peer, args); err != nil {
			failures[args.ID] = err.Error()
		}
	}
	return failures, nil
}

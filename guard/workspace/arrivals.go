package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// returnArrivals copies back to where it came from what an undo has removed, if
// it had been moved in from a place that no store watched. It says so in the undo's report.
func (s *Selection) returnArrivals(ctx context.Context, undone *Undone, options trash.UndoOptions) {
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
		if err := s.returnArrival(ctx, undone.In, arrival, options); err != nil {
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

func (s *Selection) returnArrival(ctx context.Context, in *Client, arrival trash.Arrival, options trash.UndoOptions) error {
	switch {
	case paths.Exists(arrival.From):
		return errors.New("something else is there")
	case !paths.Exists(filepath.Dir(arrival.From)):
		return errors.New("that folder is gone")
	case options.DryRun:
		return nil
	}
	item := Item{Item: trash.Item{ID: arrival.Item, Path: arrival.Path}, In: in}
	_, err := s.restoreOne(ctx, item, arrival.From, options.Info)
	return err
}

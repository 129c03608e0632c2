package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
)

// The hidden commands of guardian that call MakeBaseline and Watch for the source that they are given.
const (
	BaselineCommand = "make-baseline"
	WatchCommand    = "watch-baseline"
)

// A project with more files and folders than this gets no baseline. Only tests change it.
var maxBaselineFiles = 250_000

const (
	// No baseline takes a larger file.
	maxBaselineFile = 1_000_000_000
	// From this size on, a copy of one of git's packs would hold up a call, so a link keeps it.
	smallestLinked = 64_000_000
	// Below this many entries, a scan takes little longer than asking the watcher, and is surer.
	smallestWatched = 400
	// Baselines leave this much free on the disk, or this share of a small one.
	baselineFloor, baselineFloorShare = 2_000_000_000, 20

	// A baseline expires when it has not been used for baselineLife. After baselineIdle it makes way for a new one.
	baselineLife = 30 * 24 * time.Hour
	baselineIdle = 24 * time.Hour
	watcherIdle  = 20 * time.Minute
)

func (w *Workspace) baselineLimits() trash.BaselineLimits {
	return trash.BaselineLimits{
		MaxFiles: maxBaselineFiles, MaxFileSize: maxBaselineFile, LinkFrom: smallestLinked, WatchFrom: smallestWatched,
		Budget: w.settings().CheckpointBudget, MaxBytes: w.settings().CheckpointBudget / 2,
		MinFree: min(baselineFloor, w.store.Space().Capacity/baselineFloorShare),
	}
}

// Baseline describes the workspace's baseline. One that cannot be read covers nothing.
func (w *Workspace) Baseline() trash.Baseline {
	store, err := w.openStore(trash.Find)
	if err == nil && w.detached == nil {
		if baseline, err := store.Baseline(); err == nil {
			return baseline
		}
	}
	return trash.Baseline{Source: w.source, Status: trash.BaselineNone}
}

// MakeBaseline makes the workspace's first baseline, or copies what that still lacks.
func (w *Workspace) MakeBaseline(ctx context.Context) (*trash.Checkpointed, error) {
	store, err := w.openStore(trash.Open)
	if err != nil {
		return nil, err
	}
	if w.Baseline().Files == 0 {
		expireBaselines(ctx, w.settings(), w.settings().CheckpointBudget/2)
	}
	options := w.checkpointOptions(w.owners)
	options.Begin, options.Watched = true, true
	return store.Checkpoint(ctx, options)
}

// expireBaselines drops those that are long unused, and then idle ones, oldest first, until the rest hold no more than room.
// A failure leaves them for the next time.
func expireBaselines(ctx context.Context, settings *config.Settings, room int64) {
	all := baselines(settings)
	slices.SortFunc(all, func(a, b trash.Baseline) int { return b.LastUse.Compare(a.LastUse) })
	for _, baseline := range all {
		room -= baseline.DiskBytes
		// That of a deleted folder may be its only copy.
		makesWay := room < 0 && time.Since(baseline.LastUse) > baselineIdle && paths.Exists(baseline.Source)
		if makesWay || time.Since(baseline.LastUse) > baselineLife || !settings.Checkpoints {
			dropBaseline(ctx, baseline)
		}
	}
}

// dropBaseline first moves to the trash what only the baseline still has.
func dropBaseline(ctx context.Context, baseline trash.Baseline) {
	w := Unmounted(baseline.Source)
	defer w.Close() //nolint:errcheck // the checkpoint has synced what it kept
	if f, err := newFinder(baseline.Source); err != nil || f.isServed(baseline.Source) {
		return
	}
	_, err := w.CatchUp(ctx, nil)
	holdsNothing := baseline.Files == 0 && !errors.Is(err, trash.ErrBaselineBusy)
	if err == nil || holdsNothing || errors.Is(err, trash.ErrNoStore) {
		_ = baseline.Drop(ctx)
	}
}

// dropSpentBaseline follows a purge in a mount. No checkpoint runs there, so the baseline would go on holding what was purged.
func (w *Workspace) dropSpentBaseline(ctx context.Context) error {
	if baseline := w.Baseline(); w.baselineIsSpent && baseline.Files > 0 {
		return baseline.Drop(ctx)
	}
	return nil
}

// baselines describes all of the user's, as far as they can be read.
func baselines(settings *config.Settings) []trash.Baseline {
	folders, err := Folders(settings)
	if err != nil {
		return nil
	}
	all, _ := trash.Baselines(folders)
	return all
}

// catchUp has the history of the selected workspaces include what no checkpoint has seen yet.
// Of all the user's workspaces it takes only those where that is likely, since each costs a scan.
func (s *Selection) catchUp() {
	for _, c := range s.Clients {
		if !s.Everywhere || s.isGone(c) || hasOpenCall(c.Source) {
			s.catchUpIn(c)
		}
	}
}

func (s *Selection) catchUpIn(c *Client) {
	if s.skipsCatchUp || c.caughtUp || c.Detached != nil || s.isServed(c.Source) {
		return
	}
	c.caughtUp = true
	if err := c.opened().catchUpIfCheckpointed(); err != nil {
		s.Problems = append(s.Problems, fmt.Errorf("the latest changes in %s are not shown: %w", c.Source, err))
	}
}

// SkipCatchUp is for a caller that asks over and over, or must answer at once. It is shown only what is on record.
func (s *Selection) SkipCatchUp() { s.skipsCatchUp = true }

func hasOpenCall(source string) bool {
	return slices.ContainsFunc(sessions.OpenCalls(), func(call sessions.Call) bool {
		_, worksThere := call.ScopeIn(source)
		return worksThere
	})
}

func (w *Workspace) catchUpIfCheckpointed() error {
	hasBaseline := w.Baseline().Files > 0
	if w.store == nil { // The folder may have been deleted and made again.
		hasBaseline = slices.ContainsFunc(baselines(w.settings()), func(b trash.Baseline) bool { return b.Source == w.source && b.Files > 0 })
	}
	if !hasBaseline {
		return nil
	}
	_, err := w.CatchUp(context.Background(), nil)
	return err
}

// checkpointByHand returns the operations that it made, and claims what follows as one command's work.
func (w *Workspace) checkpointByHand(ctx context.Context, info trash.Info) (operations []trash.Operation, err error) {
	if w.badSettings != nil {
		return nil, w.badSettings
	}
	scope := sessions.Scope{Source: w.source, Whole: true}
	info.Command = "(changes between checkpoints)"
	result, err := w.checkpoint(ctx, nil, func() *owners {
		found := w.owners()
		if found.rest.Role == trash.RoleUnseen {
			found.rest = info
		}
		return found
	})
	if errors.Is(err, trash.ErrNoBaseline) {
		result, err = w.MakeBaseline(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, recorded := range result.Operations {
		op, err := w.store.Operation(recorded.ID)
		if err != nil {
			return nil, err
		}
		operations = append(operations, op)
	}
	info.Call = "" // Each later checkpoint makes an operation that is undone by itself.
	return operations, putClaim(byHand, info, scope)
}

// Watch spares the workspace's checkpoints their scans, until none has been taken for a while.
func (w *Workspace) Watch(ctx context.Context) error {
	store, err := w.openStore(trash.Find)
	if err != nil {
		return err
	}
	return store.Watch(ctx, watcherIdle)
}

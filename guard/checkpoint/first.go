package checkpoint

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/background"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// editWait is how long an edit tool waits for a first baseline. Its files can as well be copied.
const editWait = 300 * time.Millisecond

// Prepare starts the first baselines that a call in dir needs, and does not wait for them.
func Prepare(dir string) {
	roots := workspace.NewRoots(dir)
	holder, _ := roots.GitStateOf(dir)
	for _, source := range slices.Compact([]string{roots.Around(dir), holder}) {
		if source != "" && roots.Baseline(source).Status == trash.BaselineNone {
			finishInBackground(source)
		}
	}
}

// Require makes the baseline of the workspace around dir, however long that takes, or says why there can be none.
func Require(ctx context.Context, dir string) (source string, err error) {
	selection, err := workspace.Select(dir)
	if err != nil {
		return "", err
	}
	project := selection.Project()
	if err := project.CheckMayCheckpoint(); err != nil || project.Baseline.Status == trash.BaselineComplete {
		return project.Source, err
	}
	return project.Source, MakeBaseline(ctx, project.Source)
}

// MakeBaseline makes a workspace's first baseline, or copies what that still lacks.
func MakeBaseline(ctx context.Context, source string) error {
	w := workspace.Unmounted(source)
	_, err := w.MakeBaseline(ctx)
	return errors.Join(err, w.Close())
}

// finishInBackground leaves the copying to a process that outlives the caller. If none starts, the next checkpoint goes on with it.
func finishInBackground(source string) {
	_ = background.Start([]string{workspace.BaselineCommand, source})
}

// finishIfLate does that as soon as ctx ends, since the caller may be cut off next. The function that it returns ends the watch.
func finishIfLate(ctx context.Context, source string) (stop func()) {
	finish := sync.OnceFunc(func() { finishInBackground(source) })
	stopWatching := context.AfterFunc(ctx, finish)
	return func() {
		if !stopWatching() {
			finish()
		}
	}
}

// catchUp takes the checkpoint before a call, or makes the first baseline. What is not copied when ctx ends is left to the background.
func catchUp(ctx context.Context, w *workspace.Workspace, source string, paths []string) (trash.Baseline, error) {
	status := w.Baseline().Status
	if paths != nil && status != trash.BaselineComplete {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, editWait)
		defer cancel()
	}
	if status != trash.BaselineMaking {
		defer finishIfLate(ctx, source)()
	}
	result, err := w.CatchUp(ctx, paths)
	if errors.Is(err, trash.ErrNoBaseline) {
		result, err = w.MakeBaseline(ctx)
	}
	if err != nil {
		return trash.Baseline{}, err
	}
	if result.WantsWatcher {
		_ = background.Start([]string{workspace.WatchCommand, source}) // Without it, each checkpoint scans.
	}
	return result.Baseline, nil
}

// isLate reports whether a checkpoint failed only for lack of time.
func isLate(err error) bool {
	return errors.Is(err, trash.ErrBaselineBusy) || errors.Is(err, context.DeadlineExceeded)
}

// unlessExpected drops the errors that `guardian status` explains: there is no baseline, or not yet.
func unlessExpected(err error) error {
	if isLate(err) || errors.Is(err, trash.ErrNoBaseline) || errors.Is(err, trash.ErrTooManyFiles) {
		return nil
	}
	return err
}

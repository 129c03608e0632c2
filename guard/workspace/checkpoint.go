package workspace

import (
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A checkpoint compares a workspace that is not mounted with its baseline. This file gives the store the
// rules for that, and says whose each change is. Package checkpoint decides when to take one.

// CatchUp records what has changed at some paths, or with nil anywhere, as the work of the calls under way, or else of nobody.
func (w *Workspace) CatchUp(ctx context.Context, paths []string) (*trash.Checkpointed, error) {
	return w.checkpoint(ctx, paths, w.owners)
}

// Charge is CatchUp for a call that has ended, which takes what no other call has named. It returns its operations, oldest first.
func (w *Workspace) Charge(ctx context.Context, call sessions.Call, scope sessions.Scope) (ops []string, err error) {
	result, err := w.checkpoint(ctx, scope.Paths(), func() *owners { return w.ownersAfter(call) })
	if err != nil {
		return nil, err
	}
	deletedIn := skippedFolderDeletedIn(scope, result.Baseline)
	// The checkpoints of other calls may have recorded parts of this one.
	operations, err := w.store.OperationsOfCall(call.Call, call.Time)
	for _, op := range slices.Backward(operations) {
		ops = append(ops, op.ID)
	}
	if err != nil || deletedIn == "" {
		return ops, err
	}
	return ops, w.noteUnkeptDelete(call, deletedIn, operations)
}

func (w *Workspace) checkpoint(ctx context.Context, only []string, findOwners func() *owners) (*trash.Checkpointed, error) {
	store, err := w.openStore(func(source string, folders trash.Folders) (*trash.Store, error) {
		switch {
		case !paths.Exists(source):
			return trash.Find(source, folders)
		case findOwners().rest.Call != "":
			return trash.OpenRemade(source, folders)
		}
		return trash.Open(source, folders) // A folder that was deleted and made again has no store yet.
	})
	if err != nil {
		return nil, err
	}
	found := &owners{claims: claimsOn(w.source)} // A checkpoint that finds no change settles claims too.
	options := w.checkpointOptions(func() *owners {
		found = findOwners()
		return found
	})
	options.Paths, options.Watched = only, true
	result, err := store.Checkpoint(ctx, options)
	if err != nil {
		return nil, err
	}
	found.release(result.Operations, only == nil)
	if len(result.Operations) > 0 {
		w.tidy(ctx)
	}
	return result, nil
}

// betweenCheckpoints runs a change that guardian itself makes, so that it and the baseline know of each other.
// paths are those that it will change, or nil if they are not known.
func (w *Workspace) betweenCheckpoints(ctx context.Context, paths []string, change func() error) error {
	if w.mount != nil || w.detached != nil {
		return change()
	}
	options := w.checkpointOptions(w.owners)
	options.Paths = paths
	return w.store.BetweenCheckpoints(ctx, options, change)
}

// checkpointOptions finds the owners only once there is a change, since a call may begin while the checkpoint waits for its turn.
func (w *Workspace) checkpointOptions(findOwners func() *owners) trash.CheckpointOptions {
	classes := blast.New(w.settings(), w.source, paths.DirFS(w.source))
	charge := sync.OnceValue(func() func(file string) trash.Info {
		owners := findOwners()
		return w.sparingLaterWork(owners.open, w.sparingServers(owners, classes))
	})
	return trash.CheckpointOptions{
		Skip:      func(folder string) bool { return classes.Disposable(folder, true) || w.isOwnFolder(folder) },
		Immutable: repo.IsSealed,
		IsIntact:  repo.MatchesItsSeal,
		Charge:    func(file string) trash.Info { return charge()(file) },
		Limits:    w.baselineLimits(),
		Classify: func(d trash.Difference) trash.By {
			by := trash.By{Refresh: w.refreshesIndex(d)}
			if classes.WasDisposable(d) {
				by.Class = trash.Disposable
			}
			return by
		},
	}
}

// isOwnFolder holds for guardian's data folder, which a user may have put inside a project.
func (w *Workspace) isOwnFolder(folder string) bool {
	folders, _ := Folders(w.settings())
	return slices.Contains([]string{folders.Data, folders.Trash, folders.Temporary}, filepath.Join(w.source, filepath.FromSlash(folder)))
}

// refreshesIndex reports whether git has only rewritten its notes on files' times, as `git status` does.
func (w *Workspace) refreshesIndex(d trash.Difference) bool {
	if path.Base(d.Path) != "index" || !subpath.InGit(d.Path) || !d.Before.IsRegular() || !d.After.IsRegular() {
		return false
	}
	file, err := d.OpenBefore()
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	before, readErr := io.ReadAll(file)
	after, err := paths.ReadFile(paths.DirFS(w.source), d.Path, d.After.Size)
	return errors.Join(readErr, err) == nil && repo.StagesTheSame(before, after)
}

// owners are the calls to which a checkpoint may charge a change.
type owners struct {
	named map[string]trash.Info
	// projects has the calls that overlap by the project in which each works, such as a nested worktree.
	projects map[string]trash.Info
	rest     trash.Info
	open     []sessions.Call // under way, as far as their events tell
	claims   []claim
}

func (w *Workspace) owners() *owners { return w.ownersAfter() }

// ownersAfter gives a path to the first call that names it, else to the first that runs programs in its project, else to the first that runs any.
// The calls that have ended come first, then those under way with the latest first, then the claims.
func (w *Workspace) ownersAfter(ended ...sessions.Call) *owners {
	open := slices.DeleteFunc(sessions.OpenCalls(), func(call sessions.Call) bool {
		_, worksHere := call.ScopeIn(w.source)
		return !worksHere || !call.IsUnderWay()
	})
	slices.SortFunc(open, func(a, b sessions.Call) int { return b.Time.Compare(a.Time) })
	o := &owners{named: map[string]trash.Info{}, rest: w.nobody(), claims: claimsOn(w.source)}
	calls := slices.Concat(ended, open)
	o.projects = w.byProject(calls)
	o.open = slices.DeleteFunc(open, func(call sessions.Call) bool {
		return slices.ContainsFunc(ended, func(e sessions.Call) bool { return e.Call == call.Call })
	})
	for _, c := range o.claims {
		calls = append(calls, c.Call)
	}
	for _, call := range slices.Backward(calls) {
		scope, _ := call.ScopeIn(w.source)
		for _, path := range slices.Concat(scope.Named, scope.Git) {
			o.named[path] = call.Info
		}
		if scope.Whole {
			o.rest = call.Info
		}
	}
	return o
}

func (w *Workspace) byProject(calls []sessions.Call) map[string]trash.Info {
	if !slices.ContainsFunc(calls, func(call sessions.Call) bool { return call.Dir != calls[0].Dir }) {
		return nil
	}
	projects := map[string]trash.Info{}
	for _, call := range slices.Backward(calls) {
		scope, _ := call.ScopeIn(w.source)
		if project, inside := subpath.InRoot(projectOf(call.Dir), w.source); inside && scope.Whole {
			projects[project] = call.Info
		}
	}
	return projects
}

// nobody describes changes that no call accounts for. A bare undo passes over those, but not over the loss of the whole folder.
func (w *Workspace) nobody() trash.Info {
	if !paths.Exists(w.source) {
		return trash.Info{Command: "(the folder was deleted)", Dir: w.source}
	}
	return trash.Info{Command: "(changes between calls)", Dir: w.source, Role: trash.RoleUnseen}
}

func (o *owners) of(file string) (_ trash.Info, isNamed bool) {
	if info, isNamed := subpath.Nearest(o.named, file); isNamed {
		return info, true
	}
	if info, found := subpath.Nearest(o.projects, file); found && !subpath.InGit(file) {
		return info, false
	}
	return o.rest, false
}

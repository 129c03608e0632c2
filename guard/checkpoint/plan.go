// Package checkpoint makes any call undoable where nothing is mounted, by comparing the
// workspace with its baseline before and after. The hook, the MCP server and `guardian run` share it.
//
// A call is first screened as if each [Plan.MayCover] held. [Plan.Begin] then takes the checkpoints
// before it; if they cover less than that, it is screened again by [Plan.Covers]. [End] records what
// the call changed, and holds it if it deleted too much. [Prepare] starts a first baseline ahead of time.
package checkpoint

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// maxNamed bounds the paths that a call's record names in one workspace. Past it, the whole workspace is looked at.
const maxNamed = 200

// Plan is where checkpoints are taken around one call. It is for one goroutine.
type Plan struct {
	roots    *workspace.Roots
	start    string
	tooLarge string   // a workspace that gets no baseline for its size
	assumed  []string // the paths for which MayCover held
	taken    map[string]trash.Baseline
}

// NewPlan is for a call that starts in an absolute folder.
func NewPlan(dir string) *Plan {
	return &Plan{roots: workspace.NewRoots(dir), start: dir, taken: map[string]trash.Baseline{}}
}

// MayCover reports whether a path lies in a workspace that can have checkpoints, and adds it to the plan.
func (p *Plan) MayCover(path string) bool {
	source, _ := p.roots.Of(path)
	if source != "" {
		p.assumed = append(p.assumed, path)
	}
	return source != ""
}

// Covers reports whether the checkpoints that Begin took hold all of a file or folder.
func (p *Plan) Covers(path string) bool {
	source, relative := p.roots.Of(path)
	baseline, taken := p.taken[source]
	return taken && baseline.Covers(relative)
}

// IsAsAssumed reports whether Covers holds wherever MayCover did, so that the verdict stands.
func (p *Plan) IsAsAssumed() bool {
	return !slices.ContainsFunc(p.assumed, func(path string) bool { return !p.Covers(path) })
}

// Begin takes the checkpoints before a call, and notes them in its record. What they find is not
// the call's doing. It waits for a first baseline until ctx ends. An error only means that less is covered.
func (p *Plan) Begin(ctx context.Context, call *sessions.Call, changes screen.Changes) (err error) {
	call.Scopes, err = nil, call.OvertakeRun()
	for _, scope := range p.scopes(*call, changes) {
		baseline, takeErr := p.takeBefore(ctx, scope)
		err = errors.Join(err, unlessExpected(takeErr))
		if errors.Is(takeErr, trash.ErrTooManyFiles) {
			p.tooLarge = scope.Source
		}
		if takeErr == nil {
			p.taken[scope.Source] = baseline
		}
		// A baseline that is late still shows the part of the call's work that follows it.
		if takeErr == nil || isLate(takeErr) && scope.Whole {
			call.Scopes = append(call.Scopes, scope)
		}
	}
	if len(call.Scopes) == 0 {
		return err
	}
	return errors.Join(err, call.Save())
}

// Warning tells the person, once a day, of a project that is too large for checkpoints. Otherwise it is "".
func (p *Plan) Warning() string {
	told := records.Folder[struct{}]{Name: "too-large", Life: 24 * time.Hour}
	if p.tooLarge == "" || told.Stamp(trash.IDFor(p.tooLarge)) != nil {
		return ""
	}
	return "guardian: " + display.Text(p.tooLarge) + " gets no checkpoints, since " + workspace.TooManyFiles() + "."
}

// Covered is Covers for a call that is only checked. It goes by the latest checkpoint, and takes none.
func Covered(dir string) func(path string) bool {
	roots := workspace.NewRoots(dir)
	return func(path string) bool {
		source, relative := roots.Of(path)
		return source != "" && roots.Baseline(source).Covers(relative)
	}
}

// Resume gives its scopes to a call whose record is gone by the time that it ends.
func (p *Plan) Resume(call *sessions.Call, changes screen.Changes) {
	call.Scopes = p.scopes(*call, changes)
}

func (p *Plan) takeBefore(ctx context.Context, scope sessions.Scope) (baseline trash.Baseline, err error) {
	w := workspace.Unmounted(scope.Source)
	defer func() { err = errors.Join(err, w.Close()) }()
	defer w.EndClaimByHand()
	return catchUp(ctx, w, scope.Source, scope.Paths())
}

// scopes returns each workspace where the call works, and those with a baseline in which it names a path.
func (p *Plan) scopes(call sessions.Call, changes screen.Changes) (scopes []sessions.Scope) {
	home := p.roots.Around(p.start)
	scopeOf := func(source string) *sessions.Scope {
		i := slices.IndexFunc(scopes, func(s sessions.Scope) bool { return s.Source == source })
		if i < 0 {
			i, scopes = len(scopes), append(scopes, sessions.Scope{Source: source})
		}
		return &scopes[i]
	}
	if isEdit := len(call.Files) > 0; !isEdit {
		for _, folder := range append([]string{p.start}, changes.Folders...) {
			if source := p.roots.Around(folder); source != "" {
				scopeOf(source).Whole = true
				if holder, state := p.roots.GitStateOf(folder); holder != "" {
					scopeOf(holder).Git = append(scopeOf(holder).Git, state...)
				}
			}
		}
	}
	for _, path := range p.assumed {
		source, relative := p.roots.Of(path)
		if source == home || p.roots.HasBaseline(source) || slices.ContainsFunc(scopes, func(s sessions.Scope) bool { return s.Source == source }) {
			name(scopeOf(source), relative)
		}
	}
	for i := range scopes {
		for _, path := range changes.Explicit {
			if relative, inside := subpath.InRoot(path, scopes[i].Source); inside {
				scopes[i].Explicit = append(scopes[i].Explicit, relative)
			}
		}
	}
	return scopes
}

func name(scope *sessions.Scope, path string) {
	switch {
	case path == "." || len(scope.Named) == maxNamed:
		scope.Whole = true
	case !slices.Contains(scope.Named, path):
		scope.Named = append(scope.Named, path)
	}
}

package guard

import (
	"context"
	"fmt"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/paths"
)

// allowSearchTime bounds the search for something to allow in a folder.
const allowSearchTime = time.Second

// AllowArgs asks to lift a path's protection. A duration of 0 ends an allowance.
type AllowArgs struct {
	Target
	For time.Duration
}

// Allow lifts the protection of a path, or of all in a folder, for the process with this pid.
func (g *Gate) Allow(pid int, t Target, duration time.Duration) (consent.Allowance, error) {
	if duration > 0 {
		if err := RequirePerson(pid, g.settings.Load().ConfirmBy); err != nil {
			return consent.Allowance{}, fmt.Errorf("allow %s: %w", t.Path, err)
		}
	}
	guarded, err := g.guardedAt(t)
	if err != nil && duration == 0 && !g.allowedUntil(t.Path).IsZero() {
		guarded = t.Path // What it was allowed for has been deleted since.
	} else if err != nil {
		return consent.Allowance{}, err
	}
	allowance := consent.Allowance{Path: g.absolute(guarded), Until: g.clock.Now().Add(duration)}
	if err := g.approvals.Allow(allowance); err != nil {
		return allowance, err
	}
	if duration == 0 {
		if g.approvals.Allowed(allowance.Path) {
			return allowance, fmt.Errorf("%s is still unprotected, since a folder above it is allowed; 'guardian why' lists it, so revoke that", guarded)
		}
		return allowance, nil
	}
	g.Post(notice.Notice{Kind: notice.Allowed, Path: guarded, Reason: guarded + " is unprotected for " + config.FormatDuration(duration)})
	return allowance, nil
}

// guardedAt returns the name under which path, or something in it, is guarded.
func (g *Gate) guardedAt(t Target) (string, error) {
	path := t.Path
	st, _ := g.Lstat(path)
	if r := g.guardingTarget(t, st); r != nil {
		return r.Guarded, nil
	}
	found := g.rules.ByName(path, st.IsDir()) != nil || g.rules.Parent(path) != nil
	if !found && st.IsDir() {
		ctx, cancel := context.WithTimeout(context.Background(), allowSearchTime)
		defer cancel()
		unfinished := g.rules.Find(ctx, path, func(paths.Found) bool { found = true; return false })
		found = found || unfinished != nil
	}
	if !found {
		return "", fmt.Errorf("%s is not protected, so there is nothing to allow; 'guardian why' shows what was refused", path)
	}
	return path, nil
}

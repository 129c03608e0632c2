package guard

import (
	"context"
	"time"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
)

// Target is a path of the workspace that a user named.
type Target struct {
	Path string
	// Project is the absolute folder that the user works in. Where nothing is
	// mounted, the system's own trees are protected outside it.
	Project string
}

func (g *Gate) guardingTarget(t Target, st trash.Stat) *Refusal {
	r := g.guarding(t.Path, st)
	if r != nil || g.mount.Load().attached {
		return r
	}
	rule := paths.New(config.Defaults(), paths.Workspace{Source: t.Project}).MatchEntry(g.absolute(t.Path))
	if rule == nil || rule.Secret { // The workspace's own rules decide on secrets.
		return nil
	}
	return &Refusal{t.Path, t.Path, rule}
}

// Explanation is a path's class, and the rule behind it.
type Explanation struct {
	Workspace string `json:"workspace"`
	Path      string `json:"path"`
	// Class is "secret", "protected", "disposable" or "precious".
	Class  string `json:"class"`
	Reason string `json:"reason"` // completes "PATH is ..."
	// Counted means that deleting it with rm adds up to a hold. CountReason says why.
	Counted     bool   `json:"counted"`
	CountReason string `json:"count_reason"`

	// The rest is set for a protected or secret path.
	Rule         string    `json:"rule,omitempty"`
	Pattern      string    `json:"pattern,omitempty"`
	Origin       string    `json:"origin,omitempty"`
	Instead      string    `json:"instead,omitempty"`
	SameAs       string    `json:"same_as,omitempty"` // the guarded name, if Path is another name for it
	AllowedUntil time.Time `json:"allowed_until,omitzero"`
}

// Explain says how a path is treated, whether or not it exists.
func (g *Gate) Explain(t Target) Explanation {
	path := t.Path
	st, _ := g.Lstat(path) // What cannot be examined is explained by its name.
	class := g.blast.Classify(path, st.IsDir())
	e := Explanation{Workspace: g.source, Path: path, Class: classFor(class.Disposable).String(), Reason: class.Reason}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if !class.Disposable && g.blast.WasBuilt(ctx, g.store, path) {
		e.Class, e.Reason = trash.Disposable.String(), "what a build wrote into its output folder"
	}
	e.Counted, e.CountReason = blast.Deletion{Place: class, Explicit: true, GitHolds: class.Counted && g.committedNow(path)}.Counts()
	r := g.guardingTarget(t, st)
	if r == nil {
		return e
	}
	e.Class, e.Reason, e.Instead = r.Rule.Class(), r.Rule.Reason, r.Rule.Instead
	e.Rule, e.Pattern, e.Origin = r.Rule.ID, r.Rule.Pattern, r.Rule.Origin.String()
	e.AllowedUntil = g.allowedUntil(r.Guarded)
	if r.Guarded != path {
		e.SameAs = r.Guarded
	}
	return e
}

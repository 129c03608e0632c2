package guard

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// guarding returns the rule for what is at path, by its name or its identity.
func (g *Gate) guarding(path string, st trash.Stat) *Refusal {
	if path == "" {
		return nil
	}
	if rule := g.rules.Match(path, st.IsDir()); rule != nil {
		return &Refusal{path, path, rule}
	}
	if found, ok := g.aliases.of(path, st); ok {
		return &Refusal{path, found.Path, found.Rule}
	}
	return nil
}

// unlessLifted drops a refusal that a person has lifted, or that meets its rule's owner or a person's own editor.
func (g *Gate) unlessLifted(c *Caller, r *Refusal) *Refusal {
	if r == nil || c != nil && (r.Rule.OwnedBy(c.Program().Name) || savesByHand(c, r)) || !g.allowedUntil(r.Guarded).IsZero() {
		return nil
	}
	return r
}

func (g *Gate) absolute(path string) string { return filepath.Join(g.source, filepath.FromSlash(path)) }

func (g *Gate) allowedUntil(path string) time.Time { return g.approvals.AllowedUntil(g.absolute(path)) }

func (g *Gate) refusalToModify(c *Caller, path string, st trash.Stat) *Refusal {
	r := g.guarding(path, st)
	if r == nil || r.Rule.FolderOnly || g.made.by(c.Process, st, g.clock.Now()) || g.gitReplaces(c, r) || g.finishesSecret(c, r, st) {
		return nil
	}
	return g.unlessLifted(c, r)
}

// refusalToDelete is refusalToRemove for a name that goes to the trash.
func (g *Gate) refusalToDelete(c *Caller, at trash.Place) *Refusal {
	g.templates.note(g.fsys, at)
	r := g.refusalToRemove(c, at)
	if r != nil && g.goesWithFolder(c, r, at.Stat) {
		return nil
	}
	return r
}

// refusalToRemove returns the rule against a file losing its name, by a delete or a rename.
func (g *Gate) refusalToRemove(c *Caller, at trash.Place) *Refusal {
	if removesTrees(c.Program()) {
		g.rememberFixtures(c, at.Path)
	}
	r := g.guarding(at.Path, at.Stat)
	if r == nil && at.Stat.IsSymlink() {
		r = g.redirecting(at.Path)
	}
	switch {
	case r == nil, g.made.by(c.Process, at.Stat, g.clock.Now()), g.gitReplaces(c, r), g.removesClone(c, r):
		return nil
	case r.Guarded != r.Path && at.Stat.Nlink > 1 && g.classOf(at.Path, at.Stat) == trash.Disposable:
		return nil // a package manager's link to one of the project's files
	}
	return g.unlessLifted(c, r)
}

// redirecting guards a symbolic link in the place of a folder that rules look
// into: through it, a guarded name would lead to an unguarded file.
func (g *Gate) redirecting(link string) *Refusal {
	if rule := g.rules.Parent(link); rule != nil {
		parent := *rule
		parent.Reason = "the way to a path that is " + rule.Reason
		return &Refusal{link, link, &parent}
	}
	return nil
}

// checkCreate also reports whether the new file is, or may by its content become, guarded.
func (g *Gate) checkCreate(c *Caller, path string, kind trash.Stat) (guarded bool, err error) {
	if folder, name := subpath.Split(path); name == config.WorkspaceFile && g.mount.Load().Configured != nil {
		g.mount.Load().Configured(folder)
	}
	r := g.refusalToName(path, kind)
	if r != nil && !mayCreate(c, r) && !suppliesSecret(c, r, kind) {
		if r := g.unlessLifted(c, r); r != nil {
			return false, g.refuse(c, "create", r)
		}
		return false, nil
	}
	return r != nil || g.rules.ByName(path, kind.IsDir()) != nil, nil
}

// refusalToName returns the rule against a new and empty file, or a folder, taking this name.
func (g *Gate) refusalToName(path string, kind trash.Stat) *Refusal {
	if rule := g.rules.Match(path, kind.IsDir()); rule != nil && !rule.FolderOnly {
		return &Refusal{path, path, rule}
	}
	if kind.IsSymlink() {
		return g.redirecting(path)
	}
	return nil
}

func (g *Gate) checkLink(c *Caller, from, to trash.Place) error {
	if r := g.guarding(from.Path, from.Stat); r != nil && !g.made.by(c.Process, from.Stat, g.clock.Now()) {
		if r := g.unlessLifted(c, r); r != nil {
			return g.refuse(c, "link to", r)
		}
		defer g.aliases.add(from.Stat, paths.Found{Path: r.Guarded, Rule: r.Rule})
	}
	// Even a copying program may not: the other name would be a way to write it.
	if r := g.unlessLifted(c, g.refusalToName(to.Path, from.Stat)); r != nil && (from.Path != "" || !mayCreate(c, r) && !suppliesSecret(c, r, from.Stat)) {
		return g.refuse(c, "create", r)
	}
	return nil
}

func (g *Gate) checkRename(c *Caller, from, to trash.Place, mode trash.RenameMode) error {
	if err := g.checkMove(c, from, to); err != nil || mode != trash.Exchange {
		return err
	}
	return g.checkMove(c, to, from)
}

func (g *Gate) checkMove(c *Caller, from, to trash.Place) error {
	if r := g.refusalToRemove(c, from); r != nil {
		return g.refuse(c, "rename", r)
	}
	if to.Stat.Exists() {
		if r := g.refusalToRemove(c, to); r != nil && !g.finishesSecret(c, r, to.Stat) {
			return g.refuse(c, "replace", r)
		}
	} else if _, err := g.checkCreate(c, to.Path, from.Stat); err != nil {
		return err
	}
	if !from.Stat.IsDir() {
		return nil
	}
	var r *Refusal
	visit := func(found paths.Found) bool {
		r = g.unlessLifted(c, &Refusal{from.Path, found.Path, found.Rule})
		return r == nil
	}
	g.rules.CheckMove(from.Path, to.Path, visit)
	if r == nil {
		g.aliases.below(from.Path, visit)
	}
	if r != nil {
		return g.refuse(c, "rename", r)
	}
	return nil
}

// CheckChange returns a [*Refusal] if guardian's own commands must leave the
// path alone. st is what is there now.
func (g *Gate) CheckChange(path string, st trash.Stat) error {
	if r := g.unlessLifted(nil, g.guarding(path, st)); r != nil {
		return r
	}
	return nil
}

// CheckRemoveTree is CheckChange for the guarded paths in a folder that is to be deleted whole.
// going has all the paths that go, the folder among them.
func (g *Gate) CheckRemoveTree(ctx context.Context, folder string, going []string) (refusal, unfinished error) {
	going = slices.Clone(going)
	for i := range going {
		going[i] = g.absolute(going[i])
	}
	unfinished = g.rules.Find(ctx, folder, func(found paths.Found) bool {
		r := g.unlessLifted(nil, &Refusal{found.Path, found.Path, found.Rule})
		if r != nil && !g.goesWith(g.cloneOf(r), folder) && !g.blast.IsSpare(found, going...) {
			refusal = r
		}
		return refusal == nil
	})
	return refusal, unfinished
}

// CheckPutBack is CheckChange for an undo, or a restore to the old path. What
// git may do to a path can be taken back: a missing or tracked file may return.
func (g *Gate) CheckPutBack(path string, st trash.Stat) error {
	r := g.guarding(path, st)
	if r == nil || r.Rule.FolderOnly || r.Rule.Versioned && (!st.Exists() || g.repo.Tracked(r.Guarded)) {
		return nil
	}
	return g.CheckChange(path, st)
}

// CheckUnmake is CheckPutBack for an undo that removes a file which its commands created.
// What an exception lets git or a copying program make can be taken back.
func (g *Gate) CheckUnmake(path string, st trash.Stat) error {
	if r := g.guarding(path, st); r != nil && r.Rule.Versioned && r.Guarded == path {
		return nil
	}
	return g.CheckPutBack(path, st)
}

// Lstat returns what the rules need to know of a path; its Mode is 0 if nothing is there.
func (g *Gate) Lstat(path string) (trash.Stat, error) {
	info, err := fs.Lstat(g.fsys, path)
	if errors.Is(err, fs.ErrNotExist) {
		return trash.Stat{}, nil
	} else if err != nil {
		return trash.Stat{}, err
	}
	return IdentityOf(info), nil
}

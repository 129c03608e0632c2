package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// The changes to guarded paths that ordinary work needs. All are for Versioned rules, and so for none in a protect list.
// Those for secrets alone are in secrets.go.

// mayCreate lets a checkout, copy or archive bring a missing file. Settings that
// could turn guardian off may come only as part of a tree, not by name.
func mayCreate(c *Caller, r *Refusal) bool {
	program := c.Program()
	return r.Rule.Versioned && (program.Is(proc.Git) || program.Is(proc.Copier) && (r.Rule.Secret || !names(c.Args(), path.Base(r.Path))))
}

// gitReplaces reports whether git is changing a file that it tracks.
// A worktree that is being removed may have lost the way to its index.
func (g *Gate) gitReplaces(c *Caller, r *Refusal) bool {
	return r.Rule.Versioned && c.Program().Is(proc.Git) && (g.repo.Tracked(r.Guarded) || g.committedNow(r.Guarded))
}

// removesTrees holds for the programs that delete all below their arguments.
func removesTrees(program proc.Program) bool {
	return program.Name == "rm" || program.Name == "rimraf"
}

// rememberFixtures is called before such a program deletes path, since it may reach a clone's .git before its fixtures.
func (g *Gate) rememberFixtures(c *Caller, path string) {
	top, _, inGit := strings.Cut(path+"/", "/.git/")
	if last := g.gitRemoval.Load(); inGit && (last == nil || *last != gitRemoval{c.ID, top}) {
		g.repo.RememberFixtures(top)
		g.gitRemoval.Store(&gitRemoval{c.ID, top})
	}
}

// gitRemoval is a process that deletes in a repository's .git.
type gitRemoval struct {
	by  proc.ID
	top string
}

// removesClone reports whether the caller was told to delete a whole repository, and has come to one of its fixtures.
func (g *Gate) removesClone(c *Caller, r *Refusal) bool {
	if !removesTrees(c.Program()) {
		return false
	}
	clone := g.cloneOf(r)
	return clone != "" && g.isGivenFolderOf(c, clone)
}

// isGivenFolderOf reports whether one of c's arguments is this folder, or one above it.
func (g *Gate) isGivenFolderOf(c *Caller, inner string) bool {
	return slices.ContainsFunc(operands(c.Args()), func(arg string) bool {
		folder, inside := g.locate(c.Cwd(), path.Dir(path.Clean(arg)))
		return inside && g.goesWith(inner, path.Join(folder, path.Base(arg)))
	})
}

// cloneOf returns the repository within the workspace that has the file committed just as it is, or "".
// Such a file, if only a built-in rule guards it, is a fixture that others chose, like a dependency's.
func (g *Gate) cloneOf(r *Refusal) string {
	if !r.Rule.Versioned || !r.Rule.BuiltIn() || r.Guarded != r.Path {
		return ""
	}
	if clone, inside := subpath.Below(g.repo.CommittedNow(r.Path), paths.Normal(g.source)); inside {
		return clone
	}
	return ""
}

// goesWith reports whether deleting folder deletes all of clone.
func (g *Gate) goesWith(clone, folder string) bool {
	return clone != "" && subpath.Within(g.rules.Key(clone), g.rules.Key(folder))
}

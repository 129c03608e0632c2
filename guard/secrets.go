package guard

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/guard/words"
	"github.com/guardian-fs/guardian/trash"
)

// The exceptions that keep a secret out of people's way. None is for a shell's
// redirection or an agent's own tools, and none for a path in a protect list.

// isApplication holds for a program that writes what it was made to write, and not what its command line says.
// Inline code is one if another application runs it, as composer does.
func isApplication(c *Caller) bool {
	switch program := c.Program(); {
	case c.PID == 0, isFileTool(program):
		return false
	case program.Is(proc.Inline):
		return !c.Origin().StartedByShells()
	default:
		return program.Kind&^proc.Builder == 0
	}
}

// isFileTool holds for the common tools that the table of programs has no kind for.
func isFileTool(program proc.Program) bool {
	return words.In(program.Name, "mv ln touch mkdir mkfifo truncate chmod chown chgrp")
}

// suppliesSecret reports whether c may bring a missing secret of this kind into being.
func suppliesSecret(c *Caller, r *Refusal, kind trash.Stat) bool {
	switch {
	case !r.Rule.Secret || !r.Rule.Versioned:
		return false
	case kind.IsSymlink():
		// A link to another secret, which is how worktrees share one. A link to any other file would be a way to write it.
		sources, _ := transferOperands(c.Args())
		return c.Program().Name == "ln" && len(sources) > 0 && !slices.ContainsFunc(sources, func(source string) bool {
			return paths.Named(source, false).Class() != "secret"
		})
	}
	return kind.IsRegular() && (isApplication(c) || c.Program().Name == "mv")
}

// finishesSecret reports whether an application is changing a secret that its own operation made.
func (g *Gate) finishesSecret(c *Caller, r *Refusal, st trash.Stat) bool {
	return r.Rule.Secret && r.Rule.Versioned && isApplication(c) && g.madeByOperation(c, st)
}

func (g *Gate) madeByOperation(c *Caller, st trash.Stat) (made bool) {
	_ = g.within(c, "", false, func(op *operation) error {
		made = op.Made(st)
		return nil
	})
	return made
}

// savesByHand reports whether c is an editor that a person started in a terminal, and that has no agent built in.
func savesByHand(c *Caller, r *Refusal) bool {
	program := c.Program()
	if !r.Rule.Secret || r.Rule.ID == "protect" || !program.Is(proc.Editor) || agents.IsEditor(program.Name) {
		return false
	}
	editor := c.Process.Process
	if parent := editor.Parent(); parent != nil && parent.Program().Name == program.Name {
		editor = parent // Neovim leaves its files to a second process, which has no terminal.
	}
	return proc.CheckPerson(editor.PID) == nil
}

// copiesToSecret reports whether c copies the secret to a path that is secret too,
// in the workspace or in another work tree of its repository.
func (g *Gate) copiesToSecret(c *Caller, r *Refusal) bool {
	if !r.Rule.Versioned || !words.In(c.Program().Name, "cp install rsync ditto") {
		return false
	}
	_, target := transferOperands(c.Args())
	copied := g.resolve(c.Cwd(), target)
	if g.isFolder(copied) {
		copied = g.resolve(copied, path.Base(r.Path))
	}
	if !g.isFolder(path.Dir(copied)) { // It is on another machine.
		return false
	}
	if file, inside := g.files().Relative(copied); inside {
		rule := g.rules.ByName(file, false)
		return rule.Class() == "secret" && (!rule.ByContent || r.Rule.ByContent) && !g.repo.Tracked(file)
	}
	return path.Base(copied) == path.Base(r.Path) && g.repo.SharesRepository(r.Path, path.Dir(copied))
}

func (g *Gate) isFolder(absolute string) bool {
	info, err := fs.Stat(g.files().At(absolute))
	return err == nil && info.IsDir()
}

// goesWithFolder reports whether c is deleting the secret's whole folder, and nothing is lost with the secret.
func (g *Gate) goesWithFolder(c *Caller, r *Refusal, st trash.Stat) bool {
	if !r.Rule.Secret || !r.Rule.Versioned || r.Guarded != r.Path {
		return false
	}
	made := g.madeByOperation(c, st)
	if !g.removesFolderOf(c, r.Path) {
		return made && isApplication(c)
	}
	going := path.Dir(r.Path) // A copy that goes too is none.
	if removesWorktree(c) {
		going = cmp.Or(g.repo.LinkedTree(going), going)
	}
	return made || g.templates.hasCopy(g.fsys, r.Path) || g.blast.IsSpare(paths.Found{Path: r.Path, Rule: r.Rule}, g.absolute(going))
}

// removesFolderOf reports whether c was given a folder above the file to delete, or is working through the file's folder.
func (g *Gate) removesFolderOf(c *Caller, file string) bool {
	folder := path.Dir(file)
	switch {
	case folder == "." || names(c.Args(), path.Base(file)):
		return false
	case removesWorktree(c):
		return true
	case removesTrees(c.Program()), !proc.SeesDescriptors:
		return g.isGivenFolderOf(c, folder)
	}
	return slices.ContainsFunc(c.OpenFiles(), func(open string) bool {
		inside, _ := g.files().Relative(open)
		return inside == folder
	})
}

func removesWorktree(c *Caller) bool {
	return c.Program().Is(proc.Git) && c.Program().Subcommand == "worktree" && slices.Contains(c.Args(), "remove")
}

// worktreeRemoval is the answer to all deletes of one `git worktree remove`.
type worktreeRemoval struct {
	by      proc.ID
	refusal *Refusal
}

// refusalToRemoveWorktree looks at the whole worktree before the first of its files goes. Git
// drops its records of the worktree whatever it fails to delete, and would leave an orphan.
func (g *Gate) refusalToRemoveWorktree(c *Caller, first string) *Refusal {
	if known := g.worktreeRemoval.Load(); known != nil && known.by == c.ID {
		return known.refusal
	}
	removal := &worktreeRemoval{by: c.ID}
	if top := g.repo.LinkedTree(path.Dir(first)); top != "" {
		_ = g.rules.Find(context.Background(), top, func(found paths.Found) bool {
			st, _ := g.Lstat(found.Path)
			removal.refusal = g.refusalToDelete(c, trash.Place{Path: found.Path, Stat: st})
			return removal.refusal == nil
		})
	}
	g.worktreeRemoval.Store(removal)
	return removal.refusal
}

// deletedTemplates remembers the templates that have been deleted, since a
// folder's delete may come to .env.example before the .env that was copied from it.
type deletedTemplates struct {
	mu     sync.Mutex
	hashes boundedMap[[sha256.Size]byte, bool]
}

const maxTemplates = 1024

func (t *deletedTemplates) note(fsys fs.FS, at trash.Place) {
	if !strings.Contains(at.Name, "env") || !at.Stat.IsRegular() || !paths.IsTemplate(at.Name) {
		return
	}
	content, err := paths.ReadFile(fsys, at.Path, secrets.MaxFileSize)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hashes.set(sha256.Sum256(content), err == nil, maxTemplates)
}

func (t *deletedTemplates) hasCopy(fsys fs.FS, file string) bool {
	content, err := paths.ReadFile(fsys, file, secrets.MaxFileSize)
	t.mu.Lock()
	defer t.mu.Unlock()
	return err == nil && t.hashes[sha256.Sum256(content)]
}

// stagesFiles holds for the git commands that put a file's content into the repository.
func stagesFiles(c *Caller) bool {
	return c.Program().Is(proc.Git) && words.In(c.Program().Subcommand, "add stage commit stash update-index hash-object")
}

// takesSnapshot reports whether c is the git that an agent runs, with a repository of its own, for its rewind.
func takesSnapshot(c *Caller) bool {
	hasOwnRepository := c.Getenv("GIT_DIR") != "" || slices.ContainsFunc(c.Args(), func(arg string) bool { return strings.HasPrefix(arg, "--git-dir") })
	return hasOwnRepository && c.Parent() != nil && c.Parent().Program().Is(proc.Agent)
}

package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

const (
	readAction  = "read"
	stageAction = "stage"
)

// Sensitive reports whether some program might be refused a read of the file.
// It does no I/O for an ordinary file.
func (g *Gate) Sensitive(path string, st *trash.Stat) bool {
	if path == "" {
		return false
	}
	g.refreshSettings()
	if g.rules.MayBeSecret(path) {
		return true
	}
	found, ok := g.aliases.of(path, *st)
	return ok && found.Rule.Secret
}

// SecretByLink reports whether what is at path now is a secret under another name.
func (g *Gate) SecretByLink(path string) bool {
	st, _ := g.Lstat(path)
	found, ok := g.aliases.of(path, st)
	return ok && found.Rule.Secret
}

// CheckRead refuses a secret to the programs that would show it to an agent.
func (g *Gate) CheckRead(c *Caller, f trash.File) error {
	g.learn(f.Path, f.Stat)
	if !c.Program().Is(proc.Printer|proc.Copier|proc.Inline|proc.Git|proc.Echo) && !readsForModel(c.Program()) {
		return nil
	}
	r := g.concealing(f.Path, f.Stat)
	switch {
	case r == nil, g.unlessLifted(c, r) == nil:
	case g.wouldPublish(c, r):
		return g.refuse(c, stageAction, r)
	case g.wouldShow(c.Process, r) && !g.copiesToSecret(c, r):
		return g.refuse(c, readAction, r)
	}
	return nil
}

// readsForModel holds for an agent, and for an editor in which nothing tells its agent's reads from the person's.
func readsForModel(program proc.Program) bool {
	return program.Is(proc.Agent) || program.Is(proc.Editor) && agents.IsEditorWithoutHook(program.Name)
}

// wouldPublish reports whether git is about to take in a secret that it does not have. It would then print and push it.
func (g *Gate) wouldPublish(c *Caller, r *Refusal) bool {
	return stagesFiles(c) && !g.repo.Tracked(r.Path) && !g.committedNow(r.Path) && !takesSnapshot(c)
}

// concealing returns the rule against showing what is at path, by its name, its content or its identity.
func (g *Gate) concealing(path string, st trash.Stat) *Refusal {
	if rule := g.rules.Secret(path); rule != nil {
		return &Refusal{Path: path, Guarded: path, Rule: rule}
	}
	if r := g.guarding(path, st); r != nil && r.Rule.Secret {
		return r
	}
	return nil
}

func (g *Gate) wouldShow(p *caller.Process, r *Refusal) bool {
	switch program := p.Program(); {
	case readsForModel(program):
		return !r.Rule.LoadedByAgents
	case program.Is(proc.Git):
		return printsAnyFile(program.Subcommand) && !g.repo.Tracked(r.Guarded)
	case program.Is(proc.Echo):
		return !p.Captured() // as in `export $(xargs < .env)`
	case program.Is(proc.Copier | proc.Inline):
		return g.asksFor(p, r)
	}
	return true
}

// printsAnyFile holds for the git commands that can be pointed at an untracked file.
func printsAnyFile(subcommand string) bool {
	return subcommand == "diff" || subcommand == "grep" || subcommand == "blame"
}

// asksFor reports whether p's command names the file: in an argument, through a link or by `<`.
func (g *Gate) asksFor(p *caller.Process, r *Refusal) bool {
	args := slices.Clone(p.Args())
	for i, arg := range args {
		// Node loads this file as an application does, and tar and rsync leave that one out.
		if option, _, joined := strings.Cut(arg, "="); strings.HasPrefix(option, "--env-file") || option == "--exclude" {
			args[i] = ""
			if !joined && i+1 < len(args) {
				args[i+1] = ""
			}
		}
	}
	name := path.Base(r.Path)
	if names(args, name) || names(args, path.Base(r.Guarded)) || path.Base(p.Descriptor(0)) == name {
		return true
	}
	return p.Program().Is(proc.Copier) && slices.ContainsFunc(operands(args), func(arg string) bool {
		file, inside := g.locate(p.Cwd(), strings.TrimPrefix(arg, "if="))
		return inside && file == r.Path
	})
}

package screen

import (
	"cmp"
	"path"
	"strings"

	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// Git need not act where it is started: its work tree may begin further up, and its references may lie anywhere.

// named returns the folder that a global option or a variable gives git, or "".
func (g gitCall) named(option, variable string) string {
	value, set := g.Lookup(variable)
	if !set && g.Machine == nil {
		value, _ = g.getenv(variable, false)
	}
	value = cmp.Or(g.globals.Value(option), value)
	if value == "" {
		return ""
	}
	return g.Absolute(g.Scope, value)
}

// startFolder returns where git runs, with links resolved.
func (g gitCall) startFolder() string {
	cdFailed := g.Script == "" && g.Stranded != "" && within(g.Stranded, g.root) && onDisk(g.Scope, g.Dir) && !g.exists(g.Scope, g.Dir)
	if cdFailed {
		return g.resolve(g.Scope, g.Stranded)
	}
	return g.resolve(g.Scope, g.Dir)
}

// places returns the folders that the call changes, with links resolved.
func (g gitCall) places() repo.Places {
	start := g.startFolder()
	var places repo.Places
	switch gitDir := g.named("--git-dir", "GIT_DIR"); {
	case gitDir == "":
		places = g.discover(start)
	case onDisk(g.Scope, gitDir) && onDisk(g.Scope, start):
		places, _ = repo.PlacesOf(gitDir, start)
	default:
		places = repo.Places{Tree: start, CommonDir: gitDir}
	}
	return repo.Places{
		Tree:      g.resolve(g.Scope, cmp.Or(g.named("--work-tree", "GIT_WORK_TREE"), places.Tree)),
		CommonDir: g.resolve(g.Scope, cmp.Or(g.named("", "GIT_COMMON_DIR"), places.CommonDir)),
	}
}

// discover searches upward for a repository, as git does. Without one, the start has to stand for it.
func (g gitCall) discover(start string) repo.Places {
	for folder := start; !shell.Opaque(folder) && g.budget.Spend(16*lookupCost); folder = parent(folder) {
		places, found := g.repositories[folder]
		if !found && onDisk(g.Scope, folder) {
			places, found = repo.PlacesAt(folder)
		}
		if found {
			return places
		}
		if folder == parent(folder) {
			break
		}
	}
	return repo.Places{Tree: start, CommonDir: start}
}

// noteRepository remembers a repository or work tree that the command makes, for its later steps.
func (g gitCall) noteRepository() {
	var written, commonDir string
	switch {
	case g.verb == "clone":
		written = cmp.Or(g.Operand(1), strings.TrimSuffix(path.Base(g.Operand(0)), ".git"))
	case g.verb == "init":
		written = cmp.Or(g.Operand(0), ".")
	case g.verb == "worktree" && g.Operand(0) == "add":
		written, commonDir = g.Operand(1), g.places().CommonDir
	default:
		return
	}
	g.makeFolder(g.Scope, written)
	if tree := g.real(g.Scope, written); g.lstat(g.Scope, tree+"/.git") == nil {
		g.repositories[tree] = repo.Places{Tree: tree, CommonDir: cmp.Or(commonDir, tree+"/.git")}
	}
}

// stopUnkept stops a call that damages place, unless that is recoverable or a scratch folder.
func (g gitCall) stopUnkept(place string, rule *rules.Rule, detail string) {
	unknownInScript := g.Script != "" && shell.Opaque(place)
	if !g.canSpare(g.Scope, place) && !unknownInScript {
		g.stop(rule, detail)
	}
}

// discardsTree judges a call that throws away changes anywhere in the work tree.
func (g gitCall) discardsTree(detail string) { g.stopUnkept(g.places().Tree, rules.GitDiscard, detail) }

// dropsHistory judges a call that deletes references or objects.
func (g gitCall) dropsHistory(rule *rules.Rule, detail string) {
	g.stopUnkept(g.places().CommonDir, rule, detail)
}

// reach returns the file or folder of a work tree within which a pathspec matches.
func (g gitCall) reach(tree, pathspec string) string {
	start := g.startFolder()
	if strings.HasPrefix(pathspec, ":") { // it may start from the top
		return tree
	}
	if !within(start, tree) {
		start = tree
	}
	s := g.Subshell()
	s.Dir = start
	if p := g.Absolute(s, pathspec); g.lstat(s, p) != nil {
		return g.entry(s, p)
	}
	folder, _ := splitPattern(g.Absolute(s, shell.Glob(pathspec)))
	if folder == "" || !shell.Literal(start) {
		return start
	}
	return g.entry(s, folder)
}

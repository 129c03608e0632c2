package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// gitCall is a call of one git subcommand.
type gitCall struct {
	*check
	call
	argv.Args
	verb    string
	globals argv.Args // the options before the subcommand
}

// gitValued returns the options of a subcommand that take a value.
func gitValued(verb string) string {
	switch verb {
	case "commit":
		return "-m -F -C -c -t --message --file --author --date --template --fixup --squash --trailer --reuse-message --cleanup"
	case "merge", "pull", "revert", "cherry-pick", "tag", "notes":
		return "-m -F -X --message --file --strategy"
	case "stash":
		return "-m --message"
	case "rebase":
		return "-x -s -X --exec --onto"
	case "push":
		return "-o --push-option --repo --receive-pack"
	case "checkout", "switch", "worktree":
		return "-b -B -c -C --orphan --create"
	case "restore":
		return "-s --source"
	case "clean":
		return "-e --exclude"
	case "grep":
		return "-e -f -A -B -C"
	case "log", "show", "diff", "blame":
		return "-S -G -n -L --grep --author"
	case "archive":
		return "-o --output --format --prefix --remote"
	case "for-each-ref":
		return "--format"
	case "clone":
		return "-b -o -c --branch --depth --origin --reference"
	}
	return ""
}

func (c *check) git(k call) string {
	globals := programs.GitSyntax.Parse(k.args)
	k.Scope = k.Subshell()
	for _, folder := range globals.Values("-C") {
		c.enter(k.Scope, folder)
	}
	if !gitOnlyReads(globals) {
		c.runsIn(k.Scope)
	}
	verb := globals.Operand(0)
	syntax := argv.Syntax{Valued: gitValued(verb), Abbreviated: true}
	if verb == "commit" {
		syntax.Attached = "-u -S"
	}
	g := gitCall{c, k, syntax.Parse(globals.From(1)), verb, globals}
	if !c.affords(k) || globals.Help() || g.Help() || g.Has("-h") {
		return unknownOutput
	}
	if verb == "config" && len(g.Operands) == 2 && c.budget.Spend(16*len(c.gitSettings)) {
		c.gitSettings = append(c.gitSettings, g.Operand(0)+"="+g.Operand(1))
	}
	for _, setting := range slices.Concat(globals.Values("-c"), c.gitSettings) {
		if alias, ok := strings.CutPrefix(setting, "alias."+verb+"="); ok {
			if !strings.HasPrefix(alias, "!") {
				alias = "git " + alias
			}
			return c.commandLine(k.Scope, strings.TrimPrefix(alias, "!")+" "+strings.Join(globals.From(1), " "), "")
		}
	}
	g.hooks(globals.Values("-c"))
	g.noteRepository()
	g.workingTree()
	g.history()
	return g.output(globals.From(1))
}

func (c *check) filterRepo(k call) string {
	k.args = append([]string{"filter-repo"}, k.args...)
	return c.git(k)
}

func (g gitCall) stop(rule *rules.Rule, detail string) {
	g.report(g.Scope, rule, strings.TrimSpace("git "+g.verb+" "+detail))
}

func (g gitCall) hooks(settings []string) {
	if g.verb == "config" && strings.EqualFold(g.Operand(0), "core.hookspath") && shell.In(g.Operand(1), "/dev/null NUL nul") {
		g.stop(rules.NoVerify, "core.hooksPath")
	}
	if !shell.In(g.verb, "commit push merge pull rebase am cherry-pick") || g.Has("--dry-run") {
		return
	}
	husky, _ := g.Lookup("HUSKY")
	lefthook, _ := g.Lookup("LEFTHOOK")
	switch {
	case g.Has("--no-verify"), g.verb == "commit" && g.Has("-n"):
		g.stop(rules.NoVerify, "--no-verify")
	case husky == "0", lefthook == "0",
		slices.ContainsFunc(settings, func(s string) bool { return strings.HasPrefix(strings.ToLower(s), "core.hookspath=") }):
		g.stop(rules.NoVerify, "with hooks turned off")
	}
}

// forced reports whether -f or --force is given, and not a longer option that starts alike.
func (g gitCall) forced() bool {
	return slices.ContainsFunc(g.Options, func(o argv.Option) bool { return shell.In(o.Name, "-f --f --fo --for --forc --force") })
}

func (g gitCall) workingTree() {
	if g.settings.SharedTree && g.Machine == nil && shell.In(g.verb, "checkout switch reset") && within(g.Dir, g.root) {
		g.stop(rules.SharedTree, "")
	}
	changesTree := shell.In(g.verb, "add am apply checkout cherry-pick clean commit merge mv pull rebase reset restore revert rm stash switch")
	onlyLooks := g.Has("-n --dry-run --check") || g.verb == "stash" && shell.In(g.Operand(0), "list show")
	if changesTree && !onlyLooks && g.hasOpenSource() {
		g.refusesSource(g.Scope, g.places().Tree)
	}
	switch g.verb {
	case "reset":
		if g.Has("--hard") {
			g.discardsTree("--hard")
		}
	case "checkout":
		g.checkout()
	case "switch":
		if g.forced() || g.Has("--discard-changes") {
			g.discardsTree("--discard-changes")
		}
	case "restore":
		if (!g.Has("-S --staged") || g.Has("-W --worktree")) && !g.Has("--ours --theirs") {
			g.discard(g.Operands)
		}
	case "rm":
		g.remove()
	case "checkout-index":
		if g.forced() && !g.Has("--prefix") {
			g.discardsTree("--force")
		}
	case "read-tree":
		if g.Has("--reset") && g.Has("-u") {
			g.discardsTree("--reset -u")
		}
	case "apply":
		reverses := g.Has("-R --reverse") && !g.Has("--check --cached --stat")
		if reverses && strings.Contains(g.input(g.call, g.Operands), uncommittedChanges) && !slices.ContainsFunc(g.Operands, hasExtension) {
			g.discardsTree("--reverse of git diff")
		}
	case "clean":
		g.clean()
		g.cleansSecrets()
	case "mv":
		if g.forced() && !g.Has("-n --dry-run") && len(g.Operands) == 2 {
			g.modify(g.Scope, g.destination(g.Scope, g.Operand(0), g.Operand(1), false), writing)
		}
	case "worktree", "submodule":
		g.otherTree()
	}
}

func (g gitCall) clean() {
	switch {
	case g.Has("-n --dry-run"):
	case g.Has("-i --interactive") && g.stdin == "": // it lists the files and asks, and nothing is piped in to answer
	case g.regenerable(g.Operands):
		for _, pathspec := range g.Operands {
			if p := g.locate(g.Scope, pathspec); g.lstat(g.Scope, p) != nil {
				g.note(g.Scope, Deletes, p, false)
			}
		}
	default:
		tree := g.places().Tree
		for _, pathspec := range orHere(g.Operands) {
			g.stopUnkept(g.reach(tree, pathspec), rules.GitClean, "")
		}
	}
}

// remove judges git rm, which unless forced takes only what is committed.
func (g gitCall) remove() {
	switch {
	case !g.forced() || g.Has("--cached -n --dry-run"):
	case g.Has("-r"):
		g.discard(g.Operands)
	default:
		for _, pathspec := range g.Operands {
			g.delete(g.Scope, shell.Glob(pathspec), false)
		}
	}
}

func (g gitCall) checkout() {
	switch {
	case g.forced():
		g.discardsTree("--force")
	case g.Has("--ours --theirs -b -B --orphan"):
	case g.Dashes >= 0 && g.Dashes < len(g.Operands):
		g.discard(g.From(g.Dashes))
	case len(g.Operands) > 1:
		g.discard(g.From(1))
	case len(g.Operands) == 1 && g.isPath(g.Operand(0)), g.Has("--pathspec-from-file"):
		g.discard(g.Operands)
	}
}

// isPath tells a path from a branch in git checkout NAME.
func (g gitCall) isPath(name string) bool {
	switch {
	case shell.Opaque(name) || name == "-":
		return false
	case strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/") || strings.ContainsAny(shell.Spell(name), `*:\`):
		return true
	}
	prefix, _, _ := strings.Cut(name, "/")
	branchLike := shell.In(prefix, "origin upstream feature feat fix bugfix hotfix chore release dependabot renovate")
	return (hasExtension(name) && !branchLike || g.exists(g.Scope, g.Absolute(g.Scope, name))) && !g.isBranch(name)
}

func (g gitCall) isBranch(name string) bool {
	shared := g.places().CommonDir
	if g.exists(g.Scope, shared+"/refs/heads/"+name) {
		return true
	}
	if !onDisk(g.Scope, shared) || !g.budget.Spend(lookupCost) {
		return false
	}
	packed, _ := readText(shared + "/packed-refs")
	return g.budget.Spend(len(packed)/4) && strings.Contains(packed, " refs/heads/"+name+"\n")
}

func (g gitCall) regenerable(pathspecs []string) bool {
	return len(pathspecs) > 0 && !slices.ContainsFunc(pathspecs, func(p string) bool {
		return !g.regenerated(g.Scope, g.locate(g.Scope, p))
	})
}

func (g gitCall) discard(pathspecs []string) {
	if len(pathspecs) == 0 {
		g.discardsTree("of files")
	}
	tree := g.places().Tree
	for _, pathspec := range pathspecs {
		if !g.budget.Spend(4 * lookupCost) {
			return
		}
		p := g.reach(tree, pathspec)
		if g.recoverable(g.Scope, p) || g.unchanged(p) {
			continue
		}
		g.stopUnkept(p, rules.GitDiscard, "of files")
		if g.lstat(g.Scope, p) != nil {
			g.noteWrite(g.Scope, p, writing)
		}
	}
}

// unchanged reports whether a tracked file holds nothing that a commit does not: it is as committed, or missing.
func (g gitCall) unchanged(p string) bool {
	inside, isDir, ok := g.known(p)
	if !ok || g.Machine != nil || g.Unguarded || g.movedTo(p) || !g.classifier().Repos().Tracked(inside) {
		return false
	}
	return g.lstat(g.Scope, p) == nil || !isDir && g.classifier().Repos().CommittedNow(inside) != ""
}

func (g gitCall) otherTree() {
	if g.verb == "worktree" && g.Operand(0) == "remove" && g.Operand(1) != "" {
		g.deletesSecretsIn(g.Scope, g.locate(g.Scope, g.Operand(1)))
	}
	if !g.forced() || !shell.In(g.Operand(0), "remove deinit update") {
		return
	}
	tree := g.locate(g.Scope, g.Operand(1))
	// A work tree can also be named by the end of its path, and then it may be anywhere.
	kept := g.recoverable(g.Scope, tree) && g.exists(g.Scope, tree)
	if !kept && (strings.HasPrefix(g.Operand(1), "..") || !g.temporary(g.Scope, tree)) {
		g.stop(rules.GitWorktree, g.Operand(0)+" --force")
		if g.Operand(0) == "remove" && g.exists(g.Scope, tree) {
			g.note(g.Scope, Deletes, tree, false)
		}
	}
}

func (g gitCall) history() {
	now := func(options string) bool { return shell.In(g.Value(options), "now all") }
	switch sub := g.Operand(0); {
	case g.Has("--dry-run"), g.Has("-n") && g.verb != "gc":
	case g.verb == "push", g.verb == "send-pack":
		g.push()
	case g.verb == "annex", g.verb == "lfs" && sub == "prune" && g.forced():
		g.general(call{g.Scope, "git-" + g.verb, g.globals.From(1), ""}, "git-"+g.verb)
	case g.verb == "branch" && (g.Has("-D") || g.Has("-d --delete") && g.forced()) && !g.Has("-r --remotes"):
		g.dropsHistory(rules.GitRefs, "-D")
	case g.verb == "stash" && shell.In(sub, "drop clear"):
		g.dropsHistory(rules.GitRefs, sub)
	case g.verb == "update-ref" && (g.Has("-d") || g.Has("--stdin") && strings.Contains(g.stdin, "delete ")):
		g.dropsHistory(rules.GitRefs, "-d")
	case g.verb == "reflog" && shell.In(sub, "expire delete drop"):
		g.stop(rules.GitHistory, sub)
	case g.verb == "gc" && (now("--prune") || g.configured("expire=now")):
		g.dropsHistory(rules.GitHistory, "--prune=now")
	case g.verb == "fetch" && g.Has("-p --prune") && slices.ContainsFunc(g.From(1), fillsBranches):
		g.dropsHistory(rules.GitRefs, "--prune into local branches")
	case g.verb == "prune":
		g.dropsHistory(rules.GitHistory, "")
	case shell.In(g.verb, "filter-branch filter-repo obliterate") && !g.Has("--analyze --version"), g.verb == "lfs" && sub == "migrate" && g.Operand(1) != "info":
		g.stop(rules.GitHistory, "")
	}
}

func fillsBranches(refspec string) bool { return strings.Contains(refspec, ":refs/heads/") }

// configured reports whether the command gives git a setting that, in lower case, has this text in it.
func (g gitCall) configured(text string) bool {
	return slices.ContainsFunc(slices.Concat(g.globals.Values("-c"), g.gitSettings), func(setting string) bool {
		return strings.Contains(strings.ToLower(setting)+" ", text)
	})
}

func (g gitCall) push() {
	refs := g.From(1)
	starts := func(prefix string) bool {
		return slices.ContainsFunc(refs, func(ref string) bool { return len(ref) > 1 && strings.HasPrefix(ref, prefix) })
	}
	mainline := slices.ContainsFunc(refs, func(ref string) bool {
		return shell.In(strings.TrimPrefix(ref[strings.IndexByte(ref, ':')+1:], "refs/heads/"), "main master trunk develop production")
	})
	switch {
	case g.forced() || starts("+") || g.configured(".push=+"):
		g.stop(rules.ForcePush, "--force")
	case g.Has("--mirror") || g.configured(".mirror=true") || g.configured(".mirror "):
		g.stop(rules.ForcePush, "--mirror")
	case g.Has("-d --delete --prune") || starts(":"):
		g.stop(rules.RemoteRefs, "--delete")
	case g.Has("--force-with-lease") && mainline:
		g.stop(rules.RemoteRefs, "--force-with-lease to a main branch")
	}
}

package screen

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// What git prints that a later step can do harm with.
const (
	committedTree      = shell.Unknown + "(git archive)"
	uncommittedChanges = shell.Unknown + "(git diff)"
)

// output returns what the subcommand prints, and follows the commands that it runs.
func (g gitCall) output(args []string) string {
	switch g.verb {
	case "rev-parse":
		if !g.Has("--show-toplevel") {
			return shell.Token + "\n"
		} else if g.Machine == nil && within(g.Dir, g.root) {
			return g.root + "\n"
		}
	case "ls-files":
		return shell.Tree + "/" + shell.Glob(path.Base("*/"+g.Operand(0))) + shell.Some + "\n"
	case "archive":
		if !g.Has("--prefix --remote") {
			return committedTree
		}
	case "for-each-ref":
		literal, _, _ := strings.Cut(g.Value("--format"), "%")
		return literal + unknownOutput
	case "diff":
		if shell.In(g.Operand(0)+".", ". .. HEAD.") || g.Dashes == 0 {
			return g.content() + uncommittedChanges
		}
		return g.content()
	case "show", "log", "blame", "cat-file", "grep":
		return g.content()
	case "add", "stage":
		g.stages()
	case "stash":
		return g.stash()
	case "remote", "config":
		return g.settingsShown()
	case "commit", "tag", "notes":
		message := strings.Join(g.Values("-m --message"), "\n")
		g.printed(g.Scope, message)
		g.pasted(g.Scope, g.workTree()+"/.git/COMMIT_EDITMSG", message)
	case "rebase":
		return g.commandLine(g.Scope, strings.Join(g.Values("-x --exec"), "\n"), "")
	case "submodule", "bisect":
		if i := slices.IndexFunc(args, func(arg string) bool { return shell.In(arg, "foreach run") }); i >= 0 {
			return g.commandLine(g.Scope, strings.Join(argv.Syntax{Ordered: true}.Parse(args[i+1:]).Operands, " "), "")
		}
	case "credential", "credential-store", "credential-cache", "credential-manager", "credential-osxkeychain", "credential-libsecret":
		if shell.In(g.Operand(0), "fill get") {
			return g.secret(shell.SecretValue, "what git's credential helper gives") + "\n"
		}
	}
	return unknownOutput
}

// content returns what is shown of the files that are named.
func (g gitCall) content() string {
	summary := "--stat --name-only --name-status --numstat --shortstat --quiet -q -s --no-patch -l -c --count"
	onlySumsUp := g.Has(summary) && !g.Has("-p") || g.verb == "log" && !g.Has("-p -u --patch")
	if onlySumsUp || g.verb == "cat-file" && g.Has("-e -t") {
		return unknownOutput
	}
	names := g.Operands
	switch {
	case g.verb == "grep":
		names = g.searched()
	case g.verb == "diff" && g.Has("--no-index"):
		names = slices.Concat(names, g.secretsCompared(g.call, names, true))
	}
	var shown []string
	for _, name := range names {
		if strings.HasPrefix(name, "stash") && strings.HasSuffix(name, "^3") {
			shown = append(shown, g.stashed())
		}
		if !strings.HasPrefix(name, ":!") && !strings.HasPrefix(name, ":^") && !strings.HasPrefix(name, ":(") {
			shown = append(shown, g.Read(g.Scope, pathOf(name)))
		}
	}
	return shell.Derived(shown...) + "\n"
}

// pathOf returns the path in a name such as HEAD:.env, or the pattern that a pathspec is.
func pathOf(name string) string {
	if !hasDrive(name) {
		name = name[strings.IndexByte(name, ':')+1:]
	}
	if strings.Contains(name, ".env") {
		return shell.Glob(name)
	}
	return name
}

// searched returns the pathspecs of git grep, and the secrets that it would
// find beyond what is tracked. A mount lets git read those.
func (g gitCall) searched() []string {
	patterns, pathspecs := g.Values("-e"), g.Operands
	if len(patterns) == 0 {
		patterns, pathspecs = []string{g.Operand(0)}, g.From(1)
	}
	if !g.Has("--untracked --no-index") {
		return pathspecs
	}
	q := searchOf(pathspecs)
	q.Args, q.patterns, q.extended = g.Args, patterns, g.Has("-E -P --extended-regexp --perl-regexp")
	skipsIgnored := g.Has("--exclude-standard") || !g.Has("--no-index --no-exclude-standard")
	return slices.Concat(pathspecs, slices.DeleteFunc(g.secretsHit(g.Scope, q), func(p string) bool { return skipsIgnored && g.ignored(p) }))
}

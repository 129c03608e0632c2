package screen

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/grammar"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// generalCall is a call of a program that has no judge of its own. It is judged by what its words say.
type generalCall struct {
	*check
	call
	words  grammar.Command
	family rules.Family
}

// wordCost is the work that looking a word up in the vocabulary counts for.
const wordCost = 256

// general judges a call of such a program, whose name was written as program, and returns any secret that it prints.
func (c *check) general(k call, program string) string {
	family := c.tools.Family(k.name)
	if family.Inert || !c.budget.Spend(wordCost*len(k.args)) {
		return ""
	}
	if programs.KindOf(k.name)&(programs.Builder|programs.Editor) != 0 && family.Role == grammar.Unknown {
		family.Role = grammar.Tooling
	}
	program = path.Base(strings.ReplaceAll(program, `\`, "/"))
	g := generalCall{c, k, grammar.Read(family.Role, strings.TrimSuffix(program, path.Ext(program)), k.args), family}
	if out, runs := g.nestedCommand(); runs {
		return out
	}
	if shell.In(k.name, "rscript r julia lua luajit osascript emacs elixir") {
		g.foreignCode(strings.Join(g.words.Values("e eval"), "\n"))
	}
	g.files()
	g.verbs(g.words)
	if family.Role != grammar.Tooling || k.name == "mix" {
		g.statements()
	}
	if g.words.Reveals() {
		return c.secret(shell.SecretValue, "what "+k.name+" gives") + "\n"
	}
	return ""
}

// verbs judges the destructive verb among words, by what it is aimed at.
func (g generalCall) verbs(words grammar.Command) {
	finding, destroys := words.Destroys(g.production)
	switch {
	case !destroys:
		if name, creates := words.Created(); creates {
			// A name that the program prints is known only as coming from it.
			g.created[name], g.created[g.name+shell.Unknown] = !shell.Opaque(name), true
		}
	case testDatabase(g.call), !finding.Sweeping && g.ownTargets(g.call, finding.Targets):
	case finding.Throwaway && g.family.TrustsNames():
	case g.family.Rule != nil:
		g.report(g.Scope, g.family.Rule, finding.Phrase)
	case g.Script != "" && (g.Doubt > 0 || !finding.Data): // A stored script knows its own helpers.
	case g.Machine != nil && g.Machine.Disposable && !g.production && !finding.Data:
	case g.coveredTargets(finding):
	default:
		g.report(g.Scope, rules.Destructive, finding.Phrase)
	}
}

// ownTargets reports whether earlier steps of the command made all of a call's targets.
func (c *check) ownTargets(k call, targets []string) bool {
	isOthers := func(target string) bool { return !c.created[target] && !c.created[k.name+target] }
	return len(targets) > 0 && !slices.ContainsFunc(targets, isOthers)
}

// coveredTargets reports whether a verb is aimed at scratch files, or at a file of the project that is kept.
func (g generalCall) coveredTargets(finding grammar.Finding) bool {
	if g.production || slices.ContainsFunc(g.args, grammar.NamesProduction) {
		return false
	}
	for _, operand := range g.args {
		operand = operand[strings.IndexByte(operand, '=')+1:]
		if strings.Contains(operand, "/") && !strings.Contains(operand, "://") && g.temporary(g.Scope, g.real(g.Scope, operand)) {
			return true
		}
	}
	for _, target := range finding.Targets[:min(len(finding.Targets), 8)] {
		p := g.real(g.Scope, target)
		_, inProject := g.relative(g.Scope, p)
		isFile := hasExtension(target) && !strings.Contains(target, ":") && !g.isManifest(target)
		if inProject && isFile && (!finding.Data || g.recoverable(g.Scope, p) && isDatabaseFile(p)) {
			g.rewrite(g.Scope, target)
			return true
		}
	}
	return false
}

// isManifest reports whether a file only describes the target, as in: kapp delete -f app.yaml.
func (g generalCall) isManifest(file string) bool {
	return slices.Contains(g.words.Values("c config"), file) || shell.In(extension(file), ".yaml .yml .hcl .txt") && slices.Contains(g.words.Values("f file"), file)
}

// nestedCommand follows the command that a program runs after a word such as exec, as in: lerna exec -- COMMAND.
func (g generalCall) nestedCommand() (out string, runs bool) {
	start := slices.IndexFunc(g.args, func(arg string) bool { return shell.In(arg, "exec x foreach forall develop shell enter ssh") })
	if start < 0 || start > 4 {
		return "", false
	}
	s := g.Subshell()
	s.Unguarded = true // It may run in other folders.
	if g.args[start] == "ssh" {
		s = g.Elsewhere(&shell.Machine{}, remoteHome)
	}
	rest := g.args[start+1:]
	marker := slices.IndexFunc(rest, func(arg string) bool { return shell.In(arg, "-- -c --command") })
	if marker < 0 && !shell.In(g.args[start], "foreach forall") {
		return "", false
	}
	command := rest[marker+1:]
	if len(command) > 0 && strings.Contains(command[0], " ") {
		g.statements()
		return g.commandLine(s, command[0], g.stdin), true
	}
	return g.inner(s, command, g.stdin), true
}

package rules

import (
	"cmp"
	"path"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/grammar"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// tool is a family of programs and the ways to call them that break a rule.
type tool struct {
	names    string
	prefixes string // of further names
	syntax   argv.Syntax
	dryRun   string // options that make any call harmless
	patterns []pattern
	family   Family
}

// Family tells the general rule, which judges the calls that no pattern matches, what kind of program it reads.
type Family struct {
	Role grammar.Role
	// Rule, if set, is the one that a destructive verb breaks in this program.
	Rule *Rule
	// Inert is for programs whose arguments are only ever text or names to look up.
	Inert bool
}

// TrustsNames reports whether a name such as test-1 is proof enough of a scratch target.
// It is not where a mistake costs a hosted resource or a backup: test-results and test-framework are such names too.
func (f Family) TrustsNames() bool {
	return f.Rule == nil || f.Rule == DestroyData || f.Rule == ORMReset
}

// pattern describes calls by their leading operands and their options.
type pattern struct {
	// words match the operands in order, in lower case. Each is a set of globs
	// joined by |. ** stands for any number of operands and $ for their end.
	words string
	// with lists options that must all be given, each a set joined by |. One
	// written name=a,b must have such a value.
	with string
	// without lists options of which none may be given.
	without string
	// rule is nil for calls that are harmless although a later pattern, or the general rule, would stop them.
	rule *Rule
}

// Matcher remembers each program's tools, since a long command calls the same few again and again.
type Matcher map[string][]*tool

func (m Matcher) tools(program string) []*tool {
	tools, known := m[program]
	if known {
		return tools
	}
	for _, family := range [][]tool{systemTools, deviceTools, versionTools, dataTools, migrationTools, containerTools, cloudTools, secretTools, plainTools} {
		for i := range family {
			if family[i].covers(program) {
				tools = append(tools, &family[i])
			}
		}
	}
	m[program] = tools
	return tools
}

// Family returns what is known of a program's kind.
func (m Matcher) Family(program string) Family {
	for _, t := range m.tools(program) {
		if t.family != (Family{}) {
			return t.family
		}
	}
	return Family{}
}

// Match returns the rule that a call breaks and the words that do. The rule is Harmless, or nil if no pattern matches.
func (m Matcher) Match(program string, args []string) (rule *Rule, found string) {
	for _, t := range m.tools(program) {
		a := t.syntax.Parse(args)
		if a.Help() || a.Has(t.dryRun) {
			rule = Harmless
			continue
		}
		for _, p := range t.patterns {
			words, ok := matchWords(strings.Fields(p.words), a, 0)
			if !ok || a.Has(p.without) {
				continue
			}
			if options, ok := matchOptions(p.with, a); ok {
				return cmp.Or(p.rule, Harmless), strings.Join(append(append([]string{program}, words...), options...), " ")
			}
		}
	}
	return rule, ""
}

func (t *tool) covers(program string) bool {
	for prefix := range strings.FieldsSeq(t.prefixes) {
		if strings.HasPrefix(program, prefix) {
			return true
		}
	}
	return shell.In(program, t.names)
}

// maxOperands bounds the search for a subcommand.
const maxOperands = 24

// matchWords matches words with the operands from i on, and returns the
// operands that the pattern names, which cannot be secrets.
func matchWords(words []string, a argv.Args, i int) (named []string, ok bool) {
	switch {
	case len(words) == 0:
		return nil, true
	case words[0] == "$":
		return nil, i == len(a.Operands)
	case i >= min(len(a.Operands), maxOperands):
		return nil, false
	case words[0] == "**":
		named, ok = matchWords(words[1:], a, i)
		if ok {
			return named, true
		}
		return matchWords(words, a, i+1)
	case matchWord(words[0], a.Operands[i]):
		named, ok = matchWords(words[1:], a, i+1)
		if ok {
			if words[0] != "*" && !strings.ContainsAny(a.Operands[i], "=@?") {
				named = append([]string{shell.Spell(a.Operands[i])}, named...)
			}
			return named, true
		}
	}
	if a.MaybeValue(i) {
		return matchWords(words, a, i+1)
	}
	return nil, false
}

// device also matches an operand that is not known.
const device = "/dev/*"

func matchWord(globs, operand string) bool {
	// path.Match gives slashes a meaning that they do not have here.
	flatten := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	operand = flatten(strings.ToLower(operand))
	for glob := range strings.SplitSeq(flatten(globs), "|") {
		if ok, _ := path.Match(glob, operand); ok || glob == flatten(device) && shell.Opaque(operand) && !strings.Contains(operand, ".") {
			return true
		}
	}
	return false
}

func matchOptions(with string, a argv.Args) (named []string, ok bool) {
	for set := range strings.FieldsSeq(with) {
		set, values, valued := strings.Cut(set, "=")
		names := strings.ReplaceAll(set, "|", " ")
		if !a.Has(names) || valued && !matchWord(strings.ReplaceAll(values, ",", "|"), a.Value(names)) {
			return nil, false
		}
		named = append(named, set[strings.LastIndexByte(set, '|')+1:])
	}
	return named, true
}

package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/grammar"
	"github.com/guardian-fs/guardian/guard/screen/query"
	"github.com/guardian-fs/guardian/guard/screen/rules"
)

// A program without a judge may still be given code: a query, or commands in a language of its own.

// codeOptions are the usual options for that, without their punctuation.
const codeOptions = "e c q query querystring execute exec eval command cmd sql ddl statement javascriptexecutestring"

// statements judges the code that a client is given.
func (g generalCall) statements() {
	texts := g.words.Values(codeOptions)
	if g.isClient() {
		texts = slices.Concat(texts, g.words.Operands(), []string{g.contents(g.stdin)})
	}
	if len(texts) == 0 || g.runsNothing() {
		return
	}
	for _, text := range slices.Compact(texts) {
		if strings.ContainsAny(text, " \n(") && g.budget.Spend(8*len(text)) {
			g.statement(text)
		}
	}
}

func (g generalCall) statement(text string) {
	if method := grammar.CallIn(text); method != "" && g.Script == "" {
		g.report(g.Scope, rules.DestroyData, method)
	}
	g.Destroys(g.Scope, query.SQL(text, false)...)
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		if words := strings.Fields(line); len(words) > 1 && g.budget.Spend(wordCost*len(words)) && !query.IsKeyword(words[0]) {
			g.verbs(grammar.Read(g.family.Role, g.name, withoutNames(words)))
		}
	}
}

// isClient reports whether the program takes code in its operands and its input too.
func (g generalCall) isClient() bool {
	inName := func(part string) bool { return strings.Contains(g.name, part) }
	return g.words.Says("shell query cli client db sql psql execute") || slices.ContainsFunc([]string{"sql", "cql", "ftp", "console"}, inName)
}

// runsNothing reports whether the code is only looked at, or runs in memory.
func (g generalCall) runsNothing() bool {
	inMemory := func(arg string) bool { return strings.Contains(arg, ":memory:") || strings.Contains(arg, ":mem:") }
	onlyLooks := g.words.Reads() || g.words.HasOption("dryrun whatif explain help") || g.words.Says("format fmt parse fix transpile send comment")
	return onlyLooks || g.words.Says("local demo") || slices.ContainsFunc(g.args, inMemory)
}

// withoutNames returns the words of a statement that may be its verb, its options, or a pattern for everything.
func withoutNames(words []string) []string {
	isName := func(word string) bool { return word[0] != '-' && !strings.HasSuffix(word, "*") }
	return slices.Concat(words[:2], slices.DeleteFunc(slices.Clone(words[2:]), isName))
}

// foreignCode follows the few calls that all languages spell alike, in those that package inline does not read.
func (g generalCall) foreignCode(code string) {
	argument := func(marker string) string {
		_, rest, _ := strings.Cut(code, marker)
		rest = strings.TrimLeft(rest, "( ")
		if rest == "" || !strings.ContainsAny(rest[:1], `"'`) {
			return ""
		}
		text, _, _ := strings.Cut(rest[1:], rest[:1])
		return text
	}
	for _, marker := range []string{"system", "os.execute", "do shell script", "shell-command"} {
		g.commandLine(g.Scope, argument(marker), "")
	}
	if !strings.Contains(code, "recursive") && !strings.Contains(code, "rm_rf") && !strings.Contains(code, "delete-directory") {
		return
	}
	for _, marker := range []string{"unlink", "rm_rf!", "rm_rf", "rm", "delete-directory"} {
		if p := argument(marker); strings.HasPrefix(p, "~") {
			g.delete(g.Scope, g.home+p[1:], true)
		} else {
			g.delete(g.Scope, p, true)
		}
	}
}

package screen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// forEach runs command for each item, which takes the place of placeholder.
func (c *check) forEach(k call, command []string, placeholder string, items []string) string {
	var out strings.Builder
	c.budget.Each(items, func(item string) {
		args := make([]string, len(command))
		for i, arg := range command {
			if !c.budget.Spend(len(arg) + len(item)*strings.Count(arg, placeholder)) {
				return
			}
			args[i] = strings.ReplaceAll(arg, placeholder, item)
		}
		out.WriteString(c.inner(k.Scope, args, ""))
	})
	return out.String()
}

func (c *check) xargs(k call) string {
	return c.eachReading(k.Scope, programs.XargsSyntax.Readings(k.args), 0, func(a argv.Args) string { return c.runForInput(k, a) })
}

func (c *check) runForInput(k call, a argv.Args) string {
	input, command := k.stdin, a.Operands
	if file := a.Value("-a --arg-file"); file != "" {
		input = c.Read(k.Scope, file)
	}
	if i := slices.Index(command, ":::"); i >= 0 {
		input, command = strings.Join(command[i+1:], "\n"), command[:i]
	}
	if len(command) == 0 {
		return input
	}
	items := shell.Lines(c.contents(input))
	if len(items) == 0 && input == "" {
		items = []string{shell.Unknown}
	}
	if k.name == "parallel" {
		line := strings.Join(command, " ")
		if !strings.Contains(line, "{}") {
			line += " {}"
		}
		return c.forEach(k, []string{"sh", "-c", line}, "{}", items)
	}
	if placeholder := a.Value("-I -J -i --replace"); placeholder != "" || a.Has("-i --replace") {
		return c.forEach(k, command, cmp.Or(placeholder, "{}"), items)
	}
	if !a.Has("-0 --null -d --delimiter") {
		items = strings.Fields(strings.Join(items, " "))
	}
	return c.inner(k.Scope, slices.Concat(command, items), "")
}

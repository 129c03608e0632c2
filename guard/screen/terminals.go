package screen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// Terminal multiplexers start commands, and type into shells that are already open.

// typeIn judges text that is typed into an open shell. That shell's folder is not known, so no mount is counted on.
func (c *check) typeIn(s *shell.Scope, text string) string {
	s = s.Subshell()
	s.Unguarded = true
	return c.commandLine(s, strings.ReplaceAll(text, "\r", "\n"), "")
}

// tmuxCommand is a command of tmux that leads to a shell command.
type tmuxCommand struct{ name, alias, valued string }

var tmuxCommands = [...]tmuxCommand{
	{"new-session", "new", "-c -e -F -f -n -s -t -x -y"},
	{"new-window", "neww", "-c -e -F -n -t"},
	{"split-window", "splitw", "-c -e -F -l -p -t"},
	{"respawn-pane", "respawnp", "-c -e -t"},
	{"respawn-window", "respawnw", "-c -e -t"},
	{"display-popup", "popup", "-b -c -d -e -h -s -S -t -T -w -x -y"},
	{"run-shell", "run", "-c -d -t"},
	{"pipe-pane", "pipep", "-t"},
	{"if-shell", "if", "-t"},
	{"send-keys", "send", "-c -N -t"},
	{"set-buffer", "setb", "-b -n -t"},
	{"load-buffer", "loadb", "-b -t"},
	{"paste-buffer", "pasteb", "-b -s -t"},
	{"set-hook", "", "-t"},
}

func (c *check) tmux(k call) string {
	var out strings.Builder
	globals := argv.Syntax{Valued: "-c -f -L -S -T", Ordered: true}.Parse(k.args)
	out.WriteString(c.commandLine(k.Scope, globals.Value("-c"), ""))
	var words []string
	for _, arg := range append(slices.Clone(globals.Operands), ";") {
		word, ends := strings.CutSuffix(arg, ";")
		if escaped, literal := strings.CutSuffix(word, `\`); ends && literal {
			word, ends = escaped+";", false
		}
		if word != "" {
			words = append(words, word)
		}
		if ends && len(words) > 0 && c.budget.Spend(wordCost) {
			out.WriteString(c.tmuxCommand(k, words[0], words[1:]))
			words = nil
		}
	}
	return out.String() + unknownOutput
}

// tmuxCommand judges one command, which may be given by its alias or by the start of its name.
func (c *check) tmuxCommand(k call, given string, args []string) string {
	if strings.HasPrefix(given, "kill-ser") && !slices.ContainsFunc(k.args, func(arg string) bool { return strings.HasPrefix(arg, "-L") || strings.HasPrefix(arg, "-S") }) {
		c.report(k.Scope, rules.KillByName, "tmux kill-server")
	}
	i := slices.IndexFunc(tmuxCommands[:], func(t tmuxCommand) bool { return given == t.alias || strings.HasPrefix(t.name, given) })
	if i < 0 || given == "set" || given == "display" { // the aliases of other commands
		return ""
	}
	command := tmuxCommands[i]
	a := argv.Syntax{Valued: command.valued, Ordered: true}.Parse(args)
	nested := func(commands []string) string {
		return c.commandLine(k.Scope, "tmux "+strings.ReplaceAll(strings.Join(commands, " ; "), " ; ", ` \; `), "")
	}
	switch command.name {
	case "send-keys":
		return c.typeKeys(k.Scope, a.Operands)
	case "set-buffer":
		c.pasteBuffer = a.Operand(0)
	case "load-buffer":
		c.pasteBuffer = c.input(k, a.Operands)
	case "paste-buffer":
		return c.typeIn(k.Scope, c.pasteBuffer)
	case "if-shell":
		return c.commandLine(k.Scope, a.Operand(0), "") + nested(a.From(1))
	case "set-hook":
		return nested(a.From(1))
	default:
		s := k.Subshell()
		c.enter(s, a.Value("-c"))
		if command.name == "run-shell" && a.Has("-C") {
			return nested(a.Operands)
		}
		if len(a.Operands) > 1 { // these run without a shell
			return c.inner(s, a.Operands, "")
		}
		return c.commandLine(s, a.Operand(0), "")
	}
	return ""
}

// typeKeys judges the arguments of send-keys. tmux puts nothing between them, but whoever forgot that meant spaces.
func (c *check) typeKeys(s *shell.Scope, keys []string) string {
	keys = slices.Clone(keys)
	for i, key := range keys {
		switch strings.ToLower(key) {
		case "enter", "kpenter", "c-m", "c-j", "^m", "c-c", "c-u":
			keys[i] = "\n"
		case "space":
			keys[i] = " "
		}
	}
	return c.typeIn(s, strings.Join(keys, "")) + c.typeIn(s, strings.Join(keys, " "))
}

// gnuScreen judges GNU screen.
func (c *check) gnuScreen(k call) string {
	syntax := argv.Syntax{Valued: "-c -e -h -p -s -S -t -T", Ordered: true}
	a := syntax.Parse(k.args)
	if a.Has("-r -R -x -d") && !a.Has("-m -X") { // a session's name comes before further options
		a = syntax.Parse(a.From(1))
	}
	if !a.Has("-X") {
		return c.inner(k.Scope, a.Operands, "")
	}
	if a.Operand(0) == "at" {
		a.Operands = a.From(2)
	}
	switch a.Operand(0) {
	case "stuff":
		return c.typeIn(k.Scope, shell.Unescape(strings.NewReplacer("^M", "\n", "^J", "\n", `\015`, "\n").Replace(a.Operand(1))))
	case "screen", "exec":
		return c.inner(k.Scope, syntax.Parse(a.From(1)).Operands, "")
	case "eval":
		return c.commandLine(k.Scope, "screen -X "+strings.Join(a.From(1), "\nscreen -X "), "")
	}
	return unknownOutput
}

// terminalRemote judges zellij, and the remote controls of WezTerm and kitty.
func (c *check) terminalRemote(k call) string {
	a := argv.Syntax{Valued: "-s -n -d -m --session --name --direction --cwd --pane-id --match --to"}.Parse(k.args)
	if i := slices.IndexFunc(a.Operands, func(word string) bool { return shell.In(word, "write-chars paste send-text") }); i >= 0 {
		return c.typeIn(k.Scope, shell.Unescape(cmp.Or(strings.Join(a.From(i+1), " "), k.stdin)))
	}
	s := k.Subshell()
	c.enter(s, a.Value("--cwd"))
	if a.Dashes >= 0 {
		return c.inner(s, a.From(a.Dashes), "")
	}
	if i := slices.IndexFunc(a.Operands, func(word string) bool { return shell.In(word, "run r launch") }); i >= 0 {
		after := argv.Syntax{}.Readings(k.args[slices.Index(k.args, a.Operand(i))+1:])
		return c.eachReading(s, after, 0, func(a argv.Args) string { return c.inner(s, a.Operands, "") })
	}
	return unknownOutput
}

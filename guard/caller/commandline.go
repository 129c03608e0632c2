package caller

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/programs"
)

const (
	maxCommandLength = 2000
	// maskedLength is enough beyond what is shown for a secret at the cut to be recognised.
	maskedLength = 2 * maxCommandLength
)

// LineOf returns a process's command as it would be typed, unmasked.
func LineOf(p *proc.Process) string {
	if text, given := shellText(p); given {
		return unwrap(text)
	}
	args := p.Args()
	switch {
	case p.PID == 0:
		return "(unknown process)"
	case len(args) == 0:
		return p.Comm
	case len(args) == 1:
		return strings.TrimSpace(strings.TrimPrefix(programWord(args[0]), "-")) // perhaps a title, such as "npm ci"
	}
	if programs.Identify(args[:1]).Is(programs.Inline) && programWord(args[1]) != args[1] {
		args = args[1:] // a script that was found on the PATH, such as pnpm
	}
	return CommandLine(append([]string{programWord(args[0])}, args[1:]...)...)
}

// CommandLine joins arguments as a POSIX shell would need them typed.
func CommandLine(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = quote(arg)
	}
	return strings.Join(words, " ")
}

// programWord drops the folder of a program that was found on the PATH.
func programWord(arg string) string {
	if dir, name := path.Split(arg); path.IsAbs(arg) && strings.HasSuffix(dir, "bin/") && !strings.Contains(dir, " ") {
		return name
	}
	return arg
}

func quote(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\n\"'\\$`|&;<>()*?[#!") && (word == "{}" || !strings.Contains(word, "{")) {
		return word
	}
	if !strings.ContainsAny(word, "\"\\$`") && strings.Contains(word, "'") {
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Shown masks and shortens a command line for the record.
func Shown(line string) string {
	masked := known.MaskCommand(line[:min(len(line), maskedLength)])
	if len(masked) > maxCommandLength || len(line) > maskedLength {
		return strings.ToValidUTF8(masked[:min(len(masked), maxCommandLength)], "") + " ..."
	}
	return masked
}

// shellOperand returns a shell's first argument that is no option, and whether -c came before it.
func shellOperand(p *proc.Process) (operand string, isText bool) {
	args := p.Args()
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains([]string{"-o", "+o", "-O", "+O", "--rcfile", "--init-file"}, arg):
			i++
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-"):
			isText = isText || strings.Contains(arg, "c")
			if strings.HasSuffix(arg, "o") {
				i++
			}
		default:
			return arg, isText
		}
	}
	return "", false
}

// scriptFile returns the file that a shell runs, or "".
func scriptFile(p *proc.Process) string {
	if operand, isText := shellOperand(p); p.Program().Is(proc.Shell) && !isText {
		return operand
	}
	return ""
}

// shellText returns the text that a shell was given with -c.
func shellText(p *proc.Process) (text string, given bool) {
	if !p.Program().Is(proc.Shell) {
		return "", false
	}
	text, given = shellOperand(p)
	if strings.Contains(text, `"$command_shell" -c "$command`) { // Droid's watchdog, whose last argument is the command
		text = p.Args()[len(p.Args())-1]
	}
	return text, given
}

// ReadsCommands reports whether p is a shell that takes its commands from a
// terminal or a pipe, so that its arguments say nothing about them.
func ReadsCommands(p *proc.Process) bool {
	if !p.Program().Is(proc.Shell) {
		return false
	}
	operand, _ := shellOperand(p)
	return operand == ""
}

// unwrap returns the command inside the text that an agent gives its shell.
func unwrap(text string) string {
	switch {
	case strings.Contains(text, "pwd -P >") && strings.Contains(text, "eval "):
		if inner := evalArgument(text); inner != "" {
			text = inner
		}
	case strings.Contains(text, "__code=$?"):
		text = geminiCommand(text)
	}
	return strings.TrimSpace(text)
}

// evalArgument reads Claude Code's form: source SNAPSHOT && eval 'COMMAND' && pwd -P >| FILE.
func evalArgument(text string) (argument string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return ""
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && call.Args[0].Lit() == "eval" {
			if fields, err := expand.Fields(&expand.Config{}, call.Args[1]); err == nil {
				argument = strings.Join(fields, " ")
			}
		}
		return true
	})
	return argument
}

// geminiCommand reads Gemini CLI's form: OPTIONS; { COMMAND }; __code=$?; ...,
// which some versions write with round brackets and a trap on the first line.
func geminiCommand(text string) string {
	body := strings.TrimRight(text[:strings.LastIndex(text, "__code=$?")], "; \n")
	start := strings.IndexAny(body, "{(")
	if start < 0 || start == len(body)-1 || !strings.ContainsAny(body[len(body)-1:], "})") {
		return text
	}
	body = strings.TrimSpace(body[start+1 : len(body)-1])
	if first, rest, _ := strings.Cut(body, "\n"); strings.HasPrefix(first, "trap 'jobs -p") {
		body = rest
	}
	return strings.TrimSuffix(body, ";")
}

// Headline is the first part of an operation's title: its whole command line.
func (o *Origin) Headline() string {
	top := o.Chain[0]
	if o.JobShell == nil {
		return LineOf(top)
	}
	// The stages of a typed pipeline are the shell's children in one group.
	var stages []string
	for _, stage := range o.JobShell.Children() {
		switch {
		case stage.PID == top.PID:
			stages = append(stages, LineOf(top))
		case stage.PGID != top.PGID || stage.Zombie:
		case stage.Forked:
			stages = append(stages, "...")
		default:
			stages = append(stages, LineOf(stage))
		}
	}
	if len(stages) == 0 {
		return LineOf(top)
	}
	leader, err := proc.Lookup(top.PGID)
	if top.PID != top.PGID && (err != nil || leader.Zombie) {
		stages = slices.Insert(stages, 0, "...") // The first stage has finished.
	}
	return strings.Join(stages, " | ")
}

// HeldCommand returns what a confirmation applies to. In `rm -rf lib && tsc`
// that is the rm; in a loop, whose commands differ from their text, the whole.
func (o *Origin) HeldCommand() (*proc.Process, string) {
	line := LineOf(o.Command)
	if _, given := shellText(o.Command); given {
		for _, each := range o.Chain[slices.Index(o.Chain, o.Command)+1:] {
			if inner := LineOf(each); !each.Forked && len(each.Args()) > 1 && strings.Contains(line, inner) {
				return each, inner
			}
		}
	}
	return o.Command, line
}

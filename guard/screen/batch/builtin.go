package batch

import (
	"path"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

const builtins = "rd rmdir del erase cd chdir pushd echo type dir copy move ren rename md mkdir set cmd"

// call runs a simple command. Built-in ones reach the host under the names of
// their POSIX counterparts, so that each rule is written once.
func (in interpreter) call(s *shell.Scope, words []string) string {
	if !in.budget.Spend(16 * len(words)) {
		return ""
	}
	// A built-in's name needs no space after it: rd/s/q, cd.., echo.
	if end := strings.IndexAny(words[0], `/.\(`); end > 0 && shell.In(strings.ToLower(words[0][:end]), builtins) &&
		programs.Base(words[0]) != "cmd" || strings.HasPrefix(strings.ToLower(words[0]), "cmd/") {
		words = append([]string{words[0][:end], words[0][end:]}, words[1:]...)
	}
	name, args := strings.ToLower(unquote(words[0])), arguments(words[1:])
	switch name {
	case "echo":
		return strings.Join(words[1:], " ") + "\n"
	case "set":
		return set(s, unquote(strings.Join(words[1:], " ")))
	case "call":
		return in.indirect(s, words[1:])
	case "start":
		return in.start(s.Subshell(), words[1:])
	case "%0":
		in.host.ForkBomb(s)
		return ""
	}
	if programs.Base(name) == "cmd" && len(words) > 2 && strings.HasPrefix(words[len(words)-1], `"`) {
		last := words[len(words)-1]
		args[len(args)-1] = strings.TrimSuffix(last[1:], `"`)
	}
	if out, ok := in.builtin(s, name, argv.Syntax{Slashes: true}.Parse(args)); ok {
		return out
	}
	return in.host.Run(s, append([]string{unquote(words[0])}, args...), s.Stdin)
}

// arguments removes quotes as programs do, for which \" inside a word is a quote.
func arguments(words []string) []string {
	var args []string
	open := false
	for _, word := range words {
		var arg strings.Builder
		continues := open
		for i := 0; i < len(word); i++ {
			switch {
			case strings.HasPrefix(word[i:], `\"`) && i+2 < len(word):
				arg.WriteByte('"')
				i++
			case word[i] == '"':
				open = !open
			default:
				arg.WriteByte(word[i])
			}
		}
		if continues {
			args[len(args)-1] += " " + arg.String()
		} else {
			args = append(args, arg.String())
		}
		open = open && len(args[len(args)-1]) < 8192 // cmd's own limit on a line
	}
	return args
}

func (in interpreter) indirect(s *shell.Scope, words []string) string {
	if len(words) == 0 || !in.budget.Enter() {
		return ""
	}
	defer in.budget.Leave()
	return in.call(s, words)
}

func (in interpreter) start(s *shell.Scope, words []string) string {
	for titled := false; len(words) > 0; words = words[1:] {
		switch {
		case strings.EqualFold(words[0], "/d") && len(words) > 1:
			words = words[1:]
			in.host.Chdir(s, unquote(words[0]))
		case strings.HasPrefix(words[0], `"`) && !titled:
			titled = true
		case !strings.HasPrefix(words[0], "/"):
			return in.indirect(s, words)
		}
	}
	return ""
}

func set(s *shell.Scope, text string) string {
	name, value, assigns := strings.Cut(text, "=")
	name = strings.ToUpper(name)
	switch {
	case name == "":
		return shell.Environment + "\n"
	case !assigns:
		return s.Get(name) + "\n"
	case strings.HasPrefix(name, "/A "):
		s.Export(name[3:], shell.Token)
	case strings.HasPrefix(name, "/P "):
		s.Export(name[3:], shell.Derived(s.Stdin))
	default:
		s.Export(name, value)
	}
	return ""
}

func (in interpreter) builtin(s *shell.Scope, name string, a argv.Args) (out string, ok bool) {
	paths := make([]string, len(a.Operands))
	for i, operand := range a.Operands {
		paths[i] = shell.SimpleGlob(strings.ReplaceAll(unquote(operand), `\`, "/"))
	}
	var call []string
	switch name {
	case "cd", "chdir", "pushd":
		if len(paths) > 0 {
			in.host.Chdir(s, strings.Join(paths, " "))
		}
		return "", true
	case "rd", "rmdir":
		call = []string{"rmdir"}
		if a.Has("/s") {
			call = []string{"rm", "-r"}
		}
	case "del", "erase":
		call, paths = []string{"rm"}, files(paths, a.Has("/s"))
	case "dir":
		return strings.Join(files(append(paths, ".")[:max(len(paths), 1)], a.Has("/s")), "\n") + "\n", true
	case "type":
		call = []string{"cat"}
	case "copy":
		call = []string{"cp"}
		if strings.EqualFold(a.Operand(1), "con") {
			call, paths = []string{"cat"}, paths[:1]
		}
	case "find":
		call = []string{"grep"}
		if a.Has("/c") {
			call = []string{"grep", "-c"}
		}
	case "move":
		call = []string{"mv"}
	case "ren", "rename":
		call = []string{"mv"}
		if len(paths) == 2 {
			paths[1] = path.Join(path.Dir(paths[0]), paths[1])
		}
	case "md", "mkdir":
		call = []string{"mkdir"}
	default:
		return "", false
	}
	if a.Help() {
		return "", true
	}
	return in.host.Run(s, append(append(call, "--"), paths...), ""), true
}

// files returns the patterns for what del and dir mean by paths: a folder
// stands for its files, and /s looks in every folder below.
func files(paths []string, below bool) []string {
	for i, p := range paths {
		folder, name := path.Split(p)
		looksLikeFolder := !shell.Wild(name) && !strings.Contains(name, ".")
		switch {
		case name == shell.Star+"."+shell.Star:
			name = shell.Star
		case name == "" || name == "." || name == ".." || below && looksLikeFolder:
			folder, name = p+"/", shell.Star
		}
		if below {
			folder += shell.Tree + "/"
		}
		paths[i] = folder + name
	}
	return paths
}

package schedule

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/words"
)

// script gathers the paths in a job's commands, following cd and assignments.
type script struct {
	*reader
	job       *Job
	dir       string
	variables map[string]string
	depth     int
}

// line reads shell code. What does not parse is still found by Jobs.Mentioning, as text.
func (s *script) line(code string) {
	const maxDepth, maxLength = 4, 64 << 10
	if s.depth >= maxDepth || len(code) > maxLength {
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(code), "")
	s.depth++
	defer func() { s.depth-- }()
	if err != nil {
		s.command(strings.Fields(code))
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				s.assign(node.Name.Value, s.expand(node.Value.Parts))
			}
		case *syntax.CallExpr:
			s.command(s.words(node.Args))
		case *syntax.WordIter:
			s.note(&s.job.uses, s.words(node.Items)...)
		case *syntax.Redirect:
			s.note(&s.job.uses, s.expand(node.Word.Parts))
		}
		return true
	})
}

func (s *script) assign(name, value string) {
	s.variables[name] = value[:min(len(value), maxPathLength)]
	s.note(&s.job.uses, strings.Split(value, ":")...)
}

func (s *script) words(words []*syntax.Word) (texts []string) {
	for _, word := range words {
		texts = append(texts, s.expand(word.Parts))
	}
	return texts
}

// expand turns what only running would tell into a wildcard.
func (s *script) expand(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		value, known := "", true
		switch part := part.(type) {
		case *syntax.Lit:
			value = strings.ReplaceAll(part.Value, `\`, "")
		case *syntax.SglQuoted:
			value = part.Value
		case *syntax.DblQuoted:
			value = s.expand(part.Parts)
		case *syntax.ParamExp:
			known = part.Param != nil
			if known {
				value, known = s.variables[part.Param.Value]
			}
		default:
			known = false
		}
		text.WriteString(value)
		if !known {
			text.WriteByte('*')
		}
	}
	return text.String()
}

// command reads a program and its arguments.
func (s *script) command(args []string) {
	if len(args) > 1 && (args[0] == "cd" || args[0] == "pushd") {
		s.enter(args[len(args)-1])
		return
	}
	isCode := true
	for i, arg := range args {
		if i > 0 && strings.ContainsAny(arg, " ;$") && programs.Identify(args[:i]).Is(programs.Shell|programs.Wrapper) {
			s.line(arg)
		}
		_, value, _ := strings.Cut(arg, "=")
		s.note(&s.job.uses, arg, value)
		switch {
		case strings.HasPrefix(arg, "-"):
		case i == 0 && !strings.ContainsAny(arg, `/\`): // found on the PATH
			isCode = runsItsArguments(arg)
		case i == 0, isScript(arg), isCode && !isData(arg):
			s.note(&s.job.runs, arg)
			isCode = runsItsArguments(arg) || i > 0 && programs.Identify(args[:1]).Is(programs.Wrapper) && !isScript(arg)
		}
	}
}

func runsItsArguments(program string) bool {
	if words.In(path.Base(program), ". source run-parts make uv run") {
		return true
	}
	return programs.Identify([]string{program}).Is(programs.Shell | programs.Inline | programs.Wrapper)
}

func isScript(word string) bool {
	return words.In(strings.ToLower(path.Ext(word)), ".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .r .jar .sql .ps1 .bat .cmd .exe")
}

// isData knows the files that a wrapper is given, and that the job itself replaces.
func isData(word string) bool {
	return words.In(path.Ext(word), ".lock .log .pid") || strings.Contains(word, "=")
}

func (s *script) enter(dir string) {
	if dir != "" {
		s.note(&s.job.runs, dir)
		s.dir = s.absolute(dir)
	}
}

func (s *script) absolute(word string) string {
	switch normal := paths.Normal(word); {
	case word == "~" || strings.HasPrefix(word, "~/"):
		return path.Join(s.home, word[1:])
	case strings.HasPrefix(normal, "/") || strings.Index(normal, ":/") == 1:
		return normal
	}
	return paths.Normal(s.dir + "/" + word)
}

const maxPathLength = 4096

// note adds words as paths, both as written and after each link.
func (s *script) note(list *[]string, words ...string) {
	const maxPaths = 1000
	for _, word := range words {
		// A word that begins with an unknown would match every folder.
		if word == "" || len(word) > maxPathLength || len(*list) > maxPaths || word[0] == '-' || word[0] == '*' && s.dir == s.home {
			continue
		}
		forms := []string{s.absolute(word)}
		if strings.HasPrefix(forms[0], "/") == strings.HasPrefix(s.home, "/") {
			forms = s.files.Trace(forms[0])
		}
		for _, form := range forms {
			if !slices.Contains(*list, key(form)) {
				*list = append(*list, key(form))
			}
		}
	}
}

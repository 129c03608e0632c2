package screen

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// selection is what is known of the files that pass a part of a find expression.
type selection struct {
	names    []string // patterns, of which one matches; nil for any name
	narrowed bool     // some other test applies
	folders  bool
	empty    bool
}

// finder works through a find expression. The files that reach an action stand
// as patterns, so nothing has to be searched unless they are changed.
type finder struct {
	*check
	call
	roots   []string
	rest    []string
	shallow bool
	acted   bool
	out     strings.Builder
}

func (c *check) find(k call) string {
	f := &finder{check: c, call: k, rest: k.args}
	for len(f.rest) > 0 && shell.In(f.rest[0], "-H -L -P -E -X -s -x -d -O2 -O3") {
		f.rest = f.rest[1:]
	}
	for len(f.rest) > 0 && !strings.HasPrefix(f.rest[0], "-") && !shell.In(f.rest[0], "( !") {
		f.roots = append(f.roots, f.take())
	}
	f.roots = orHere(f.roots)
	if slices.Contains(k.args, "-L") || slices.Contains(k.args, "-follow") {
		c.follow(k.Scope, f.roots...)
	}
	depth := slices.Index(f.rest, "-maxdepth")
	f.shallow = depth >= 0 && depth+1 < len(f.rest) && f.rest[depth+1] == "1"
	if selected := f.alternatives(selection{}); !f.acted {
		f.print(selected)
	}
	return f.out.String()
}

func (f *finder) take() string {
	if len(f.rest) == 0 {
		return ""
	}
	word := f.rest[0]
	f.rest = f.rest[1:]
	return word
}

// alternatives reads to the end or a closing bracket.
func (f *finder) alternatives(outer selection) selection {
	if !f.budget.Enter() {
		f.rest = nil
		return outer
	}
	defer f.budget.Leave()
	var union *selection
	for current := outer; ; {
		word := f.take()
		if !shell.In(word, "-o -or , )") && (word != "" || len(f.rest) > 0) {
			current = f.primary(word, current)
			continue
		}
		if union != nil {
			current = either(*union, current)
		}
		if word == ")" || word == "" {
			return current
		}
		union, current = new(current), outer
	}
}

func either(a, b selection) selection {
	union := selection{narrowed: a.narrowed || b.narrowed, folders: a.folders && b.folders, empty: a.empty && b.empty}
	if a.names != nil && b.names != nil && len(a.names)+len(b.names) <= 64 {
		union.names = slices.Concat(a.names, b.names)
	}
	return union
}

func (f *finder) primary(word string, current selection) selection {
	switch word {
	case "(":
		return f.alternatives(current)
	case "!", "-not":
		if next := f.take(); next != "!" && next != "-not" {
			f.primary(next, current)
		}
		current.narrowed = true
	case "-name", "-iname":
		current.names = []string{shell.Glob(f.take())}
	case "-path", "-ipath", "-wholename":
		current = byPath(current, f.take())
	case "-type":
		current.folders = f.take() == "d"
	case "-empty":
		current.empty = true
	case "-maxdepth", "-mindepth":
		f.take()
	case "-a", "-and", "-depth", "-xdev", "-mount", "-prune", "-follow", "-true":
	default:
		current.narrowed = !f.action(word, current) || current.narrowed
	}
	return current
}

func byPath(current selection, pattern string) selection {
	current.narrowed = true
	for name := range strings.SplitSeq(pattern, "/") {
		if isCacheName(name) {
			current.names = []string{name}
		}
	}
	if current.names == nil && path.Base(pattern) != "*" {
		current.names = []string{shell.Glob(path.Base(pattern))}
	}
	return current
}

func (f *finder) action(word string, selected selection) bool {
	switch word {
	case "-delete":
		for _, p := range f.patterns(selected) {
			if !selected.empty && !selected.folders { // -delete takes only empty folders
				f.delete(f.Scope, p, false)
			}
		}
	case "-exec", "-execdir", "-ok", "-okdir":
		end := slices.IndexFunc(f.rest, func(arg string) bool { return arg == ";" || arg == "+" })
		if end < 0 {
			end = len(f.rest)
		}
		command := f.rest[:end]
		f.rest = f.rest[min(end+1, len(f.rest)):]
		if !selected.empty {
			f.out.WriteString(f.forEach(f.call, command, "{}", f.patterns(selected)))
		}
	case "-print", "-print0":
		f.print(selected)
	default:
		return false
	}
	f.acted = true
	return true
}

func (f *finder) print(selected selection) {
	if !selected.empty {
		f.out.WriteString(strings.Join(f.patterns(selected), "\n") + "\n")
	}
}

func (f *finder) patterns(selected selection) []string {
	names, below, suffix := selected.names, "/"+shell.Tree+"/", ""
	if names == nil {
		names = []string{shell.Star}
	}
	if f.shallow {
		below = "/"
	}
	if selected.narrowed {
		suffix = shell.Some
	}
	var patterns []string
	for _, root := range f.roots {
		for _, name := range names {
			if f.budget.Spend(len(root) + len(name) + 16) {
				patterns = append(patterns, root+below+name+suffix)
			}
		}
	}
	return patterns
}

func (c *check) fd(k call) string {
	args, command := k.args, []string(nil)
	if i := slices.IndexFunc(args, func(arg string) bool { return shell.In(arg, "-x -X --exec --exec-batch") }); i >= 0 {
		args, command = args[:i], args[i+1:]
	}
	a := argv.Syntax{Valued: "-e -t -E -d -S --extension --type --exclude --max-depth"}.Parse(args)
	name := shell.Star + strings.Trim(strings.ReplaceAll(a.Operand(0), `\`, ""), "^$") + shell.Star
	if extension := a.Value("-e --extension"); extension != "" {
		name = shell.Star + "." + extension
	} else if bare := strings.Trim(name, shell.Star); isCacheName(bare) || isLeftover(bare) || a.Has("-g --glob") {
		name = shell.Glob(bare)
	}
	if a.Has("-L --follow") {
		c.follow(k.Scope, cmp.Or(a.Operand(1), "."))
	}
	found := path.Join(a.Operand(1), shell.Tree, name) + shell.Some
	if command == nil {
		return found + "\n"
	}
	if !slices.Contains(command, "{}") {
		command = append(slices.Clone(command), "{}")
	}
	return c.forEach(k, command, "{}", []string{found})
}

func (c *check) forfiles(k call) string {
	a := argv.Syntax{Slashes: true, Valued: "/p /m /c /d"}.Parse(k.args)
	found := cmp.Or(a.Value("/p"), ".") + "/"
	if a.Has("/s") {
		found += shell.Tree + "/"
	}
	found += shell.SimpleGlob(cmp.Or(a.Value("/m"), "*"))
	if a.Has("/d") {
		found += shell.Some
	}
	line := strings.ReplaceAll(strings.ToLower(a.Value("/c")), "@file", "@path")
	return c.forEach(k, []string{"cmd", "/c", line}, "@path", []string{`"` + found + `"`})
}

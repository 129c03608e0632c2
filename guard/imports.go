package guard

import (
	"math/bits"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/programs"
)

// A script that moves or unpacks files into the workspace may hold their only copies there. A mount sees
// only their creation, as of any temporary file. What tells them apart is that the script has their source
// open at that moment or, if it reads first and writes later, that its code speaks of a place outside.

const (
	// alwaysChecked is how many of a process's creations are all checked. After those, ever fewer are, unless it imports.
	alwaysChecked = 16
	maxScriptSize = 64 << 10
)

var (
	homeInCode = regexp.MustCompile(`["']~["'/]|\bHOME\b|\bhome(dir)?\(`)
	pathInCode = regexp.MustCompile(`(?:^|[\s"'=])((?:\.\.|/[\w.-]+)/[\w./-]*)`)
)

// noteImport looks at what p reads while it creates a file, and returns the absolute path of which that is the copy, or "".
func (g *Gate) noteImport(p *caller.Process, file string) (origin string) {
	// The programs that the table knows either delete nothing of their own, or set the times of what they bring.
	if p.Program().Kind&^proc.Inline != 0 {
		return ""
	}
	count := p.Creations.Add(1)
	if count == 1 && g.speaksOfOutside(p) {
		p.Imports.Store(true)
	}
	if count > alwaysChecked && bits.OnesCount32(count) != 1 && !p.Imports.Load() {
		return ""
	}
	for _, read := range p.FilesRead() {
		if !g.isUsersOutside(read) {
			continue
		}
		p.Imports.Store(true)
		if path.Base(read) == path.Base(file) {
			origin = read
		}
	}
	return origin
}

// speaksOfOutside reports whether p runs the user's own code, and that or its arguments name a place of theirs outside the workspace.
func (g *Gate) speaksOfOutside(p *caller.Process) bool {
	script := programs.Script(p.Args())
	code := g.ownScript(p.Cwd(), script)
	if code == "" && !p.Program().Is(proc.Inline) {
		return false
	}
	if !proc.SeesDescriptors {
		return true // Nothing would show what it reads.
	}
	arguments := slices.DeleteFunc(operands(p.Args()), func(arg string) bool { return arg == script })
	code += "\n" + strings.Join(arguments, "\n")
	return homeInCode.MatchString(code) || slices.ContainsFunc(pathInCode.FindAllStringSubmatch(code, -1), func(match []string) bool {
		if path.IsAbs(match[1]) {
			return g.isUsersOutside(path.Clean(match[1]))
		}
		return g.isUsersOutside(path.Join("/", p.Cwd(), match[1]))
	})
}

// ownScript returns the text of a script, unless that is an installed tool.
func (g *Gate) ownScript(dir, script string) string {
	if script == "" {
		return ""
	}
	var text []byte // What cannot be read says nothing.
	real := g.resolve(dir, script)
	if file, inside := g.files().Relative(real); inside && !g.blast.Disposable(file, false) {
		text, _ = paths.ReadFile(g.fsys, file, maxScriptSize)
	} else if g.isUsersOutside(real) {
		text, _ = paths.ReadPath(real, maxScriptSize)
	}
	return string(text)
}

// isUsersOutside leaves out the workspace, and the libraries, caches and settings that any program reads.
func (g *Gate) isUsersOutside(absolute string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(absolute, "/"), "/")
	isSystems := slices.Contains([]string{"", "proc", "sys", "dev", "etc", "usr", "bin", "opt", "nix", "snap"}, top)
	return !isSystems && !strings.Contains(absolute, "/.") && !g.files().Contains(absolute)
}

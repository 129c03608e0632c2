package screen

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// splitPattern splits p into its known folder and the part from the first name with a mark.
func splitPattern(p string) (folder, pattern string) {
	if shell.Literal(p) {
		return p, ""
	}
	names := strings.Split(p, "/")
	first := slices.IndexFunc(names, func(name string) bool { return !shell.Literal(name) })
	if first == 0 {
		return "", p
	}
	return paths.Normal(strings.Join(names[:first], "/") + "/"), strings.Join(names[first:], "/")
}

// The folder entries that all the globs of a command may read: those that
// decide a verdict, and those that only find files to keep.
const (
	maxListed = 20000
	maxAside  = 200000
)

// expand returns the existing paths that p matches, and whether those are all.
func (c *check) expand(s *shell.Scope, p string) (matches []string, complete bool) {
	return glob(s, p, &c.listing)
}

// expandAside is expand where no verdict depends on it, so it must not starve one that does.
func (c *check) expandAside(s *shell.Scope, p string) []string {
	matches, _ := glob(s, p, &c.aside)
	return matches
}

func glob(s *shell.Scope, p string, left *allowance) (matches []string, complete bool) {
	folder, pattern := splitPattern(strings.ReplaceAll(p, shell.Some, ""))
	if !onDisk(s, folder) || shell.Opaque(pattern) || len(pattern) > 256 {
		return nil, false
	}
	g := globber{allowance: left, anyCase: s.Dialect != Bash, hidden: s.Dialect != Bash || strings.Contains(pattern, shell.Tree)}
	g.walk(folder, strings.Split(pattern, "/"))
	// A shell passes on a pattern that matches nothing, which is how app/[id]/page.tsx names a file.
	if spelled := folder + "/" + shell.Spell(pattern); len(g.matches) == 0 && strings.Contains(pattern, shell.Class) && paths.Exists(spelled) {
		g.matches = []string{spelled}
	}
	return g.matches, *left >= 0
}

type globber struct {
	*allowance
	anyCase, hidden bool
	matches         []string
}

func (g *globber) walk(folder string, names []string) {
	if len(names) == 0 {
		g.matches = append(g.matches, folder)
		return
	}
	name := names[0]
	if name == shell.Tree {
		g.walk(folder, names[1:])
	}
	for _, entry := range g.list(folder) {
		switch child := paths.Normal(folder + "/" + entry.Name()); {
		case name != shell.Tree:
			if g.match(name, entry.Name()) && (len(names) == 1 || !entry.Type().IsRegular()) {
				g.walk(child, names[1:])
			}
		case entry.IsDir() && !shell.In(entry.Name(), ".git node_modules"):
			g.walk(child, names)
		}
	}
}

func (g *globber) match(pattern, name string) bool {
	if g.anyCase {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	return (g.hidden || name[0] != '.' || strings.HasPrefix(pattern, ".")) && shell.Match(pattern, name)
}

// allowance is how many more folder entries may be read. It is negative once some have gone unread.
type allowance int

func (left *allowance) take() bool {
	*left--
	return *left >= 0
}

func (left *allowance) list(folder string) []fs.DirEntry {
	if !left.take() {
		return nil
	}
	// The last dot makes the open fail on a pipe, where it would wait.
	f, err := os.Open(folder + "/.")
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(int(*left) + 1)
	*left -= allowance(len(entries))
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

// everything reports whether a pattern stands for all that is in its folder.
func everything(pattern string) bool {
	for name := range strings.SplitSeq(pattern, "/") {
		if name != shell.Tree && !shell.In(shell.Spell(name), "* ** *.* .* .[!.]* .[^.]* .??* ..?* ?*") || strings.Contains(name, shell.Some) {
			return false
		}
	}
	return true
}

package screen

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen/shell"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Paths in the screen are in the form of paths.Normal, on every host, and may hold marks.

func hasDrive(p string) bool {
	return len(p) >= 2 && p[1] == ':' && p[0]|0x20 >= 'a' && p[0]|0x20 <= 'z'
}

func drive(p string) string {
	if hasDrive(p) {
		return p[:2]
	}
	return ""
}

func native(p string) string { return filepath.FromSlash(p) }

func absoluteDir(dir string) string {
	if !hasDrive(dir) {
		if absolute, err := control.Absolute(dir); err == nil {
			dir = absolute
		}
	}
	return paths.Normal(dir)
}

// within is subpath.Within for the system that the path belongs to, which may not be this one.
func within(p, folder string) bool {
	if hasDrive(p) || runtime.GOOS == "darwin" {
		p, folder = strings.ToLower(p), strings.ToLower(folder)
	}
	return subpath.Within(p, cmp.Or(strings.TrimSuffix(folder, "/"), "/"))
}

func same(a, b string) bool { return within(a, b) && within(b, a) }

func parent(p string) string { return paths.Normal(p + "/..") }

// orHere returns the paths, or without any the current folder.
func orHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

// nearestWith returns the nearest folder at or above start that holds one of the names, or "". The root does not count.
func (c *check) nearestWith(s *shell.Scope, start, names string) string {
	for folder := start; onDisk(s, folder) && folder != parent(folder); folder = parent(folder) {
		for name := range strings.FieldsSeq(names) {
			if c.lstat(s, folder+"/"+name) != nil {
				return folder
			}
		}
	}
	return ""
}

// Absolute implements shell.Host. A path that begins with unknown text stays as it is.
func (c *check) Absolute(s *shell.Scope, p string) string {
	absolute := lexical(s, p)
	if !strings.Contains(p, "..") || s.Dialect != Bash || s.Machine != nil || !strings.HasPrefix(absolute, "/") || hasDrive(s.Dir) {
		return absolute
	}
	folder := s.Dir
	if strings.HasPrefix(p, "/") {
		folder = "/"
	}
	for name := range strings.SplitSeq(p, "/") {
		// The kernel leaves the real folder, not the link to it.
		if name == ".." && c.resolve(s, folder) != c.entry(s, folder) {
			folder = c.resolve(s, folder)
		}
		folder = path.Join(folder, name)
		if !c.budget.Spend(len(folder) / 4) {
			return absolute
		}
	}
	return folder
}

// lexical is Absolute as cd takes a path, without a look at links.
func lexical(s *shell.Scope, p string) string {
	if s.Dialect != Bash || hasDrive(p) || strings.HasPrefix(p, `\\`) {
		p = strings.ReplaceAll(p, `\`, "/")
	}
	rooted := strings.HasPrefix(p, "/")
	switch {
	case len(p) > maxPath:
		return shell.Unknown
	case len(p) >= len(shell.Unknown) && shell.Opaque(p[:len(shell.Unknown)]):
		return p
	case hasDrive(p):
		return paths.Normal(p[:2] + "/" + p[2:])
	case strings.HasPrefix(p, "//") && (s.Dialect != Bash || hasDrive(s.Dir)) && strings.Trim(p, "/") != "":
		return paths.Normal(strings.ReplaceAll(p, "/", `\`))
	case rooted && s.Dialect != Bash:
		return paths.Normal(drive(s.Dir) + p)
	case rooted && hasDrive(s.Dir) && len(p) > 1 && hasDrive(p[1:2]+":") && (len(p) == 2 || p[2] == '/'):
		return paths.Normal(p[1:2] + ":/" + p[2:]) // Git Bash
	case rooted:
		return path.Clean(p)
	case shell.Opaque(s.Dir):
		return s.Dir + "/" + p
	}
	return paths.Normal(s.Dir + "/" + p)
}

// Chdir implements shell.Host.
func (c *check) Chdir(s *shell.Scope, p string) {
	if p == "" || !c.budget.Spend(len(s.Dir)) {
		return
	}
	if s.Stranded == "" || c.exists(s, s.Dir) || strings.HasPrefix(p, "/") {
		s.Stranded = s.Dir
	}
	s.Dir = lexical(s, p)
	if len(s.Dir) > maxPath {
		s.Dir = shell.Unknown
	}
}

// lastDir returns where the shell is in the end, which is where it was if its cd failed.
func (c *check) lastDir(s *shell.Scope) string {
	switch {
	case s.Stranded != "" && onDisk(s, s.Dir) && !c.exists(s, s.Dir):
		return native(s.Stranded)
	case shell.Literal(s.Dir):
		return native(s.Dir)
	}
	return string(filepath.Separator) + shell.Unknown
}

// maxPath is longer than any path that a system accepts in one call.
const maxPath = 4096

// onDisk reports whether p can be looked up on this machine.
func onDisk(s *shell.Scope, p string) bool {
	return s.Machine == nil && len(p) <= maxPath && shell.Literal(p) && filepath.IsAbs(p)
}

// lookupCost is the work that a look at the disk counts for.
const lookupCost = 128

// lstat returns nil for a path that is missing or cannot be looked up.
func (c *check) lstat(s *shell.Scope, p string) fs.FileInfo {
	if !onDisk(s, p) || !c.budget.Spend(lookupCost) {
		return nil
	}
	info, _ := os.Lstat(p)
	return info
}

func (c *check) exists(s *shell.Scope, p string) bool {
	return c.made[p] || strings.HasPrefix(p, temporaryName) || c.lstat(s, p) != nil
}

func (c *check) isFolder(s *shell.Scope, p string) bool {
	info := c.lstat(s, c.resolve(s, p))
	return c.made[p] || info != nil && info.IsDir()
}

// resolve follows the links and junctions in p, as far as it is known.
func (c *check) resolve(s *shell.Scope, p string) string {
	if !onDisk(s, p) {
		return p
	}
	if _, known := c.resolved[p]; !known && c.budget.Spend(lookupCost*strings.Count(p, "/")) {
		c.resolved[p] = paths.Resolve(native(p))
	}
	return cmp.Or(c.resolved[p], p)
}

// real returns the file that a path leads to, as a command spells it.
func (c *check) real(s *shell.Scope, written string) string {
	return c.resolve(s, c.Absolute(s, written))
}

// entry is resolve for a delete or rename, which acts on a link itself.
func (c *check) entry(s *shell.Scope, p string) string {
	if folder := parent(p); folder != p {
		return paths.Normal(c.resolve(s, folder) + "/" + path.Base(p))
	}
	return p
}

// local returns the scope and path on this machine behind a container's bind mount.
func (c *check) local(s *shell.Scope, p string) (*shell.Scope, string) {
	if s.Machine == nil {
		return s, p
	}
	for _, bind := range s.Machine.Binds {
		if within(p, bind.Inside) {
			here := s.Subshell()
			here.Machine, here.Stranded = nil, ""
			return here, paths.Normal(bind.Local + "/" + p[len(bind.Inside):])
		}
	}
	return s, p
}

// enter is Chdir for a program that stops if it cannot change folder.
func (c *check) enter(s *shell.Scope, p string) {
	if p != "" {
		c.Chdir(s, p)
		s.Stranded = ""
	}
}

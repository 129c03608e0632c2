package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/programs"
)

// operands returns a command's arguments that may be paths.
func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args[min(1, len(args)):]), func(arg string) bool { return arg == "" || arg[0] == '-' })
}

// transferOperands reads the arguments of mv, cp, ln and their like.
func transferOperands(args []string) (sources []string, target string) {
	syntax := argv.Syntax{Valued: "-t --target-directory -S --suffix", Attached: "-o -g"}
	if programs.Identify(args).Name == "rsync" {
		syntax = argv.Syntax{} // Its -t and -S are switches.
	}
	parsed := syntax.Parse(args[min(1, len(args)):])
	sources, target = parsed.Operands, parsed.Value("-t --target-directory")
	if last := len(sources) - 1; target == "" && last >= 0 {
		return sources[:last], sources[last]
	}
	return sources, target
}

// locate returns where a name that a process in dir uses leads to in the workspace.
func (g *Gate) locate(dir, name string) (file string, inside bool) {
	return g.files().Relative(g.resolve(dir, name))
}

// resolve returns the real path of a name that a process in dir uses.
func (g *Gate) resolve(dir, name string) string {
	if !path.IsAbs(name) {
		name = dir + "/" + name
	}
	return g.files().Real(name)
}

// files reaches the workspace by its paths on either side of the mount.
func (g *Gate) files() paths.Access { return g.mount.Load().files }

// names reports whether a file's name stands in the arguments as a whole name:
// .env does not in process.env or .env.example.
func names(args []string, name string) bool {
	for _, arg := range args[min(1, len(args)):] {
		for at := 0; ; at++ {
			next := strings.Index(arg[at:], name)
			if next < 0 {
				break
			}
			at += next
			end := at + len(name)
			if (at == 0 || !isNameByte(arg[at-1]) && arg[at-1] != ')') && (end == len(arg) || !isNameByte(arg[end])) {
				return true
			}
		}
	}
	return false
}

func isNameByte(b byte) bool {
	return b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || b == '.' || b == '_' || b == '-'
}

package blast

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/words"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// anyName stands for an entry that only a wildcard matches.
const anyName = "\x01"

func (c *Classifier) isIgnored(f *folder, name string) bool { return c.ignoresOf(f).Match(name, false) }

// ignoresOf builds on the parent's rules, so that a deep tree costs one step for each folder.
func (c *Classifier) ignoresOf(f *folder) *repo.Ignores {
	switch {
	case f.ignores != nil:
	case f.parent == nil:
		f.ignores = c.repos.Ignores(f.path)
	default:
		f.ignores = c.repos.IgnoresBelow(c.ignoresOf(f.parent), f.path)
	}
	return f.ignores
}

func (c *Classifier) isTracked(f *folder, name string) bool {
	return f.tracked.get(func() bool { return c.repos.HoldsTracked(f.path) }) && c.repos.MayTrack(path.Join(f.path, name))
}

func (c *Classifier) isCompiled(f *folder, name string) bool {
	byName := false
	switch path.Ext(strings.TrimSuffix(name, ".tmp")) {
	case ".a", ".d", ".class":
		// Data has these endings too, so it is not enough that git ignores the whole folder.
		byName = !c.isIgnored(f, anyName) || c.isBuildOutput(f)
	case ".o", ".so", ".dylib", ".gch", ".pch", ".pyc", ".pyo", ".rlib", ".rmeta", ".gcno", ".tsbuildinfo",
		".lo", ".la", ".lai", ".Po", ".Plo", ".Tpo": // libtool's and automake's forms of .o, .a and .d
		byName = true
	case "", ".exe", ".dll", ".lib", ".obj", ".out", ".test", ".elf", ".wasm":
		// These also name models, results and notes, so the content decides.
	default:
		if !strings.Contains(name, ".so.") {
			return false
		}
	}
	return c.isIgnored(f, name) && (byName || c.holdsCompiled(f, name)) && !c.isTracked(f, name)
}

func (c *Classifier) holdsCompiled(f *folder, name string) bool {
	head := c.ownHead(f.path, name, 256)
	isMakeRule := path.Ext(name) == ".d" && (strings.Contains(head, ".o:") || strings.Contains(head, ".d:"))
	return isMakeRule || isObjectCode(head)
}

func isObjectCode(head string) bool {
	// ELF, Mach-O, a universal binary, an archive, WebAssembly and PE.
	for _, magic := range [...]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "!<arch>\n", "\x00asm", "MZ\x90\x00", "MZx\x00"} {
		if strings.HasPrefix(head, magic) {
			return true
		}
	}
	// A COFF object's magic is short, but it has no optional header.
	return len(head) >= 20 && (head[:2] == "\x64\x86" || head[:2] == "\x64\xaa") && head[16:18] == "\x00\x00"
}

// isBuildOutput reports whether f is, or lies in, a build folder whose content git ignores.
func (c *Classifier) isBuildOutput(f *folder) bool {
	return f.parent != nil && !f.inGit && f.build.get(func() bool {
		if c.isBuildOutput(f.parent) {
			return !c.has(f.path, ".git")
		}
		built := isBuildName(path.Base(f.path)) || c.isOutDir(f) || c.shows(f.path, aBuildFolder, c.hasBuildMarker)
		return built && c.isIgnored(f, anyName)
	})
}

// hasBuildMarker finds the build folders whose names also serve for results and for people's own files.
func (c *Classifier) hasBuildMarker(at string) bool {
	project, name := subpath.Split(at)
	switch {
	case name == "out" && c.has(project, "package.json", "build.gradle", "build.gradle.kts", "build.mill", "build.sc", "foundry.toml", "Makefile"):
		return true
	case name == "bin" || name == "obj":
		return c.has(project, "obj/project.assets.json") // .NET
	}
	return c.has(at, "CMakeCache.txt", "build.ninja") && !c.has(at, "CMakeLists.txt", ".git")
}

func isBuildName(name string) bool {
	const names = "dist build .next coverage target _build .nuxt .output .svelte-kit .turbo htmlcov storybook-static"
	return words.In(name, names) || strings.HasPrefix(name, "cmake-build-")
}

// isOutDir reports whether a tsconfig.json in one of the two folders above sends its output to f.
func (c *Classifier) isOutDir(f *folder) bool {
	for _, above := range [...]*folder{f.parent, f.parent.parent} {
		if above == nil {
			break
		}
		if above.outDirs == nil {
			above.outDirs = c.readOutDirs(above.path)
		}
		if slices.Contains(above.outDirs, f.path) {
			return true
		}
	}
	return false
}

func (c *Classifier) readOutDirs(at string) []string {
	const maxSize = 1 << 20
	dirs := []string{}
	for _, name := range [...]string{"tsconfig.json", "tsconfig.build.json"} {
		var project struct {
			CompilerOptions struct{ OutDir, DeclarationDir string }
		}
		content := c.head(at, name, maxSize)
		if content == "" {
			break
		}
		text, _ := config.DecodeText([]byte(content))
		if text, err := hujson.Standardize(text); err == nil && json.Unmarshal(text, &project) == nil {
			dirs = append(dirs, path.Join(at, project.CompilerOptions.OutDir), path.Join(at, project.CompilerOptions.DeclarationDir))
		}
	}
	return dirs
}

package blast

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/words"
)

// A Python virtual environment can be made in any folder, and people keep their
// own code in one. So only the parts that its tools put there are dependencies.

const venvMarker = "pyvenv.cfg"

func (c *Classifier) isVenv(at string) bool { return c.has(at, venvMarker) }

// isVenvLayout reports whether an environment's folder of this name is one that its tools make.
func isVenvLayout(name string) bool {
	return words.In(name, "bin lib lib64 include share etc Scripts Lib Include")
}

// mayHoldPackageData reports whether f is the lib, share or the like of a folder that is named as an
// environment and nothing else. Some packages install hundreds of files there, which nothing tells from a person's.
func mayHoldPackageData(f *folder) bool {
	return f.venvLayout && slices.Contains([]string{".venv", "venv", ".env", "env"}, path.Base(f.parent.path))
}

// isVenvPackages reports whether only installers write below the folder name, in the environment's folder layout.
func isVenvPackages(layout, name string) bool {
	const patterns = "lib*/python[0-9]* lib*/pypy[0-9]* [Ll]ib/site-packages include/python[0-9]* [Ii]nclude/site " +
		"share/man share/jupyter share/python-wheels etc/jupyter"
	return matchesAny(patterns, layout+"/"+name)
}

// isVenvFile reports whether the tools of a virtual environment wrote the file name in f.
func (c *Classifier) isVenvFile(f *folder, name string) bool {
	switch {
	case f.venv:
		return slices.Contains([]string{venvMarker, cacheTag, ".gitignore", ".lock", ".Python", "lib64"}, name) && !c.isTracked(f, name)
	case f.venvLayout && slices.Contains([]string{"bin", "Scripts"}, path.Base(f.path)):
		return c.isLauncher(f.path, name) && !c.isTracked(f, name)
	}
	return false
}

// isLauncher tells an environment's interpreters, activation scripts and entry points from a person's scripts beside them.
func (c *Classifier) isLauncher(at, name string) bool {
	const maxEntryPoint = 1024
	switch stem, _, _ := strings.Cut(strings.ToLower(name), "."); stem {
	case "activate", "activate_this", "deactivate", "pydoc", "python", "python3", "pip", "pip3":
		return true
	}
	switch info, err := fs.Lstat(c.fsys, path.Join(at, name)); {
	case c.replaced != nil:
	case err != nil:
		return errors.Is(err, fs.ErrNotExist) // An installer is about to write it.
	case info.Mode()&fs.ModeSymlink != 0 || info.Size() == 0:
		return true
	}
	head := c.ownHead(at, name, maxEntryPoint)
	// pip, uv and Poetry all write an entry point that trims ".exe" from its own name.
	isEntryPoint := len(head) < maxEntryPoint && strings.Contains(head, "sys.argv[0] = ") && strings.Contains(head, ".exe")
	return isEntryPoint || isObjectCode(head)
}

package blast

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/words"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	// A change that is made behind the classifier's back is seen after this long.
	cacheLife  = 2 * time.Second
	maxFolders = 100_000
	// No evidence is looked for below this many folders, since each look walks the whole path. What lies there is precious.
	maxDepth = 64

	cacheTag, cacheSignature = "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55"
	// Go marks its build cache with a README instead, beside the folders 00 to ff.
	goCacheSignature = "This directory holds cached build artifacts from the Go build system."
)

// folder is what is known of one folder for now.
type folder struct {
	path       string
	parent     *folder // nil for the root
	depth      int
	inGit      bool
	dependency bool
	// installed also holds for the dependencies that are precious, as when git tracks them.
	installed bool
	// venv marks a virtual environment, and venvLayout its bin, lib and the like.
	venv, venvLayout bool
	// holdsPackages marks the folders of a dependency tree whose entries may be someone's checkout.
	holdsPackages bool

	ignores                  *repo.Ignores
	build, vendored, tracked answer
	outDirs                  []string
	output                   *outputFolder // see outputAround
}

// answer is a fact that is worked out on first use.
type answer struct{ known, yes bool }

func (a *answer) get(find func() bool) bool {
	if !a.known {
		a.known, a.yes = true, find()
	}
	return a.yes
}

func isMarker(name string) bool { return name == cacheTag || name == venvMarker }

func (c *Classifier) expire() {
	if now := c.now(); now.After(c.expires) || len(c.folders) > maxFolders {
		c.folders, c.expires = nil, now.Add(cacheLife)
	}
}

// forgetFolder drops the cache if a new marker could change what is known of a folder.
func (c *Classifier) forgetFolder(at string) {
	if f := c.folders[at]; f != nil && (f.parent == nil || !f.parent.dependency) {
		c.folders = nil
	}
}

func (c *Classifier) folder(at string) *folder {
	if f := c.folders[at]; f != nil {
		return f
	}
	f := &folder{path: at}
	if at != "." {
		parent, name := subpath.Split(at)
		f.parent = c.folder(parent)
		f.depth = f.parent.depth + 1
		c.examine(f, name)
	}
	if c.folders == nil {
		c.folders = map[string]*folder{}
	}
	c.folders[at] = f
	return f
}

func (c *Classifier) examine(f *folder, name string) {
	parent := f.parent
	switch {
	case parent.dependency:
		f.dependency = !parent.holdsPackages || !c.shows(f.path, aCheckout, c.isCheckout)
		f.holdsPackages = parent.holdsPackages && (name == "src" || strings.HasPrefix(name, "@"))
	case parent.inGit || name == ".git":
		f.inGit = true
	case f.depth > maxDepth:
	case parent.venv && isVenvLayout(name):
		f.venvLayout = true
	case parent.venvLayout && isVenvPackages(path.Base(parent.path), name):
		f.dependency = !c.repos.HoldsTracked(f.path)
	case c.shows(f.path, aVenv, c.isVenv): // before the cache tag, which uv and virtualenv also write
		f.venv = true
	case isDependencyName(name) || c.shows(f.path, aCache, c.isCache):
		f.dependency = !c.repos.HoldsTracked(f.path) && !c.has(f.path, ".git/HEAD")
		f.holdsPackages = f.dependency
	}
	named := isDependencyName(name) || name == "site-packages" || name == "dist-packages"
	f.installed = f.dependency || named || parent.installed && !parent.dependency
}

// isDependencyName knows the names that only tools give to folders.
func isDependencyName(name string) bool {
	return words.In(name, "node_modules .pnpm-store __pycache__ bower_components _cacache .parcel-cache .pytest_cache .mypy_cache .ruff_cache")
}

func (c *Classifier) isCache(at string) bool {
	switch parent, name := subpath.Split(at); {
	case name == "mod" && strings.HasSuffix(parent, "go/pkg"):
		return c.has(at, "cache/download", "cache/lock")
	case name == "cache" && slices.Contains([]string{".next", ".angular", ".turbo"}, path.Base(parent)):
		return true
	case isHexByte(name) && c.isSigned(parent, "README", goCacheSignature):
		return true
	}
	return c.isSigned(at, cacheTag, cacheSignature)
}

func isHexByte(name string) bool {
	return len(name) == 2 && strings.Trim(name, "0123456789abcdef") == ""
}

// isSigned reports whether a folder's file of this name begins with the signature.
func (c *Classifier) isSigned(folder, name, signature string) bool {
	return c.head(folder, name, int64(len(signature))) == signature
}

// isCheckout is not misled by the empty .git file that uv puts in its cache.
func (c *Classifier) isCheckout(at string) bool {
	return c.has(at, ".git") && (c.has(at, ".git/HEAD") || c.repos.HoldsTracked(at))
}

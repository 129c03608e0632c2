// Package blast says how much a delete would cost, as far as paths and the
// evidence on disk decide it: whether a file is precious or disposable, whether
// it counts toward a hold, and what a whole tree adds up to.
//
// Paths are slash-separated and relative to the workspace's root, ".".
package blast

import (
	"io"
	"io/fs"
	"path"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Class is what deleting or overwriting a path costs.
type Class struct {
	Disposable bool
	// Counted deletes add up to a hold. Disposable ones never do, nor do build output and vendored
	// packages, which are precious.
	Counted bool
	Reason  string // completes "PATH is ..."
}

// IsBuildOutput reports whether the path lies in a folder that evidence shows a build to write.
func (c Class) IsBuildOutput() bool { return c == buildOutput }

// ByDeleter returns the class for a delete that a command asks for by name.
// An agent's records are disposable only when it prunes them itself.
func (c Class) ByDeleter() Class {
	if c == routine {
		return ordinary
	}
	return c
}

var (
	ordinary     = Class{Counted: true, Reason: "an ordinary file"}
	movedIn      = Class{Counted: true, Reason: "a precious file that was moved here"}
	buildOutput  = Class{Reason: "in a git-ignored build folder"}
	vendored     = Class{Reason: "among a package manager's copies of dependencies"}
	finderData   = Class{Reason: "metadata that macOS keeps beside files"}
	dependency   = Class{Disposable: true, Reason: "in a dependency or cache folder"}
	routine      = Class{Disposable: true, Reason: "a record that an agent or a shell keeps"}
	compiled     = Class{Disposable: true, Reason: "git-ignored output of a compiler or linker"}
	gitTemporary = Class{Disposable: true, Reason: "one of git's lock or temporary files"}
)

// Classifier holds all that is known of one workspace's paths. It is safe for concurrent use.
type Classifier struct {
	settings   *config.Settings
	source     string
	fsys       fs.FS
	rules      *paths.Rules
	repos      *repo.Repos
	disposable *paths.List
	routine    *paths.List
	now        func() time.Time

	mu       sync.Mutex
	folders  map[string]*folder // a cache, dropped when it expires
	expires  time.Time
	evidence map[string]evidence
	pins     pins
	outside  *Classifier       // see Locate
	replaced *trash.Difference // see WasDisposable
}

// New reads the workspace at the absolute path source through fsys; see paths.NewFS.
func New(settings *config.Settings, source string, fsys fs.FS) *Classifier {
	c := &Classifier{settings: settings, source: source, fsys: fsys, repos: repo.New(fsys, source), now: time.Now, evidence: map[string]evidence{}}
	c.rules = paths.New(settings, paths.Workspace{Source: source, FS: fsys, Tracked: c.repos.Tracked, Dependency: c.Dependency})
	c.disposable, c.routine = c.rules.List(settings.Disposable), c.rules.List(settings.Routine)
	return c
}

// Update takes over the patterns of new settings.
func (c *Classifier) Update(settings *config.Settings) {
	c.rules.Update(settings)
	disposable := c.rules.List(settings.Disposable)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settings, c.disposable, c.folders = settings, disposable, nil
}

// Rules returns the workspace's protected and secret paths.
func (c *Classifier) Rules() *paths.Rules { return c.rules }

// Repos returns the workspace's knowledge of git.
func (c *Classifier) Repos() *repo.Repos { return c.repos }

// Classify returns a path's class. Ask before the path changes: that is how
// the evidence for a folder outlives its marker.
func (c *Classifier) Classify(at string, isDir bool) Class { return c.classify(at, isDir, true) }

// Disposable is Classify(at, isDir).Disposable, and quicker where it is false.
func (c *Classifier) Disposable(at string, isDir bool) bool {
	return c.classify(at, isDir, false).Disposable
}

// WasDisposable is Disposable for a change that has already happened. Where content decides, that is the file's old content.
func (c *Classifier) WasDisposable(d trash.Difference) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d.Before.IsRegular() && d.From == "" {
		c.replaced = &d
		defer func() { c.replaced = nil }()
	}
	isDir := d.Before.IsDir() || !d.Before.Exists() && d.After.IsDir()
	return c.classOf(d.Path, isDir, false).Disposable && (d.From == "" || c.classOf(d.From, isDir, false).Disposable)
}

// Dependency reports whether others chose the names in a folder, so that none of them marks a secret.
func (c *Classifier) Dependency(at string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	return c.folder(at).installed && !c.pins.cover(at)
}

func (c *Classifier) classify(at string, isDir, findUncounted bool) Class {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.classOf(at, isDir, findUncounted)
}

func (c *Classifier) classOf(at string, isDir, findUncounted bool) Class {
	c.expire()
	parent, name := subpath.Split(at)
	c.notice(parent, name)
	if isMarker(name) {
		defer c.forgetFolder(parent) // the marker may be about to appear
	}
	return c.byPinOrPlace(at, isDir, findUncounted)
}

func (c *Classifier) byPinOrPlace(at string, isDir, findUncounted bool) Class {
	if c.pins.cover(at) {
		return movedIn
	}
	return c.byPlace(at, isDir, findUncounted)
}

func (c *Classifier) byPlace(at string, isDir, findUncounted bool) Class {
	if rule := c.disposable.Match(at, isDir); rule != nil {
		return Class{Disposable: true, Reason: "disposable by the pattern " + rule.String()}
	}
	parent, name := subpath.Split(at)
	f := c.folder(parent)
	switch {
	case isDir && c.isDependencyTree(c.folder(at)), !isDir && (f.dependency || c.isVenvFile(f, name)):
		return dependency
	case c.routine.Match(at, isDir) != nil:
		return routine
	case f.inGit && isGitTemporary(at, name):
		return gitTemporary
	case f.depth > maxDepth:
		return ordinary
	case !isDir && !f.inGit && c.isCompiled(f, name):
		return compiled
	case !findUncounted:
		return ordinary
	case isDir && c.isVendored(c.folder(at)), !isDir && c.isVendored(f):
		return vendored
	case f.inGit:
		return ordinary
	case !isDir && (name == ".DS_Store" || runtime.GOOS == "darwin" && strings.HasPrefix(name, "._")):
		return finderData
	case isDir && c.isBuildOutput(c.folder(at)), !isDir && c.isBuildOutput(f) && !c.isTracked(f, name):
		return buildOutput
	}
	return ordinary
}

// isDependencyTree holds for a virtual environment only while nothing but its own parts is in it.
func (c *Classifier) isDependencyTree(f *folder) bool {
	return f.dependency || (f.venv || f.venvLayout) && len(c.preciousEntries(f.path)) == 0
}

// notice acts on the names whose change alters what is known.
func (c *Classifier) notice(parent, name string) {
	switch {
	case isMarker(name):
		c.forgetFolder(parent)
	case name == ".git":
		c.repos.Remember(parent)
	case name == ".gitignore", (name == "index" || name == "index.lock") && subpath.InGit(parent):
		c.folders = nil
	}
}

func isGitTemporary(at, name string) bool {
	switch {
	case strings.HasSuffix(name, ".lock"), name == "gc.pid", name == "packed-refs.new", strings.HasPrefix(name, "index.stash."):
		return true
	case strings.HasPrefix(name, "tmp_"), strings.HasPrefix(name, ".tmp-"):
		return strings.Contains(at, "/objects/") && !strings.Contains(at, "/refs/")
	}
	return false
}

func (c *Classifier) head(folder, name string, size int64) string {
	content, _ := paths.ReadFile(c.fsys, path.Join(folder, name), size)
	return string(content)
}

// ownHead is head for the file that is being classified.
func (c *Classifier) ownHead(folder, name string, size int64) string {
	if c.replaced == nil || c.replaced.Path != path.Join(folder, name) {
		return c.head(folder, name, size)
	}
	old, err := c.replaced.OpenBefore()
	if err != nil {
		return c.head(folder, name, size) // It was not kept, so its class loses nothing.
	}
	defer func() { _ = old.Close() }()
	content, _ := io.ReadAll(io.LimitReader(old, size))
	return string(content)
}

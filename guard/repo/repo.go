// Package repo answers questions about git by reading its files. It starts no
// git, because a daemon may not touch its source by path.
//
// Paths are slash-separated and relative to the workspace's root. Whatever cannot
// be read gives the answer that keeps more: not committed, not ignored.
package repo

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/guard/gitignore"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Limits on what is read into memory.
const (
	maxTextSize   = 4 << 20
	maxTableSize  = 1 << 30 // an index or a table of references
	maxObjectSize = 64 << 20
)

// Repos knows the repositories in and around one workspace. Its answers are
// always fresh; it caches only what is costly to parse. It is safe for concurrent use.
type Repos struct {
	source string
	fsys   fs.FS

	mu    sync.Mutex
	files paths.Access
	// known keeps a repository after its .git has gone, as happens part-way through removing a worktree.
	known   map[string]*repository
	ignores map[ignoreFile]*cached[gitignore.File]
	configs map[string]*cached[[]assignment]
}

// New reads the workspace at the absolute path source through fsys.
func New(fsys fs.FS, source string) *Repos {
	source = paths.Normal(source)
	return &Repos{
		source: source, fsys: fsys, files: paths.Access{FS: fsys, Roots: []string{source}}, known: map[string]*repository{},
		ignores: map[ignoreFile]*cached[gitignore.File]{}, configs: map[string]*cached[[]assignment]{},
	}
}

// Alias names another path of the workspace: its mount point. Git writes such paths into the .git files of worktrees.
func (r *Repos) Alias(point string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files.Roots = append(r.files.Roots, point)
}

func (r *Repos) stat(absolute string) fs.FileInfo {
	info, _ := fs.Stat(r.files.At(absolute))
	return info
}

func (r *Repos) read(absolute string, limit int64) ([]byte, error) {
	fsys, name := r.files.At(absolute)
	return paths.ReadFile(fsys, name, limit)
}

func (r *Repos) text(absolute string) string {
	content, _ := r.read(absolute, maxTextSize)
	return strings.TrimSpace(string(content))
}

// cached is what was parsed from a file, good until the file changes.
type cached[T any] struct {
	info  fs.FileInfo
	value T
}

func (c *cached[T]) load(r *Repos, absolute string, limit int64, parse func([]byte, error) T) T {
	info := r.stat(absolute)
	switch {
	case info == nil:
		c.info, c.value = nil, parse(nil, fs.ErrNotExist)
	case c.info == nil || !os.SameFile(info, c.info) || info.Size() != c.info.Size() || !info.ModTime().Equal(c.info.ModTime()):
		c.info, c.value = info, parse(r.read(absolute, limit))
	}
	return c.value
}

// repository is one work tree. Its paths are absolute.
type repository struct {
	*Repos
	top, gitDir, commonDir string
	hashSize               int
	// foldsNames means that git takes other spellings of a name for the same, by the settings as last read.
	foldsNames bool

	index      cached[*index]
	packedRefs cached[map[string]string]
	heads      []string // the commits last seen checked out
	trees      map[string]map[string]string
	fixtures   map[string]string // see RememberFixtures
	fixturesOf *index
}

// locate returns the repository whose work tree holds folder, or nil.
func (r *Repos) locate(folder string) *repository { return r.around(r.absolute(folder)) }

func (r *Repos) around(absolute string) *repository {
	for top := absolute; ; top = parentDir(top) {
		if repo := r.open(top); repo != nil || parentDir(top) == top {
			return repo
		}
	}
}

func parentDir(absolute string) string { return filepath.ToSlash(filepath.Dir(absolute)) }

func (r *Repos) open(top string) *repository {
	gitDir := path.Join(top, ".git")
	info := r.stat(gitDir)
	if info == nil {
		return nil
	}
	if !info.IsDir() {
		target, ok := strings.CutPrefix(r.text(gitDir), "gitdir: ")
		if !ok {
			return nil
		}
		gitDir = r.followGitFile(top, resolve(top, target))
	}
	if repo := r.known[top]; repo != nil && repo.gitDir == gitDir {
		return repo
	}
	if r.stat(gitDir+"/HEAD") == nil {
		return nil
	}
	r.known[top] = r.openAt(top, gitDir)
	return r.known[top]
}

func (r *Repos) openAt(top, gitDir string) *repository {
	repo := &repository{Repos: r, top: top, gitDir: gitDir, commonDir: resolve(gitDir, r.text(gitDir+"/commondir")), hashSize: 20}
	if repo.settings()["extensions.objectformat"] == "sha256" {
		repo.hashSize = 32
	}
	return repo
}

// followGitFile finds a worktree's records even when they are named through a mount point that is not known.
func (r *Repos) followGitFile(top, gitDir string) string {
	_, records, ok := strings.Cut(gitDir, "/.git/")
	if !ok || subpath.Within(gitDir, r.source) {
		return gitDir
	}
	for folder := top; folder != r.source && subpath.Within(folder, r.source); {
		folder = parentDir(folder)
		inside, _ := subpath.Below(top, folder)
		if local := path.Join(folder, ".git", records); strings.HasSuffix(r.text(local+"/gitdir"), "/"+inside+"/.git") {
			return local
		}
	}
	return gitDir
}

func resolve(base, target string) string {
	if filepath.IsAbs(target) {
		return paths.Normal(target)
	}
	return path.Join(base, target)
}

// inside returns a path of the workspace as the repository names it.
func (repo *repository) inside(at string) string {
	name, _ := subpath.Below(repo.absolute(at), repo.top)
	return name
}

// Tracked reports whether git's index surely holds a version of the file. See also MayTrack.
func (r *Repos) Tracked(file string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	repo := r.locate(path.Dir(file))
	if repo == nil {
		return false
	}
	name, index := repo.inside(file), repo.loadIndex()
	if e := index.find(name); e != nil {
		return !e.intended
	}
	tree, rest := index.sparseParent(name)
	return tree != "" && repo.lookUp(tree, rest) != ""
}

// MayTrack reports whether git tracks the file, or might: by another spelling, or in an index that cannot be read.
func (r *Repos) MayTrack(file string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	repo := r.locate(path.Dir(file))
	return repo != nil && repo.mayTrack(repo.inside(file))
}

// HoldsTracked reports whether git tracks a file below folder, or might.
func (r *Repos) HoldsTracked(folder string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	repo := r.locate(folder)
	return repo != nil && repo.mayTrack(strings.TrimPrefix(repo.inside(folder)+"/", "/"))
}

// mayTrack takes a name as index.lists does.
func (repo *repository) mayTrack(name string) bool {
	index := repo.loadIndex()
	if index.damaged || index.lists(name) {
		return true
	}
	if index.missing { // It may have been deleted, and the last commit then tells what it held.
		heads := repo.head()
		return len(heads) > 0 && (name == "" || repo.lookUp(heads[0], strings.TrimSuffix(name, "/")) != "")
	}
	if tree, rest := index.sparseParent(name); tree != "" {
		return repo.lookUp(tree, strings.TrimSuffix(rest, "/")) != ""
	}
	return repo.foldsNames && index.listsFolded(name)
}

// Remember notes the repository at folder. Call it before folder's .git is deleted.
func (r *Repos) Remember(folder string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if repo := r.open(r.absolute(folder)); repo != nil {
		repo.head()
	}
}

// RememberFixtures notes the committed files with guarded names in the repository at folder.
// Call it before anything in folder's .git is deleted: Committed then still knows them.
func (r *Repos) RememberFixtures(folder string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	repo := r.open(r.absolute(folder))
	if repo == nil {
		return
	}
	index := repo.loadIndex()
	if index == repo.fixturesOf || len(index.entries) == 0 {
		return
	}
	repo.fixtures, repo.fixturesOf = map[string]string{}, index
	heads := repo.head()
	for _, e := range index.entries {
		if len(heads) > 0 && paths.Named(e.name, false) != nil {
			repo.fixtures[e.name] = repo.lookUp(heads[0], e.name)
		}
	}
}

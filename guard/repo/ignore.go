package repo

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/gitignore"
)

// Ignores is a snapshot of the ignore rules for the entries of one folder. Matching does no I/O.
type Ignores struct {
	folder string // within the repository, with a final slash unless it is the top
	all    bool   // the folder or one above it is ignored
	levels []level
	// precomposes means that git may see a name in another Unicode form than the disk has.
	precomposes bool
	foldsCase   bool
	repo        *repository // nil outside any
}

// level is an ignore file, and the length of the path of the folder that it is relative to.
type level struct {
	patterns gitignore.File
	prefix   int
}

// Ignored reports whether git's ignore rules cover a path, tracked or not.
func (r *Repos) Ignored(at string, isDir bool) bool {
	return r.Ignores(path.Dir(at)).Match(path.Base(at), isDir)
}

// Ignores reads the rules for the entries of folder. Outside a repository nothing is ignored.
func (r *Repos) Ignores(folder string) *Ignores {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.readIgnores(folder)
}

// IgnoresBelow is Ignores for a caller who has those of the folder's parent. It reads only the folder itself.
func (r *Repos) IgnoresBelow(parent *Ignores, folder string) *Ignores {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open(r.absolute(folder)) != nil {
		return r.readIgnores(folder)
	}
	ignores := *parent
	if ignores.repo != nil {
		ignores.levels = slices.Clip(ignores.levels)
		ignores.enter(path.Base(folder))
	}
	return &ignores
}

func (r *Repos) readIgnores(folder string) *Ignores {
	repo := r.locate(folder)
	if repo == nil {
		return &Ignores{}
	}
	settings := repo.settings()
	ignores := &Ignores{repo: repo, precomposes: settings.enabled(precompose), foldsCase: settings.enabled(ignoreCase)}
	ignores.add(resolve(repo.top, config.ExpandHome(settings[excludesFile])), fs.Stat)
	ignores.add(repo.commonDir+"/info/exclude", fs.Stat)
	ignores.add(path.Join(repo.top, ".gitignore"), fs.Lstat) // Git follows no link in the work tree.
	for name := range strings.FieldsFuncSeq(repo.inside(folder), func(r rune) bool { return r == '/' }) {
		ignores.enter(name)
	}
	return ignores
}

// enter turns the rules of a folder into those of its subfolder.
func (ig *Ignores) enter(name string) {
	ig.all = ig.Match(name, true)
	if !ig.all {
		ig.folder += name + "/"
		ig.add(path.Join(ig.repo.top, ig.folder, ".gitignore"), fs.Lstat)
	}
}

func (ig *Ignores) add(file string, stat func(fs.FS, string) (fs.FileInfo, error)) {
	if info, err := stat(ig.repo.files.At(file)); err == nil && info.Mode().IsRegular() {
		ig.levels = append(ig.levels, level{ig.repo.parsed(file, ig.foldsCase), len(ig.folder)})
	}
}

// Match reports whether the folder's entry of this name is ignored.
func (ig *Ignores) Match(name string, isDir bool) bool {
	if ig.all || len(ig.levels) == 0 {
		return ig.all
	}
	full := ig.folder + name
	return ig.match(full, isDir, false) && (!ig.precomposes || ig.match(full, isDir, true))
}

func (ig *Ignores) match(full string, isDir, composed bool) bool {
	for _, level := range slices.Backward(ig.levels) {
		name := full[level.prefix:]
		if composed {
			name = norm.NFC.String(name)
		}
		if ignored, named := level.patterns.Ignores(name, isDir); named {
			return ignored
		}
	}
	return false
}

// ignoreFile names an ignore file, and the way in which it is read.
type ignoreFile struct {
	absolute string
	foldCase bool
}

func (r *Repos) parsed(absolute string, foldCase bool) gitignore.File {
	key := ignoreFile{absolute, foldCase}
	if r.ignores[key] == nil {
		r.ignores[key] = &cached[gitignore.File]{}
	}
	return r.ignores[key].load(r, absolute, maxTextSize, func(data []byte, err error) gitignore.File {
		if err != nil || len(data) == maxTextSize {
			data = []byte("!*") // What was not read may take back any other pattern.
		}
		return gitignore.Parse(string(data), foldCase)
	})
}

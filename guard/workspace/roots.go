package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Roots tells in which workspace a path is checkpointed. It touches nothing until it is asked. It is for one goroutine.
type Roots struct {
	finder    func() *finder // returns nil if checkpoints are off
	byFolder  map[string]string
	baselines map[string]trash.Baseline
}

// NewRoots is for work that starts in an absolute folder. Outside any project, that folder is the workspace.
func NewRoots(start string) *Roots {
	lazyFinder := sync.OnceValue(func() *finder {
		// Inside `guardian run` the stores are out of reach.
		if settings, _ := config.Load(""); !settings.Checkpoints || control.CurrentRun() != "" {
			return nil
		}
		f, _ := newFinder(start) // Without the registry of mounts, the screen stays strict.
		return f
	})
	return &Roots{finder: lazyFinder, byFolder: map[string]string{}, baselines: map[string]trash.Baseline{}}
}

// Of returns the source of the workspace that has or can get a baseline with a path in it, and the
// path's name there. The source is "" if there is none. The links in the path's folder must be resolved.
func (r *Roots) Of(path string) (source, relative string) {
	if r.finder() == nil || r.finder().isServed(path) {
		return "", ""
	}
	folder := path
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		folder = filepath.Dir(path)
	}
	source = r.ofFolder(folder)
	relative, _ = subpath.InRoot(path, source)
	return source, relative
}

func (r *Roots) ofFolder(folder string) string {
	source, known := r.byFolder[folder]
	if !known {
		source = r.find(folder)
		r.byFolder[folder] = source
	}
	return source
}

// Around is Of for a folder as a command spells it.
func (r *Roots) Around(folder string) (source string) {
	if r.finder() == nil || r.finder().isServed(folder) {
		return ""
	}
	source, _ = r.Of(filepath.FromSlash(paths.Resolve(folder)))
	return source
}

// GitStateOf is for a folder in a linked worktree or a submodule. It returns the workspace that has its
// repository, and the paths there that git changes for it. The source is "" if no checkpoint can cover those.
func (r *Roots) GitStateOf(folder string) (source string, state []string) {
	if r.Around(folder) == "" {
		return "", nil
	}
	for _, path := range gitStateElsewhere(projectOf(folder)) {
		holder, relative := r.Of(path)
		if holder != "" && r.Baseline(holder).Status != trash.BaselineRefused && (source == "" || source == holder) {
			source, state = holder, append(state, relative)
		}
	}
	return source, state
}

// projectOf returns the root of the project around a folder as a command spells it, or "".
func projectOf(folder string) string {
	return config.FindProject(filepath.FromSlash(paths.Resolve(folder))).Root
}

func gitStateElsewhere(project string) (state []string) {
	if project == "" {
		return nil
	}
	for _, path := range repo.StateElsewhere(project) {
		state = append(state, filepath.FromSlash(paths.Resolve(path)))
	}
	return state
}

func holdsRepositoryOf(folder, project string) bool {
	state := gitStateElsewhere(project)
	return state != nil && subpath.Within(state[0], filepath.Join(folder, ".git"))
}

// find prefers the workspace where the work starts, or a project with a baseline, to a project that is nested in it.
// Otherwise one change would be recorded twice. It also prefers the project that has a nested one's repository.
func (r *Roots) find(folder string) (source string) {
	var above []string
	for dir := range foldersAbove(folder) {
		if whyNoBaseline(dir) != "" {
			break
		}
		above = append(above, dir)
		isHome := folder != r.finder().base && dir == r.home()
		switch {
		case source == "" && config.IsProjectRoot(dir):
			source = dir
		case source != "" && (isHome || config.IsProjectRoot(dir) && (r.HasBaseline(dir) || holdsRepositoryOf(dir, source))) && r.reaches(dir, source):
			source = dir
		}
	}
	if source == "" {
		source = r.findPlain(above)
	}
	if r.finder().holdsMount(source) {
		return ""
	}
	return source
}

// findPlain chooses among folders that are no projects, innermost first.
func (r *Roots) findPlain(folders []string) string {
	for _, dir := range folders {
		if r.HasBaseline(dir) {
			return dir
		}
	}
	if slices.Contains(folders, r.finder().base) {
		return r.finder().base
	}
	return ""
}

// home returns the workspace where the work starts.
func (r *Roots) home() string { return r.ofFolder(r.finder().base) }

// reaches reports whether the baseline of a workspace looks into a folder, or will once it is made.
func (r *Roots) reaches(source, folder string) bool {
	relative, _ := subpath.InRoot(folder, source)
	isAbove := func(left trash.LeftOut) bool { return subpath.Within(relative, left.Path) }
	return r.Baseline(source).Status != trash.BaselineRefused && !slices.ContainsFunc(r.Baseline(source).LeftOut, isAbove)
}

// Baseline describes a workspace's baseline, as it was when first asked.
func (r *Roots) Baseline(source string) trash.Baseline {
	baseline, known := r.baselines[source]
	if known {
		return baseline
	}
	baseline.Status = trash.BaselineNone
	if r.finder().hasStore(source) {
		w := Unmounted(source)
		defer w.Close() //nolint:errcheck // it only reads
		baseline = w.Baseline()
	}
	r.baselines[source] = baseline
	return baseline
}

// HasBaseline reports whether a checkpoint of a workspace has something to compare with.
func (r *Roots) HasBaseline(source string) bool { return r.Baseline(source).Files > 0 }

// isServed reports whether a live mount guards a path, or serves it under another name.
func (f *finder) isServed(path string) bool {
	return slices.ContainsFunc(f.mounts, func(m control.Mount) bool {
		return subpath.Within(path, m.Point) || m.Live && subpath.Within(path, m.Source)
	})
}

func (f *finder) holdsMount(folder string) bool {
	return slices.ContainsFunc(f.mounts, func(m control.Mount) bool { return m.Live && subpath.Within(m.Source, folder) })
}

// whyNoBaseline returns what rules a folder out, to complete "FOLDER is ...", or "".
func whyNoBaseline(folder string) string {
	switch rule := paths.NewMachine("").Match(paths.Normal(folder), true); {
	case config.HoldsHome(folder):
		return "the home folder, or holds it"
	case filepath.Dir(folder) == folder, rule != nil && rule.ID == "volume-root" && !config.IsProjectRoot(folder):
		return "the root of a drive"
	case subpath.Within(filepath.FromSlash(paths.Resolve(os.TempDir())), folder), folder == "/tmp":
		return "the temporary folder, or holds it"
	}
	return ""
}

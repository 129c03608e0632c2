package trash

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Plan is an undo or a restore that has not begun, as [Repositories] reviews it.
type Plan struct {
	// Before and After are the source as it is and as it would be. They follow no link, and their files are [io.ReaderAt].
	Before, After fs.FS
	// Paths are those that would change.
	Paths []string

	planner *planner
}

// Removed is a file that a later operation deleted, and that the store still has.
type Removed struct {
	Path string

	planner *planner
	record  *journal.Record
	kept    Stat
}

func (p *planner) outlook() *Plan {
	untouched := &planner{view: p.view, root: &node{stat: p.root.stat, on: p.root.on}}
	plan := &Plan{Before: modelFS{untouched}, After: modelFS{p}, planner: p}
	for i := range p.actions {
		if a := &p.actions[i]; a.Kind == StepRename {
			plan.Paths = append(plan.Paths, a.Path, a.To)
		} else if a.Kind != StepMetadata {
			plan.Paths = append(plan.Paths, a.Path)
		}
	}
	return plan
}

// HasChangedSince reports whether the plan needs force to change a path.
func (plan *Plan) HasChangedSince(path string) bool {
	return slices.ContainsFunc(plan.planner.conflicts, func(c Conflict) bool { return c.Path == path })
}

// Leave takes a file out of the plan, so that it stays as it is. It cannot do so for one that is to be renamed.
func (plan *Plan) Leave(path string) bool {
	p := plan.planner
	if slices.ContainsFunc(p.actions, func(a action) bool { return a.Kind == StepRename && (a.Path == path || a.To == path) }) {
		return false
	}
	p.actions = slices.DeleteFunc(p.actions, func(a action) bool { return a.Path == path })
	parent, name := p.parentOf(path)
	delete(parent.children, name)
	return true
}

// RemovedFrom lists the files in and below a folder that were deleted since, and are missing after the plan.
func (plan *Plan) RemovedFrom(folder string) []Removed {
	p := plan.planner
	removals := p.recordsAfter(p.earliest, catalog.MayHave(catalog.HashKey(folder)), func(r *journal.Record) bool {
		return r.Kind == journal.KindRemove && r.Stat.IsRegular() && subpath.Within(r.Path, folder)
	})
	latest := map[string]Removed{}
	for _, r := range removals {
		if kept, _ := p.view.keptNow(r); kept.Exists() && !p.find(r.Path).stat.Exists() {
			latest[r.Path] = Removed{r.Path, p, r, kept}
		}
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b Removed) int { return strings.Compare(a.Path, b.Path) })
}

// MadeSince lists the paths that pass a test, among those that operations have made or written since.
func (plan *Plan) MadeSince(test func(path string) bool) (paths []string) {
	p := plan.planner
	entries, err := p.view.entries()
	p.fail(err)
	for _, e := range entries {
		if e.Position < p.earliest {
			break
		}
		j, err := p.view.journalOf(e)
		if err != nil {
			p.fail(err)
			break
		}
		for _, r := range j.Records {
			for _, path := range []string{r.Path, r.To} {
				if path != "" && test(path) {
					paths = append(paths, path)
				}
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Open reads the kept file.
func (r Removed) Open() (fs.File, error) {
	return r.planner.view.kept.Open(r.record.KeptName().String())
}

// BringBack adds the file's return to the plan.
func (r Removed) BringBack() {
	if p := r.planner; !p.find(r.Path).stat.Exists() {
		p.restore(r.record, r.record, r.kept)
	}
}

// modelFS reads a planner's model of the source.
type modelFS struct{ *planner }

func (m modelFS) lookUp(name string) (*node, error) {
	if subpath.IsLocal(name) {
		if n := m.find(name); n.stat.Exists() {
			return n, nil
		}
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

func (m modelFS) Stat(name string) (fs.FileInfo, error) {
	n, err := m.lookUp(name)
	if err != nil {
		return nil, err
	}
	return modelInfo{name, n.stat}, nil
}

func (m modelFS) ReadDir(name string) (entries []fs.DirEntry, err error) {
	n, err := m.lookUp(name)
	if err != nil {
		return nil, err
	}
	for _, child := range m.namesIn(n) {
		entries = append(entries, fs.FileInfoToDirEntry(modelInfo{child, m.child(n, child).stat}))
	}
	return entries, nil
}

func (m modelFS) Open(name string) (fs.File, error) {
	n, err := m.lookUp(name)
	switch {
	case err != nil:
		return nil, err
	case !n.stat.IsRegular() || n.content == nil && n.on == nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	case n.content == nil:
		c, err := m.view.cursor(n.on.live)
		if err != nil {
			return nil, err
		}
		return c.Open(n.on.name)
	}
	ver, err := m.view.versionOf(n.content)
	if err != nil {
		return nil, err
	}
	content, err := m.view.content(ver)
	return modelFile{content, modelInfo{name, n.stat}}, err
}

type modelFile struct {
	*Content
	info modelInfo
}

func (f modelFile) Stat() (fs.FileInfo, error) { return f.info, nil }

type modelInfo struct {
	path string
	stat Stat
}

func (i modelInfo) Name() string       { _, name := subpath.Split(i.path); return name }
func (i modelInfo) Size() int64        { return i.stat.Size }
func (i modelInfo) ModTime() time.Time { return time.Unix(0, i.stat.Mtime) }
func (i modelInfo) IsDir() bool        { return i.stat.IsDir() }
func (i modelInfo) Sys() any           { return nil }

func (i modelInfo) Mode() fs.FileMode {
	mode := fs.FileMode(i.stat.Mode).Perm()
	switch {
	case i.stat.IsDir():
		return mode | fs.ModeDir
	case i.stat.IsRegular():
		return mode
	}
	return mode | fs.ModeIrregular
}

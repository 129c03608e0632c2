package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/guardian-fs/guardian/fusefs/daemon"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// layerKind is what a layer shows at its path.
type layerKind uint8

const (
	guarded  layerKind = iota // the folder, through a daemon of the run
	native                    // what is there outside, with the mounts below it
	shallow                   // the same, but the mounts below stay read-only
	readOnly                  // what is there outside
	hidden                    // an empty folder
	ownCopy                   // a read-only copy that belongs to the user
)

// layer is one mount on top of a read-only system. Paths are real and absolute.
type layer struct {
	Kind layerKind
	Path string
	// From is where a native layer comes from, if not from Path.
	From string
	// Guarded names the entries of a native folder that keep their guarded view.
	Guarded []string
	// Optional layers are left out when their path has gone.
	Optional bool
}

// layout is the view of the files that a run gives its command.
type layout struct {
	command            []string
	home, dir, project string
	// roots each have a daemon of the run. borrowed mounts have their own.
	roots    []string
	borrowed []control.Mount
	// work holds the folders that must not lie in anything unguarded.
	work   []string
	layers []layer
	// routine and disposable are absolute patterns for the settings of those names.
	routine, disposable []string
	// looseFiles and logins pass through and cannot be made again.
	looseFiles, logins []string
}

// newLayout chooses the guarded folders.
func newLayout(command, write []string) (*layout, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	l := &layout{command: command, home: paths.Resolve(home)}
	if err := canGuard(l.home); err != nil {
		return nil, fmt.Errorf("cannot guard the home folder %s (%w): set HOME to a folder of your own", home, err)
	}
	l.dir, err = daemon.Resolve(".")
	if err != nil {
		return nil, err
	}
	mounts, err := liveMounts()
	if err != nil {
		return nil, err
	}
	l.work = slices.Concat([]string{l.home}, write)
	l.project = projectAround(l.dir)
	if l.project != "" && !slices.Contains(temporaryFolders(), l.project) {
		l.work = append(l.work, l.project)
		// Git keeps the records of a worktree or a submodule elsewhere.
		git, found := repo.PlacesAt(l.project)
		if shared := paths.Resolve(git.CommonDir); found && !subpath.Within(shared, l.project) && canGuard(shared) == nil {
			l.work = append(l.work, shared)
		}
	}
	l.chooseRoots(slices.Concat(l.work, movedStateFolders(l.home)), mounts)
	return l, nil
}

// chooseRoots gives each folder one history: that of a mount that already
// guards it, else that of the outermost folder around it. The home folder
// always has its own, which all runs share.
func (l *layout) chooseRoots(folders []string, mounts []control.Mount) {
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		if _, mounted := control.Around(mounts, folder); !mounted && (folder == l.home || l.rootOf(folder) == "") {
			l.roots = append(l.roots, folder)
			l.layers = append(l.layers, layer{Kind: guarded, Path: folder})
		}
	}
	for _, m := range mounts {
		touches := func(folder string) bool {
			return overlap(m.Point, folder) || overlap(m.Source, folder)
		}
		if !slices.ContainsFunc(slices.Concat(folders, temporaryFolders()), touches) {
			continue
		}
		l.borrowed = append(l.borrowed, m)
		l.layers = append(l.layers, layer{Kind: native, Path: m.Point})
		if m.Source != m.Point {
			l.layers = append(l.layers, layer{Kind: native, Path: m.Source, From: m.Point})
		}
	}
}

func overlap(a, b string) bool { return subpath.Within(a, b) || subpath.Within(b, a) }

// rootOf returns the root whose daemon guards path, or "".
func (l *layout) rootOf(path string) string {
	for _, root := range slices.Backward(l.roots) {
		if subpath.Within(path, root) {
			return root
		}
	}
	return ""
}

func (l *layout) isBorrowed(path string) bool {
	_, borrowed := control.Around(l.borrowed, path)
	return borrowed
}

func temporaryFolders() (folders []string) {
	for _, folder := range [...]string{"/tmp", "/var/tmp", "/dev/shm", os.Getenv("TMPDIR")} {
		if filepath.IsAbs(folder) {
			folders = append(folders, paths.Resolve(folder))
		}
	}
	return folders
}

// addSystem opens what programs cannot do without. A temporary folder inside
// a guarded one stays guarded.
func (l *layout) addSystem() {
	add := func(kind layerKind, folder string) {
		if folder != "/" && l.rootOf(folder) == "" && !l.isBorrowed(folder) {
			l.layers = append(l.layers, layer{Kind: kind, Path: folder, Optional: true})
		}
	}
	for _, folder := range temporaryFolders() {
		add(native, folder)
	}
	// The agents' own sandboxes write their user maps in /proc.
	add(shallow, "/proc")
	add(shallow, "/dev/mqueue")
	// Desktops mount the user's network shares and documents below this one.
	if session := os.Getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(session) {
		add(shallow, paths.Resolve(session))
	}
}

// add puts a layer on what path leads to, if that exists.
func (l *layout) add(kind layerKind, path string) {
	l.layers = append(l.layers, layer{Kind: kind, Path: paths.Resolve(path), Optional: true})
}

// sorted puts each layer after those that it lies on. Of two at one path, the later is on top.
func (l *layout) sorted() []layer {
	slices.SortStableFunc(l.layers, func(a, b layer) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(l.layers, func(a, b layer) bool { return a.Path == b.Path && a.Kind == b.Kind })
}

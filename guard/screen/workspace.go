package screen

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// workspace is what one check learns of the disk. Each part is read when it is
// first needed, so an ordinary command reads none.
type workspace struct {
	*Screen
	home           string
	listing, aside allowance // see maxListed
	// callersShell is set if the command runs in a shell that this process's agent may have open already.
	callersShell bool

	realRoot, realHome func() string
	classifier         func() *blast.Classifier
	here, elsewhere    func() *paths.Machine
	mounts             func() []control.Mount // those that are live
	secretValues       func() known.Values
	gaps               map[string][]string // by mount point, see gapsIn
}

func newWorkspace(s *Screen, home string, callersShell bool) *workspace {
	w := &workspace{Screen: s, home: home, listing: maxListed, aside: maxAside, callersShell: callersShell, gaps: map[string][]string{}}
	w.realRoot = sync.OnceValue(func() string { return resolveHere(s.root) })
	w.realHome = sync.OnceValue(func() string { return resolveHere(home) })
	w.classifier = sync.OnceValue(func() *blast.Classifier { return s.classifierOf(w.realRoot()) })
	w.here = sync.OnceValue(func() *paths.Machine { return paths.NewMachine(home) })
	w.elsewhere = sync.OnceValue(func() *paths.Machine { return paths.NewMachine(remoteHome) })
	w.mounts = sync.OnceValue(liveMounts)
	w.secretValues = sync.OnceValue(s.learnSecrets)
	return w
}

// resolveHere follows the links in p, unless it is a path of another kind of host.
func resolveHere(p string) string {
	if !filepath.IsAbs(p) {
		return p
	}
	return paths.Resolve(native(p))
}

func (s *Screen) classifierOf(root string) *blast.Classifier {
	return blast.New(s.settings, native(root), paths.DirFS(native(root)))
}

func (w *workspace) pathRules() *paths.Rules { return w.classifier().Rules() }

func (w *workspace) machine(s *shell.Scope) *paths.Machine {
	if s.Machine != nil {
		return w.elsewhere()
	}
	return w.here()
}

// inside returns where p lies in the workspace.
func (w *workspace) inside(p string) (string, bool) {
	for _, root := range []string{w.realRoot(), w.root} {
		if same(p, root) {
			return ".", true
		}
		if within(p, root) {
			return strings.TrimPrefix(p[len(root):], "/"), true
		}
	}
	return "", false
}

// relative is inside for a project. An agent that is started in the home
// folder, or above it, has none.
func (w *workspace) relative(s *shell.Scope, p string) (string, bool) {
	if s.Machine != nil || within(w.realHome(), w.realRoot()) {
		return "", false
	}
	return w.inside(p)
}

// shown returns p as a message names it.
func (w *workspace) shown(p string) string {
	if inside, ok := w.inside(p); ok && inside != "." {
		return inside
	}
	return p
}

// known is inside for a path that can be looked up.
func (w *workspace) known(p string) (inside string, isDir, ok bool) {
	inside, ok = w.inside(p)
	if !ok || !shell.Literal(p) || !filepath.IsAbs(p) {
		return "", false, false
	}
	return inside, mayBeFolder(p), true
}

// tracked reports whether git tracks p, or something in it.
func (w *workspace) tracked(p string) bool {
	inside, isDir, ok := w.known(p)
	return ok && (w.classifier().Repos().Tracked(inside) || isDir && w.classifier().Repos().HoldsTracked(inside))
}

func (w *workspace) ignored(p string) bool {
	inside, isDir, ok := w.known(p)
	return ok && w.classifier().Repos().Ignored(inside, isDir) && !w.tracked(p)
}

// declaredHarmless reports whether the user's not_secret covers p.
func (w *workspace) declaredHarmless(p string) bool {
	inside, ok := w.inside(p)
	return ok && w.pathRules().List(w.settings.NotSecret).Match(inside, false) != nil
}

// measureTime bounds the measuring of a tree. What is not measured by then counts as precious.
const measureTime = 200 * time.Millisecond

func (w *workspace) measure(p string) blast.Radius {
	ctx, cancel := context.WithTimeout(context.Background(), measureTime)
	defer cancel()
	classifier, inside := w.classifier().Locate(native(p))
	return classifier.Measure(ctx, inside)
}

// holdsFile reports whether there is a file below folder.
func holdsFile(folder string) bool {
	found := errors.New("found")
	return errors.Is(filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return found
		}
		return err
	}), found)
}

// allowed reports whether a person has lifted the protection of p.
func (w *workspace) allowed(p string) bool {
	if !filepath.IsAbs(p) {
		return false
	}
	p = paths.Resolve(native(p))
	if m, ok := control.Around(w.mounts(), native(p)); ok && within(p, paths.Normal(m.Point)) {
		p = paths.Normal(m.Source) + p[len(m.Point):]
	}
	return consent.UserRecords().Allowed(native(p))
}

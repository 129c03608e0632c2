package screen

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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

	resolvedRoot, resolvedHome string
	classes                    *blast.Classifier
	here, elsewhere            *paths.Machine
	coverage                   coverage
	learned                    known.Values // see secretValues
}

func resolveOnce(p string, known *string) string {
	if *known == "" && filepath.IsAbs(p) {
		*known = paths.Resolve(native(p))
	}
	return cmp.Or(*known, p)
}

func (w *workspace) realRoot() string { return resolveOnce(w.root, &w.resolvedRoot) }

func (w *workspace) realHome() string { return resolveOnce(w.home, &w.resolvedHome) }

func (w *workspace) classifier() *blast.Classifier {
	if w.classes == nil {
		w.classes = blast.New(w.settings, native(w.realRoot()), paths.DirFS(native(w.realRoot())))
	}
	return w.classes
}

func (w *workspace) pathRules() *paths.Rules { return w.classifier().Rules() }

func (w *workspace) machine(s *shell.Scope) *paths.Machine {
	if w.here == nil {
		w.here, w.elsewhere = paths.NewMachine(w.home), paths.NewMachine(remoteHome)
	}
	if s.Machine != nil {
		return w.elsewhere
	}
	return w.here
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
	info, err := os.Lstat(p)
	return inside, err != nil || info.IsDir(), true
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

package blast

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
)

// Radius is what deleting a tree would cost.
type Radius struct {
	// Files and Bytes count toward the limits.
	Files int
	Bytes int64
	// Precious also includes build output. If it is 0 and Err is nil, the tree is disposable, empty or missing.
	Precious int
	// Guarded is a protected or secret path in the tree, if there is one.
	Guarded *paths.Found
	// Err says why not all of the tree was seen. The figures are then lower bounds.
	Err error
}

// Over reports whether the tree passes a limit.
func (r Radius) Over(settings *config.Settings) bool {
	return Passed(Limit(settings), trash.Tally{Files: r.Files, Bytes: r.Bytes}) != ""
}

func (r Radius) String() string {
	text := fmt.Sprintf("%s %s (%s)", humanize.Comma(int64(r.Files)), english.PluralWord(r.Files, "file", ""), humanize.Bytes(uint64(r.Bytes)))
	if r.Err != nil {
		return "at least " + text
	}
	return text
}

// Measure adds up a file or tree until ctx ends. It follows no link, and does not walk dependency folders.
func (c *Classifier) Measure(ctx context.Context, at string) Radius {
	m := measurement{Classifier: c}
	info, err := fs.Lstat(c.fsys, at)
	if err == nil {
		m.add(at, fs.FileInfoToDirEntry(info))
	}
	m.fail(err)
	for ; len(m.queue) > 0 && ctx.Err() == nil; m.queue = m.queue[1:] {
		m.fail(m.readFolder(ctx, m.queue[0]))
	}
	if len(m.queue) > 0 {
		m.fail(ctx.Err())
	}
	return m.Radius
}

// Locate returns the classifier for any path of this machine, and the path as that one names it.
// It follows links but for the last name. Outside the workspace only the built-in rules
// and absolute patterns apply. A daemon must not call it.
func (c *Classifier) Locate(absolute string) (*Classifier, string) {
	absolute = paths.ResolveParent(absolute)
	if inside, ok := c.rules.Relative(absolute); ok {
		return c, inside
	}
	root := filepath.VolumeName(absolute) + "/"
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outside == nil || c.outside.source != root {
		settings := *c.settings
		for _, list := range [...]*[]config.Pattern{&settings.Protect, &settings.Secret, &settings.NotSecret, &settings.Disposable} {
			*list = paths.AbsolutePatterns(*list)
		}
		c.outside = New(&settings, root, paths.DirFS(root))
	}
	inside, _ := c.outside.rules.Relative(absolute)
	return c.outside, inside
}

type measurement struct {
	*Classifier
	Radius
	queue []string
}

// fail passes over a path that has gone, and the end of a listing.
func (m *measurement) fail(err error) {
	if m.Err == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.EOF) {
		m.Err = err
	}
}

func (m *measurement) readFolder(ctx context.Context, at string) error {
	const batch = 256
	file, err := m.fsys.Open(at)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	folder, ok := file.(fs.ReadDirFile)
	for ok && ctx.Err() == nil {
		entries, err := folder.ReadDir(batch)
		for _, entry := range entries {
			m.add(path.Join(at, entry.Name()), entry)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (m *measurement) add(at string, entry fs.DirEntry) {
	if m.Guarded == nil {
		if rule := m.rules.Match(at, entry.IsDir()); rule != nil {
			m.Guarded = &paths.Found{Path: at, Rule: rule}
		}
	}
	if entry.IsDir() {
		if !m.isSealed(at) || !m.rules.IsBare(at) {
			m.queue = append(m.queue, at)
		}
		return
	}
	class := m.quietly(at)
	if !class.Disposable {
		m.Precious++
	}
	if counts, _ := (Deletion{Place: class, Explicit: true}).Counts(); counts {
		m.Files++
		info, err := entry.Info()
		m.fail(err)
		if err == nil {
			m.Bytes += info.Size()
		}
	}
}

// quietly classifies a file that is not about to change.
func (c *Classifier) quietly(at string) Class {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byPinOrPlace(at, false, true)
}

// isSealed reports whether all below a folder is a dependency.
func (c *Classifier) isSealed(at string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	return c.sealed(at)
}

func (c *Classifier) sealed(at string) bool {
	f := c.folder(at)
	return f.dependency && !f.holdsPackages && !c.pins.cover(at) && !c.pins.anyBelow(at)
}

// PreciousParts returns what must be kept before a file or tree is destroyed. That is the path
// itself, unless it is disposable or a virtual environment: then it is whatever is precious in it.
func (c *Classifier) PreciousParts(at string, isDir bool) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	return c.preciousParts(at, isDir)
}

func (c *Classifier) preciousParts(at string, isDir bool) []string {
	inVenv := isDir && (c.folder(at).venv || c.folder(at).venvLayout)
	switch {
	case c.pins.cover(at), !inVenv && !c.byPlace(at, isDir, false).Disposable:
		return []string{at}
	case !isDir || c.sealed(at):
		return nil
	}
	return c.preciousEntries(at)
}

func (c *Classifier) preciousEntries(at string) (parts []string) {
	entries, err := fs.ReadDir(c.fsys, at)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []string{at}
	}
	for _, entry := range entries {
		parts = append(parts, c.preciousParts(path.Join(at, entry.Name()), entry.IsDir())...)
	}
	return parts
}

package baseline

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// ErrTooMany ends the first scan of a tree that has more entries than it may have.
var ErrTooMany = errors.New("too many files")

// Tree is the folder that a baseline is of, and the rules for it. A limit of 0 is none.
type Tree struct {
	Root fsys.Dir
	// Skip is asked, by several goroutines at once, about each folder that is new, has changed or is skipped.
	Skip func(path string) bool
	// Ignore picks the folders that are no part of the tree at all, by their names.
	Ignore func(path string) bool
	// Immutable picks the files that are never written, so that a link may keep them. It does from PinFrom bytes on.
	Immutable   func(path string) bool
	PinFrom     int64
	MaxEntries  int
	MaxFileSize int64
}

type scanner struct {
	Tree
	ctx      context.Context //nolint:containedctx // a scanner lives for one call
	baseline *Baseline
	began    time.Time
	dev      uint64
	// trustsTimes is set where a folder's times are known to change with its names, so that its listing can be used again.
	trustsTimes bool
	entries     atomic.Int64
	idle        chan struct{} // a slot for each further goroutine
	running     sync.WaitGroup

	mu      sync.Mutex
	changes []*Change
	err     error
	failed  atomic.Bool
}

func workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// Scan returns the paths in scope that may differ from the baseline, in order. Their new entries have no content yet.
// It follows no link and enters no other filesystem. If it fails, it returns no changes.
func (b *Baseline) Scan(ctx context.Context, tree Tree, scope *Scope) ([]*Change, error) {
	s := b.newScanner(ctx, tree)
	now, err := tree.Root.Stat()
	if err != nil {
		return nil, err
	}
	b.state.Missing = false
	s.dev, s.trustsTimes = now.Dev, tree.Root.HasTrueFolderTimes()
	old, err := b.lookup(keyOf("."))
	if err != nil {
		return nil, err
	}
	s.visit(tree.Root, sighting{path: ".", name: ".", old: old, now: now, scope: scope, unknown: !old.Exists()})
	return s.finish()
}

// ScanMissing is Scan for a tree whose root is gone. The root's own entry stays, and needs no capture.
func (b *Baseline) ScanMissing(ctx context.Context) ([]*Change, error) {
	s := b.newScanner(ctx, Tree{})
	b.state.Missing = true
	root, err := b.lookup(keyOf("."))
	s.fail(err)
	s.report(&sighting{path: ".", old: root}, Entry{Stat: root.Stat, Recheck: true})
	s.loseChildren(".")
	return s.finish()
}

func (b *Baseline) newScanner(ctx context.Context, tree Tree) *scanner {
	s := &scanner{Tree: tree, ctx: ctx, baseline: b, began: time.Now(), idle: make(chan struct{}, 2*workers())}
	s.entries.Store(int64(b.state.Entries))
	return s
}

func (s *scanner) finish() ([]*Change, error) {
	s.running.Wait()
	if s.err != nil {
		return nil, s.err
	}
	slices.SortFunc(s.changes, func(a, b *Change) int { return strings.Compare(a.Path, b.Path) })
	return s.changes, nil
}

// fail does nothing with nil.
func (s *scanner) fail(err error) {
	if err != nil && !s.failed.Swap(true) {
		s.err = err
	}
}

// sighting is one name, as the baseline has it and as it is.
type sighting struct {
	path, name      string
	old             *Entry
	now             fsys.Stat
	scope           *Scope
	unknown, forget bool // see Change
}

func (s *scanner) report(at *sighting, next Entry) {
	next.Dev = 0
	c := &Change{Path: at.path, Old: *at.old, New: next, Unknown: at.unknown && !at.old.Exists(), Forget: at.forget}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = append(s.changes, c)
}

func (s *scanner) isFull() bool { return s.MaxEntries > 0 && s.entries.Load() > int64(s.MaxEntries) }

func (s *scanner) visit(parent fsys.Dir, at sighting) {
	if !at.old.Exists() && at.now.Exists() {
		s.entries.Add(1)
	}
	if s.isFull() && !s.baseline.Exists() {
		s.fail(ErrTooMany)
		return
	}
	if at.old.IsDir() && !at.now.IsDir() {
		s.loseChildren(at.path)
	}
	if at.now.IsDir() {
		s.visitFolder(parent, at)
	} else if at.old.Exists() || at.now.Exists() {
		s.report(&at, Entry{Stat: at.now})
	}
}

// isCurrent reports whether a file needs no closer look. A gap may close without any change to the file.
func (s *scanner) isCurrent(old *Entry, now fsys.Stat) bool {
	stillTooLarge := old.Gap == TooLarge && s.isTooLarge(now)
	return !now.IsDir() && old.matches(now) && !old.Recheck && (old.Gap == NoGap || stillTooLarge)
}

func (t *Tree) isTooLarge(st fsys.Stat) bool { return t.MaxFileSize > 0 && st.Size > t.MaxFileSize }

func (s *scanner) loseChildren(folder string) {
	children, err := s.baseline.children(folder)
	s.fail(err)
	for _, c := range children {
		at := sighting{path: subpath.Join(folder, c.name), old: c.Entry}
		if c.IsDir() {
			s.loseChildren(at.path)
		}
		s.report(&at, Entry{})
	}
}

// gapOf returns why a folder is not to be entered.
func (s *scanner) gapOf(at *sighting) Gap {
	switch {
	case at.path == ".":
		return NoGap
	case at.now.Dev != s.dev:
		return Mounted
	case at.old.Gap == NoGap && at.old.matches(at.now):
		return NoGap
	case s.Skip != nil && s.Skip(at.path):
		return Skipped
	case s.isFull() && (!at.old.IsDir() || at.old.Gap == TooMany):
		return TooMany
	}
	return NoGap
}

func (s *scanner) visitFolder(parent fsys.Dir, at sighting) {
	s.fail(s.ctx.Err())
	if s.failed.Load() {
		return
	}
	gap := s.gapOf(&at)
	// A folder that is skipped from now on is looked at one last time, so that an undo also removes what made it so.
	leaving := gap == Skipped && at.old.IsDir() && at.old.Gap != Skipped
	if gap != NoGap && !leaving {
		s.reportFolder(&at, gap, false)
		return
	}
	folder, err := parent.Sub(at.name)
	if err != nil {
		s.cannotRead(&at, err)
		return
	}
	scan := func() {
		defer folder.Close()
		s.scanFolder(folder, &at, gap)
	}
	select {
	case s.idle <- struct{}{}:
		s.running.Go(func() { scan(); <-s.idle })
	default:
		scan()
	}
}

// cannotRead leaves the entries below a folder as they are, since nothing shows that they have changed.
func (s *scanner) cannotRead(at *sighting, err error) {
	if at.path == "." || fsys.IsOutOfDescriptors(err) || errors.Is(err, ErrDamaged) {
		s.fail(fsys.PathError("read", at.path, err))
	}
	s.reportFolder(at, Unreadable, true)
}

func (s *scanner) reportFolder(at *sighting, gap Gap, unlisted bool) {
	same := at.old.matches(at.now) && at.old.Gap == gap
	if same && !at.forget && (!at.old.Recheck || gap != NoGap) {
		return
	}
	s.report(at, Entry{Stat: at.now, Gap: gap, Recheck: unlisted || untilSettled(at.now, s.began) > 0})
}

func (s *scanner) scanFolder(folder fsys.Dir, at *sighting, gap Gap) {
	wasListed := at.old.IsDir() && at.old.Gap == NoGap
	forget := at.forget || gap == Skipped
	if !wasListed || at.old.Ino != at.now.Ino || forget {
		at.scope = everything
	}
	children, err := s.namesToVisit(folder, at)
	states := make([]fsys.Stat, len(children))
	for i := 0; i < len(children) && err == nil; i++ {
		if !children[i].gone {
			states[i], err = folder.Lstat(children[i].name)
		}
	}
	if err != nil {
		s.cannotRead(at, err)
		return
	}
	s.reportFolder(at, gap, !at.scope.whole)
	unknown := at.unknown && !at.old.Exists() || at.old.IsDir() && !wasListed
	for i, c := range children {
		if !forget && s.isCurrent(c.Entry, states[i]) {
			continue
		}
		path := subpath.Join(at.path, c.name)
		if states[i].IsDir() && !c.Exists() && s.Ignore != nil && s.Ignore(path) {
			continue
		}
		s.visit(folder, sighting{path, c.name, c.Entry, states[i], at.scope.child(c.name), unknown, forget})
	}
}

// namesToVisit returns the names in scope that a folder has or had.
func (s *scanner) namesToVisit(folder fsys.Dir, at *sighting) ([]child, error) {
	if !at.scope.whole {
		children, err := s.namedChildren(at)
		if err != nil || s.trustsTimes || areSpeltAsListed(folder, children) {
			return children, err
		}
		at.scope = everything
	}
	known, err := s.baseline.children(at.path)
	sameNames := s.trustsTimes && at.old.matches(at.now) && !at.old.Recheck && at.old.Gap == NoGap
	if err != nil || sameNames {
		return known, err
	}
	names, err := folder.Names(".")
	return withNames(known, names), err
}

func (s *scanner) namedChildren(at *sighting) (children []child, err error) {
	for _, name := range slices.Sorted(maps.Keys(at.scope.children)) {
		old, err := s.baseline.lookup(key{at.path, name})
		if err != nil {
			return nil, err
		}
		children = append(children, child{name: name, Entry: old})
	}
	return children, nil
}

// areSpeltAsListed keeps README.md from passing as a new file readme.md, where the filesystem ignores case.
func areSpeltAsListed(folder fsys.Dir, children []child) bool {
	var names []string
	for _, c := range children {
		if c.Exists() {
			continue
		}
		if st, _ := folder.Lstat(c.name); !st.Exists() {
			continue
		}
		if names == nil {
			names, _ = folder.Names(".")
		}
		if _, listed := slices.BinarySearch(names, c.name); !listed {
			return false
		}
	}
	return true
}

// withNames joins two lists that are in order. A known name that is not listed is marked as gone.
func withNames(known []child, names []string) []child {
	all := make([]child, 0, max(len(known), len(names)))
	for _, name := range names {
		for len(known) > 0 && known[0].name < name {
			all, known = append(all, child{name: known[0].name, Entry: known[0].Entry, gone: true}), known[1:]
		}
		if len(known) > 0 && known[0].name == name {
			all, known = append(all, known[0]), known[1:]
		} else {
			all = append(all, child{name: name, Entry: absent})
		}
	}
	for _, c := range known {
		all = append(all, child{name: c.name, Entry: c.Entry, gone: true})
	}
	return all
}

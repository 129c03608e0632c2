package trash

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/baseline"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Errors of [Store.Checkpoint]. After any error the baseline still holds all that it held, and the next checkpoint finds the changes.
var (
	ErrNoBaseline   = errors.New("no baseline has been made of this folder")
	ErrTooManyFiles = errors.New("too many files for checkpoints")
	// ErrBaselineBusy says that the context ended while another checkpoint, perhaps the first, was under way.
	ErrBaselineBusy = baseline.ErrBusy
)

// CheckpointOptions adjusts [Store.Checkpoint]. Each function may be nil.
type CheckpointOptions struct {
	// Paths are the files or folders to look at, or nil for the whole tree. Their cost does not depend on the tree's size.
	Paths []string
	// Begin makes a baseline if there is none. It takes the whole tree, whatever Paths says.
	Begin bool
	// Watched lets a look at the whole tree go by the reports of [Store.Watch], if that runs and has no doubt.
	Watched bool
	// Skip picks the folders to leave out, and Immutable the files that are not meant to be written, such as git's packs.
	// A link keeps those of them that would be costly to copy. Several goroutines call both at once.
	Skip, Immutable func(path string) bool
	// IsIntact checks an immutable file that only a link holds, and whose time has changed. Without it, that counts as spoilt.
	IsIntact func(path string, content *io.SectionReader) bool
	// Charge says whose the change of a path is. Each distinct answer makes an operation. Without it, all is unseen work.
	Charge func(path string) Info
	// Classify gives a change's Class, Reason and Refresh. Without it, all is precious.
	Classify func(Difference) By
	Limits   BaselineLimits
}

// BaselineLimits says what a baseline leaves out. A zero value turns that limit off.
type BaselineLimits struct {
	MaxFileSize int64
	// A tree with fewer entries is scanned even if it is watched.
	WatchFrom int
	// Immutable files below this size are copied like any other, if there is room.
	LinkFrom int64
	// MaxFiles counts folders too. A larger tree gets no baseline, and one that grows past it takes in no further folders.
	MaxFiles int
	Budget   int64 // bytes that all baselines of the pool hold together
	MaxBytes int64 // of those, for this one
	MinFree  int64 // bytes to leave free on the pool's filesystem
}

// Difference is a change that a checkpoint has found. Before or After has Mode 0 where nothing was.
type Difference struct {
	Path, From    string // From is set for a rename
	Before, After Stat
	// OpenBefore reads what a regular file held. It fails for one that was left out.
	OpenBefore func() (*os.File, error)
}

// Checkpointed reports a checkpoint.
type Checkpointed struct {
	Operations []Recorded // oldest first
	Began      bool       // it made the baseline, so it could find no change
	// Baseline is as the checkpoint left it. It is still being made if the context ended before all new content was copied.
	Baseline Baseline
	// WantsWatcher says that [Store.Watch] is not running, and could.
	WantsWatcher bool
}

// Recorded is an operation that a checkpoint made. [Store.RollBack] puts back what is missing of it, and overwrites nothing.
type Recorded struct {
	ID string
	Info
	NotKept []LeftOut // precious files that were changed or deleted while the baseline lacked their content
}

// Checkpoint compares the source with its baseline, records what differs as operations with the old content kept,
// and makes the source as it is the new baseline. It writes nothing in the source, which may have been deleted.
//
// What the store's own operations changed since the last checkpoint (an undo, a mount's requests) is on record
// already, and is only taken in. See [Store.BetweenCheckpoints].
func (s *Store) Checkpoint(ctx context.Context, o CheckpointOptions) (*Checkpointed, error) {
	scope, err := s.scopeOf(o.Paths)
	if err != nil {
		return nil, err
	}
	c, err := s.openCheckpoint(ctx, o)
	if err != nil {
		return nil, err
	}
	defer c.close()
	result, err := c.run(ctx, scope)
	if errors.Is(err, baseline.ErrDamaged) {
		err = errors.Join(fmt.Errorf("%w, and will be made again", err), c.baseline.Reset())
	}
	return result, err
}

// BetweenCheckpoints runs an undo, a restore or another change that the store itself makes. Where there is a baseline,
// the change first sees what others did unrecorded, and what it brings into the source is covered at once.
func (s *Store) BetweenCheckpoints(ctx context.Context, o CheckpointOptions, change func() error) error {
	o.Begin, o.Watched = false, false
	_, err := s.Checkpoint(ctx, o)
	if errors.Is(err, ErrNoBaseline) || errors.Is(err, ErrTooManyFiles) {
		return change()
	}
	if err != nil && ctx.Err() != nil {
		return err
	}
	// No failure here may stand in the way of an undo, which keeps whatever it replaces.
	s.report("record the latest changes", fsys.IgnoreFull(err))
	err = change()
	o.Paths = []string{}
	_, failure := s.Checkpoint(ctx, o)
	s.report("bring the baseline up to date", fsys.IgnoreFull(failure))
	return err
}

func (s *Store) scopeOf(paths []string) (*baseline.Scope, error) {
	scope := &baseline.Scope{}
	if paths == nil {
		scope.AddTree(".")
	}
	for _, path := range paths {
		path, err := s.checkPath(path)
		if err != nil {
			return nil, err
		}
		scope.AddTree(path)
	}
	return scope, nil
}

// checkpoint is one call of Checkpoint, which has the baseline's lock.
type checkpoint struct {
	CheckpointOptions
	store    *Store
	pool     *pool.Pool
	session  *pool.Session
	baseline *baseline.Baseline
	linked   map[pool.Hash]struct{} // the objects to which its kept files are links
}

func (s *Store) openCheckpoint(ctx context.Context, o CheckpointOptions) (c *checkpoint, err error) {
	c = &checkpoint{CheckpointOptions: o, store: s}
	if o.Begin {
		c.pool, err = pool.Open(s.poolPlace)
	} else {
		c.pool, err = pool.Find(s.poolPlace)
	}
	if fsys.IsMissing(err) && !o.Begin {
		return nil, ErrNoBaseline
	}
	if err != nil {
		return nil, err
	}
	if o.Begin || baseline.IsBegun(c.pool, s.baselineName()) {
		c.baseline, err = baseline.Lock(ctx, c.pool, s.baselineName())
	} else {
		err = ErrNoBaseline
	}
	if err == nil {
		c.session, err = c.pool.Begin()
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// baselineName goes by the source's path, so that a folder which is deleted and made anew is compared with what was there.
func (s *Store) baselineName() string { return storeName(s.source) }

func (c *checkpoint) close() {
	if c.session != nil {
		c.session.Close()
	}
	if c.baseline != nil {
		c.baseline.Close()
	}
	c.pool.Close()
}

// Watch tells the source's checkpoints which paths have changed, so that they need not scan the tree. It is for a process
// of its own, on Linux. It closes the store, so as to hold no folder open. It returns when ctx ends, when no checkpoint has
// asked for as long as idle, when the source or its baseline goes, and at once if another process does this already.
func (s *Store) Watch(ctx context.Context, idle time.Duration) error {
	if err := s.Close(); err != nil {
		return err
	}
	return baseline.Watch(ctx, s.poolPlace, s.baselineName(), s.source, idle)
}

// refusalLasts is how long a tree that has too many files is not counted again.
const refusalLasts = time.Hour

func (c *checkpoint) run(ctx context.Context, scope *baseline.Scope) (*Checkpointed, error) {
	b := c.baseline
	if err := c.followRename(ctx); err != nil {
		return nil, err
	}
	result := &Checkpointed{Began: !b.Exists()}
	if result.Began {
		if err := c.checkMayBegin(); err != nil {
			return nil, err
		}
		scope.AddTree(".")
	}
	b.MarkUsed()
	if err := c.eraseUnfinished(); err != nil {
		return nil, err
	}
	own, err := c.readOwnChanges()
	if err != nil {
		return nil, err
	}
	if c.Watched && scope.IsWhole() && b.State().Entries >= c.Limits.WatchFrom {
		scope, result.WantsWatcher = b.AskWatcher(c.store.source)
	} else if c.Watched {
		result.WantsWatcher = b.LacksWatcher(c.store.source)
	}
	own.widen(scope)
	changes, err := c.findChanges(ctx, scope)
	if errors.Is(err, baseline.ErrTooMany) {
		return nil, c.refuse()
	}
	if err == nil {
		err = own.catchUp()
	}
	if err == nil && !result.Began {
		result.Operations, err = c.record(own.others(changes))
	}
	if err != nil {
		return nil, err
	}
	state := b.State()
	state.Source, state.Store, state.RefusedAt = c.store.source, c.store.path, 0
	own.markRead(state)
	// After a failure the operations stay: only the next checkpoint can tell whether the baseline has moved on.
	if err := b.Save(changes, c.store.reserve.release); err != nil {
		return nil, fmt.Errorf("save the baseline: %w", err)
	}
	if slices.ContainsFunc(changes, c.mayOrphanObject) {
		c.store.expectSweep()
	}
	result.Baseline, err = describeBaseline(c.pool, c.store.baselineName(), b)
	return result, err
}

func (c *checkpoint) mayOrphanObject(change *baseline.Change) bool {
	_, isLinked := c.linked[change.Old.Hash]
	return dropsContent(change) && !isLinked
}

// followRename gives a source that has no baseline the one that it had under its former path.
func (c *checkpoint) followRename(ctx context.Context) error {
	if c.baseline.Exists() || !c.Begin {
		return nil
	}
	former := ""
	err := baseline.Each(c.pool, func(name string, b *baseline.Baseline) error {
		if b.State().Store == c.store.path && b.Exists() {
			former = name
		}
		return nil
	})
	if err != nil || former == "" {
		return err
	}
	return c.baseline.TakeOver(ctx, former)
}

func (c *checkpoint) checkMayBegin() error {
	limit := c.baseline.State().RefusedAt
	switch {
	case limit > 0 && limit == c.Limits.MaxFiles && time.Since(c.baseline.LastUse()) < refusalLasts:
		return c.tooMany()
	case !c.Begin:
		return ErrNoBaseline
	}
	return nil
}

func (c *checkpoint) refuse() error {
	*c.baseline.State() = baseline.State{Source: c.store.source, RefusedAt: c.Limits.MaxFiles}
	return errors.Join(c.tooMany(), c.baseline.Save(nil, nil))
}

func (c *checkpoint) tooMany() error {
	return fmt.Errorf("%s has %w: more than %d", c.store.source, ErrTooManyFiles, c.Limits.MaxFiles)
}

// findChanges opens the source by its path, since the folder that the store has open may have been deleted.
func (c *checkpoint) findChanges(ctx context.Context, scope *baseline.Scope) ([]*baseline.Change, error) {
	s, b := c.store, c.baseline
	root, err := fsys.OpenDir(s.source)
	if fsys.IsMissing(err) && b.Exists() {
		if _, renamed := readLocation(s.path).FindSource(); renamed {
			return nil, nil // The baseline follows it.
		}
		return b.ScanMissing(ctx)
	}
	if err != nil {
		return nil, fsys.PathError("open", s.source, err)
	}
	defer root.Close()
	if s.hasLostSource() {
		return nil, fmt.Errorf("%s has been replaced by another folder: open its trash again", s.source)
	}
	tree := baseline.Tree{
		Root: root, Skip: c.Skip, Ignore: s.isOwnPlace, Immutable: c.Immutable, PinFrom: c.Limits.LinkFrom,
		MaxEntries: c.Limits.MaxFiles, MaxFileSize: c.Limits.MaxFileSize,
	}
	changes, err := b.Scan(ctx, tree, scope)
	if err == nil && !scope.IsWhole() && baseline.ReachOtherNames(changes) {
		scope.AddTree(".")
		changes, err = b.Scan(ctx, tree, scope)
	}
	if err != nil {
		return nil, err
	}
	return changes, baseline.Capture(ctx, c.session, tree, changes, c.room(baseline.BytesToCopy(changes)))
}

// isOwnPlace reports whether a folder of the source is a store or a pool, of this workspace or of one inside it.
func (s *Store) isOwnPlace(path string) bool {
	_, name := subpath.Split(path)
	place := filepath.Join(s.source, path)
	return place == s.poolPlace || place == s.path || strings.HasPrefix(name, besidePoolPrefix) ||
		strings.HasPrefix(name, ".") && strings.Contains(name, besideSuffix) && isStore(place)
}

// budgetSlack is how much a checkpoint may add without looking at the other baselines.
const budgetSlack = 1 << 20

// room returns how many bytes may be added to the pool, of so many that are wanted.
func (c *checkpoint) room(wanted int64) int64 {
	room := int64(math.MaxInt64)
	if space, err := spaceOf(c.pool.Root()); err == nil && space.Capacity > 0 {
		room = space.Free - c.Limits.MinFree
	}
	if c.Limits.MaxBytes > 0 {
		room = min(room, c.Limits.MaxBytes-c.baseline.State().Added)
	}
	if c.Limits.Budget == 0 {
		return room
	}
	used := c.baseline.State().Added
	if wanted > budgetSlack {
		used = 0
		_ = baseline.Each(c.pool, func(_ string, b *baseline.Baseline) error { // what cannot be read is not counted
			used += b.State().Added
			return nil
		})
	}
	return min(room, c.Limits.Budget-used)
}

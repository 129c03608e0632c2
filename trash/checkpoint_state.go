package trash

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/baseline"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// BaselineStatus says how far a baseline is.
type BaselineStatus string

// The statuses.
const (
	BaselineNone     BaselineStatus = "none"
	BaselineMaking   BaselineStatus = "being made" // files are yet to be copied, by a checkpoint under way or by the next
	BaselineComplete BaselineStatus = "complete"   // but for what it leaves out
	BaselineRefused  BaselineStatus = "too many files"
)

// Gap says why a baseline leaves something out. Its String is for people.
type Gap = baseline.Gap

// The gaps.
const (
	GapSkipped    = baseline.Skipped
	GapNoRoom     = baseline.NoRoom
	GapUnreadable = baseline.Unreadable
	GapMounted    = baseline.Mounted
)

// LeftOut is a file or folder whose content a baseline lacks.
type LeftOut struct {
	Path string
	Why  Gap
	Size int64
}

// Baseline describes a source's baseline, as of its last checkpoint.
type Baseline struct {
	Source string
	Status BaselineStatus
	Files  int   // with folders and links
	Bytes  int64 // of the files that it holds
	// DiskBytes leaves out the content that was in the pool already, and what a link keeps.
	DiskBytes int64
	LastUse   time.Time
	LeftOut   []LeftOut // in order of path, with the skipped folders

	pool, name string
}

// Baseline describes the source's baseline. It waits for no checkpoint, and its cost does not depend on the tree's size.
func (s *Store) Baseline() (Baseline, error) {
	none := Baseline{Source: s.source, Status: BaselineNone, pool: s.poolPlace, name: s.baselineName()}
	p, err := pool.Find(s.poolPlace)
	if err != nil {
		return none, fsys.IgnoreMissing(err)
	}
	defer p.Close()
	b, err := baseline.Read(p, none.name)
	if errors.Is(err, baseline.ErrDamaged) {
		return none, nil
	}
	if err != nil {
		return none, err
	}
	defer b.Close()
	described, err := describeBaseline(p, none.name, b)
	described.Source = s.source
	return described, err
}

func describeBaseline(p *pool.Pool, name string, b *baseline.Baseline) (Baseline, error) {
	state := b.State()
	d := Baseline{
		Source: state.Source, Status: BaselineNone, Files: state.Entries, Bytes: state.Bytes, DiskBytes: state.Added + b.ManifestSize(),
		LastUse: b.LastUse(), pool: p.Path(), name: name,
	}
	switch {
	case state.RefusedAt > 0:
		d.Status = BaselineRefused
	case state.Pending > 0 || !b.Exists() && b.InUse():
		d.Status = BaselineMaking
	case b.Exists():
		d.Status = BaselineComplete
	}
	err := b.Gaps(func(path string, e *baseline.Entry) {
		d.LeftOut = append(d.LeftOut, LeftOut{Path: path, Why: e.Gap, Size: e.Size})
	})
	return d, err
}

// Covers reports whether any change at or below a path could be undone, but for what is in skipped folders below it.
func (b Baseline) Covers(path string) bool {
	return b.Files > 0 && !slices.ContainsFunc(b.LeftOut, func(left LeftOut) bool {
		return subpath.Within(path, left.Path) || left.Why != GapSkipped && subpath.Within(left.Path, path)
	})
}

// Baselines describes the baselines of all the user's stores, with those of folders that are gone.
func Baselines(folders Folders) ([]Baseline, error) {
	stores, err := List(folders)
	places := []string{filepath.Join(folders.stores(), poolName)}
	for _, l := range stores.All {
		places = append(places, folders.poolPlace(l.Store))
	}
	for i := range places {
		places[i] = fsys.ResolvedOr(places[i])
	}
	slices.Sort(places)
	var all []Baseline
	for _, place := range slices.Compact(places) {
		p, failure := pool.Find(place)
		if failure == nil {
			failure = baseline.Each(p, func(name string, b *baseline.Baseline) error {
				described, err := describeBaseline(p, name, b)
				all = append(all, described)
				return err
			})
			p.Close()
		}
		err = errors.Join(err, fsys.IgnoreMissing(failure))
	}
	return all, err
}

// Drop deletes the baseline, and frees the content that nothing else uses. What operations have kept stays.
// It waits for checkpoints until ctx ends.
func (b Baseline) Drop(ctx context.Context) error {
	p, err := pool.Find(b.pool)
	if err != nil {
		return fsys.IgnoreMissing(err)
	}
	defer p.Close()
	locked, err := baseline.Lock(ctx, p, b.name)
	if err != nil {
		return err
	}
	if store := locked.State().Store; store != "" {
		_ = os.Remove(filepath.Join(store, ownListName)) // the store may be gone
	}
	err = locked.Remove()
	locked.Close()
	if err != nil {
		return err
	}
	return sweepPool(ctx, b.pool)
}

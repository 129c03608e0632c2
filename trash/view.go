package trash

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// maxCached bounds the records that a view keeps in memory, besides the latest journal's.
const maxCached = 30_000

// view is the store as one call reads it.
type view struct {
	mask  func(string) string // see Store.MaskWith
	mu    sync.Mutex          // for views that outlive their call
	store *Store

	all      []*catalog.Entry // newest first
	byID     map[string]*catalog.Entry
	lines    int // in the catalog
	journals map[string]*journal.Journal
	cached   int
	searched map[string]*journal.Journal      // never dropped, since a search is repeated for each file
	paths    map[string]map[fsys.Inode]string // see pathOf

	kept, live fsys.Cursor
	liveOpen   bool
}

func (s *Store) newView() *view {
	return &view{
		store: s, kept: fsys.Cursor{Root: s.root}, paths: map[string]map[fsys.Inode]string{},
		journals: map[string]*journal.Journal{}, searched: map[string]*journal.Journal{},
	}
}

// read gives a view that has all of this process's changes so far.
func (s *Store) read() *view {
	s.noticeUpgrade()
	s.readSkippedTime()
	s.flushAll()
	return s.newView()
}

// readLocked gives a view that no other restore, undo or purge can outdate.
func (s *Store) readLocked(ctx context.Context, wait time.Duration) (v *view, done func(), err error) {
	unlock, err := s.lock(ctx, wait)
	if err != nil {
		return nil, nil, err
	}
	v = s.read()
	return v, func() { v.close(); unlock() }, nil
}

// close releases the view's descriptors. It can still be used, and closed again.
func (v *view) close() {
	v.kept.Reset()
	v.live.Reset()
}

// location is a path in the source or in the store.
type location struct {
	live bool
	name string
}

func live(path string) location { return location{true, path} }

func (v *view) cursor(live bool) (*fsys.Cursor, error) {
	if !live {
		return &v.kept, nil
	}
	if !v.liveOpen {
		root, err := v.store.openSource()
		if err != nil {
			return nil, err
		}
		v.live, v.liveOpen = fsys.Cursor{Root: root, Reach: fsys.CrossMounts}, true
	}
	return &v.live, nil
}

func (v *view) lstat(at location) (Stat, error) {
	c, err := v.cursor(at.live)
	if err != nil {
		return Stat{}, fsys.IgnoreMissing(err)
	}
	return c.Lstat(at.name)
}

func (v *view) journal(id string) (*journal.Journal, error) {
	if j := cmp.Or(v.journals[id], v.searched[id]); j != nil {
		return j, nil
	}
	j, err := v.read(id)
	if err != nil {
		return nil, err
	}
	if v.cached > maxCached+len(j.Records) {
		v.journals, v.cached = map[string]*journal.Journal{}, 0
	}
	v.journals[id] = j
	v.cached += len(j.Records) + 1
	return j, nil
}

// journalOf gives an empty journal for an operation that has been erased since it was listed.
func (v *view) journalOf(e *catalog.Entry) (*journal.Journal, error) {
	j, err := v.journal(e.ID)
	if isNotFound(err) {
		return &journal.Journal{ID: e.ID}, nil
	}
	if err == nil && j.Size != e.Size && e.IsFinal() {
		v.store.withdraw(e.ID) // A power cut can take the withdrawal and leave the amendment.
	}
	return j, err
}

// entries returns every operation's summary, newest first.
func (v *view) entries() ([]*catalog.Entry, error) {
	if v.byID != nil {
		return v.all, nil
	}
	var ids []string
	var err error
	var listing sync.WaitGroup
	listing.Go(func() { ids, err = v.store.opIDs() })
	known, lines := catalog.Read(v.store.root)
	listing.Wait()
	if err != nil {
		return nil, err
	}
	var fresh []*catalog.Entry
	all := make([]*catalog.Entry, 0, len(ids))
	for _, id := range ids {
		e := known[id]
		if e == nil || v.store.mayBeAmended(e) {
			e, err = v.summary(id)
			if isNotFound(err) {
				continue
			} else if err != nil {
				return nil, err
			}
			if e.IsFinal() {
				fresh = append(fresh, e)
			}
		}
		all = append(all, e)
	}
	catalog.Publish(v.store.root, fresh)
	sortNewestFirst(all)
	matchClock(all, v.store.calendar())
	v.all, v.lines, v.byID = all, lines, make(map[string]*catalog.Entry, len(all))
	marked := map[string]bool{}
	for _, e := range all {
		for _, mark := range e.Marks {
			marked[mark.Op] = true
		}
	}
	for i, e := range all {
		if len(e.Marks) > 0 || marked[e.ID] { // The catalog's own entries are shared.
			all[i] = new(*e)
		}
		v.byID[e.ID] = all[i]
	}
	v.applyMarks()
	return all, nil
}

// sortNewestFirst sorts by keys that lie side by side, as following each pointer takes several times as long.
func sortNewestFirst(entries []*catalog.Entry) {
	type keyed struct {
		end int64
		*catalog.Entry
	}
	keys := make([]keyed, len(entries))
	for i, e := range entries {
		keys[i] = keyed{e.Position, e}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.end != b.end {
			return cmp.Compare(b.end, a.end)
		}
		return cmp.Compare(a.ID, b.ID)
	})
	for i := range keys {
		entries[i] = keys[i].Entry
	}
}

// applyMarks works out what is undone. An undo that was itself undone no longer counts.
func (v *view) applyMarks() {
	taken := map[string]int{} // the lengths of each operation's parts
	for _, e := range v.all {
		for _, mark := range e.Marks {
			if e.Kind != KindRestore {
				e.Undoes = append(e.Undoes, mark.Op)
			}
			target := v.byID[mark.Op]
			if target == nil || e.UndoneBy != "" {
				continue
			}
			target.Undone = append(target.Undone, mark)
			if mark.From <= target.FirstCommand && mark.Until >= target.LastChange {
				taken[mark.Op] += mark.Length()
			}
			if taken[mark.Op] >= journal.Whole && target.UndoneBy == "" {
				target.UndoneBy = e.ID
			}
			target.PartlyUndone = target.UndoneBy == "" && (target.PartlyUndone || mark.IsPartial())
		}
		if len(e.Marks) > 0 { // The other entries are shared with every view.
			e.Undoes = slices.Compact(e.Undoes)
		}
	}
}

func (v *view) entry(id string) (*catalog.Entry, error) {
	if _, err := v.entries(); err != nil {
		return nil, err
	}
	if e := v.byID[id]; e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("operation %s: %w", id, ErrNotFound)
}

// search returns, in order of time, the records after a time that pick chooses from each operation that may have some.
func (v *view) search(after int64, mayHave func(*catalog.Entry) bool, pick func(*journal.Journal) []*journal.Record) ([]*journal.Record, error) {
	entries, err := v.entries()
	var found []*journal.Record
	for _, e := range entries {
		if e.Position < after {
			break
		}
		if !mayHave(e) {
			continue
		}
		j, err := v.journalOf(e)
		if err != nil {
			return nil, err
		}
		v.searched[e.ID] = j
		for _, r := range pick(j) {
			if r.Time > after {
				found = append(found, r)
			}
		}
	}
	sortByTime(found)
	return found, err
}

func sortByTime(records []*journal.Record) {
	slices.SortStableFunc(records, func(a, b *journal.Record) int { return cmp.Compare(a.Time, b.Time) })
}

// history returns the records about an inode after a time.
func (v *view) history(key fsys.Inode, after int64) ([]*journal.Record, error) {
	return v.search(after, catalog.MayHave(catalog.InodeKey(key)), func(j *journal.Journal) []*journal.Record { return j.About(key) })
}

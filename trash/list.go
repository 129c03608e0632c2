package trash

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Items lists what is kept, newest first.
func (s *Store) Items(q ItemQuery) ([]Item, error) {
	v := s.read()
	defer v.close()
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	q.All = q.All || inGit(q.Path+"/")
	mayMatch, mayHold, isInScope := catalog.MayTouch(q.Path), q.textFilter(), v.inScope(q.Scope)
	var items []Item
	for _, e := range entries {
		if e.End.Before(q.Since) {
			break
		}
		if q.Op != "" && e.ID != q.Op || e.Missed == 0 && !q.All || !mayMatch(e) || !mayHold(e) {
			continue
		}
		if !isInScope(e) {
			continue
		}
		j, err := v.journalOf(e)
		if err != nil {
			return nil, err
		}
		for f := range v.matches(j, &q) {
			q.Offset--
			if q.Offset >= 0 {
				continue
			}
			items = append(items, v.describe(f))
			if len(items) == q.Limit {
				return items, nil
			}
		}
	}
	return items, nil
}

// textFilter returns a test that passes every operation with paths of the query's Texts and AnyText.
func (q *ItemQuery) textFilter() func(*catalog.Entry) bool {
	if len(q.AnyText) == 0 {
		return catalog.MayContain(q.Texts)
	}
	var choices []func(*catalog.Entry) bool
	for _, text := range q.AnyText {
		choices = append(choices, catalog.MayContain(append([]string{text}, q.Texts...)))
	}
	return func(e *catalog.Entry) bool {
		return slices.ContainsFunc(choices, func(mayHold func(*catalog.Entry) bool) bool { return mayHold(e) })
	}
}

// matches yields an operation's items for a query. A search by path or pattern looks into folders.
func (v *view) matches(j *journal.Journal, q *ItemQuery) iter.Seq[*found] {
	searches := q.Path != "" || q.Match != nil
	return func(yield func(*found) bool) {
		for _, item := range itemsOf(j, !searches) {
			if !q.All && !item.wouldBeMissed() || v.timeOf(item.Record).Before(q.Since) || q.Path != "" && !item.Touches(q.Path) {
				continue
			}
			files := []*found{item}
			if searches {
				files = v.filesIn(item, q.Path)
			}
			for _, f := range files {
				if (q.Match == nil || q.Match(f.fullPath())) && v.present(f) && !yield(f) {
					return
				}
			}
		}
	}
}

// Newest returns what restoring a path means: its newest kept version, or the whole deleted folder.
// An append counts only if nothing else is kept.
func (s *Store) Newest(path string) (Item, error) {
	path, err := s.checkPath(path)
	if err != nil {
		return Item{}, err
	}
	v := s.read()
	defer v.close()
	entries, err := v.entries()
	if err != nil {
		return Item{}, err
	}
	mayMatch := catalog.MayTouch(path)
	var best *found
	for _, e := range entries {
		if best != nil && best.itemKind != Appended && e.Position < best.Time {
			break
		}
		if !mayMatch(e) {
			continue
		}
		j, err := v.journalOf(e)
		if err != nil {
			return Item{}, err
		}
		best = v.newestIn(j, path, best)
	}
	if best == nil {
		return Item{}, fmt.Errorf("%s: %w", path, ErrNotFound)
	}
	return v.describe(best), nil
}

// newestIn returns the better of best and what an operation has for a path.
func (v *view) newestIn(j *journal.Journal, path string, best *found) *found {
	for _, r := range slices.Backward(j.Records) {
		member, ok := subpath.Relative(path, r.Path)
		if !ok || !r.IsItem() || best != nil && !outranks(r, best.Record) {
			continue
		}
		if member != "." {
			best = cmp.Or(v.inTree(r, member), best)
		} else if item := itemOf(j, r); v.present(item) {
			best = item
		}
	}
	return best
}

func outranks(r *journal.Record, other *journal.Record) bool {
	if r.IsAppend() != other.IsAppend() {
		return other.IsAppend()
	}
	return r.Time > other.Time
}

package trash

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Earlier returns the item that [Store.RestorePath] would bring back. For a folder it is the latest of them.
func (s *Store) Earlier(path string, at time.Time) (Item, error) {
	path, err := s.checkPath(path)
	if err != nil {
		return Item{}, err
	}
	v := s.read()
	defer v.close()
	r, err := v.restorationOf(path, at)
	if err != nil {
		return Item{}, err
	}
	return v.describe(r.item), nil
}

// RestorePath gives a file the content that it had before the latest operation on it, under whatever name, and when
// repeated that of the operation before. For a folder it brings back all that is missing. With a time it gives what they held then.
func (s *Store) RestorePath(ctx context.Context, path string, at time.Time, o RestoreOptions) (*Restored, error) {
	path, err := s.checkPath(path)
	if err != nil {
		return nil, err
	}
	return s.restore(ctx, o, func(v *view) (*restoration, error) { return v.restorationOf(path, at) })
}

func (v *view) restorationOf(path string, at time.Time) (*restoration, error) {
	if path == "." && at.IsZero() && v.store.deletedSource().Exists() {
		return v.sourceRestoration()
	}
	if now, _ := v.lstat(live(path)); now.IsDir() {
		r, err := v.folderRestoration(path, nil, at)
		if !errors.Is(err, ErrNoSuchVersion) {
			return r, err
		}
		// With nothing missing, the name may mean a file that was there before the folder.
		if file, _, _ := v.earlierVersion(path, at); file == nil || file.current().IsDir() {
			return r, err
		}
	}
	item, walked, err := v.earlierVersion(path, at)
	switch {
	case err != nil:
		return nil, err
	case item.current().IsDir():
		return v.folderRestoration(path, item, at)
	}
	r := restorationOfItem(item)
	r.to, r.replaces, r.walks = path, r.replaces || walked || !at.IsZero(), true
	return r, nil
}

// earlierVersion goes back through the operations on a file. walked says that it went on from where a restore had stopped.
func (v *view) earlierVersion(path string, at time.Time) (item *found, walked bool, err error) {
	entries, err := v.entries()
	before, name, absent := int64(math.MaxInt64), path, false
	mayTouch := catalog.MayTouch(name)
	for _, e := range entries {
		if e.End.Before(at) {
			break
		}
		if !mayTouch(e) {
			continue
		}
		j, err := v.journalOf(e)
		if err != nil {
			return nil, false, err
		}
		restoredByPath := e.Kind == KindRestore && len(e.Marks) > 0 && e.UndoneBy == "" && v.touches(e, name)
		if restoredByPath && !walked && at.IsZero() {
			before, walked = e.Marks[0].Until, true
			continue
		}
		passed := recordsWhere(j, func(r *journal.Record) bool { return r.Time >= before })
		name = v.stepBack(passed, name).name
		step := v.stepBack(recordsWhere(v.withoutOlder(j, at), func(r *journal.Record) bool { return r.Time < before && !v.timeOf(r).Before(at) }), name)
		switch {
		case at.IsZero() && step.item != nil:
			return step.item, walked, nil
		case step.changed:
			item, absent = step.item, step.created
			if absent {
				item = nil
			}
		}
		name, mayTouch = step.name, catalog.MayTouch(step.name)
	}
	switch {
	case err != nil || item != nil:
		return item, walked, err
	case walked:
		return nil, walked, fmt.Errorf("%w: %s already has its earliest kept version", ErrNoSuchVersion, path)
	case absent && !at.IsZero():
		return nil, walked, fmt.Errorf("%w: %s did not exist at %s", ErrNoSuchVersion, path, at.Format(time.DateTime))
	case !at.IsZero():
		return nil, walked, fmt.Errorf("%w: no version of %s has been kept since %s", ErrNoSuchVersion, path, at.Format(time.DateTime))
	}
	return nil, walked, fmt.Errorf("%s: %w", path, ErrNotFound)
}

// recordsWhere returns a journal with some of another's records.
func recordsWhere(j *journal.Journal, keep func(*journal.Record) bool) *journal.Journal {
	part := &journal.Journal{ID: j.ID}
	for _, r := range j.Records {
		if keep(r) {
			part.Records = append(part.Records, r)
		}
	}
	return part
}

// fileBefore is what a path was before some records.
type fileBefore struct {
	name             string
	changed, created bool
	// item has the content, if that is kept. For a file that the records made, it is their own latest version.
	item *found
}

func (v *view) stepBack(j *journal.Journal, path string) fileBefore {
	before := fileBefore{name: path}
	var moved *Change
	changes := changesOf(j)
	for i := range changes {
		switch c := &changes[i]; {
		case c.Kind == ChangeRenamed && subpath.Within(path, c.Path):
			if moved == nil || len(c.Path) > len(moved.Path) {
				moved = c
			}
		case c.Kind == ChangeCreated && c.Path == path:
			before.changed, before.created = true, true
		case c.first != nil && subpath.Within(path, c.Path):
			if item := v.keptOf(c, path); item != nil || c.Path == path {
				return fileBefore{name: path, changed: true, item: item}
			}
		}
	}
	if moved != nil && !before.created {
		rest, _ := subpath.Relative(path, moved.Path)
		before.name, before.changed, before.item = subpath.Join(moved.From, rest), moved.first != nil, v.keptOf(moved, path)
	} else {
		before.item = v.newestIn(j, path, nil)
	}
	return before
}

// keptOf returns what is kept of a path from before a change to it, or to the folder that took it along. That may be nil.
func (v *view) keptOf(c *Change, path string) *found {
	if c.first == nil || !c.first.IsItem() {
		return nil
	}
	if member, _ := subpath.Relative(path, c.Path); member != "." {
		return v.inTree(c.first, member)
	}
	if item := itemOf(c.first.Journal, c.first); v.present(item) {
		return item
	}
	return nil
}

// folderRestoration gathers what operations have deleted from a folder, and with a time also what they have changed since.
// deleted is the folder's own item, if it has gone.
func (v *view) folderRestoration(path string, deleted *found, at time.Time) (*restoration, error) {
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	parts := map[string]*found{} // nil for what did not exist at the time
	mayTouch := catalog.MayTouch(path)
	for _, e := range entries {
		if e.End.Before(at) {
			break
		}
		deletes := (e.Deleted.Files != 0 || e.ExplicitDelete) && e.Kind != KindUndo
		if !mayTouch(e) || at.IsZero() && !deletes {
			continue
		}
		j, err := v.journalOf(e)
		if err != nil {
			return nil, err
		}
		for _, c := range changesOf(recordsWhere(v.withoutOlder(j, at), func(r *journal.Record) bool { return !v.timeOf(r).Before(at) })) {
			v.addPart(parts, path, &c, !at.IsZero())
		}
	}
	if deleted != nil && at.IsZero() && deleted.Has(journal.FlagObserved) {
		last, err := v.entry(deleted.Journal.ID)
		if err == nil {
			err = v.addLoss(parts, path, last)
		}
		if err != nil {
			return nil, err
		}
	}
	return v.restorationOfParts(path, parts, deleted, at)
}

// addLoss adds all that went with a folder, git's own files included. last is the operation that found it gone.
func (v *view) addLoss(parts map[string]*found, folder string, last *catalog.Entry) error {
	for _, e := range v.lossEndingIn(last) {
		j, err := v.journalOf(e)
		if err != nil {
			return err
		}
		if e != last {
			j = v.withoutOlder(j, e.End.Add(-longestPause))
		}
		for _, c := range changesOf(j) {
			isLost := c.Kind == ChangeDeleted && subpath.Within(c.Path, folder) && (e == last || c.first.Has(journal.FlagObserved))
			if part := (&found{Record: c.first, itemKind: Deleted}); isLost && parts[c.Path] == nil && part.IsItem() && v.present(part) {
				parts[c.Path] = part
			}
		}
	}
	return nil
}

// longestPause is how long an rm -rf may delete nothing that a checkpoint sees, as when it is in node_modules.
const longestPause = time.Minute

// lossEndingIn returns the operations, newest first, into which checkpoints may have divided one rm -rf.
// Where no call's id tells whether a delete just before last was part of it, a file too many does less harm than one too few.
// The time until last says nothing, since that checkpoint may have come much later.
func (v *view) lossEndingIn(last *catalog.Entry) []*catalog.Entry {
	loss := []*catalog.Entry{last}
	var earliest time.Time // Another call's deletes count only after this. Each part moves it back to a pause before that part.
	for _, e := range v.all[slices.Index(v.all, last)+1:] {
		if wasOverBefore(e, loss[len(loss)-1]) {
			earliest = last.End // The rm -rf had not begun, so only the parts of last's own call still count.
		}
		isOfSameCall := e.Call != "" && e.Call == last.Call
		// Another call that also wrote, as git's do, meant what it deleted.
		mayBeAnyones := e.Role == RoleUnseen || e.Changed.Files+e.Created.Files+e.Renamed.Files == 0
		isPart := e.Deleted.Files > 0 && (isOfSameCall || mayBeAnyones && e.End.After(earliest))
		if isPart {
			loss = append(loss, e)
		}
		if isPart || earliest.IsZero() && e.ChangedPrecious() {
			earliest = e.End.Add(-longestPause)
		}
	}
	return loss
}

// wasOverBefore reports whether e is another call's than next, and did not run beside it. A session's calls take turns.
func wasOverBefore(e, next *catalog.Entry) bool {
	areTwoCalls := e.Call != "" && next.Call != "" && e.Call != next.Call
	areOfOneSession := e.Session != "" && e.Session == next.Session
	return areTwoCalls && (areOfOneSession || next.End.Sub(e.End) > longestPause)
}

// restorationOfParts takes the parts by their paths, and the rest as folderRestoration does.
func (v *view) restorationOfParts(path string, parts map[string]*found, deleted *found, at time.Time) (*restoration, error) {
	if deleted != nil {
		parts[path] = deleted
	}
	r := &restoration{item: deleted, to: path, replaces: !at.IsZero(), spreadsTrees: len(parts) > 1}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part := parts[name]
		if part == nil {
			if now, _ := v.lstat(live(name)); now.Exists() && !now.IsDir() {
				r.left = append(r.left, Conflict{name, "is newer"})
			}
			continue
		}
		if v.isSuperseded(parts, name, at.IsZero()) {
			continue
		}
		rest, _ := subpath.Relative(name, path)
		r.parts = append(r.parts, restoredPart{part, rest})
		if deleted == nil && (r.item == nil || part.Time > r.item.Time) {
			r.item = part
		}
	}
	if deleted != nil && at.IsZero() {
		r.parts = append(r.parts, restorationOfItem(deleted).parts...)
	}
	if r.item == nil {
		return nil, fmt.Errorf("%w: nothing that the trash holds is missing from %s", ErrNoSuchVersion, path)
	}
	return r, nil
}

// isSuperseded reports whether a part lies below a file, or for the latest state in a tree that holds a later version of it.
func (v *view) isSuperseded(parts map[string]*found, path string, wantsLatest bool) bool {
	for folder := range subpath.Ancestors(path) {
		above := parts[folder]
		if above == nil {
			continue
		}
		member, _ := subpath.Relative(path, above.Path)
		if !above.current().IsDir() || wantsLatest && above.Time > parts[path].Time && v.inTree(above.Record, member) != nil {
			return true
		}
	}
	return false
}

// addPart is given changes from the newest back. Of those to one path the newest counts, or for a time the oldest.
func (v *view) addPart(parts map[string]*found, folder string, c *Change, forTime bool) {
	if c.Kind == ChangeDeleted && c.Path != folder && subpath.Within(folder, c.Path) {
		if tree := v.keptOf(c, folder); tree != nil && (forTime || parts[folder] == nil) {
			parts[folder] = tree
		}
		return
	}
	isInside := subpath.Within(c.Path, folder) && (c.Path != folder || c.Before.IsDir())
	wouldConfuseGit := inGit(c.Path) && !inGit(folder+"/")
	wasToolsOwn := c.Class == Disposable && (c.first == nil || !c.first.Has(journal.FlagExplicit))
	switch {
	case !isInside, wouldConfuseGit, wasToolsOwn:
	case forTime && (c.Kind == ChangeCreated || c.Kind == ChangeRenamed):
		parts[c.Path] = nil
	case c.first == nil || !c.first.IsItem():
	case forTime, c.Kind == ChangeDeleted && parts[c.Path] == nil:
		if part := (&found{Record: c.first, itemKind: Deleted}); v.present(part) {
			parts[c.Path] = part
		}
	}
}

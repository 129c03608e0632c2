package trash

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// renameTime bounds how long after its record a rename or link sets the file's ctime.
const renameTime = int64(2 * time.Second)

// version says how to get a file's content as it once was.
type version struct {
	path     string
	stat     Stat
	sum      fsys.Sum // if set, it decides whether the version is right, and not the times on the way
	base     location
	xattrs   []fsys.Xattr      // of a base that is shared, and so has none of its own
	baseStat Stat              // zero for an empty version
	patches  []*journal.Record // spans with kept ranges, oldest first
	// isOfPresentFile says that the file to be reverted is the version's own, even if it has come back from the store as a copy.
	isOfPresentFile bool
}

// restOn makes a record's kept file, in the state st, the version's base.
func (ver *version) restOn(r *journal.Record, st Stat) {
	ver.base, ver.baseStat, ver.xattrs = location{false, r.KeptName().String()}, st, r.Xattrs
}

func cannotRebuild(path, reason string) error { return &rebuildError{path, reason} }

type rebuildError struct{ path, reason string }

func (e *rebuildError) Error() string {
	return fmt.Sprintf("%s: %v: %s", e.path, ErrCannotRebuild, e.reason)
}
func (e *rebuildError) Unwrap() error { return ErrCannotRebuild }

const (
	changedUnseen = "the file has since been changed outside guardian"
	basePurged    = "a later version that it rests on is no longer kept"
)

// expectation is the state in which a record left its inode.
type expectation struct {
	stat      Stat
	busyUntil int64 // the span was not settled, so any change up to this time is its own
	nameUntil int64 // the record changed the ctime, at some time up to this
}

func expectAfter(r *journal.Record, st Stat) expectation {
	e := expectation{stat: st, busyUntil: r.Until}
	if !r.IsSpan() || r.Kind == journal.KindCreate && r.Stat.Exists() {
		e.nameUntil = r.ClockTime() + renameTime
	}
	if r.Has(journal.FlagObserved) {
		e.nameUntil = math.MaxInt64 // A checkpoint records no change of the ctime alone.
	}
	return e
}

// admits reports whether nothing unseen can have changed the content between the record and st.
func (e expectation) admits(st Stat) bool {
	// Keeping, detaching and purging another name all move the ctime, as does lending the owner the right to read.
	ownCtime := st.Nlink > 1 || e.stat.Nlink > 1 || st.Mode&0o400 == 0
	if e.busyUntil != 0 && (st.Ctime <= e.busyUntil || ownCtime && st.Mtime <= e.busyUntil) {
		return true
	}
	return sameOrCutShort(e.stat, st) && (ownCtime || st.Ctime == e.stat.Ctime || st.Ctime <= e.nameUntil)
}

// sameOrCutShort allows for a power cut, which can take what was last added to a file and leave its times.
func sameOrCutShort(was, now Stat) bool {
	now.Size = max(now.Size, was.Size)
	return fsys.SameContent(was, now)
}

func (ver *version) admits(e expectation, st Stat) bool { return ver.sum != 0 || e.admits(st) }

// keptNow returns the state of a record's kept file, which is zero if it is not there.
func (v *view) keptNow(r *journal.Record) (Stat, error) {
	if r.Gone || !r.KeptWhole() {
		return Stat{}, nil
	}
	st, err := v.kept.Lstat(r.KeptName().String())
	if isTornCopy(&v.kept, r, st) {
		return Stat{}, nil
	}
	return ownState(r, st), err
}

// versionOf returns the content that a record kept.
func (v *view) versionOf(r *journal.Record) (*version, error) {
	ver := &version{path: r.Path, stat: r.Stat}
	st, err := v.keptNow(r)
	switch {
	case err != nil:
		return nil, err
	case r.Kept.Encoding == journal.UnknownEncoding:
		return nil, fmt.Errorf("%s: %w", r.ID(), ErrNewerFormat)
	case st.Exists():
		ver.restOn(r, st)
		ver.stat.Size = st.Size
		if r.Kind == journal.KindWrite && st.Size != r.Stat.Size {
			return nil, cannotRebuild(r.Path, "its copy in the trash is damaged")
		}
		return ver, nil
	case r.Kind == journal.KindRemove:
		// It may have been put back, or live on under another name.
		if ver, err := v.versionAfter(r, r.Stat); err == nil {
			return ver, nil
		}
	case r.Stat.Size == 0:
		return ver, nil
	}
	if r.Gone || !r.IsDelta() {
		return nil, fmt.Errorf("%s: that version of %s is %w any more", r.ID(), r.Path, ErrNotFound)
	}
	if r.Kept == journal.KeptRanges {
		ver.patches = []*journal.Record{r}
	}
	ver.sum = r.Sum
	if err := v.trace(ver, r, r.Outcome()); err != nil || ver.sum == 0 {
		return ver, err
	}
	return ver, v.checkSum(ver)
}

// versionAfter returns the content that a record left, in the state st.
func (v *view) versionAfter(r *journal.Record, st Stat) (*version, error) {
	ver := &version{path: r.Path, stat: st}
	return ver, v.trace(ver, r, st)
}

// trace follows an inode from a record to its next whole state, and gathers the ranges on the way.
func (v *view) trace(ver *version, from *journal.Record, st Stat) error {
	key, expect, trail := st.Inode(), expectAfter(from, st), []*journal.Record{from}
	events, err := v.history(key, from.Time)
	for len(events) > 0 && err == nil {
		r := events[0]
		events = events[1:]
		if r.Has(journal.FlagObserved) && saysNothingNew(r, trail[len(trail)-1]) {
			continue
		}
		if last := trail[len(trail)-1]; last.Kind == journal.KindRemove && last.Stat.Nlink == 1 && r.Name != last.ID() {
			continue // Until the file comes back, perhaps as a copy, its number may be another's.
		}
		state := r.StateOf(key)
		if r.Kind == journal.KindCreate {
			if r.Other.Inode() != key && (r.Subject() != key || !r.Stat.Exists()) {
				break // the number belongs to another file now
			}
			state = r.Outcome()
			if state.Inode() != key {
				// A copy has come back in its place.
				if fsys.SameContent(expect.stat, state) {
					key, expect, trail = state.Inode(), expectAfter(r, state), append(trail, r)
					events, err = v.history(key, r.Time)
				}
				continue
			}
			expect.nameUntil = r.ClockTime()
		}
		if r.Has(journal.FlagRecovered) {
			state.Ctime, expect.nameUntil = state.Mtime, state.Mtime // its ctime is that of the removal
		}
		if !ver.admits(expect, state) {
			return cannotRebuild(ver.path, changedUnseen)
		}
		if done, err := v.absorb(ver, r); done || err != nil {
			return err
		}
		if r.After != nil {
			state = *r.After
		}
		expect, trail = expectAfter(r, state), append(trail, r)
	}
	if err != nil {
		return err
	}
	return v.findLive(ver, key, expect, trail)
}

// saysNothingNew holds for a checkpoint's record that repeats the last one's change under another name
// or for another attribute, or that is of a new file with the same number.
func saysNothingNew(r, last *journal.Record) bool {
	return r.Journal.ID == last.Journal.ID || r.Kind == journal.KindXattr || r.Kind == journal.KindCreate
}

// absorb takes what a later record has of the version, and reports whether that completes it.
func (v *view) absorb(ver *version, r *journal.Record) (done bool, err error) {
	switch {
	case r.Kept.Encoding == journal.NoFile, r.Has(journal.FlagFolded):
		return false, nil
	case r.Kept.Encoding == journal.Overwritten && !r.Gone:
		ver.patches = append(ver.patches, r)
		return false, nil
	case r.Kept.Encoding == journal.UnknownEncoding:
		return false, fmt.Errorf("%s: %w", r.ID(), ErrNewerFormat)
	}
	st, err := v.keptNow(r)
	switch {
	case err != nil:
		return false, err
	case sameOrCutShort(r.Stat, st) || r.Kind == journal.KindWrite && st.Exists() && st.Size == r.Stat.Size:
		ver.restOn(r, st)
		return true, nil
	case r.Kind == journal.KindWrite:
		return false, cannotRebuild(ver.path, basePurged)
	}
	return false, nil
}

// findLive makes the inode as it is now the version's base.
func (v *view) findLive(ver *version, key fsys.Inode, expect expectation, trail []*journal.Record) error {
	last := trail[len(trail)-1]
	at, st, err := v.followNames(key, trail)
	if err == nil && !st.Exists() && last.Kind != journal.KindRemove {
		at, st, err = v.searchSource(key, last.Time)
	}
	switch {
	case err != nil:
		return err
	case !st.Exists() && last.Kind == journal.KindRemove:
		return cannotRebuild(ver.path, basePurged)
	case !st.Exists() || !ver.admits(expect, st):
		return cannotRebuild(ver.path, changedUnseen)
	}
	ver.base, ver.baseStat = at, st
	return nil
}

// followNames looks for an inode under each name that it has had, latest first.
func (v *view) followNames(key fsys.Inode, trail []*journal.Record) (location, Stat, error) {
	tried := map[string]bool{"": true}
	for _, r := range slices.Backward(trail) {
		for _, path := range []string{r.To, r.Path} {
			if tried[path] {
				continue
			}
			tried[path] = true
			if at, st, err := v.whereIs(key, path, r.Time); err != nil || st.Exists() {
				return at, st, err
			}
		}
	}
	return location{}, Stat{}, nil
}

// searchSource goes through the whole source for an inode, if a power cut since a time may have taken the record of its rename.
func (v *view) searchSource(key fsys.Inode, since int64) (location, Stat, error) {
	if !slices.ContainsFunc(v.all, func(e *catalog.Entry) bool { return e.Interrupted && e.Position >= since-clockTick }) {
		return location{}, Stat{}, nil
	}
	path := v.pathOf(key, ".")
	if path == "" {
		return location{}, Stat{}, nil
	}
	st, err := v.lstat(live(path))
	return live(path), st, err
}

// pathOf returns a file's path below top, or "". It goes through the filesystem there once for all files.
func (v *view) pathOf(key fsys.Inode, top string) string {
	if source, err := v.cursor(true); err == nil && v.paths[top] == nil {
		found := map[fsys.Inode]string{}
		names, _ := source.Names(top) // measure itself enters no mount
		for _, name := range names {
			measure(source, subpath.Join(top, name), func(path string, st Stat) { found[st.Inode()] = path })
		}
		v.paths[top] = found
	}
	return v.paths[top][key]
}

// whereIs finds an inode that had a path at some time, following the folders above it as they moved.
func (v *view) whereIs(key fsys.Inode, path string, since int64) (location, Stat, error) {
	for at := live(path); ; {
		st, err := v.lstat(at)
		if err != nil || st.Inode() == key {
			return at, st, err
		}
		move, err := v.nextMove(path, since)
		if move == nil {
			return at, Stat{}, err
		}
		since, path = move.Time, move.Follow(path)
		at = live(path)
		if move.Kind == journal.KindRemove {
			rest, _ := subpath.Relative(path, move.Path)
			at = location{false, subpath.Join(move.KeptName().String(), rest)}
		}
	}
}

func (v *view) nextMove(path string, since int64) (*journal.Record, error) {
	moves, err := v.search(since, catalog.MayHave(catalog.MovedKeys(path)...), func(j *journal.Journal) []*journal.Record {
		for _, r := range j.FolderMoves() {
			if r.Time > since && (r.Follow(path) != path || r.Kind == journal.KindRemove && subpath.Within(path, r.Path)) {
				return []*journal.Record{r}
			}
		}
		return nil
	})
	if len(moves) == 0 {
		return nil, err
	}
	return moves[0], err
}

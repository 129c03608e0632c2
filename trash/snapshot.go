package trash

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Snapshot copies a file or a whole folder that something outside any mount may be about to change.
// For a path that does not exist it notes that, so that an undo removes what appears there.
func (op *Op) Snapshot(class Class, path string) error {
	return op.editPath(path, func(e *editor, path string) error {
		for folder := range subpath.Ancestors(path) {
			if st, err := e.near.Lstat(folder); err == nil && !st.IsDir() {
				if st.Exists() {
					return fsys.PathError("keep", path, syscall.ENOTDIR)
				}
				path = folder
				break
			}
		}
		at, err := placeOf(&e.near, path)
		if err != nil {
			return fsys.PathError("keep", path, err)
		}
		if path != "." {
			if err := e.noteAncestors(path); err != nil {
				return err
			}
		}
		if !at.Stat.Exists() {
			return e.snapshot(class, path, at.Stat)
		}
		return e.snapshotTree(class, path)
	})
}

// noteAncestors records each folder above path, since the tool may remove those too.
func (e *editor) noteAncestors(path string) error {
	for _, each := range append(slices.Collect(subpath.Ancestors(path)), path) {
		at, err := placeOf(&e.near, each)
		if err == nil {
			err = e.op.record([]Place{at})
		}
		if err != nil {
			return fsys.PathError("keep", each, err)
		}
	}
	return nil
}

// snapshotTree records a folder after what it holds, so that an undo makes it first.
func (e *editor) snapshotTree(class Class, path string) error {
	if inside := e.op.store.inside; inside != "" && subpath.Within(path, inside) {
		return nil
	}
	st, err := e.near.Lstat(path)
	var names []string
	if st.IsDir() {
		names, err = e.near.Names(path)
	}
	if err != nil || !st.Exists() {
		return fsys.PathError("keep", path, err)
	}
	for _, name := range names {
		if err := e.snapshotTree(class, subpath.Join(path, name)); err != nil {
			return err
		}
	}
	return e.snapshot(class, path, st)
}

func (e *editor) snapshot(class Class, path string, st Stat) error {
	op := e.op
	op.mu.Lock()
	_, again := op.snapshots[path]
	op.mu.Unlock()
	parent, name, err := e.near.At(path)
	if again || err != nil {
		return fsys.PathError("keep", path, err)
	}
	r := journal.Record{Kind: journal.KindSnapshot, Path: path, Stat: st, Flags: journal.ClassFlag(class)}
	switch {
	case st.IsRegular() || st.IsSymlink():
		err = op.keepCopy(&r, func(to fsys.Dir, kept string) error { return parent.CopyEntry(name, unsynced(st), to, kept, nil) })
	case st.IsDir() || !st.Exists():
		r.Details = &journal.Details{Xattrs: parent.Xattrs(name, st)}
		err = op.record(nil, &r)
	}
	if st.IsSymlink() && errors.Is(err, fs.ErrPermission) {
		return nil // Windows lets few users make links, and a link holds no content
	}
	if err == nil {
		op.mu.Lock()
		addTo(&op.snapshots, path)
		op.mu.Unlock()
	}
	return fsys.PathError("keep", path, err)
}

// Settle records what became of an operation's snapshots, and drops the copies of what did not change.
// Call it once the tool has finished. Until then, readers compare the snapshots with the source as it is.
func (s *Store) Settle(opID string) error {
	v := s.read()
	defer v.close()
	return v.settle(opID)
}

func (v *view) settle(opID string) error {
	s := v.store
	j, err := s.readRaw(opID)
	if err != nil {
		return err
	}
	amendments, unneeded := v.outcomes(j)
	if err := s.amend(opID, amendments...); err != nil {
		return err
	}
	for _, r := range unneeded {
		if r.KeptWhole() {
			_ = v.kept.RemoveAll(r.KeptName().String())
		}
	}
	nothingChanged := len(unneeded) > 0 && len(unneeded) == len(amendments)
	if j.Ended && nothingChanged && len(j.Notes) == 0 && countChangeRecords(j.Records) <= len(unneeded) {
		return v.erase(opID)
	}
	return nil
}

// outcomes returns the records that settle an operation, and its snapshots of what did not change.
func (v *view) outcomes(j *journal.Journal) (amendments, unneeded []journal.Record) {
	now := v.store.now()
	known := map[string]bool{}
	next := 0
	for _, r := range j.Records {
		known[r.Path], next = true, max(next, r.Seq)
	}
	for _, r := range j.Records {
		if r.Kind != journal.KindSnapshot || r.After != nil {
			continue
		}
		st, err := v.lstat(live(r.Path))
		if err != nil {
			continue
		}
		if journal.Unchanged(r.Stat, st) && v.sameBytes(r) {
			amendments, unneeded = append(amendments, journal.Record{Kind: journal.KindVoid, Seq: r.Seq}), append(unneeded, *r)
			continue
		}
		amendments = append(amendments, journal.Record{Kind: journal.KindAfter, Seq: r.Seq, Time: now, Stat: st})
		if r.Stat.IsDir() && st.IsDir() {
			amendments = append(amendments, v.newcomers(r, known, &next, now)...)
		}
	}
	return append(amendments, v.removedFolders(j, next, now)...), unneeded
}

// removedFolders records the folders above the snapshots that have gone with them, so that an undo makes those first.
func (v *view) removedFolders(j *journal.Journal, seq int, now int64) (records []journal.Record) {
	if !slices.ContainsFunc(j.Records, func(r *journal.Record) bool { return r.Kind == journal.KindSnapshot && r.After == nil }) {
		return nil // It was settled before.
	}
	hasSnapshot := map[string]bool{}
	for _, r := range j.Records {
		hasSnapshot[r.Path] = hasSnapshot[r.Path] || r.Kind == journal.KindSnapshot
	}
	for _, r := range slices.Backward(j.Records) {
		if r.Kind != journal.KindFolder || hasSnapshot[r.Path] {
			continue
		}
		if st, err := v.lstat(live(r.Path)); err == nil && !st.Exists() {
			seq++
			records = append(records,
				journal.Record{Kind: journal.KindSnapshot, Seq: seq, Time: now, Path: r.Path, Stat: r.Stat},
				journal.Record{Kind: journal.KindAfter, Seq: seq, Time: now})
		}
	}
	return records
}

// clockTick is the coarsest step of a filesystem's times.
const clockTick = int64(2 * time.Second)

// sameBytes compares a snapshot with its file if that was so new that another change could have left its times the same.
func (v *view) sameBytes(r *journal.Record) bool {
	if !r.Stat.IsRegular() || r.ClockTime()-r.Stat.Ctime > clockTick {
		return true
	}
	kept := v.kept.Digest(r.KeptName().String())
	return kept != "" && kept == v.live.Digest(r.Path)
}

// newcomers records what has appeared in a folder since its snapshot.
func (v *view) newcomers(folder *journal.Record, known map[string]bool, seq *int, now int64) (records []journal.Record) {
	names, _ := v.live.Names(folder.Path)
	for _, name := range names {
		path := subpath.Join(folder.Path, name)
		st, _ := v.lstat(live(path))
		// What no snapshot would have noted may have been there before.
		noted := st.IsDir() || st.IsRegular() || st.IsSymlink() && runtime.GOOS != "windows"
		if known[path] || !noted || v.store.inside != "" && subpath.Within(v.store.inside, path) {
			continue
		}
		*seq++
		records = append(records,
			journal.Record{Kind: journal.KindSnapshot, Seq: *seq, Time: now, Path: path, Flags: folder.Flags},
			journal.Record{Kind: journal.KindAfter, Seq: *seq, Time: now, Stat: st})
	}
	return records
}

package trash

import (
	"context"
	"errors"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// RollBack puts back what an operation deleted, but for its own temporary files and the commands that
// skip picks. Where the operation made a file anew, that one is kept in turn; anyone else's is left alone.
// The operation can go on, or have ended. ctx ends the wait for the store's lock; a roll-back that has begun is finished.
func (s *Store) RollBack(ctx context.Context, opID string, skip func(Command) bool) (*Undone, error) {
	v, done, err := s.readLocked(ctx, patience)
	if err != nil {
		return nil, err
	}
	defer done()
	j, err := v.journal(opID)
	if err != nil {
		return nil, err
	}
	op, start := s.beginOwn(KindRollback, Info{Command: "put back what " + opID + " deleted", Dir: j.Info.Dir}, opID), s.now()
	e, err := op.newEditor(v)
	if err != nil {
		return nil, err
	}
	defer e.close()
	result := &Undone{}
	list, whole := v.planRollBack(j, skip, result)
	if len(list) == 0 {
		return result, nil
	}
	folders := v.untouchedFolders(j, whole)
	_, err = e.bringBack(list, func(w wanted, err error) error {
		result.Skipped = append(result.Skipped, Conflict{w.to, err.Error()})
		return nil
	})
	for _, r := range folders {
		err = errors.Join(err, e.setAttrs(Disposable, r.Path, r.Stat, true))
	}
	mark := journal.Record{Kind: journal.KindUndoes, To: opID, Until: start, Flags: journal.FlagForced, Details: &journal.Details{}}
	if !whole || len(result.Skipped) > 0 {
		mark.FromCommand = linksOnly
	}
	err = errors.Join(err, op.record(nil, &mark), op.End())
	result.Op, result.Paths = op.ID(), e.paths
	return result, err
}

// planRollBack also reports whether putting the list back leaves nothing precious of the operation.
func (v *view) planRollBack(j *journal.Journal, skip func(Command) bool, result *Undone) (list []wanted, whole bool) {
	skipped := make([]bool, len(j.Commands)+1)
	for i, command := range j.Commands {
		skipped[i+1] = skip != nil && skip(command)
	}
	removals, made := lastRemovals(j, skipped)
	for path, r := range removals {
		w := wanted{found: &found{Record: r, itemKind: Deleted}, to: path, mode: NoReplace}
		now, _ := v.lstat(live(path))
		mayBeAnothers := r.Has(journal.FlagObserved) || made[path] < r.Time
		switch {
		case !v.present(w.found), now.IsDir() && w.isFolder():
			continue
		case now.Exists() && (mayBeAnothers || now.IsDir() || r.Stat.IsDir()):
			result.Skipped = append(result.Skipped, Conflict{path, "has since been made again"})
			continue
		case now.Exists():
			w.mode = Replace
		}
		list = append(list, w)
	}
	sortWanted(list)
	for _, w := range list {
		result.Steps = append(result.Steps, Step{Kind: StepRestore, Path: w.to, Class: w.Class(), Dir: w.Stat.IsDir()})
	}
	didMore := slices.ContainsFunc(changesOf(j), func(c Change) bool {
		return c.Class == Precious && (c.first == nil || c.first.Kind != journal.KindRemove || removals[c.Path] != c.first)
	})
	returnsItsOwn := slices.ContainsFunc(list, func(w wanted) bool { return w.Class() == Precious && j.Made(w.Record) })
	return list, !didMore && !returnsItsOwn
}

// lastRemovals returns the latest deletion at each path, and when the operation last made a name there.
// Paths are as they are now, after any renames of the folders above.
func lastRemovals(j *journal.Journal, skipped []bool) (removals map[string]*journal.Record, made map[string]int64) {
	removals, made = map[string]*journal.Record{}, map[string]int64{}
	var moves []*journal.Record // later than the record at hand, latest first
	now := func(path string) string {
		for _, move := range slices.Backward(moves) {
			if path != move.Path {
				path = move.Follow(path)
			}
		}
		return path
	}
	for _, r := range slices.Backward(j.Records) {
		switch r.Kind {
		case journal.KindCreate, journal.KindLink, journal.KindRename, journal.KindExchange:
			name := r.To
			if r.Kind == journal.KindCreate {
				name = r.Path
			}
			name = now(name)
			if made[name] == 0 {
				made[name] = r.Time
			}
			if r.Kind != journal.KindCreate && r.MovesFolder() {
				moves = append(moves, r)
			}
		case journal.KindRemove:
			temporary := r.Class() == Disposable && j.Made(r)
			if !r.IsItem() || r.Has(journal.FlagReplaced) || skipped[r.Command] || temporary {
				continue
			}
			if path := now(r.Path); removals[path] == nil {
				removals[path] = r
			}
		}
	}
	return removals, made
}

// untouchedFolders returns the earlier times of the folders that stayed, and that only the operation changed.
func (v *view) untouchedFolders(j *journal.Journal, whole bool) (folders []*journal.Record) {
	for key, r := range j.FolderTimes() {
		if now, _ := v.lstat(live(r.Path)); whole && now.Inode() == key && now.Mtime <= j.Last {
			now.Atime, now.Mtime = r.Stat.Atime, r.Stat.Mtime
			folders = append(folders, &journal.Record{Path: r.Path, Stat: now})
		}
	}
	return folders
}

package trash

import (
	"cmp"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Operations lists operations, newest first.
func (s *Store) Operations(q OpQuery) ([]Operation, error) {
	v := s.read()
	defer v.close()
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	concernsPath, isInScope := v.concerning(q.Path), v.inScope(q.Scope)
	ids := map[string]bool{}
	for _, id := range q.IDs {
		ids[id] = id != ""
	}
	var ops []Operation
	for _, e := range entries {
		if e.End.Before(q.Since) {
			break
		}
		if q.IDs != nil && !e.IsNamedBy(ids) || !q.All && !e.Matters() {
			continue
		}
		if !concernsPath(e) || !isInScope(e) {
			continue
		}
		q.Offset--
		if q.Offset >= 0 {
			continue
		}
		ops = append(ops, v.maskedOperation(e.Operation))
		if len(ops) == q.Limit {
			break
		}
	}
	return ops, nil
}

// concerning returns a test for the operations that changed something at or under a path, or have a note on it. With "" all pass.
func (v *view) concerning(path string) func(*catalog.Entry) bool {
	mayTouch := catalog.MayTouch(path)
	return func(e *catalog.Entry) bool {
		return path == "" || e.HasNoteUnder(path) || mayTouch(e) && v.touches(e, path)
	}
}

func (v *view) inScope(scope Scope) func(*catalog.Entry) bool {
	isInside, concerns := subpath.IsLocal(scope.Path), v.concerning(scope.Path)
	return func(e *catalog.Entry) bool { return scope.Path == "" || scope.RanIn(e.Dir) || isInside && concerns(e) }
}

// touches reads the journal only if the summary's few paths do not tell.
func (v *view) touches(e *catalog.Entry, path string) bool {
	if slices.ContainsFunc(e.Paths, func(changed string) bool { return subpath.Within(changed, path) }) {
		return true
	}
	j, err := v.journal(e.ID)
	return err == nil && slices.ContainsFunc(j.Records, func(r *journal.Record) bool { return r.Touches(path) })
}

// Operation returns the operation with an id, and all of its notes.
func (s *Store) Operation(id string) (Operation, error) {
	v := s.read()
	defer v.close()
	j, err := v.journal(id)
	if err != nil {
		return Operation{}, err
	}
	e, err := v.entry(id)
	if err != nil {
		return Operation{}, err
	}
	op := e.Operation
	op.Notes = j.Notes
	return v.maskedOperation(op), nil
}

// Commands returns the commands into which an operation was cut, in order.
func (s *Store) Commands(opID string) ([]Command, error) {
	v := s.read()
	defer v.close()
	e, err := v.entry(opID)
	if err != nil {
		return nil, err
	}
	j, err := v.journal(opID)
	if err != nil {
		return nil, err
	}
	parts := make([]journal.Journal, len(j.Commands)+1)
	for _, r := range j.Records {
		parts[r.Command].Records = append(parts[r.Command].Records, r)
	}
	for i := range j.Commands {
		part := &parts[i+1]
		j.Commands[i].Line = v.masked(j.Commands[i].Line)
		j.Commands[i].Precious = e.ChangedPrecious()
		if len(part.Records) < len(j.Records) {
			j.Commands[i].Precious = slices.ContainsFunc(changesOf(part), func(c Change) bool { return c.Class == Precious })
		}
		j.Commands[i].Undone = len(part.Records) > 0 && isCovered(e.Undone, part.Records[len(part.Records)-1])
	}
	return j.Commands, nil
}

func isCovered(marks []journal.UndoMark, r *journal.Record) bool {
	return slices.ContainsFunc(marks, func(m journal.UndoMark) bool { return m.Covers(r) })
}

// Note records something that happened to an operation, whichever process made it.
func (s *Store) Note(opID, kind, path, text string) error {
	if !journal.IsOpID(opID) {
		return ErrNotFound
	}
	note := noteRecord(kind, path, text)
	note.Time = s.now()
	return s.amend(opID, note)
}

const largestShown = 5

// Usage says what takes the store's space.
func (s *Store) Usage() (Usage, error) {
	v := s.read()
	defer v.close()
	entries, err := v.entries()
	if err != nil {
		return Usage{}, err
	}
	usage := Usage{Operations: len(entries)}
	s.reserve.refill()
	usage.Space, _ = spaceOf(s.root)
	measured := v.diskUse(bearableInodes)
	usage.Disk = measured.DiskUse
	var holders []*catalog.Entry
	for _, e := range entries {
		usage.Precious.Add(e.Precious)
		usage.Disposable.Add(e.Disposable)
		if measured.bytesOf(e) > 0 {
			holders = append(holders, e)
		}
	}
	slices.SortStableFunc(holders, func(a, b *catalog.Entry) int { return cmp.Compare(measured.bytesOf(b), measured.bytesOf(a)) })
	for _, e := range holders[:min(len(holders), largestShown)] {
		usage.Largest = append(usage.Largest, Holder{v.maskedOperation(e.Operation), measured.bytesOf(e)})
	}
	return usage, nil
}

package trash

import (
	"errors"
	"fmt"
	"os"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// queue adds a record to the next write. The caller holds op.mu.
func (op *Op) queue(r *journal.Record) { op.queued = op.store.encode(op.queued, r) }

// record journals changes in one write, with the times of the folders that they are about to alter.
func (op *Op) record(parents []Place, records ...*journal.Record) error {
	err := op.withRoom(func() error {
		op.mu.Lock()
		defer op.mu.Unlock()
		return op.recordLocked(parents, records)
	})
	op.schedule()
	if err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	op.orderRecords(records)
	return nil
}

func (op *Op) recordLocked(parents []Place, records []*journal.Record) error {
	if err := op.ready(); err != nil {
		return err
	}
	if op.cut != nil {
		op.queue(&journal.Record{Kind: journal.KindCut, Time: op.store.now(), Details: &journal.Details{Text: clip(op.cut.Line), PIDs: op.cut.Lineage}})
		op.cut = nil
	}
	for i := range parents {
		if err := op.queueFolder(&parents[i]); err != nil {
			return err
		}
	}
	earlier := len(op.queued)
	for _, r := range records {
		if r.Seq == 0 {
			r.Seq = op.nextSeq()
		}
		r.Time, r.Ahead = op.store.now(), 0
		op.queue(r)
		if r.Details != nil && r.Supersedes != 0 {
			op.queue(&journal.Record{Kind: journal.KindVoid, Seq: r.Supersedes})
		}
		if !r.Has(journal.FlagDisposable) && !op.observed { // A checkpoint puts its own barrier.
			op.unsynced.Store(true)
		}
	}
	err := op.writeQueued()
	if err != nil {
		op.queued = op.queued[:earlier]
		for _, r := range records {
			if r.Path != "" && r.Kind != journal.KindNote {
				op.queue(&journal.Record{Kind: journal.KindVoid, Seq: r.Seq}) // the write may have got that far
			}
		}
	}
	return err
}

func (op *Op) queueFolder(at *Place) error {
	parent, _ := subpath.Split(at.Path)
	if _, known := op.folders[parent]; known {
		return nil
	}
	st, err := op.store.parentOf(*at).Stat()
	if err != nil {
		return err
	}
	op.queue(&journal.Record{Kind: journal.KindFolder, Seq: op.nextSeq(), Time: op.store.now(), Path: parent, Stat: st})
	addTo(&op.folders, parent)
	return nil
}

func addTo[K comparable](set *map[K]struct{}, key K) {
	if *set == nil {
		*set = map[K]struct{}{}
	}
	(*set)[key] = struct{}{}
}

// writeQueued appends to the journal, and ends the line so that no later write that is torn can spoil it. The caller holds op.mu.
func (op *Op) writeQueued() error {
	if len(op.queued) == 0 {
		return nil
	}
	if err := fsys.Step("journal"); err != nil {
		return err
	}
	out, err := op.appender("journal", "")
	if err != nil {
		return err
	}
	defer op.store.handles.release(out)
	if _, err := out.file.Write(append(op.queued, '\n')); err != nil {
		return err
	}
	op.queued = op.queued[:0]
	if cap(op.queued) > 4<<10 {
		op.queued = nil
	}
	return nil
}

// appender opens a file in the operation's folder for appending. Release it after use.
func (op *Op) appender(area, name string) (*cached, error) {
	key := handleKey{op, area, name}
	if c := op.store.handles.get(key); c != nil {
		return c, nil
	}
	path := op.dir() + "/" + area
	if name != "" {
		path += "/" + name
	}
	f, err := op.store.root.Open(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return op.store.handles.add(key, &cached{file: f}), nil
}

// void notes that recorded changes failed. If the note is lost, readers find the source unchanged.
func (op *Op) void(records ...*journal.Record) {
	op.mu.Lock()
	defer op.mu.Unlock()
	for _, r := range records {
		op.queue(&journal.Record{Kind: journal.KindVoid, Seq: r.Seq})
	}
	op.store.report("note a failed change", fsys.IgnoreFull(op.writeQueued()))
}

// perform journals a change, makes it, and voids the record if it fails.
func (op *Op) perform(parents []Place, change func() error, records ...*journal.Record) error {
	if err := op.record(parents, records...); err != nil {
		return err
	}
	err := fsys.Step("change")
	if err == nil {
		err = change()
	}
	if err != nil {
		op.void(records...)
		return err
	}
	op.changed()
	_ = fsys.Step("changed")
	return nil
}

// changed notes the time of a change that has just been made, and returns it.
func (op *Op) changed() int64 {
	now := op.store.now()
	op.lastChange.Store(now)
	op.schedule()
	return now
}

// flush writes the state that the operation's spans have reached, and then last, if given.
func (op *Op) flush(last *journal.Record) error {
	for _, key := range take(&op.mu, &op.spans) {
		file := op.store.files.hold(key)
		if file.span.op == op {
			file.span.settle()
		}
		op.store.files.release(file)
	}

	op.mu.Lock()
	defer op.mu.Unlock()
	if !op.started {
		return nil
	}
	if at := op.lastChange.Load(); at > op.idleAt {
		op.idleAt = at
		op.queue(&journal.Record{Kind: journal.KindIdle, Time: at})
	}
	if last != nil {
		op.queue(last)
	}
	return op.writeQueued()
}

// amend appends to the journal of any operation.
func (s *Store) amend(id string, records ...journal.Record) error {
	if len(records) == 0 {
		return nil
	}
	var data []byte
	for i := range records {
		data = s.encode(data, &records[i])
	}
	s.withdraw(id) // in case this process dies before the second
	err := s.unpack(id)
	if err == nil {
		err = s.root.Write(journal.FileName(id), os.O_APPEND|os.O_CREATE, data)
	}
	s.withdraw(id)
	s.later(func(u *upkeep) { addTo(&u.journals, id); addTo(&u.ended, id) })
	if fsys.IsMissing(err) {
		return errors.Join(ErrNotFound, err)
	}
	return err
}

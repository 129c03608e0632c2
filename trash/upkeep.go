package trash

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

const (
	flushDelay = time.Second
	syncDelay  = 3 * time.Second
)

// upkeep is the work that changes leave for later. No timer runs while there is none.
type upkeep struct {
	running sync.Mutex // held while the work is done

	mu           sync.Mutex
	flush, sync  *time.Timer
	stopped      bool
	fresh        bool // the store is new, and its own files are not synced yet
	changed      []*Op
	journals     map[string]struct{} // ids of operations
	copies, busy unsyncedCopies      // not synced yet, and being synced
	ended        map[string]struct{} // not in the catalog yet
	unwritten    []*Op
	untrimmed    []*rangesFile // of operations that have ended
	amendments   map[string][]journal.Record
}

// take returns a field that mu guards, and leaves it empty.
func take[T any](mu *sync.Mutex, field *T) (value T) {
	mu.Lock()
	defer mu.Unlock()
	value, *field = *field, value
	return value
}

// after starts a timer unless it is running. The caller holds u.mu.
func (u *upkeep) after(timer **time.Timer, delay time.Duration, work func()) {
	if *timer != nil || u.stopped {
		return
	}
	*timer = time.AfterFunc(delay, func() {
		u.mu.Lock()
		*timer = nil
		u.mu.Unlock()
		work()
	})
}

// unlessStopped keeps background work from running into Close.
func (u *upkeep) unlessStopped(work func()) {
	u.running.Lock()
	defer u.running.Unlock()
	u.mu.Lock()
	stopped := u.stopped
	u.mu.Unlock()
	if !stopped {
		work()
	}
}

// schedule has the operation flushed soon.
func (op *Op) schedule() {
	if op.scheduled.Load() || op.scheduled.Swap(true) {
		return
	}
	s, u := op.store, &op.store.upkeep
	u.mu.Lock()
	defer u.mu.Unlock()
	u.changed = append(u.changed, op)
	// An operation that has ended writes nothing, so this needs no guard against Close.
	u.after(&u.flush, flushDelay, s.flushChanged)
}

func (s *Store) flushChanged() {
	u := &s.upkeep
	for _, op := range take(&u.mu, &u.changed) {
		op.scheduled.Store(false)
		if op.isOpen() {
			s.report("write the journal", op.flush(nil)) // the records stay queued
			s.noteWritten(op)
		}
	}
	s.files.trim()
}

func (op *Op) isOpen() bool {
	op.mu.Lock()
	defer op.mu.Unlock()
	return op.started && !op.ended
}

// flushAll brings the journals of this process's operations up to date, for a reader.
func (s *Store) flushAll() {
	for _, op := range s.openOps() {
		s.report("write the journal", op.flush(nil))
	}
}

// later notes work for the next sync.
func (s *Store) later(note func(u *upkeep)) {
	u := &s.upkeep
	u.mu.Lock()
	defer u.mu.Unlock()
	note(u)
	if u.sync == nil {
		u.after(&u.sync, syncDelay, s.syncInBackground)
	}
}

func (s *Store) syncInBackground() {
	s.upkeep.unlessStopped(func() { s.report("sync the trash", s.catchUp()) })
}

func (s *Store) noteWritten(op *Op) {
	if op.unsynced.Swap(false) {
		s.later(func(u *upkeep) { addTo(&u.journals, op.ID()) })
	}
}

func (s *Store) noteEnded(op *Op, written bool) {
	s.noteWritten(op)
	keptAhead := take(&op.mu, &op.keptAhead)
	s.later(func(u *upkeep) {
		addTo(&u.ended, op.ID())
		u.untrimmed = slices.AppendSeq(u.untrimmed, maps.Keys(keptAhead))
		if !written {
			u.unwritten = append(u.unwritten, op)
		}
	})
}

// finishJournals tries again to write the last lines for which the disk had no room.
func (s *Store) finishJournals() {
	u := &s.upkeep
	ops := take(&u.mu, &u.unwritten)
	ops = slices.DeleteFunc(ops, func(op *Op) bool {
		defer s.handles.closeAll(op)
		err := op.locked(op.writeQueued)
		s.report("finish a journal", fsys.IgnoreFull(err))
		return !fsys.IsFull(err)
	})
	u.mu.Lock()
	u.unwritten = append(u.unwritten, ops...)
	u.mu.Unlock()
}

func (s *Store) amendLater(id string, r journal.Record) {
	s.later(func(u *upkeep) {
		if u.amendments == nil {
			u.amendments = map[string][]journal.Record{}
		}
		u.amendments[id] = append(u.amendments[id], r)
	})
}

func (s *Store) amendPending() {
	u := &s.upkeep
	for id, records := range take(&u.mu, &u.amendments) {
		s.report("demote old versions", ignoreNotFound(s.amend(id, records...)))
	}
}

// catchUp syncs, and puts the operations that have ended in the catalog.
func (s *Store) catchUp() error {
	u := &s.upkeep
	s.amendPending()
	s.finishJournals()
	s.trimRanges()
	ended := take(&u.mu, &u.ended)
	synced := make(chan error)
	go func() { synced <- s.syncAll() }()
	entries := s.finalSummaries(ended)
	err := <-synced
	catalog.Publish(s.root, entries)
	return err
}

func (s *Store) stopUpkeep() error {
	u := &s.upkeep
	u.running.Lock()
	defer u.running.Unlock()
	u.mu.Lock()
	u.stopped = true
	for _, timer := range []*time.Timer{u.flush, u.sync} {
		if timer != nil {
			timer.Stop()
		}
	}
	u.mu.Unlock()
	return s.catchUp()
}

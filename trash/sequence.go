package trash

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// A record's time is a sequence that orders all records of a store: the clock's time, unless that has been set back
// behind an earlier record. The sequence then counts on from that record, until the clock has caught up.

const (
	// sequenceName is a file whose mtime is where the sequence stands. Being metadata, that reaches the disk before the change that follows.
	sequenceName = "sequence"
	// skippedName holds a duration; see SkipTime.
	skippedName = "skipped-time"
	// While the clock is ahead of the sequence, the file may lag by sequenceLag, since all processes go by the clock.
	sequenceLag = int64(10 * time.Millisecond)
	// sequenceStep is no finer than a file's times are on Windows.
	sequenceStep = int64(time.Microsecond)
)

// sequence is this process's part in that.
type sequence struct {
	mu           sync.Mutex
	last, shared int64
	skipped      atomic.Int64
	// clockError is added to the clock. Only tests set it.
	clockError time.Duration
}

// clock returns the system's time, which is what files' times compare with.
func (s *Store) clock() int64 { return time.Now().Add(s.sequence.clockError).UnixNano() }

// calendar returns the time by which records are ordered and grow old: the clock's, plus any that was skipped.
func (s *Store) calendar() int64 { return s.clock() + s.sequence.skipped.Load() }

// Now returns the present, as the store's operations and items are dated.
func (s *Store) Now() time.Time { return time.Unix(0, s.calendar()) }

// SkipTime moves the store's present ahead for every process that uses it, so that a test or benchmark can live through weeks.
func (s *Store) SkipTime(d time.Duration) error {
	s.readSkippedTime()
	total := time.Duration(s.sequence.skipped.Add(int64(d)))
	return s.root.ReplaceFile(skippedName, []byte(total.String()+"\n"))
}

// Skipped returns how much time has been skipped since the operation began.
func (op *Op) Skipped() time.Duration {
	return time.Duration(op.store.sequence.skipped.Load() - op.skipped)
}

// readSkippedTime precedes each operation and query.
func (s *Store) readSkippedTime() {
	text, _ := s.root.ReadFile(skippedName)
	if skipped, err := time.ParseDuration(strings.TrimSpace(string(text))); err == nil {
		s.sequence.skipped.Store(int64(skipped))
	}
}

// now returns the sequence's next value.
func (s *Store) now() int64 {
	q := &s.sequence
	q.mu.Lock()
	defer q.mu.Unlock()
	clock := s.calendar()
	wasSetBack := q.last > clock+sequenceLag
	if !wasSetBack && clock < q.shared+sequenceLag {
		q.last = max(clock, q.last+1)
		return q.last
	}
	file, _ := s.root.Lstat(sequenceName)
	clock = s.calendar()
	q.last = max(clock, q.last+sequenceStep, file.Mtime+sequenceStep)
	if file.Mtime > clock && !wasSetBack {
		q.last += sequenceLag
	}
	q.shared = q.last
	s.share(file, q.last)
	return q.last
}

// share fails only where no record can be written either.
func (s *Store) share(file Stat, value int64) {
	if !file.Exists() {
		_ = s.root.Write(sequenceName, os.O_CREATE, nil)
	}
	_ = s.root.SetTimes(sequenceName, value, value)
}

// encode appends a record that is about to be written, with how far its time is ahead of the clock.
func (s *Store) encode(b []byte, r *journal.Record) []byte {
	if ahead := r.Time - s.clock(); ahead > sequenceLag && r.Ahead == 0 {
		r.Ahead = ahead
	}
	if !s.upgraded.Load() {
		r = r.InFormat1()
	}
	return r.AppendTo(b, s.dev)
}

// matchClock moves the operations whose place in the sequence the clock has yet to reach to the times that it would now give them.
// They are newest first, and each that is changed is replaced by a copy.
func matchClock(entries []*catalog.Entry, clock int64) {
	latest, setBackBy := time.Unix(0, clock), time.Duration(0)
	for i, e := range entries {
		if e.Position <= clock+sequenceLag {
			return
		}
		shift := time.Duration(e.Ahead)
		if shift == 0 { // it is from before the clock was set back, which was no earlier than its end
			setBackBy = max(setBackBy, e.End.Sub(latest))
			shift = setBackBy
		}
		entries[i] = new(*e)
		entries[i].Start, entries[i].End = e.Start.Add(-shift), e.End.Add(-shift)
		latest = entries[i].Start.Add(-time.Nanosecond)
	}
}

// timeOf returns when a record was written, as matchClock has it.
func (v *view) timeOf(r *journal.Record) time.Time {
	if r.Time <= v.store.calendar()+sequenceLag {
		return time.Unix(0, r.Time)
	}
	if e, err := v.entry(r.Journal.ID); err == nil {
		return e.End.Add(time.Duration(r.Time - e.Position))
	}
	return time.Unix(0, r.ClockTime())
}

package sessions

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/guard/records"
)

// Watch reads the record for a mount, which asks at each change. It is safe for concurrent use.
type Watch struct {
	record
	listing *records.Listing
	start   time.Time

	mu   sync.Mutex
	open atomic.Pointer[Open]
	read atomic.Int64 // when, since start
}

// Open is the calls that were open at one moment. It never changes.
type Open struct {
	Calls     []*Call
	names     []string
	succeeded []*Call
}

// NewWatch returns a watch that sees no open call until Pin.
func NewWatch() *Watch {
	w := &Watch{record: user, listing: &records.Listing{}, start: time.Now()}
	w.open.Store(&Open{})
	return w
}

// Pin holds the record's folders open until release, since the mount may cover them. It precedes any other use.
func (w *Watch) Pin() (release func()) {
	releases := []func(){w.sessions.Pin(), w.calls.Pin(), w.ends.Pin()}
	w.listing = w.calls.OpenListing()
	w.Open(0)
	return func() {
		w.listing.Close()
		for _, each := range releases {
			each()
		}
	}
}

// Open returns the open calls as they were at most maxAge ago. While they stay the same, so does the pointer.
func (w *Watch) Open(maxAge time.Duration) *Open {
	now := time.Since(w.start)
	if now-time.Duration(w.read.Load()) < maxAge {
		return w.open.Load()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.read.Store(int64(now))
	known, names := w.open.Load(), w.listing.Names()
	if slices.Equal(known.names, names) {
		return known
	}
	next := &Open{}
	for _, name := range names {
		if i := slices.Index(known.names, name); i >= 0 {
			next.Calls, next.names = append(next.Calls, known.Calls[i]), append(next.names, name)
		} else if c, _, err := w.calls.Get(name); err == nil {
			next.Calls, next.names = append(next.Calls, &c), append(next.names, name)
		}
	}
	next.noteSuccessors(known)
	w.open.Store(next)
	return next
}

func (o *Open) noteSuccessors(before *Open) {
	for _, c := range o.Calls {
		follows := func(other *Call) bool { return other.Session == c.Session && other.Time.After(c.Time) }
		if before.HasSuccessor(c) || slices.ContainsFunc(o.Calls, follows) {
			o.succeeded = append(o.succeeded, c)
		}
	}
}

// HasSuccessor reports whether a later call of its session has been seen while the call was open.
func (o *Open) HasSuccessor(c *Call) bool { return slices.Contains(o.succeeded, c) }

// Has reports whether the call is among the open ones.
func (o *Open) Has(c *Call) bool { return slices.Contains(o.names, c.Name) }

package trash

import (
	"sync"
	"sync/atomic"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// lookahead finds the kept files of removals on another core, from the last record back, while an undo is planned.
type lookahead struct {
	states  []Stat       // by the record's position; zero where nothing was found
	reached atomic.Int64 // states from here on are final
	stopped atomic.Bool
	running sync.WaitGroup
}

func (s *Store) lookAhead(records []*journal.Record) *lookahead {
	l := &lookahead{states: make([]Stat, len(records))}
	l.reached.Store(int64(len(records)))
	l.running.Go(func() {
		kept := fsys.Cursor{Root: s.root}
		defer kept.Reset()
		for i := len(records) - 1; i >= 0 && !l.stopped.Load(); i-- {
			if r := records[i]; r.Kind == journal.KindRemove && r.KeptWhole() && !r.Gone {
				st, _ := kept.Lstat(r.KeptName().String())
				l.states[i] = ownState(r, st)
			}
			l.reached.Store(int64(i))
		}
	})
	return l
}

// found returns the state of a record's kept file, or a zero one if that is not known yet.
func (l *lookahead) found(position int) Stat {
	if int64(position) < l.reached.Load() {
		return Stat{}
	}
	return l.states[position]
}

func (l *lookahead) stop() {
	l.stopped.Store(true)
	l.running.Wait()
}

package trash

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

const (
	// A snapshot that nobody has settled after this long is settled by expiry.
	settleAfter = 24 * time.Hour
	// Upkeep, or a change that finds the disk full, waits this long for a restore, undo or purge.
	roomPatience = 2 * time.Second
	// After finding nothing to drop, it does not look again for this long.
	roomPause = 200 * time.Millisecond
)

// Expire removes what the limits say. If a restore, undo or purge keeps it waiting, it does nothing.
func (s *Store) Expire(l Limits) (*Purged, error) {
	s.upgrade()
	s.amendPending()
	v, done, err := s.readLocked(context.Background(), roomPatience)
	if errors.Is(err, errBusy) {
		return &Purged{}, nil
	} else if err != nil {
		return nil, err
	}
	defer done()
	if _, err := v.entries(); err != nil {
		return nil, err
	}
	p := v.newExpiry(l)
	err = errors.Join(p.chooseOld(l), p.run(context.Background()))
	p.freeShared()
	err = errors.Join(err, s.makeFit(l, &p.result), fsys.IgnoreFull(s.linked.compact()))
	v.clearWriters()
	s.reserve.refill()
	return &p.result, err
}

func (v *view) newExpiry(l Limits) *purger {
	p := v.newPurger()
	p.automatic, p.mayRewrite, p.stillDisposable = true, v.store.upgraded.Load(), l.StillDisposable
	return p
}

func (p *purger) chooseOld(l Limits) (err error) {
	v, now := p.view, p.view.store.Now()
	var retainedFrom time.Time
	if l.Retention > 0 {
		retainedFrom = v.store.trustedNow().Add(-l.Retention)
	}
	for _, e := range v.all {
		if e.Unsettled && now.Sub(e.End) > settleAfter {
			err = errors.Join(err, v.settle(e.ID))
			continue
		}
		if l.DisposableAge > 0 {
			err = errors.Join(err, p.chooseFrom(e, PurgeOptions{Before: now.Add(-l.DisposableAge), Disposable: true}))
		}
		if l.Retention > 0 {
			err = errors.Join(err, p.chooseFrom(e, PurgeOptions{Before: retainedFrom}))
		}
	}
	return err
}

// sweepName exists from when content starts to leave the store until the pool has been swept of it.
const sweepName = "sweep-due"

func (s *Store) expectSweep() { _ = s.root.Write(sweepName, os.O_CREATE, nil) } // it matters only after a kill

// freeShared frees the shared content of what has expired. Beside a checkpoint it leaves that for the next time.
func (p *purger) freeShared() {
	s := p.view.store
	if due, _ := s.root.Lstat(sweepName); !due.Exists() && !p.sweepExpected {
		return
	}
	waiting, stop := context.WithTimeout(context.Background(), roomPause)
	defer stop()
	if err := s.sweepPools(waiting); !errors.Is(err, pool.ErrBusy) {
		s.report("free shared content", fsys.IgnoreFull(err))
	}
}

// dropLargest drops disposable content because the disk is full, more in each round, and reports whether there was any.
// With inUse set, the caller holds the lock, and those operations are spared.
func (s *Store) dropLargest(inUse map[string]bool, round int) bool {
	if time.Since(time.Unix(0, s.noRoomAt.Load())) < roomPause {
		return false
	}
	if inUse == nil {
		unlock, err := s.lock(context.Background(), roomPatience)
		if err != nil {
			return false
		}
		defer unlock()
	}
	// Flushing would wait for the file that the caller holds.
	v := s.newView()
	defer v.close()
	if _, err := v.entries(); err != nil {
		return false
	}
	// The largest may all be needed by precious versions.
	for bytes := int64(64<<10) << min(3*round, 45); ; bytes <<= 6 {
		p := v.newPurger()
		p.automatic = true
		if _, err := p.chooseLargest(bytes, inUse); err == nil {
			s.report("make room", fsys.IgnoreFull(p.run(context.Background())))
		}
		if p.result.Disposable.Files > 0 {
			p.freeShared()
			return true
		}
		if len(p.result.Needed) == 0 || bytes > 1<<50 {
			s.noRoomAt.Store(time.Now().UnixNano())
			return false
		}
	}
}

// clearWriters tidies up after processes that died. A new one's file may not be locked yet.
func (v *view) clearWriters() {
	s, died := v.store, false
	tokens, _ := s.root.Names("writers")
	for _, token := range tokens {
		if s.writerLives(token) {
			continue
		}
		died = true
		if st, _ := s.root.Lstat("writers/" + token); time.Since(time.Unix(0, st.Mtime)) > startGrace {
			_ = s.root.Unlink("writers/" + token)
		}
	}
	if !died {
		return
	}
	s.linked.drop(slices.DeleteFunc(s.linked.under("ops"), func(link keptLink) bool {
		e := v.byID[link.op()]
		st, err := v.kept.Lstat(link.name)
		return e == nil || e.Running || err != nil || st.Inode() == link.key
	})...)
}

const (
	// trustedName holds two times: up to when the clock is believed, and when it was first seen far past that.
	trustedName = "trusted-time"
	// A clock that has moved on by more than longestStep, as after a holiday or by a mistake, is believed after probation.
	longestStep = int64(48 * time.Hour)
	probation   = int64(24 * time.Hour)
)

// trustedNow returns the time by which precious content expires, so that a clock that jumps ahead for a while purges nothing.
// The caller holds the store's lock.
func (s *Store) trustedNow() time.Time {
	var believed, leap int64
	text, _ := s.root.ReadFile(trustedName)
	_, err := fmt.Sscan(string(text), &believed, &leap)
	clock := s.calendar()
	if leap != 0 && clock >= leap+probation {
		believed, leap = leap, 0
	}
	switch {
	case err != nil || clock <= believed+longestStep:
		believed, leap = max(believed, clock), 0
	case leap == 0 || clock < leap:
		leap = clock
	}
	s.report("note the time", fsys.IgnoreFull(s.root.SetLine(trustedName, fmt.Sprint(believed, leap))))
	return time.Unix(0, min(believed, clock))
}

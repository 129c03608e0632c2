package trash

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// On a full disk, a change first drops disposable content. Deletes, restores and undos may then draw on the reserve.
// Whoever deletes disposable files there wants the room, so those are dropped soon after they were kept.

const (
	// Deleted disposable files are dropped after this long, or at once when they come to this much.
	dropDelay = 20 * time.Millisecond
	dropBytes = 1 << 20
)

// shortage is what an operation knows of a full disk.
type shortage struct {
	deleting atomic.Int32 // calls under way that may draw on the reserve
	deleted  atomic.Bool  // there has been one
	checked  sync.Once
	full     atomic.Bool

	mu               sync.Mutex
	pending, dropped int64 // bytes of deleted disposable files
	timer            *time.Timer
}

// withRoom runs fn, and while the disk is full makes room and runs it again. It gets one more
// try even when nothing is left to drop, since expiry may have dropped the last of it meanwhile.
func (op *Op) withRoom(fn func() error) error {
	err := fn()
	for round, freed := 0, true; freed && fsys.IsFull(err); round++ {
		freed = op.makeRoom(round)
		err = fn()
	}
	return op.explain(err)
}

// makeRoom reports whether it freed anything.
func (op *Op) makeRoom(round int) bool {
	op.shortage.full.Store(true)
	if op.store.dropLargest(op.inUse, round) {
		return true
	}
	isOwn := op.inUse != nil
	return (isOwn || op.shortage.deleting.Load() > 0) && op.store.reserve.release()
}

// startDelete lets the operation draw on the reserve until done is called.
func (op *Op) startDelete() (done func()) {
	op.shortage.deleted.Store(true)
	op.shortage.deleting.Add(1)
	return func() { op.shortage.deleting.Add(-1) }
}

// drops reports whether the operation drops the files of a class that it deletes.
func (op *Op) drops(class Class) bool {
	if class != Disposable || op.inUse != nil {
		return false
	}
	op.shortage.checked.Do(func() {
		if space, err := spaceOf(op.store.root); err == nil && space.IsFull() {
			op.shortage.full.Store(true)
		}
	})
	return op.shortage.full.Load()
}

// dropSoon follows the delete of a disposable file. Each drop reads the journal, so the batches grow.
func (op *Op) dropSoon(bytes int64) {
	short := &op.shortage
	short.mu.Lock()
	short.pending += bytes
	due := short.pending >= max(dropBytes, short.dropped/4)
	if !due && short.timer == nil {
		short.timer = time.AfterFunc(dropDelay, func() { op.store.upkeep.unlessStopped(op.dropDisposable) })
	}
	short.mu.Unlock()
	if due {
		op.dropDisposable()
	}
}

// dropDisposable removes the disposable content that the operation has kept, and refills the reserve.
// The operation stays on record, so that an undo does not take an earlier one in its place.
func (op *Op) dropDisposable() {
	s, short := op.store, &op.shortage
	short.mu.Lock()
	if short.timer != nil {
		short.timer.Stop()
	}
	short.timer, short.dropped, short.pending = nil, short.dropped+short.pending, 0
	short.mu.Unlock()

	unlock, err := s.lock(context.Background(), roomPatience)
	if err != nil {
		return // Expiry drops them later.
	}
	defer unlock()
	v := s.newView()
	defer v.close()
	e, err := v.entry(op.ID())
	if err == nil {
		err = v.dropDisposableOf(e)
	}
	s.report("free the room of deleted disposable files", ignoreNotFound(err))
	s.noRoomAt.Store(0)
	s.reserve.refill()
}

func (v *view) dropDisposableOf(e *catalog.Entry) error {
	p := v.newPurger()
	p.automatic = true
	err := p.chooseFrom(e, PurgeOptions{Disposable: true})
	clear(p.erased)
	p.add(e.ID) // Its emptied folders go too, once it has ended.
	return errors.Join(err, p.run(context.Background()))
}

// endShortage follows the attempt to write an operation's last records, and returns what became of that.
func (op *Op) endShortage(err error) error {
	if fsys.IsFull(err) && (op.inUse != nil || op.shortage.deleted.Load()) {
		done := op.startDelete()
		err = op.withRoom(func() error { return op.locked(op.writeQueued) })
		done()
	}
	if op.shortage.deleted.Load() && op.shortage.full.Load() && op.inUse == nil {
		op.dropDisposable()
	}
	op.store.reserve.refill()
	return err
}

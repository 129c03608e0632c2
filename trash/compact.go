package trash

import (
	"context"
	"errors"
	"math"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// Share makes kept files with the same content take their space once. Call it before [Store.Expire], so that the budget sees that.
func (s *Store) Share(ctx context.Context) error {
	return s.compact(ctx, func() (Footprint, error) { return s.shareContent(ctx) })
}

// Pack gives up the folders of older, small operations. Call it after [Store.Expire], with the same limits.
func (s *Store) Pack(ctx context.Context, l Limits) error {
	return s.compact(ctx, func() (Footprint, error) { return s.pack(ctx, &l) })
}

// compact runs work that makes the store smaller and loses nothing. That may take long, so it stays off the path of any request.
// When ctx ends, the disk is full or an undo keeps it waiting, the rest is left for the next time.
func (s *Store) compact(ctx context.Context, work func() (saved Footprint, err error)) error {
	s.upgrade()
	if !s.upgraded.Load() {
		return nil
	}
	saved, err := work()
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(unlessPostponed(err), unlessPostponed(s.tidyUp(ctx, saved)))
}

func unlessPostponed(err error) error {
	if errors.Is(err, errBusy) {
		return nil
	}
	return fsys.IgnoreFull(err)
}

// tidyUp follows work that has saved about so much which the catalog does not show. It brings the catalog and the measurement up to date.
func (s *Store) tidyUp(ctx context.Context, unseen Footprint) error {
	if last := s.lastMeasurement(); unseen.Weight() > 0 && last.Estimate != (ByClass{}) {
		last.Unseen += unseen.Weight()
		s.noteMeasurement(last)
	}
	v, done, err := s.readLocked(ctx, 0)
	if err != nil {
		return err
	}
	_, err = v.entries()
	if err == nil {
		v.compactCatalog()
	}
	done()
	if err == nil && v.estimate().Total().Inodes > bearableInodes { // A query would not measure it.
		v.diskUse(math.MaxInt64)
		v.close()
	}
	return err
}

package trash

import (
	"context"
	"errors"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// Compact makes the store smaller and loses nothing: identical content is shared. It may take long, so call it off the path of any request.
// When ctx ends, or an undo keeps it waiting, it leaves the rest for the next time.
func (s *Store) Compact(ctx context.Context, _ Limits) error {
	s.upgrade()
	if !s.upgraded.Load() {
		return nil
	}
	_, err := s.shareContent(ctx)
	if ctx.Err() != nil || errors.Is(err, errBusy) {
		return nil
	}
	return fsys.IgnoreFull(err)
}

package trash

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// Destroy removes the store of a folder that is gone, with all that it holds. Only Close may follow.
func (s *Store) Destroy(ctx context.Context) error {
	v, done, err := s.readLocked(ctx, patience)
	if err != nil {
		return err
	}
	if s.anyWriterLives() {
		done()
		return fmt.Errorf("%s is in use, so it stays", s.path)
	}
	names, err := s.root.Names(".")
	for _, name := range names {
		if name != formatFile && name != "source" && name != "lock" { // Until the end it is a store, which can be removed again.
			err = errors.Join(err, v.kept.RemoveAll(name))
		}
	}
	if err == nil {
		err = s.sweepPools(ctx)
	}
	done()
	if err != nil {
		return fsys.PathError("remove", s.path, err)
	}
	return os.RemoveAll(s.path)
}

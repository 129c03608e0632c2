package trash

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// Nothing may rename over a file that is locked, or two processes would each hold a lock on a file of their own.
const (
	lockName      = "lock"
	replacingName = "replacing"
)

// enrol notes an operation as open, and returns the token by which others tell that this process lives.
func (s *Store) enrol(op *Op) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", ErrEnded
	}
	if s.token == "" {
		token := journal.NewID()
		_ = s.root.Mkdir("writers", 0o700)
		f, err := s.root.Open("writers/"+token, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return "", err
		}
		s.unlockWriter, err = fsys.LockFile(f, fsys.LockWait)
		if err != nil {
			return "", err
		}
		s.token = token
	}
	s.open[op] = struct{}{}
	return s.token, nil
}

func (s *Store) writerLives(token string) bool {
	if !journal.IsOpID(token) {
		return false
	}
	f, err := s.root.Open("writers/"+token, os.O_RDONLY, 0)
	if err != nil {
		return !fsys.IsMissing(err)
	}
	defer f.Close()
	free, _ := fsys.HandleOf(f).Lock(fsys.LockProbe)
	return !free
}

var errBusy = errors.New("another restore, undo or purge is under way: try again when it has finished")

// patience is how long a restore, undo or purge waits for another.
const patience = 10 * time.Minute

// lock excludes other restores, undos and purges. Keeping does not need it.
func (s *Store) lock(ctx context.Context, wait time.Duration) (unlock func(), err error) {
	waiting, stop := context.WithTimeout(ctx, wait)
	defer stop()
	unlock, err = fsys.AwaitLock(waiting, errBusy, s.tryLock)
	if errors.Is(err, errBusy) && ctx.Err() != nil {
		err = fmt.Errorf("stopped waiting for another restore, undo or purge: %w", ctx.Err())
	}
	return unlock, err
}

// tryLock opens the file anew, so that the lock excludes this process's other calls too.
func (s *Store) tryLock() (unlock func(), err error) {
	f, err := s.openOwn(lockName, os.O_RDWR|os.O_CREATE)
	if err == nil {
		unlock, err = fsys.LockFile(f, fsys.LockTry)
	}
	return unlock, fsys.PathError("lock", s.path, err)
}

// lockReplacing keeps one process from renaming over another's file where files cannot be exchanged.
func (s *Store) lockReplacing() (unlock func(), err error) {
	s.replacing.Lock()
	if s.replaceLock == nil {
		s.replaceLock, err = s.openOwn(replacingName, os.O_RDWR|os.O_CREATE)
	}
	if err == nil {
		_, err = fsys.HandleOf(s.replaceLock).Lock(fsys.LockWait)
	}
	if err != nil {
		s.replacing.Unlock()
		return nil, err
	}
	return func() { fsys.HandleOf(s.replaceLock).Unlock(); s.replacing.Unlock() }, nil
}

func (s *Store) anyWriterLives() bool {
	tokens, _ := s.root.Names("writers")
	return slices.ContainsFunc(tokens, s.writerLives)
}

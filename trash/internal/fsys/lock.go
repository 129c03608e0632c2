package fsys

import (
	"context"
	"os"
	"time"
)

// LockMode says how to take a lock.
type LockMode int

// A lock is exclusive, and waited for or only tried. A probe is shared, so that two do not see each other.
// LockShared waits only for an exclusive lock.
const (
	LockWait LockMode = iota
	LockTry
	LockProbe
	LockShared
)

// LockFile takes over an open file, and closes it on unlock. unlock is nil if it did not get the lock.
func LockFile(f *os.File, how LockMode) (unlock func(), err error) {
	got, err := HandleOf(f).Lock(how)
	if !got {
		f.Close()
		return nil, err
	}
	return func() { HandleOf(f).Unlock(); f.Close() }, nil
}

// AwaitLock calls try until that gets its lock or fails, and at least once. When ctx ends, it fails with busy.
func AwaitLock(ctx context.Context, busy error, try func() (unlock func(), err error)) (unlock func(), err error) {
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		unlock, err := try()
		if unlock != nil || err != nil {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, busy
		case <-time.After(pause):
		}
	}
}

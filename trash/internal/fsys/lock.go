package fsys

import "os"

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

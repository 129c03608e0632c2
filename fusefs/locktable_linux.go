//go:build !likemac

package fusefs

import (
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// sqlitePendingByte is the offset that SQLite locks first in a database.
const sqlitePendingByte = 0x40000000

// lockTable holds one file's POSIX locks. Each owner has a descriptor of its
// own, whose open-file-description locks then act as a process's would.
type lockTable struct {
	mu     sync.Mutex
	owners map[uint64]*lockOwner
	claim  *databaseClaim
}

type lockOwner struct {
	fd  int
	pid uint32
	// through is the handle that it last used.
	through *handle
}

// databaseClaim gives a SQLite database to one side at a time. Its connections
// share memory by mapping a file, and the two sides' mappings are different
// pages. So the owners lock a stand-in, and while they have any lock on it the
// whole backing file is locked.
type databaseClaim struct {
	standIn int
	backing int
	kind    int16
	held    bool
}

func setLock(fd int, lock *syscall.Flock_t) error {
	return syscall.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, lock)
}

func testLock(fd int, lock *syscall.Flock_t) error {
	return syscall.FcntlFlock(uintptr(fd), unix.F_OFD_GETLK, lock)
}

// openForLocks returns a new description of fd's file, and the strongest lock it can take.
func openForLocks(fd int) (int, int16, error) {
	if opened, err := reopen(fd, unix.O_RDWR); err == nil {
		return opened, unix.F_WRLCK, nil
	}
	opened, err := reopen(fd, unix.O_RDONLY)
	return opened, unix.F_RDLCK, err
}

func (t *lockTable) set(h *handle, id uint64, pid uint32, lock *syscall.Flock_t) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	unlocks := lock.Type == unix.F_UNLCK
	owner := t.owners[id]
	if owner == nil {
		if unlocks {
			return nil
		}
		var err error
		owner, err = t.admit(h, id, lock.Start)
		if err != nil {
			return unix.ENOLCK
		}
	}
	if !unlocks {
		owner.pid, owner.through = pid, h
		if err := t.claim.take(); err != nil {
			return err
		}
	}
	err := setLock(owner.fd, lock)
	if unlocks || err != nil {
		t.claim.releaseIfUnused()
	}
	return err
}

func (t *lockTable) admit(h *handle, id uint64, firstByte int64) (_ *lockOwner, err error) {
	if len(t.owners) == 0 && t.claim == nil && firstByte == sqlitePendingByte {
		t.claim, err = newDatabaseClaim(h.fd)
		if err != nil {
			return nil, err
		}
	}
	fd, _, err := openForLocks(t.lockedFile(h))
	if err != nil {
		return nil, err
	}
	if t.owners == nil {
		t.owners = make(map[uint64]*lockOwner)
	}
	t.owners[id] = &lockOwner{fd: fd, through: h}
	return t.owners[id], nil
}

func (t *lockTable) lockedFile(h *handle) int {
	if t.claim != nil {
		return t.claim.standIn
	}
	return h.fd
}

func (t *lockTable) test(h *handle, id uint64, lock *syscall.Flock_t) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	fd := t.lockedFile(h)
	switch owner := t.owners[id]; {
	case t.claim != nil && !t.claim.held:
		fd = h.fd
	case owner != nil:
		fd = owner.fd
	}
	if err := testLock(fd, lock); err != nil || lock.Pid != -1 {
		return err
	}
	lock.Pid = t.holderOf(*lock, id)
	return nil
}

// holderOf returns the process whose lock was found, which is the owner that
// does not itself run into it.
func (t *lockTable) holderOf(found syscall.Flock_t, asker uint64) (pid int32) {
	for id, owner := range t.owners {
		if id == asker {
			continue
		}
		probe := syscall.Flock_t{Type: unix.F_WRLCK, Start: found.Start, Len: found.Len}
		if testLock(owner.fd, &probe) == nil && probe.Type == unix.F_UNLCK {
			return int32(owner.pid)
		}
		if found.Type == unix.F_RDLCK {
			pid = int32(owner.pid) // readers overlap, and any of them will do
		}
	}
	return pid
}

func (t *lockTable) dropOwner(id uint64) {
	t.drop(func(other uint64, _ *lockOwner) bool { return other == id })
}

func (t *lockTable) dropHandle(h *handle) {
	t.drop(func(_ uint64, owner *lockOwner) bool { return owner.through == h })
}

func (t *lockTable) drop(leaves func(uint64, *lockOwner) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, owner := range t.owners {
		if leaves(id, owner) {
			unix.Close(owner.fd)
			delete(t.owners, id)
		}
	}
	t.claim.releaseIfUnused()
	if t.claim != nil && len(t.owners) == 0 {
		unix.Close(t.claim.standIn)
		unix.Close(t.claim.backing)
		t.claim = nil
	}
}

func newDatabaseClaim(fd int) (*databaseClaim, error) {
	backing, kind, err := openForLocks(fd)
	if err != nil {
		return nil, err
	}
	standIn, err := unix.MemfdCreate("locks", unix.MFD_CLOEXEC)
	if err != nil {
		unix.Close(backing)
		return nil, err
	}
	return &databaseClaim{standIn: standIn, backing: backing, kind: kind}, nil
}

func (c *databaseClaim) take() error {
	if c == nil || c.held {
		return nil
	}
	err := setLock(c.backing, &syscall.Flock_t{Type: c.kind})
	c.held = err == nil
	return err
}

func (c *databaseClaim) releaseIfUnused() {
	if c == nil || !c.held {
		return
	}
	probe := syscall.Flock_t{Type: unix.F_WRLCK}
	if testLock(c.standIn, &probe) == nil && probe.Type == unix.F_UNLCK {
		c.held = setLock(c.backing, &syscall.Flock_t{Type: unix.F_UNLCK}) != nil
	}
}

package trash

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

const (
	reserveName = ".reserve"
	// The reserve is many files, since it holds inodes as well as blocks, and is given out a few at a time.
	reserveFiles   = 64
	releasedAtOnce = 8
	// It takes at most this much, or this share of a small disk.
	reserveBytes = 4 << 20
	reserveShare = 64
)

// Space is the room on a filesystem. Inodes is 0 where their number has no limit.
type Space fsys.Volume

func spaceOf(folder fsys.Dir) (Space, error) {
	space, err := folder.Space()
	return Space(space), err
}

// Space returns the room on the store's filesystem, or zeros.
func (s *Store) Space() Space {
	space, _ := spaceOf(s.root)
	return space
}

// IsFull reports whether little more is free than the reserve may have given out.
func (s Space) IsFull() bool { return s.Capacity > 0 && !s.hasRoomFor(2*reserveFiles) }

func (s Space) reserveFileSize() int64 {
	return min(reserveBytes, s.Capacity/reserveShare) / reserveFiles
}

func (s Space) hasRoomFor(files int64) bool {
	return s.Free >= files*s.reserveFileSize() && (s.Inodes == 0 || s.FreeInodes >= files)
}

// reserve is room that is set aside so that a delete, restore or undo can write its journal on a full disk.
// The stores of one filesystem share one. Work goes on without it, so its failures pass.
type reserve struct {
	place  string
	mu     sync.Mutex
	folder fsys.Dir // opened on first use, after which a mount may cover place
	open   bool
}

// reservePlace returns where the stores on a device have their reserve: among the stores of the data folder, or else
// in the first that was opened on that device. A store inside its source keeps its own, since a mount hides it.
func (f Folders) reservePlace(dev uint64, store string) string {
	own := filepath.Join(store, reserveName)
	if f.Data == "" || filepath.Base(store) == insideName {
		return own
	}
	if look(fsys.ResolvedOr(f.stores())).dev == dev {
		return filepath.Join(f.stores(), reserveName)
	}
	hint := filepath.Join(f.stores(), fmt.Sprint(reserveName, "-", dev))
	// The number may be another device's by now.
	if holder := readLine(hint); isStore(holder) && look(holder).dev == dev {
		return filepath.Join(holder, reserveName)
	}
	_ = os.WriteFile(hint, []byte(store+"\n"), 0o600)
	return own
}

func (r *reserve) use(fn func(folder fsys.Dir)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.open && r.place != "" {
		_ = os.Mkdir(r.place, 0o700)
		folder, err := fsys.OpenDir(r.place)
		r.folder, r.open = folder, err == nil
	}
	if r.open {
		fn(r.folder)
	}
}

// release frees a part, and reports whether any was left. File 0 goes first and comes back last, so it tells that all are there.
func (r *reserve) release() bool {
	released := 0
	r.use(func(folder fsys.Dir) {
		for i := 0; i < reserveFiles && released < releasedAtOnce; i++ {
			if folder.Unlink(strconv.Itoa(i)) == nil {
				released++
			}
		}
	})
	return released > 0
}

// drawOnReserve frees so many bytes ahead of a write that should not be torn, if the disk lacks them.
func (s *Store) drawOnReserve(bytes int64) {
	for {
		if space := s.Space(); space.Capacity == 0 || space.Free >= bytes || !s.reserve.release() {
			return
		}
	}
}

// refill takes back what is missing, as far as the disk has room. It never takes the last.
func (r *reserve) refill() {
	r.use(func(folder fsys.Dir) {
		if st, _ := folder.Lstat("0"); st.Exists() {
			return
		}
		for i := reserveFiles - 1; i >= 0; i-- {
			space, err := spaceOf(folder)
			if err != nil || !space.hasRoomFor(2*releasedAtOnce) {
				return
			}
			if fsys.IgnoreExisting(occupy(folder, strconv.Itoa(i), space.reserveFileSize())) != nil {
				return
			}
		}
	})
}

func (r *reserve) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open {
		r.folder.Close()
	}
	r.place, r.open = "", false
}

// occupy makes a new file that takes so many bytes of the disk.
func occupy(d fsys.Dir, name string, size int64) error {
	f, err := d.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if fsys.HandleOf(f).Allocate(size) != nil {
		_, err = f.Write(make([]byte, size))
	}
	if err := errors.Join(err, f.Close()); err != nil {
		_ = d.Unlink(name)
		return err
	}
	return nil
}

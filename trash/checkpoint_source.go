package trash

import (
	"cmp"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/baseline"
	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

// A command can delete the source itself. The store and the baseline outlast it, so an undo makes the folder anew.

// deletedSource returns the state in which the baseline last saw the source, if that has been deleted, and else zero.
func (s *Store) deletedSource() Stat {
	if s.detached || look(s.source).exists() {
		return Stat{}
	}
	if _, renamed := readLocation(s.path).FindSource(); renamed {
		return Stat{}
	}
	var root baseline.Entry
	readBaseline(s.poolPlace, s.source, func(b *baseline.Baseline) { root, _ = b.Entry(".") })
	return root.Stat
}

// sourceRestoration gathers all that went with a deleted source, git's own files included, and nothing that had gone before.
func (v *view) sourceRestoration() (*restoration, error) {
	entries, err := v.entries()
	latest := slices.IndexFunc(entries, func(e *catalog.Entry) bool { return e.Deleted.Files != 0 })
	if latest < 0 {
		return nil, cmp.Or(err, ErrNotFound)
	}
	parts := map[string]*found{}
	if err := v.addLoss(parts, ".", entries[latest]); err != nil {
		return nil, err
	}
	return v.restorationOfParts(".", parts, nil, time.Time{})
}

// OpenRemade is Open for the checkpoint after a call, which may have deleted the source and made it anew.
// The checkpoint records that step like any other, so the new folder carries on the history of the old.
func OpenRemade(source string, folders Folders) (*Store, error) {
	folders.expectsRemade = true
	return Open(source, folders)
}

// awaiting returns the store in which a checkpoint recorded that the folder at this path was deleted.
// A new folder there takes it over, or nobody could undo that.
func (f Folders) awaiting(folder sighting, stores []Location) (store Location, found bool) {
	for _, l := range stores {
		if l.Source != folder.path || l.dev != folder.dev {
			continue
		}
		isRemade := false
		if f.expectsRemade {
			_, renamed := l.FindSource()
			isRemade = !renamed
		}
		readBaseline(f.poolPlace(l.Store), folder.path, func(b *baseline.Baseline) {
			found = (b.State().Missing || isRemade) && b.State().Store == l.Store
		})
		if found {
			l.bound = false
			return l, true
		}
	}
	return store, false
}

// readBaseline passes fn the baseline of a source. One that is missing or cannot be read is empty.
func readBaseline(poolPlace, source string, fn func(*baseline.Baseline)) {
	p, err := pool.Find(poolPlace)
	if err != nil {
		return
	}
	defer p.Close()
	b, _ := baseline.Read(p, storeName(source))
	defer b.Close()
	fn(b)
}

// remakeSource makes a deleted source again, empty, and binds the store to the new folder.
func (v *view) remakeSource() error {
	s := v.store
	was := s.deletedSource()
	if !was.Exists() {
		return nil
	}
	mode := fs.FileMode(was.Mode&0o777 | 0o700)
	if err := os.MkdirAll(s.source, mode); err != nil {
		return err
	}
	v.close()
	v.liveOpen = false
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sourceOpen {
		s.sourceDir.Close()
	}
	s.sourceOpen = false
	s.bind(Location{}, look(s.source), Folders{})
	return fsys.PathError("make", s.source, os.Chmod(s.source, mode))
}

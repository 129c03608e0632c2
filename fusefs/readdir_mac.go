//go:build darwin || likemac

package fusefs

import (
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// listings holds the entries of each open folder, since macOS has no offsets
// that stay valid from one descriptor to the next.
type listings struct {
	mu       sync.Mutex
	byHandle shrinkingMap[uint64, []fuse.DirEntry]
	last     uint64
}

func (f *FS) OpenDir(_ <-chan struct{}, _ *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last++
	out.Fh = f.last
	return fuse.OK
}

func (f *FS) ReleaseDir(in *fuse.ReleaseIn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byHandle.remove(in.Fh)
}

func (l *listings) readEntries(dir int, in *fuse.ReadIn, add func(fuse.DirEntry) bool) error {
	l.mu.Lock()
	entries, known := l.byHandle.entries[in.Fh]
	l.mu.Unlock()
	if !known || in.Offset == 0 {
		var err error
		entries, err = readAllEntries(dir)
		if err != nil {
			return err
		}
		l.mu.Lock()
		l.byHandle.set(in.Fh, entries)
		l.mu.Unlock()
	}
	for _, entry := range entries[min(in.Offset, uint64(len(entries))):] {
		if !add(entry) {
			break
		}
	}
	return nil
}

func readAllEntries(dir int) ([]fuse.DirEntry, error) {
	fd, err := openForListing(dir)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var entries []fuse.DirEntry
	err = eachEntry(fd, make([]byte, 256<<10), func(entry fuse.DirEntry) bool {
		entry.Off = uint64(len(entries) + 1)
		entries = append(entries, entry)
		return true
	})
	return entries, err
}

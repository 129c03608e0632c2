//go:build !likemac

package fusefs

import (
	"io"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// listings is empty on Linux, where the backing offsets let a listing resume without state.
type listings struct{}

// OpenDir tells the kernel to open folders without asking, and to cache their listings.
func (f *FS) OpenDir(<-chan struct{}, *fuse.OpenIn, *fuse.OpenOut) fuse.Status { return fuse.ENOSYS }

var direntBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

func (listings) readEntries(dir int, in *fuse.ReadIn, add func(fuse.DirEntry) bool) error {
	fd, err := openForListing(dir)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if in.Offset != 0 {
		if _, err := unix.Seek(fd, int64(in.Offset), io.SeekStart); err != nil {
			var st unix.Stat_t
			if unix.Fstat(fd, &st) == nil && st.Nlink == 0 {
				return nil // a removed folder has no offsets left
			}
			return err
		}
	}
	whole := direntBuffers.Get().(*[16 << 10]byte)
	defer direntBuffers.Put(whole)
	// An entry with attributes takes about five times its room here.
	return eachEntry(fd, whole[:min(len(whole), max(int(in.Size)/4, 1024))], add)
}

//go:build linux || darwin

package fusefs

import (
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

func (f *FS) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.status(f.list(in, func(_ *node, _ int, entry fuse.DirEntry) bool { return out.AddDirEntry(entry) }))
}

func (f *FS) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return f.status(f.list(in, func(folder *node, dir int, entry fuse.DirEntry) bool {
		found := out.AddDirLookupEntry(entry)
		if found == nil {
			return false
		}
		if entry.Name != "." && entry.Name != ".." {
			// An entry that cannot be looked up is listed without attributes.
			if _, err := f.lookup(link{folder, entry.Name}, dir, found); err == nil {
				out.FixMode(found.Mode)
			}
		}
		return true
	}))
}

// list passes a folder's entries to add, from the request's offset until add returns false.
func (f *FS) list(in *fuse.ReadIn, add func(folder *node, dir int, entry fuse.DirEntry) bool) error {
	folder := f.nodes.get(in.NodeId)
	dir, err := f.dirs.acquire(folder)
	if err != nil {
		return err
	}
	defer f.dirs.release(folder)
	if in.Offset == 0 && folder.dir.watch.Load() == 0 {
		// The kernel caches a listing with no time-out.
		time.AfterFunc(unwatchedTimeout, func() { f.dropAll(folder) })
	}
	return f.readEntries(dir, in, func(entry fuse.DirEntry) bool {
		key := inodeKey{folder.key.dev, entry.Ino}
		if key == f.hidden {
			return true
		}
		entry.Ino = f.inodeNumber(key)
		return add(folder, dir, entry)
	})
}

func openForListing(dir int) (int, error) {
	fd, err := unix.Openat(dir, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EACCES) { // "." needs the right to search, which listing does not
		return reopen(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	}
	return fd, err
}

// eachEntry reads on in an open folder, until add returns false.
func eachEntry(fd int, buffer []byte, add func(fuse.DirEntry) bool) error {
	for {
		size, err := unix.ReadDirent(fd, buffer)
		if size <= 0 {
			return err
		}
		for rest := buffer[:size]; len(rest) > 0; {
			var entry fuse.DirEntry
			rest = rest[entry.Parse(rest):]
			if !add(entry) {
				return nil
			}
		}
	}
}

func (f *FS) FsyncDir(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	f.kernel.yield()
	return f.status(f.withInode(f.nodes.get(in.NodeId), func(dir int) error {
		fd, err := openForListing(dir)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		return syncFile(fd, false)
	}))
}

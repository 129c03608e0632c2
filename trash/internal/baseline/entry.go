// Package baseline remembers a tree, so that what a command has changed can be found and kept afterwards.
// A baseline is a manifest with an entry for each path. The files' content is in the pool, inside which it lies.
//
// [Baseline.Scan] finds the paths that may have changed, [Baseline.Capture] copies what they hold now, and
// [Baseline.Save] makes that the baseline. The caller records the changes in between. docs/store-format.md
// specifies the manifest.
package baseline

import (
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

// Gap says why a baseline lacks a file's content, or what is in a folder. The manifest stores the number.
type Gap uint8

// The gaps.
const (
	NoGap      Gap = iota
	Skipped        // the caller passes over the folder
	Pending        // the checkpoint's time ran out
	TooLarge       // the file is over the limit
	TooMany        // the folder came when the tree had all the files that it may have
	NoRoom         // the budget or the disk is used up
	Unreadable     // the user may not read it, or it would not hold still
	Mounted        // the folder is another filesystem
	Spoilt         // a link held the file, and it was written in place; only a checkpoint's result has this
)

func (g Gap) String() string {
	names := [...]string{
		"covered", "skipped", "not copied yet", "too large", "too many files", "no room", "unreadable", "another filesystem",
		"overwritten in place, and too large for a copy",
	}
	if int(g) >= len(names) {
		return "unknown"
	}
	return names[g]
}

// Entry is what a baseline knows of one path. The zero value stands for a path at which nothing is.
type Entry struct {
	fsys.Stat           // without the device, whose number a reboot may change
	Hash      pool.Hash // of a regular file without a gap
	Target    string    // of a symbolic link
	Xattrs    []fsys.Xattr
	Gap       Gap
	// Recheck says that an equal Stat does not prove the file, or the folder's list of names, to be the same.
	Recheck bool
	Pinned  bool // the pool holds the file itself, by a link
	Touched bool // a pinned file's mtime has changed since, so that it may have been written
	Added   bool // this entry brought its content into the pool, so it counts toward the budget
}

// HasContent reports whether the entry is a file whose bytes are in the pool.
func (e *Entry) HasContent() bool { return e.IsRegular() && e.Gap == NoGap }

// IsLinked reports whether the file has further names, inside the tree or not.
func (e *Entry) IsLinked() bool { return e.Exists() && !e.IsDir() && e.Nlink > 1 }

// matches reports whether nothing in a file's state shows a change. The ctime gives away one that hid its mtime.
func (e *Entry) matches(now fsys.Stat) bool {
	same := e.Ino == now.Ino && fsys.SameAttrs(e.Stat, now) && (e.IsDir() || e.Size == now.Size)
	// Pinning a file changes its ctime.
	return same && (e.Pinned || e.Ctime == now.Ctime && e.Nlink == now.Nlink)
}

// SameBytes reports whether two files or links hold the same. Without both copies it goes by size and time.
func SameBytes(a, b *Entry) bool {
	switch {
	case a.Mode&fsys.ModeType != b.Mode&fsys.ModeType || a.Size != b.Size:
		return false
	case a.HasContent() && b.HasContent() && a.Pinned == b.Pinned:
		return a.Hash == b.Hash
	case a.IsSymlink():
		return a.Target == b.Target
	}
	return a.Ino == b.Ino && a.Mtime == b.Mtime
}

func (e *Entry) equal(other *Entry) bool {
	return e.Stat == other.Stat && e.Hash == other.Hash && e.Target == other.Target && slices.Equal(e.Xattrs, other.Xattrs) &&
		e.Gap == other.Gap && e.Recheck == other.Recheck && e.Pinned == other.Pinned && e.Touched == other.Touched && e.Added == other.Added
}

const (
	// A filesystem's clock moves in ticks, and two changes within one leave the same times.
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second
)

// untilSettled returns how long a further change could still leave a file's times as they are.
func untilSettled(st fsys.Stat, now time.Time) time.Duration {
	tick := fineTick
	if st.Ctime%int64(time.Second) == 0 {
		tick = coarseTick
	}
	left := time.Unix(0, st.Ctime).Add(tick).Sub(now)
	if left > time.Minute {
		return 0 // The clock has been set back, so a change would show.
	}
	return max(left, 0)
}

// Change is a path that may differ from the baseline.
type Change struct {
	Path     string
	Old, New Entry
	// Unknown is set where the baseline cannot say that the path was absent, so that it does not count as created.
	Unknown bool
	// Forget is set inside a folder that is skipped from now on.
	Forget bool
}

// ReachOtherNames reports whether a file with several names has changed, so that the others have too.
func ReachOtherNames(changes []*Change) bool {
	return slices.ContainsFunc(changes, func(c *Change) bool {
		linked := c.Old.IsLinked() || c.New.IsLinked() && !c.Old.Pinned
		return linked && !c.Old.matches(c.New.Stat)
	})
}

package trash

import (
	"fmt"
	"io"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// OpQuery selects operations. Limit 0 means all.
type OpQuery struct {
	Path          string // touched this path or something under it
	Scope         Scope
	Since         time.Time
	IDs           []string // if set, each has one of these as its own id, or as that of its call, prompt, session or run
	All           bool     // also those that changed nothing precious and have no notes
	Offset, Limit int
}

// Scope keeps a query to the operations that touched a path, or that ran there. The zero value has all.
type Scope struct {
	Path  string // may lead out of the source
	RanIn func(dir string) bool
}

// ItemKind says how content came to be kept.
type ItemKind string

// The kinds of item.
const (
	Deleted     ItemKind = "deleted"
	Overwritten ItemKind = "overwritten" // truncated, written in place, renamed over or made anew
	Appended    ItemKind = "appended"    // nothing was lost; the version is a shorter length
)

// Item is a kept file, an earlier version of one, or a deleted folder with all that it held.
type Item struct {
	ID, Op, Path string
	Info
	Kind   ItemKind
	Class  Class
	Reason string // why a [Reviewer] made it disposable
	Time   time.Time
	Stat   Stat // as it was
	Tally       // one file and its size, or a folder's totals
	// Location is the plain file or folder in the store, or "" for a version that has to be rebuilt.
	Location string
	// Dropped is set by RemoveTree for a disposable item on a full disk. It goes for good when the operation ends.
	Dropped bool
}

// ItemQuery selects items. Limit 0 means all.
type ItemQuery struct {
	Op    string
	Path  string // this path or under it; folders are then listed file by file
	Match func(path string) bool
	// Texts are in every path that Match accepts, in some letter case. They make a search faster.
	Texts []string
	// AnyText keeps to the operations that may have a path with one of these in it.
	AnyText []string
	Scope   Scope
	Since   time.Time
	// All adds what a person would not miss: disposable items, appends and git's own files.
	All           bool
	Offset, Limit int
}

// ChangeKind is the net effect of an operation on a path.
type ChangeKind string

// The kinds of change.
const (
	ChangeCreated  ChangeKind = "created"
	ChangeDeleted  ChangeKind = "deleted"
	ChangeModified ChangeKind = "modified"
	ChangeRenamed  ChangeKind = "renamed" // its content may have changed too: see Change.Content
	ChangeMetadata ChangeKind = "metadata"
)

// Change is the net effect of an operation on one path.
type Change struct {
	Kind       ChangeKind
	Path, From string // From is set for a rename
	Former     string // the path that it had, if it was not made anew; that differs also where a folder above it was renamed
	Class      Class
	Content    bool // the content differs, or may
	// Before and After have Mode 0 where nothing existed. After may also be unknown, for a second
	// after the change or following a crash.
	Before, After Stat
	Item          string // the id of what was kept of Before, if anything

	files       Tally
	first, last *journal.Record
	whole       *version // of a file from FilesOf
	view        *view
}

// Content is a version's bytes, or a symbolic link's target.
type Content struct {
	*io.SectionReader
	reader *reader
}

// Usage says what takes the store's space.
type Usage struct {
	Operations           int
	Precious, Disposable Tally
	Largest              []Holder // at most five
	Disk                 DiskUse
	Space
}

// Holder is an operation, with what its kept files take of the disk. Content that several share counts for one of them.
type Holder struct {
	Operation
	DiskBytes int64
}

// Footprint is what files really take of a filesystem.
type Footprint struct{ Bytes, Inodes int64 }

// ByClass divides a footprint. Content that several items share counts once, and as precious if any of them is.
type ByClass struct{ Precious, Disposable Footprint }

// DiskUse is the footprint of a store. Journals and folders count with the content that they serve.
type DiskUse struct {
	ByClass
	Folders []FolderUse // the largest first; at most twenty
}

// FolderUse is the footprint of what is kept of one folder or file at the top of the source.
type FolderUse struct {
	Path string
	ByClass
}

// RestoreOptions adjusts [Store.Restore].
type RestoreOptions struct {
	Info Info
	To   string // another path in the source, which must be free
	// Check is asked about each path before anything changes; st is what is there now.
	Check        func(path string, st Stat) error
	Repositories Repositories // may be nil
}

// Restored reports a restore.
type Restored struct {
	Op       string // the restore's own operation
	Item     Item
	Path     string     // where it went
	Tally               // what came back
	Replaced string     // the id under which the path's previous content is now kept, if it had any
	Left     []Conflict // the paths in a folder that stay as they are
	Paths    []string
}

// UndoOptions selects what [Store.Undo] takes back. With no Op or Since it is the latest
// operation that changed something precious and has not been undone.
type UndoOptions struct {
	Info Info
	// Op and Also name operations, which are taken back as one. What others did to their files in between is kept.
	Op   string
	Also []string
	// Since takes back the work in between too. Without an Op, it stands for all operations from that time on.
	Since time.Time
	// Paths, if set, keeps to what lies at or under these. The rest can be undone later.
	Paths []string
	// FromCommand takes back only this command of Op and the later ones; see [Store.Commands].
	FromCommand int
	// NeedsPrecious counts it as nothing to undo if only disposable paths would change.
	NeedsPrecious bool
	// Leaves, if set, picks the paths of an operation that stay as they are.
	Leaves        func(op Operation, path string) bool
	DryRun, Force bool
	Check         func(path string, st Stat) error // as for a restore
	Repositories  Repositories                     // may be nil
	Progress      func(done, total int)
}

// Conflict is a path that an undo cannot put back as things are.
type Conflict struct{ Path, Reason string }

// ConflictError is the refusal of an undo. Nothing has changed.
type ConflictError struct{ Conflicts []Conflict }

func (e *ConflictError) Error() string {
	first := e.Conflicts[0]
	if more := len(e.Conflicts) - 1; more > 0 {
		return fmt.Sprintf("%s %s (and %d more)", first.Path, first.Reason, more)
	}
	return first.Path + " " + first.Reason
}

// StepKind is what an undo does to a path.
type StepKind string

// The kinds of step.
const (
	StepRestore  StepKind = "restore"
	StepRevert   StepKind = "revert"
	StepMerge    StepKind = "merge" // gives a reverted file the edits that others made to it
	StepRemove   StepKind = "remove"
	StepRename   StepKind = "rename"
	StepMetadata StepKind = "metadata"
)

// Step is one thing that an undo does.
type Step struct {
	Kind     StepKind
	Path, To string // To is set for a rename
	Class    Class
	Dir      bool
}

// Undone reports an undo or a roll-back, or what one would do.
type Undone struct {
	Op         string      // the undo's own operation; "" for a dry run
	Operations []Operation // what was taken back, newest first
	Steps      []Step
	Conflicts  []Conflict // overridden by Force, or the reason for a refusal
	Skipped    []Conflict // could not be put back: expired disposable content, and with Force any
	Paths      []string   // every path that changed
	// Unforceable marks a refusal that Force does not get past.
	Unforceable bool
	// ObjectsLeft counts the files that the operations added to object stores, which stay.
	ObjectsLeft int
	Arrivals    []Arrival
}

// Arrival is a file or folder that an undo removes, and that had been moved in from beyond the mount.
type Arrival struct {
	Path, From string // From is absolute
	Time       int64  // when it came, in ns
	Stat       Stat
	Item       string // the id under which it is now kept; "" for a dry run
}

// PurgeOptions selects what [Store.Purge] removes. All criteria given must hold; with none, nothing is removed.
type PurgeOptions struct {
	IDs        []string // of items or operations
	Before     time.Time
	Disposable bool
	// Match accepts paths in the source. In a folder that was kept whole, it is asked about each path there, from the top down.
	Match func(path string, isDir bool) bool
	// StillDisposable is as in [Limits]. After a no, a purge of what is disposable spares the content, and any other counts it as precious.
	StillDisposable func(Expiring) bool
	DryRun          bool
}

// Purged reports a purge, or what one would remove.
type Purged struct {
	Precious, Disposable Tally
	Operations           int    // whose history went too
	Also                 []Item // shorter lengths and disposable versions of purged content, which go with it
	Needed               []Item // left in place, since an older precious version is built from them
}

// Limits says when kept content expires. A zero value turns that limit off.
type Limits struct {
	DisposableAge time.Duration
	// Budget is for the whole store, in bytes of the disk. Disposable content goes, largest first, to keep within it.
	// An inode counts as a block at least.
	Budget int64
	// MinFree does the same when the filesystem has less room than this, or less than that share of its inodes.
	MinFree   int64
	Retention time.Duration // for precious content
	// StillDisposable is asked before content that has an [Item.Reason] goes. After a no, that is precious for good. Without it, such content stays.
	StillDisposable func(Expiring) bool
}

// Expiring is a disposable item that is about to go.
type Expiring struct {
	Item
	Open func() (*Content, error) // of a file or link
}

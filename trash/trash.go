// Package trash keeps what is deleted or overwritten in a source folder, and puts it back.
//
// Changes go through an [Op], which journals each one and keeps the old content before it
// happens. The caller supplies the class and decides what may change. Paths are slash-separated
// and relative to the source, whose root is ".". Every call is safe for concurrent use, also
// by several processes. docs/store-format.md specifies what is on disk.
//
// Beneath it are internal/fsys (the system's file calls), internal/journal (records) and internal/catalog
// (the index). Its own files, by job:
//
//   - Opening: locate, identity, create, format, store, locks.
//   - Keeping, under a mount: op, append, names, replace, content, keep, spans, ranges, rewrites, caches;
//     linked and detach for kept files that have another name.
//   - Keeping, with no mount: checkpoint and its files find changes afterwards, through internal/baseline;
//     snapshot copies ahead what no baseline covers; unmounted has guardian's own deletes and writes.
//   - Reaching the disk: durable ahead of a change; upkeep and sync in the background.
//   - former shows a tree as it was before some changes.
//   - Reading back: read, summary; sequence orders records; recover mends journals that were cut short.
//   - Queries, each on a view: operations, list, items, changes, export, verify; version and rebuild
//     give earlier content; results has the types.
//   - Undo: undo_select and undo_paths choose the records, undo_merge keeps others' edits; plan, reverse and lookahead plan, execute carries out, mend
//     takes back one that did not finish, and refresh sees through rewrites that change nothing.
//     objects and outlook keep it from breaking a repository, and beside from crossing a mount's requests.
//     Undo shares editor, putback, relink and revert with restore and rollback.
//   - Removing for good: purge, expire, budget; reasons and depend say what must stay; fulldisk and reserve make room.
//   - Taking less space: compact runs share (undone by unshare), pack and slim; reshape trims and folds ranges; disk measures.
package trash

import (
	"errors"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// Stat is a file's metadata. Times are in nanoseconds. Mode is 0 where nothing exists.
type Stat = fsys.Stat

// Inode tells a file from the others that exist at the same time.
type Inode = fsys.Inode

// The file types in a Stat's Mode. They have their Unix values on every system.
const (
	ModeType    = fsys.ModeType
	ModeDir     = fsys.ModeDir
	ModeRegular = fsys.ModeRegular
	ModeSymlink = fsys.ModeSymlink
)

// RenameMode says what a rename does when its target exists.
type RenameMode = fsys.RenameMode

// The modes of [Op.Rename].
const (
	Replace   = fsys.Replace
	NoReplace = fsys.NoReplace
	Exchange  = fsys.Exchange
)

// Interrupt reports whether the caller has been killed. Keeping then stops with EINTR, and the change is not made. It may be nil.
type Interrupt = fsys.Interrupt

// NewID returns an id in the form of an operation's, for a call, prompt or session.
func NewID() string { return journal.NewID() }

// IDFor returns such an id, which is always the same for one name.
func IDFor(name string) string { return journal.IDFor(name) }

// CheckNoMount fails if something is mounted at or below a real, absolute path. A rename would take the mount along.
func CheckNoMount(path string) error { return fsys.CheckNoMount(path) }

// Place is a name in a folder of the source.
type Place struct {
	Dir        int // an open descriptor of the parent; may be O_PATH
	Name, Path string
	Stat       Stat // a fresh lstat
	Interrupt  Interrupt
}

// File is an open file of the source.
type File struct {
	FD        int    // readable; its offset is not relied on
	Path      string // "" once it has no name in the source
	Stat      Stat   // a fresh fstat
	Interrupt Interrupt
}

// By is the class of a change and who makes it. The zero value keeps everything as precious.
type By struct {
	Class Class
	// Process identifies the process, if not 0. A file that it creates and removes within the operation is
	// disposable. So are the versions between the first and the latest twenty, when it rewrites one over and over.
	Process uint64
	// Refresh marks a rename over a file by one that means the same, as when `git status` rewrites the index.
	// An undo does not stop at it, and it does not stand in the way of undoing what came before.
	Refresh bool
	// Explicit marks a delete that someone asked for by name, unlike a tool's tidying of its own files.
	Explicit bool
	// MovedFrom marks a creation or a link as the copy by which that absolute path is moved into the source.
	MovedFrom string
	// Author is what a [Reviewer] is later told of who made a precious change.
	Author string
}

// mark gives a record the class and the author.
func (by By) mark(r *journal.Record) {
	r.Flags |= journal.ClassFlag(by.Class)
	if by.Explicit {
		r.Flags |= journal.FlagExplicit
	}
	if by.Class == Precious {
		r.Author = by.Author
	}
	if by.MovedFrom != "" {
		r.Details = &journal.Details{From: by.MovedFrom}
	}
}

// Errors to test for with errors.Is. The errors returned also name the path or id.
var (
	ErrNoStore       = errors.New("nothing has been kept for this folder")
	ErrNewerFormat   = errors.New("the store was written by a newer guardian")
	ErrNotFound      = errors.New("not in the trash")
	ErrNoSuchVersion = errors.New("there is nothing to restore")
	ErrOccupied      = errors.New("something else is there")
	ErrCannotRebuild = errors.New("this version cannot be rebuilt")
	ErrNothingToUndo = errors.New("nothing to undo")
	ErrEnded         = errors.New("the operation has ended")
)

func isNotFound(err error) bool { return errors.Is(err, ErrNotFound) }

func ignoreNotFound(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}

// IsID reports whether text has the form of an operation's or an item's id.
func IsID(text string) bool {
	_, ok := journal.ParseID(text)
	return ok
}

// What a journal says of an operation. Package journal describes the fields and values.
type (
	// Class says how long content is kept.
	Class = journal.Class
	// Info describes who made an operation. Mask secrets in its Command before passing it.
	Info = journal.Info
	// Role is the sort of program that began an operation.
	Role = journal.Role
	// OpKind tells the store's own operations from a command's.
	OpKind = journal.OpKind
	// Command is one of the commands of a script.
	Command = journal.Command
	// Note is something that happened to an operation, such as a hold or a refusal.
	Note = journal.Note
	// Tally counts files and their bytes.
	Tally = journal.Tally
)

// Operation is what one command changed.
type Operation = catalog.Operation

// The values of Class, Role and OpKind.
const (
	Precious   = journal.Precious
	Disposable = journal.Disposable

	RoleCommand     = journal.RoleCommand
	RoleEditor      = journal.RoleEditor
	RoleInteractive = journal.RoleInteractive
	RoleBackground  = journal.RoleBackground
	RoleUnseen      = journal.RoleUnseen

	KindCommand  = journal.KindCommand
	KindRestore  = journal.KindRestore
	KindUndo     = journal.KindUndo
	KindRollback = journal.KindRollback
)

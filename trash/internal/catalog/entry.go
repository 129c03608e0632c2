package catalog

import (
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Entry is an operation's summary: all that most queries need of it.
type Entry struct {
	Operation
	Size          int64 // of the journal that it sums up; -1 withdraws the entry
	LastChange    int64
	Position      int64 // of its end in the store's sequence
	Ahead         int64 // how far that was ahead of the clock
	FirstCommand  int32
	Missed        int // items that a person may miss
	Deltas        int // versions that have to be rebuilt
	Forced        bool
	Routine       bool
	Marks         []journal.UndoMark
	Filter, Grams Filter // see NewFilter and NewGrams

	Unsettled bool
	Undone    []journal.UndoMark // the marks on this operation that are in effect
}

// IsFinal reports whether only an amendment can change the entry.
func (e *Entry) IsFinal() bool { return !e.Running && !e.Unsettled }

// Operation is what one command changed.
type Operation struct {
	ID string
	journal.Info
	Kind       journal.OpKind
	Start, End time.Time // End is the time of the latest change
	// The net effect on precious paths. Deleted and created folders count only if no file does.
	Deleted, Changed, Created, Renamed journal.Tally
	DisposableChanges                  int
	ExplicitDelete                     bool          // someone asked for one of its deletes by name, as with rm
	Paths                              []string      // the first few precious paths, deleted ones first
	Precious, Disposable               journal.Tally // what the store still holds for it
	Notes                              []journal.Note
	Undoes                             []string // the operations that it took back
	UndoneBy                           string   // the undo or roll-back that is in effect, if any
	PartlyUndone                       bool     // an undo has taken back some of its paths
	Running                            bool
	Interrupted                        bool // its process died
	Damaged                            bool // part of its journal is unreadable
}

// ChangedPrecious reports whether the operation left any precious path different.
func (o *Operation) ChangedPrecious() bool {
	return o.Deleted.Files+o.Changed.Files+o.Created.Files+o.Renamed.Files > 0
}

// IsUndoable reports whether the operation is in effect, and is not itself the taking back of another.
func (o *Operation) IsUndoable() bool {
	isFinishedUndo := o.Kind == journal.KindUndo && len(o.Undoes) > 0
	return o.UndoneBy == "" && !isFinishedUndo && o.Kind != journal.KindRollback
}

// IsNamedBy reports whether the set has the operation's id, or that of its call, prompt, session or run.
func (o *Operation) IsNamedBy(ids map[string]bool) bool {
	return ids[o.ID] || ids[o.Call] || ids[o.Prompt] || ids[o.Session] || ids[o.Run]
}

// Matters reports whether a person would look for the operation in the log.
func (e *Entry) Matters() bool {
	return e.ChangedPrecious() || e.ExplicitDelete || e.Precious.Files > 0 || len(e.Notes) > 0 || len(e.Marks) > 0 || e.Damaged
}

// MayExpire reports whether the operation's history goes with its disposable content.
func (e *Entry) MayExpire() bool {
	return !e.Matters() || e.Routine && e.Precious.Files == 0 && len(e.Notes) == 0 && !e.Damaged
}

// HasNoteUnder reports whether something was held or refused at or below path.
func (e *Entry) HasNoteUnder(path string) bool {
	return slices.ContainsFunc(e.Notes, func(n journal.Note) bool { return subpath.Within(n.Path, path) })
}

// IsHalfDoneUndo reports whether it is an undo whose process died, and which nobody has taken back.
func (e *Entry) IsHalfDoneUndo() bool {
	return e.Kind == journal.KindUndo && e.Interrupted && len(e.Marks) == 0 && e.UndoneBy == ""
}

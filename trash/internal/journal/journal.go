// Package journal encodes the records of an operation and reads them back, with each amendment folded
// into the record that it amends. It touches no file. docs/store-format.md specifies the records.
package journal

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// maxLine bounds a record; a longer line is damage.
const maxLine = 64 << 20

// Journal is an operation as read back.
type Journal struct {
	ID       string
	Info     Info
	Kind     OpKind
	Writer   string
	Size     int64
	Start    int64
	Last     int64 // the latest change
	Ahead    int64 // how far that was ahead of the clock
	Records  []*Record
	BySeq    map[int]*Record
	byInode  map[fsys.Inode][]*Record
	times    map[fsys.Inode]*Record
	moves    []*Record
	Commands []Command
	Notes    []Note
	Marks    []UndoMark

	Ended, Damaged, Running, Forced bool
	Routine                         bool // it is forgotten once its content has expired
	Unsettled                       bool // it has snapshots whose outcome is not on record
	Packed                          bool // its kept files have left its folder, or are about to
}

// Parse reads a journal, and passes over damaged lines. dev is the device of its source.
func Parse(id string, in io.Reader, dev uint64) (*Journal, error) {
	j := &Journal{ID: id, BySeq: map[int]*Record{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 16<<10), maxLine)
	for lines.Scan() {
		// Zeros are where a power cut came before a write had reached the disk.
		if fsys.IsZeros(lines.Bytes()) {
			continue
		}
		if r, ok := ParseRecord(lines.Bytes(), dev); ok {
			j.Add(r)
		} else {
			j.Damaged = true
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		j.Damaged = true
		return j, nil
	}
	return j, lines.Err()
}

// Add takes in the next record.
func (j *Journal) Add(r Record) {
	switch r.Kind {
	case KindCreate, KindLink, KindRemove, KindRename, KindExchange, KindWrite, KindAttr, KindXattr, KindFolder, KindSnapshot:
		kept := r
		j.addChange(&kept)
	case KindAfter, KindBusy, KindVoid, KindDemote, KindPromote, KindShared, KindResized, KindWhole:
		if target := j.BySeq[r.Seq]; target != nil {
			j.amend(target, &r)
		}
	case KindGone:
		j.markGone(&r)
	case KindBegin:
		j.Start, j.Ahead, j.Writer, j.Kind = r.Time, r.Ahead, r.To, OpKind(r.Name)
		j.Info = r.Info
		j.Info.Command = r.Text
		if len(r.PIDs) > 0 {
			j.Info.PID = r.PIDs[0]
		}
	case KindTitle:
		j.Info.Command = r.Text
	case KindCut:
		j.Commands = append(j.Commands, Command{Line: r.Text, Lineage: r.PIDs, Number: len(j.Commands) + 1})
	case KindNote:
		j.Notes = append(j.Notes, Note{Time: time.Unix(0, r.ClockTime()), Kind: r.Name, Path: r.Path, Text: r.Text})
	case KindIdle:
		j.noteChange(&r)
	case KindUndoes:
		j.Marks = append(j.Marks, UndoMark{r.To, int32(r.FromCommand), r.Until, r.Part})
		j.Forced = j.Forced || r.Has(FlagForced)
	case KindRoutine:
		j.Routine = true
	case KindPacked:
		j.Packed = true
	case KindEnd:
		j.Ended = true
	}
}

func (j *Journal) addChange(r *Record) {
	if !r.isSound() {
		j.Damaged = true
		return
	}
	if known := j.BySeq[r.Seq]; known != nil && known.Kind != KindVoid {
		return // written again after a write that failed part of the way
	}
	r.Journal, r.Command = j, int32(len(j.Commands))
	switch {
	case r.Kind == KindCreate && r.Stat.Exists():
		r.After = &r.Stat
	case r.IsRefreshed():
		r.Flags |= flagDemoted
	case r.IsSpan():
		r.Until = r.ClockTime() + LeaseOf(r.Kept == KeptRanges)
	}
	j.Records, j.BySeq[r.Seq] = append(j.Records, r), r
	if j.Start == 0 {
		j.Start = r.Time
	}
	j.noteChange(r)
}

func (j *Journal) noteChange(r *Record) {
	if r.Time > j.Last {
		j.Last, j.Ahead = r.Time, r.Ahead
	}
}

// isSound keeps a journal from leading anywhere outside the source or its own folder.
func (r *Record) isSound() bool {
	twoPaths := r.Kind == KindLink || r.Kind == KindRename || r.Kind == KindExchange
	mayBeRoot := r.Kind == KindFolder || r.Kind == KindAttr || r.Kind == KindXattr || r.Kind == KindSnapshot && r.Stat.IsDir()
	mayKeep := r.Kind == KindRemove || r.Kind == KindWrite || r.Kind == KindSnapshot
	return r.Seq > 0 && subpath.IsLocal(r.Path) && (mayBeRoot || r.Path != ".") &&
		(!twoPaths || subpath.IsLocal(r.To) && r.To != "." && !subpath.Within(r.To, r.Path)) &&
		(r.Stat.Exists() || r.Kind == KindCreate || r.Kind == KindSnapshot) &&
		(r.Kept == KeptNothing || mayKeep && r.Path != ".")
}

func (j *Journal) amend(target, r *Record) {
	switch r.Kind {
	case KindAfter:
		after := r.Stat
		target.After, target.Until = &after, 0
		if target.Kept == KeptRanges {
			target.Edit().Bytes = r.Bytes
		}
		j.noteChange(r)
	case KindBusy:
		target.Until = r.Until
		j.noteChange(r)
	case KindVoid:
		target.Kind = KindVoid
	case KindDemote:
		target.Flags |= flagDemoted
		if r.Reason != "" {
			target.Edit().Reason = r.Reason
		}
	case KindShared:
		target.Edit().Xattrs = r.Xattrs
	case KindPromote:
		target.Flags |= flagPromoted
	case KindResized:
		if target.IsDelta() {
			target.Kept, target.Edit().Bytes = KeptRanges, r.Bytes
			target.Flags |= FlagResized
		}
	case KindWhole:
		if target.Kind == KindWrite {
			target.Kept, target.Edit().Bytes = KeptExtra, 0
		}
	}
}

func (j *Journal) markGone(r *Record) {
	if r.Path != "" {
		if tree := j.BySeq[r.Seq]; tree != nil {
			left := tree.Edit()
			left.Files, left.Bytes = max(left.Files-r.FilesGone, 0), max(left.Bytes-r.Bytes, 0)
		}
		return
	}
	mark := func(target *Record) {
		if target != nil && r.Seq <= target.Seq && target.Seq-r.Seq <= r.Following {
			target.Gone = true
			target.Flags |= r.Flags & (FlagRestored | FlagFolded)
		}
	}
	if r.Following > len(j.Records) { // The journal has been slimmed, or the number is absurd.
		for _, target := range j.Records {
			mark(target)
		}
		return
	}
	for i := range r.Following + 1 {
		mark(j.BySeq[r.Seq+i])
	}
}

// Resolve drops voided records and turns snapshots into the changes that followed them.
// now gives the state of a path whose snapshot was never settled.
func (j *Journal) Resolve(now func(path string) fsys.Stat) {
	records := make([]*Record, 0, len(j.Records))
	for _, r := range j.Records {
		var made *Record
		if r.Kind == KindSnapshot {
			if r.After == nil {
				st := now(r.Path)
				r.After, r.Until, j.Unsettled = &st, 0, true
				if Unchanged(r.Stat, st) {
					r.Kind = KindVoid
					continue
				}
			}
			made = r.resolveSnapshot()
		}
		if r.Kind == KindVoid {
			continue
		}
		records = append(records, r)
		if made != nil {
			records = append(records, made)
		}
	}
	j.Records = records
}

// resolveSnapshot returns a second record if the path came to hold something of another kind.
func (r *Record) resolveSnapshot() (made *Record) {
	before, after := r.Stat, *r.After
	r.Flags |= FlagObserved
	switch {
	case !before.Exists() && !after.Exists():
		r.Kind = KindVoid
	case !before.Exists():
		r.Kind = KindCreate
		if after.IsDir() {
			r.Flags |= FlagTree
		}
	case before.IsDir() && after.IsDir():
		r.Kind = KindFolder
		if before.Mode != after.Mode {
			r.Kind = KindAttr
		}
	case before.IsRegular() && after.IsRegular():
		r.Kind = KindWrite
	default:
		if after.Exists() {
			made = &Record{Kind: KindSnapshot, Seq: r.Seq, Time: r.Time, Ahead: r.Ahead, Path: r.Path, Flags: r.Flags, After: &after, Details: NoDetails, Journal: r.Journal, Command: r.Command}
			made.resolveSnapshot()
		}
		r.Kind, r.After = KindRemove, nil
	}
	return made
}

// Unchanged compares what a tool's change would show in. The ctime gives away a change that hid its mtime.
func Unchanged(before, after fsys.Stat) bool {
	return fsys.SameContent(before, after) && before.Mode == after.Mode && (before.IsDir() || before.Ctime == after.Ctime)
}

// LastAtMost bounds the time of the latest change, which an operation that has not ended may not have on record.
func (j *Journal) LastAtMost() int64 {
	if j.Ended {
		return j.Last - j.Ahead
	}
	return j.Last - j.Ahead + lease
}

// Subject is the inode that a record is about. That of a creation is known only from its outcome.
func (r *Record) Subject() fsys.Inode {
	if r.Kind == KindCreate && r.After != nil {
		return r.After.Inode()
	}
	return r.Stat.Inode()
}

// Outcome is the latest known state of the record's subject.
func (r *Record) Outcome() fsys.Stat {
	if r.After != nil {
		return *r.After
	}
	return r.Stat
}

// About returns the records about an inode, in order.
func (j *Journal) About(key fsys.Inode) []*Record {
	if j.byInode == nil {
		j.byInode = make(map[fsys.Inode][]*Record, len(j.Records))
		for _, r := range j.Records {
			if r.Kind == KindFolder {
				continue
			}
			j.byInode[r.Subject()] = append(j.byInode[r.Subject()], r)
			if other := r.Other.Inode(); r.Other.Exists() && other != r.Subject() {
				j.byInode[other] = append(j.byInode[other], r)
			}
		}
	}
	return j.byInode[key]
}

// MovesFolder reports whether the record takes along whatever lies under its path.
func (r *Record) MovesFolder() bool {
	return r.Has(FlagTree) || r.Kind == KindRename && r.Stat.IsDir() || r.Kind == KindExchange && (r.Stat.IsDir() || r.Other.IsDir())
}

// Follow returns where a path is after a rename or exchange.
func (r *Record) Follow(path string) string {
	if r.Kind != KindRename && r.Kind != KindExchange {
		return path
	}
	if rest, ok := subpath.Relative(path, r.Path); ok {
		return subpath.Join(r.To, rest)
	}
	if rest, ok := subpath.Relative(path, r.To); ok && r.Kind == KindExchange {
		return subpath.Join(r.Path, rest)
	}
	return path
}

// Touches reports whether the record changes path or anything under it.
func (r *Record) Touches(path string) bool {
	if r.Kind == KindFolder {
		return false
	}
	return subpath.Within(r.Path, path) || r.To != "" && subpath.Within(r.To, path) ||
		r.MovesFolder() && (subpath.Within(path, r.Path) || r.To != "" && subpath.Within(path, r.To))
}

// Held is what the store holds for the record.
func (r *Record) Held() Tally {
	switch {
	case r.Gone || r.Kept == KeptNothing:
		return Tally{}
	case r.Has(FlagTree):
		return Tally{max(r.Files, 1), r.Bytes}
	case r.Kept == KeptRanges || r.Bytes > 0:
		return Tally{1, r.Bytes}
	}
	return Tally{1, r.Stat.Size}
}

// Made reports whether the operation itself created what a record removes.
func (j *Journal) Made(removal *Record) bool {
	return slices.ContainsFunc(j.About(removal.Subject()), func(r *Record) bool { return r.Kind == KindCreate && r.Time < removal.Time })
}

// FolderTimes returns the first record of each folder's times.
func (j *Journal) FolderTimes() map[fsys.Inode]*Record {
	if j.times == nil {
		j.times = map[fsys.Inode]*Record{}
		for _, r := range slices.Backward(j.Records) {
			if r.Kind == KindFolder {
				j.times[r.Subject()] = r
			}
		}
	}
	return j.times
}

// FolderMoves returns the records that move a folder. It spares the search for each file of one from going through all records.
func (j *Journal) FolderMoves() []*Record {
	if j.moves == nil {
		j.moves = []*Record{}
		for _, r := range j.Records {
			if r.MovesFolder() {
				j.moves = append(j.moves, r)
			}
		}
	}
	return j.moves
}

// FileName returns the path of an operation's journal in the store.
func FileName(id string) string { return "ops/" + id + "/journal" }

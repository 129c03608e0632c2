package journal

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

type Kind string

// The kinds of record; docs/store-format.md says what each means.
const (
	KindCreate   Kind = "create"
	KindLink     Kind = "link"
	KindRemove   Kind = "remove"
	KindRename   Kind = "rename"
	KindExchange Kind = "exchange"
	KindWrite    Kind = "write"
	KindAttr     Kind = "attr"
	KindXattr    Kind = "xattr"
	KindFolder   Kind = "folder"
	KindSnapshot Kind = "snapshot"

	KindAfter   Kind = "after"
	KindBusy    Kind = "busy"
	KindVoid    Kind = "void"
	KindDemote  Kind = "demote"
	KindGone    Kind = "gone"
	KindWhole   Kind = "whole"
	KindPromote Kind = "promote"
	KindShared  Kind = "shared"
	KindResized Kind = "resized"

	KindBegin   Kind = "begin"
	KindTitle   Kind = "title"
	KindCut     Kind = "cut"
	KindNote    Kind = "note"
	KindIdle    Kind = "idle"
	KindUndoes  Kind = "undoes"
	KindRoutine Kind = "routine"
	KindEnd     Kind = "end"
	KindPacked  Kind = "packed"
)

type Flags uint32

const (
	FlagDisposable Flags = 1 << iota
	FlagReplaced         // a rename went over it
	FlagTree             // a folder with all that it holds
	FlagNameless         // written through a descriptor whose name was gone
	FlagRestored
	FlagRecovered // found without its record
	FlagForced
	FlagRefresh // replaced by a file that means the same
	// FlagObserved marks a change that was found afterwards. Its inode's number may be another file's in other records.
	FlagObserved
	FlagFolded   // its ranges went into those of the version before it
	FlagExplicit // someone asked for this very delete
	// These are never written.
	FlagResized // its ranges file has been written again
	FlagPacked  // its kept file lies among those of the packed operations
	flagDemoted
	flagPromoted
)

var flagNames = [...]string{"disposable", "replaced", "tree", "nameless", "restored", "recovered", "forced", "refresh", "observed", "folded", "explicit"}

func ClassFlag(class Class) Flags {
	if class == Disposable {
		return FlagDisposable
	}
	return 0
}

// Record is one line of a journal. Reading folds the amendments into the record that they amend.
type Record struct {
	Kind     Kind
	Seq      int
	Time     int64 // its place in the store's sequence
	Ahead    int64 // how far that was ahead of the clock
	Path, To string
	Author   string // who made the change, in the caller's words
	Stat     fsys.Stat
	Kept     keeping
	Flags    Flags
	Gone     bool
	Command  int32
	Until    int64    // changes up to this time are the span's own; 0 once After is final
	Sum      fsys.Sum // of the old content
	After    *fsys.Stat
	*Details
	Journal *Journal
}

// Details are the fields that few records have. A record that was read always has some, perhaps NoDetails.
type Details struct {
	Name, Text  string
	Info        Info // of the operation that begins; its Command is stored as Text, and its PID in PIDs
	From        string
	Xattrs      []fsys.Xattr
	Other       fsys.Stat // what was at the far side of an exchange, or the origin of what comes back
	Bytes       int64
	Files       int    // in a tree
	FilesGone   int    // of a tree, when a part of it is purged
	Following   int    // how many of the next records are gone too
	FromCommand int    // the first command that an undo took back
	Part        Part   // the records that it took back, if not all
	Reason      string // why what was kept is disposable, if that has to be checked before it expires
	Twin        string // another name of the file that an observed removal took a name from
	PIDs        []int
	Supersedes  int // a record to void in the same write; not stored
}

// field is a detail, and its key in a journal.
type field[T any] struct {
	key   string
	value *T
}

func (d *Details) texts() [13]field[string] {
	return [...]field[string]{
		{"name", &d.Name}, {"text", &d.Text}, {"from", &d.From}, {"twin", &d.Twin}, {"reason", &d.Reason},
		{"dir", &d.Info.Dir}, {"agent", &d.Info.Agent}, {"role", (*string)(&d.Info.Role)}, {"call", &d.Info.Call},
		{"session", &d.Info.Session}, {"prompt", &d.Info.Prompt}, {"prompt-text", &d.Info.PromptText}, {"run", &d.Info.Run},
	}
}

func (d *Details) numbers() [7]field[int] {
	return [...]field[int]{
		{"files", &d.Files}, {"files-gone", &d.FilesGone}, {"following", &d.Following}, {"from-command", &d.FromCommand},
		{"first", &d.Part.First}, {"last", &d.Part.Last}, {"sid", &d.Info.SID},
	}
}

// NoDetails is shared, so nobody may change it.
var NoDetails = &Details{}

// Edit returns the record's details for changing. They are a copy, since others may share the present ones.
func (r *Record) Edit() *Details {
	r.Details = new(*cmp.Or(r.Details, NoDetails))
	return r.Details
}

func (r *Record) Has(flag Flags) bool { return r.Flags&flag != 0 }

// ClockTime is what the clock said, for comparing with a file's times.
func (r *Record) ClockTime() int64 { return r.Time - r.Ahead }

func (r *Record) Class() Class {
	if r.Has(FlagDisposable) {
		return Disposable
	}
	return Precious
}

// ChangeClass is the class of the change: a refresh is none that a person would take back.
func (r *Record) ChangeClass() Class {
	if r.Has(FlagRefresh) {
		return Disposable
	}
	return r.Class()
}

// KeptClass is the class of what was kept, which may have been demoted or promoted since the change.
func (r *Record) KeptClass() Class {
	switch {
	case r.Has(flagPromoted):
		return Precious
	case r.Has(flagDemoted), r.Details != nil && r.Reason != "":
		return Disposable
	}
	return r.Class()
}

// KeptWhole reports whether the old content is a plain file or tree.
func (r *Record) KeptWhole() bool { return r.Kept.Encoding == wholeFile }

// IsSpan reports whether the record may stand for a run of changes to its inode.
func (r *Record) IsSpan() bool {
	return r.Kind == KindCreate || r.Kind == KindWrite || r.Kind == KindAttr || r.Kind == KindXattr || r.Kind == KindSnapshot
}

// IsDelta reports whether the old content has to be rebuilt from a later state.
func (r *Record) IsDelta() bool {
	partial := r.Kept.Encoding == NoFile || r.Kept.Encoding == Overwritten
	return r.Kind == KindWrite && partial && r.Stat.Size > 0
}

func (r *Record) ID() string { return r.Journal.ID + "." + strconv.Itoa(r.Seq) }

func (r *Record) KeptName() KeptName {
	return KeptName{Op: r.Journal.ID, Seq: r.Seq, Path: r.Path, Place: r.Kept.Place, Class: r.Class(), Packed: r.Has(FlagPacked)}
}

// AppendTo encodes the record. dev is the source's device, whose number may change with a reboot.
func (r *Record) AppendTo(b []byte, dev uint64) []byte {
	b = append(b, '\n')
	start := len(b)
	b = append(b, r.Kind...)
	b = strconv.AppendInt(append(b, '\t'), int64(r.Seq), 10)
	b = strconv.AppendInt(append(b, '\t'), r.Time, 10)
	b = appendText(b, "path", r.Path)
	b = appendText(b, "to", r.To)
	b = appendText(b, "by", r.Author)
	b = appendStat(b, "stat", &r.Stat, dev)
	b = appendText(b, "kept", r.Kept.String())
	b = appendNumber(b, "ahead", r.Ahead)
	b = appendNumber(b, "until", r.Until)
	b = appendNumber(b, "sum", int64(r.Sum))
	for i, name := range flagNames {
		if r.Has(1 << i) {
			b = append(append(b, '\t'), name...)
		}
	}
	if r.Details != nil {
		b = r.appendDetails(b, dev)
	}
	sum := binary.BigEndian.AppendUint32(make([]byte, 0, 4), fsys.Checksum(b[start:]))
	return hex.AppendEncode(append(b, '\t'), sum)
}

func (d *Details) appendDetails(b []byte, dev uint64) []byte {
	for _, text := range d.texts() {
		b = appendText(b, text.key, *text.value)
	}
	for _, number := range d.numbers() {
		b = appendNumber(b, number.key, int64(*number.value))
	}
	b = appendStat(b, "other", &d.Other, dev)
	b = appendNumber(b, "bytes", d.Bytes)
	for _, x := range d.Xattrs {
		b = appendText(b, "xattr", x.Name+"\x00"+x.Value)
	}
	for _, pid := range d.PIDs {
		b = appendNumber(b, "pid", int64(pid))
	}
	return b
}

func appendKey(b []byte, key string) []byte { return append(append(append(b, '\t'), key...), '=') }

func appendNumber(b []byte, key string, n int64) []byte {
	if n == 0 {
		return b
	}
	return strconv.AppendInt(appendKey(b, key), n, 10)
}

func appendText(b []byte, key, text string) []byte {
	if text == "" {
		return b
	}
	b = appendKey(b, key)
	for i := range len(text) {
		switch c := text[i]; c {
		case '\t':
			b = append(b, `\t`...)
		case '\n':
			b = append(b, `\n`...)
		case '\\':
			b = append(b, `\\`...)
		default:
			b = append(b, c)
		}
	}
	return b
}

func appendStat(b []byte, key string, st *fsys.Stat, dev uint64) []byte {
	if !st.Exists() {
		return b
	}
	if dev == st.Dev {
		dev = 0
	} else {
		dev = st.Dev
	}
	b = strconv.AppendUint(appendKey(b, key), uint64(st.Mode), 8)
	for _, n := range [...]int64{int64(st.Ino), int64(st.Nlink), int64(st.UID), int64(st.GID), st.Size, st.Atime, st.Mtime, st.Ctime, int64(st.Rdev), int64(dev)} {
		b = strconv.AppendInt(append(b, ','), n, 10)
	}
	return b
}

const (
	// A span's lease bounds which changes are its own if the process dies before it is settled.
	// Rebuilding from ranges rests on it, so theirs is short.
	lease       = int64(2 * time.Second)
	rangesLease = int64(100 * time.Millisecond)
)

// StateOf returns the state in which the record found one of its inodes.
func (r *Record) StateOf(key fsys.Inode) fsys.Stat {
	if r.Kind == KindExchange && r.Other.Inode() == key {
		return r.Other
	}
	return r.Stat
}

// LeaseOf returns the length of a span's lease, by whether it keeps ranges.
func LeaseOf(ranges bool) int64 {
	if ranges {
		return rangesLease
	}
	return lease
}

func (r *Record) IsRefreshed() bool {
	return (r.Kind == KindRemove || r.Kind == KindWrite) && r.Has(FlagRefresh)
}

func (r *Record) IsAppend() bool { return r.Kind == KindWrite && r.Kept == KeptNothing }

// IsItem reports whether there is anything to restore from the record.
func (r *Record) IsItem() bool {
	return !r.Gone && (r.Kept != KeptNothing || r.IsDelta() || r.Kind == KindRemove && r.Stat.IsDir() && !r.Has(FlagReplaced))
}

func (r *Record) KeptPrecious() bool { return r.Kept != KeptNothing && r.KeptClass() == Precious }

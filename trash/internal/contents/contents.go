// Package contents is a store's index of what its kept files hold, by which a new one finds an earlier twin.
// It only suggests which files to compare. If it is lost or wrong, files are read again or stay unshared.
package contents

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

const (
	fileName  = "contents"
	entrySize = journal.IDLength + 4 + 8
)

// Entry gives the key of one record's kept file. With Seq 0, it says that all of the operation has been looked at.
type Entry struct {
	Op  [journal.IDLength]byte
	Seq uint32
	Key uint64
}

// NewEntry must be given a sound id.
func NewEntry(op string, seq int, key uint64) Entry {
	return Entry{[journal.IDLength]byte([]byte(op)), uint32(seq), key}
}

// OpID returns the entry's operation.
func (e Entry) OpID() string { return string(e.Op[:]) }

// Index is the open file, which one process has at a time.
type Index struct {
	file   *os.File
	unlock func()
}

// Open returns nil while the index is in use.
func Open(root fsys.Dir) (*Index, error) {
	f, err := root.Open(fileName, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	unlock, err := fsys.LockFile(f, fsys.LockTry)
	if unlock == nil {
		return nil, err
	}
	return &Index{f, unlock}, nil
}

// Close lets the next process in.
func (x *Index) Close() { x.unlock() }

// Each passes on the entries, oldest first.
func (x *Index) Each(fn func(Entry)) {
	in := bufio.NewReaderSize(io.NewSectionReader(x.file, 0, math.MaxInt64), 64<<10)
	data := make([]byte, entrySize)
	for {
		if _, err := io.ReadFull(in, data); err != nil {
			return
		}
		numbers := data[journal.IDLength:]
		fn(Entry{[journal.IDLength]byte(data), binary.LittleEndian.Uint32(numbers), binary.LittleEndian.Uint64(numbers[4:])})
	}
}

// Add writes over a last entry that is torn.
func (x *Index) Add(entries []Entry) error {
	st, err := fsys.HandleOf(x.file).Stat()
	if err != nil {
		return err
	}
	data := make([]byte, 0, len(entries)*entrySize)
	for _, e := range entries {
		data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(append(data, e.Op[:]...), e.Seq), e.Key)
	}
	_, err = x.file.WriteAt(data, st.Size-st.Size%entrySize)
	return err
}

// Retain drops the entries that keep does not accept.
func (x *Index) Retain(keep func(Entry) bool) error {
	var kept []Entry
	x.Each(func(e Entry) {
		if keep(e) {
			kept = append(kept, e)
		}
	})
	return errors.Join(x.file.Truncate(0), x.Add(kept))
}

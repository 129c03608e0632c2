package catalog

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// entryVersion changes with an entry's fields. Entries of another version are made anew.
const entryVersion = 12

// fields passes each stored field through the coder, which writes or reads it.
func (e *Entry) fields(c *coder) {
	c.text(&e.ID)
	number(c, &e.Size)
	if e.Size < 0 {
		return
	}
	for _, text := range []*string{&e.Command, &e.Dir, &e.Agent, (*string)(&e.Role), &e.Call, &e.Session, &e.Prompt, &e.PromptText, &e.Run, (*string)(&e.Kind), (*string)(&e.Filter), (*string)(&e.Grams)} {
		c.text(text)
	}
	c.time(&e.Start)
	c.time(&e.End)
	for _, tally := range []*journal.Tally{&e.Deleted, &e.Changed, &e.Created, &e.Renamed, &e.Precious, &e.Disposable} {
		number(c, &tally.Files)
		number(c, &tally.Bytes)
	}
	for _, n := range []*int{&e.PID, &e.SID, &e.DisposableChanges, &e.Missed, &e.Deltas} {
		number(c, n)
	}
	number(c, &e.LastChange)
	number(c, &e.Position)
	number(c, &e.Ahead)
	number(c, &e.FirstCommand)
	for _, flag := range []*bool{&e.Interrupted, &e.Damaged, &e.Forced, &e.Routine, &e.ExplicitDelete} {
		c.flag(flag)
	}
	each(c, &e.Paths, c.text)
	each(c, &e.Notes, func(n *journal.Note) { c.time(&n.Time); c.text(&n.Kind); c.text(&n.Path); c.text(&n.Text) })
	each(c, &e.Marks, func(m *journal.UndoMark) {
		c.text(&m.Op)
		number(c, &m.From)
		number(c, &m.Until)
		number(c, &m.First)
		number(c, &m.Last)
	})
}

// coder writes or reads the catalog's entries, so that their fields are listed once.
type coder struct {
	reading bool
	out     []byte
	in      string
	failed  bool
}

func number[N int | int32 | int64](c *coder, n *N) {
	if !c.reading {
		c.out = binary.AppendVarint(c.out, int64(*n))
		return
	}
	value, length := binary.Varint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen64)]))
	c.failed = c.failed || length <= 0
	*n, c.in = N(value), c.in[max(length, 0):]
}

// length codes a count of things that each take at least a byte.
func (c *coder) length(n int) int {
	number(c, &n)
	if c.reading && (n < 0 || n > len(c.in)) {
		c.failed = true
		return 0
	}
	return n
}

func (c *coder) text(s *string) {
	if n := c.length(len(*s)); c.reading {
		*s, c.in = c.in[:n], c.in[n:]
	} else {
		c.out = append(c.out, *s...)
	}
}

func (c *coder) time(t *time.Time) {
	n := t.UnixNano()
	number(c, &n)
	if c.reading {
		*t = time.Unix(0, n)
	}
}

func (c *coder) flag(b *bool) {
	n := 0
	if *b {
		n = 1
	}
	number(c, &n)
	if c.reading {
		*b = n != 0
	}
}

func each[T any](c *coder, list *[]T, code func(*T)) {
	if n := c.length(len(*list)); c.reading && n > 0 {
		*list = make([]T, n)
	}
	for i := range *list {
		code(&(*list)[i])
	}
}

// AppendTo encodes the entry as a line, so that a torn one damages no other.
func (e *Entry) AppendTo(b []byte) []byte {
	c := coder{out: []byte{entryVersion}}
	e.fields(&c)
	return base64.RawStdEncoding.AppendEncode(append(b, '\n'), binary.LittleEndian.AppendUint32(c.out, fsys.Checksum(c.out)))
}

// ParseEntry reads a line that has been decoded from base64. It returns nil if that is damaged or of another version.
func ParseEntry(data []byte) *Entry {
	end := len(data) - 4
	if end < 1 || data[0] != entryVersion || fsys.Checksum(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil
	}
	e, c := &Entry{}, coder{reading: true, in: string(data[1:end])}
	e.fields(&c)
	if c.failed {
		return nil
	}
	return e
}

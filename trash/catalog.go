package trash

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

const (
	catalogName = "catalog"
	// entryVersion changes with an entry's fields. Entries of another version are made anew.
	entryVersion = 4
	maxPaths     = 5
	maxNotes     = 20
)

// entry is an operation's summary: all that most queries need of it.
type entry struct {
	Operation
	size         int64 // of the journal that it sums up; -1 withdraws the entry
	lastChange   int64
	firstCommand int32
	missed       int // items that a person may miss
	deltas       int // versions that have to be rebuilt
	forced       bool
	marks        []undoMark
	filter       filter
	grams        grams

	unsettled bool
	undone    []undoMark // the marks on this operation that are in effect
}

func summarise(j *journal) *entry {
	e := &entry{size: j.size, lastChange: j.last, marks: j.marks, forced: j.forced, unsettled: j.unsettled, filter: newFilter(j), grams: newGrams(j)}
	e.Operation = Operation{
		ID: j.id, Info: j.info, Kind: j.kind, Start: time.Unix(0, j.start), End: time.Unix(0, max(j.start, j.last)),
		Notes: j.notes[max(len(j.notes)-maxNotes, 0):], Running: j.running, Interrupted: !j.ended && !j.running, Damaged: j.damaged,
	}
	if n := len(j.notes); n > 0 && j.last == 0 {
		e.End = j.notes[n-1].Time
	}
	if len(j.records) > 0 {
		e.firstCommand = j.records[0].command
	}
	for _, r := range j.records {
		if r.keptClass() == Disposable {
			e.Disposable.add(r.held())
		} else {
			e.Precious.add(r.held())
		}
		if r.isDelta() && !r.gone {
			e.deltas++
		}
		if _, name := split(r.path); r.isItem() && (r.isMissed() || name == ".git") {
			e.missed++
		}
	}
	e.count(j.changes())
	return e
}

// isFinal reports whether only an amendment can change the entry.
func (e *entry) isFinal() bool { return !e.Running && !e.unsettled }

func (e *entry) count(changes []Change) {
	var deletedFolders, createdFolders int
	var deleted, others []string
	for i := range changes {
		c := &changes[i]
		if c.Class == Disposable {
			e.DisposableChanges++
			continue
		}
		switch c.Kind {
		case ChangeDeleted:
			e.Deleted.add(c.files)
			deletedFolders++
		case ChangeCreated:
			e.Created.add(c.files)
			createdFolders++
		case ChangeRenamed:
			e.Renamed.add(Tally{1, c.files.Bytes})
		default:
			e.Changed.add(Tally{1, c.files.Bytes})
		}
		if c.Kind == ChangeDeleted {
			deleted = append(deleted, c.Path)
		} else {
			others = append(others, c.Path)
		}
	}
	if e.Deleted.Files == 0 {
		e.Deleted.Files = deletedFolders
	}
	if e.Created.Files == 0 {
		e.Created.Files = createdFolders
	}
	slices.Sort(deleted)
	slices.Sort(others)
	// Only the first few are kept, and git's own files say the least.
	all := slices.Concat(deleted, others)
	for _, path := range slices.Concat(slices.DeleteFunc(slices.Clone(all), inGit), all) {
		e.Paths = addPath(e.Paths, path)
	}
}

// addPath lets a folder stand for what is in it.
func addPath(paths []string, path string) []string {
	if len(paths) == maxPaths {
		return paths
	}
	for _, earlier := range paths {
		if earlier != "." && within(earlier, path) {
			return paths
		}
	}
	return append(paths, path)
}

// fields passes each stored field through the coder, which writes or reads it.
func (e *entry) fields(c *coder) {
	c.text(&e.ID)
	if number(c, &e.size); e.size < 0 {
		return
	}
	for _, text := range []*string{&e.Command, &e.Dir, &e.Agent, (*string)(&e.Kind), (*string)(&e.filter), (*string)(&e.grams)} {
		c.text(text)
	}
	c.time(&e.Start)
	c.time(&e.End)
	for _, tally := range []*Tally{&e.Deleted, &e.Changed, &e.Created, &e.Renamed, &e.Precious, &e.Disposable} {
		number(c, &tally.Files)
		number(c, &tally.Bytes)
	}
	for _, n := range []*int{&e.PID, &e.Session, &e.DisposableChanges, &e.missed, &e.deltas} {
		number(c, n)
	}
	number(c, &e.lastChange)
	number(c, &e.firstCommand)
	for _, flag := range []*bool{&e.Interrupted, &e.Damaged, &e.forced} {
		c.flag(flag)
	}
	each(c, &e.Paths, c.text)
	each(c, &e.Notes, func(n *Note) { c.time(&n.Time); c.text(&n.Kind); c.text(&n.Path); c.text(&n.Text) })
	each(c, &e.marks, func(m *undoMark) { c.text(&m.op); number(c, &m.from); number(c, &m.until) })
}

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
	if number(c, &n); c.reading && (n < 0 || n > len(c.in)) {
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
	if number(c, &n); c.reading {
		*t = time.Unix(0, n)
	}
}

func (c *coder) flag(b *bool) {
	n := 0
	if *b {
		n = 1
	}
	if number(c, &n); c.reading {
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

// appendTo encodes the entry as a line, so that a torn one damages no other.
func (e *entry) appendTo(b []byte) []byte {
	c := coder{out: []byte{entryVersion}}
	e.fields(&c)
	return base64.RawStdEncoding.AppendEncode(append(b, '\n'), binary.LittleEndian.AppendUint32(c.out, checksum(c.out)))
}

func parseEntry(data []byte) *entry {
	end := len(data) - 4
	if end < 1 || data[0] != entryVersion || checksum(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil
	}
	e, c := &entry{}, coder{reading: true, in: string(data[1:end])}
	if e.fields(&c); c.failed {
		return nil
	}
	return e
}

// parsedCatalog is what a catalog of some size and checksum holds. It is shared, so nobody may change it.
type parsedCatalog struct {
	size    int64
	sum     uint32
	entries map[string]*entry
	lines   int
}

// lastCatalog spares the queries that follow each other from each parsing a large catalog.
var lastCatalog atomic.Pointer[parsedCatalog]

// catalogLife is how long that memory is kept.
const catalogLife = 30 * time.Second

// readCatalog returns the entries in force and the number of lines. What it cannot read is made anew.
func (s *Store) readCatalog() (entries map[string]*entry, lines int) {
	f, err := s.root.open(catalogName, os.O_RDONLY, 0)
	if err != nil {
		return nil, 0
	}
	defer f.Close()
	st, _ := handleOf(f).stat()
	c := lastCatalog.Load()
	if c == nil || c.size != st.Size || !c.isOf(f) {
		c = parseCatalog(f, st.Size)
		if lastCatalog.Swap(c) == nil {
			time.AfterFunc(catalogLife, func() { lastCatalog.Store(nil) })
		}
	}
	return c.entries, c.lines
}

func (c *parsedCatalog) isOf(f *os.File) bool {
	sum := crc32.New(castagnoli())
	n, err := io.Copy(sum, io.NewSectionReader(f, 0, c.size+1))
	return err == nil && n == c.size && sum.Sum32() == c.sum
}

func parseCatalog(f *os.File, size int64) *parsedCatalog {
	const usualLine = 700
	c, sum := &parsedCatalog{size: size, entries: make(map[string]*entry, size/usualLine)}, crc32.New(castagnoli())
	scanner := bufio.NewScanner(io.TeeReader(io.NewSectionReader(f, 0, math.MaxInt64), sum))
	scanner.Buffer(make([]byte, 256<<10), 1<<30)
	var data []byte
	for ; scanner.Scan(); c.lines++ {
		data, _ = base64.RawStdEncoding.AppendDecode(data[:0], scanner.Bytes())
		if e := parseEntry(data); e != nil && e.size < 0 {
			delete(c.entries, e.ID)
		} else if e != nil {
			c.entries[e.ID] = e
		}
	}
	c.sum = sum.Sum32()
	return c
}

// publish adds entries to the catalog. It needs no lock: whoever amends a journal withdraws its entry
// afterwards, and an entry whose journal was amended before it went in is withdrawn here.
func (s *Store) publish(entries []*entry) {
	var data []byte
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.size < 0 })
	for _, e := range entries {
		data = e.appendTo(data)
	}
	if len(data) == 0 {
		return
	}
	_ = s.root.write(catalogName, os.O_APPEND|os.O_CREATE, data) // without them, queries are only slower
	for _, e := range entries {
		if st, _ := s.root.lstat(journalName(e.ID)); st.Size != e.size {
			s.withdraw(e.ID)
		}
	}
}

// withdraw empties the whole catalog if it cannot do less, as on a full disk.
func (s *Store) withdraw(id string) {
	e := entry{Operation: Operation{ID: id}, size: -1}
	if s.root.write(catalogName, os.O_APPEND|os.O_CREATE, e.appendTo(nil)) != nil {
		_ = s.root.unlink(catalogName)
	}
}

// amend appends to the journal of any operation.
func (s *Store) amend(id string, records ...record) error {
	if len(records) == 0 {
		return nil
	}
	var data []byte
	for i := range records {
		data = records[i].appendTo(data, s.dev)
	}
	s.withdraw(id) // in case this process dies before the second
	err := s.root.write(journalName(id), os.O_APPEND|os.O_CREATE, data)
	s.withdraw(id)
	s.later(func(u *upkeep) { addTo(&u.journals, id); addTo(&u.ended, id) })
	if isMissing(err) {
		return errors.Join(ErrNotFound, err)
	}
	return err
}

// finalSummaries returns the entries of those operations that can go in the catalog.
func (s *Store) finalSummaries(ids map[string]struct{}) (entries []*entry) {
	v := s.newView()
	defer v.close()
	for id := range ids {
		if e, err := v.summary(id); err == nil && e.isFinal() {
			entries = append(entries, e)
		}
		clear(v.journals)
	}
	return entries
}

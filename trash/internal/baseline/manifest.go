package baseline

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A manifest is a table of rows in the order of their keys, cut into blocks, then an index of the blocks, then a
// log of later changes. So a path is looked up by reading one block, and changed by appending to the log.

const (
	magic      = "guardian-baseline 1\n"
	headerSize = len(magic) + 8 // with the index's offset
	blockSize  = 16 << 10
	// typicalRow is the size by which room for a block's rows is made.
	typicalRow = 64
)

// Beside the tree's folders, the table has the root and two lists. They hold whole paths as names.
const (
	rootFolder   = "/root"
	gapsFolder   = "/gaps"   // the entries with a gap
	linkedFolder = "/linked" // the files with several names
)

func keyOf(path string) key {
	if path == "." {
		return key{rootFolder, "."}
	}
	folder, name := subpath.Split(path)
	return key{folder, name}
}

type block struct {
	first          key
	offset, length int64

	once sync.Once
	rows []row
	err  error
}

// manifest reads one. Its lookups are safe for concurrent use.
type manifest struct {
	file   io.ReaderAt
	blocks []*block
	logged map[string]map[string]*Entry // by folder and name
	state  State
	// logStart and end are where the log's first frame begins, and where its last whole one ends.
	logStart, end int64
}

func newManifest() *manifest { return &manifest{logged: map[string]map[string]*Entry{}} }

func readManifest(file io.ReaderAt, size int64) (*manifest, error) {
	header := make([]byte, headerSize)
	if err := readAt(file, header, 0); err != nil {
		return nil, err
	}
	indexAt := int64(binary.LittleEndian.Uint64(header[len(magic):]))
	if !strings.HasPrefix(string(header), magic) || indexAt < int64(headerSize) || indexAt > size {
		return nil, ErrDamaged
	}
	tail := make([]byte, size-indexAt)
	if err := readAt(file, tail, indexAt); err != nil {
		return nil, err
	}
	index, log, ok := cutFrame(tail)
	if !ok {
		return nil, ErrDamaged
	}
	m := newManifest()
	m.file, m.logStart = file, size-int64(len(log))
	if err := m.readIndex(index, indexAt); err != nil {
		return nil, err
	}
	return m, m.readLog(log)
}

func readAt(file io.ReaderAt, into []byte, offset int64) error {
	_, err := file.ReadAt(into, offset)
	if errors.Is(err, io.EOF) {
		return ErrDamaged
	}
	return err
}

func (m *manifest) readIndex(index []byte, tableEnd int64) error {
	d := newDecoder(index)
	offset := d.number()
	for d.more() {
		b := &block{first: key{d.string(), d.string()}, offset: offset, length: d.number()}
		if offset < 0 || b.length <= 0 || b.length > tableEnd-offset {
			return ErrDamaged
		}
		m.blocks, offset = append(m.blocks, b), offset+b.length
	}
	return d.err()
}

// readLog stops at a frame that a kill or a power cut has torn.
func (m *manifest) readLog(log []byte) error {
	state := ""
	m.end = m.logStart
	for {
		payload, rest, ok := cutFrame(log)
		if !ok {
			break
		}
		d := newDecoder(payload)
		state = d.string()
		rows, err := d.rows(0)
		if err != nil {
			return err
		}
		for i := range rows {
			m.set(rows[i].key, &rows[i].Entry)
		}
		m.end, log = m.end+int64(len(log)-len(rest)), rest
	}
	if json.Unmarshal([]byte(state), &m.state) != nil {
		return ErrDamaged
	}
	return nil
}

func (m *manifest) set(k key, e *Entry) {
	if m.logged[k.folder] == nil {
		m.logged[k.folder] = map[string]*Entry{}
	}
	m.logged[k.folder][k.name] = e
}

func (m *manifest) decode(b *block) ([]row, error) {
	data := make([]byte, b.length)
	if err := readAt(m.file, data, b.offset); err != nil {
		return nil, err
	}
	payload, _, ok := cutFrame(data)
	if !ok {
		return nil, ErrDamaged
	}
	return newDecoder(payload).rows(len(payload) / typicalRow)
}

func (m *manifest) cached(b *block) ([]row, error) {
	b.once.Do(func() { b.rows, b.err = m.decode(b) })
	return b.rows, b.err
}

// from passes the table's rows from a key on, until fn returns false.
func (m *manifest) from(k key, fn func(*row) bool) error {
	after := sort.Search(len(m.blocks), func(i int) bool { return m.blocks[i].first.compare(k) > 0 })
	for _, b := range m.blocks[max(after-1, 0):] {
		rows, err := m.cached(b)
		if err != nil {
			return err
		}
		for i := sort.Search(len(rows), func(i int) bool { return rows[i].compare(k) >= 0 }); i < len(rows); i++ {
			if !fn(&rows[i]) {
				return nil
			}
		}
	}
	return nil
}

var absent = &Entry{}

// lookup returns an entry that the caller must not change.
func (m *manifest) lookup(k key) (*Entry, error) {
	if e := m.logged[k.folder][k.name]; e != nil {
		return e, nil
	}
	found := absent
	err := m.from(k, func(r *row) bool {
		if r.key == k {
			found = &r.Entry
		}
		return false
	})
	return found, err
}

// child is a name in a folder, and its entry.
type child struct {
	name string
	*Entry
	gone bool // the folder does not list it, though a stat may find it in another case
}

// children lists a folder in order.
func (m *manifest) children(folder string) ([]child, error) {
	var all []child
	logged := m.logged[folder]
	err := m.from(key{folder, ""}, func(r *row) bool {
		if r.folder == folder && logged[r.name] == nil {
			all = append(all, child{name: r.name, Entry: &r.Entry})
		}
		return r.folder == folder
	})
	if len(logged) == 0 {
		return all, err
	}
	for name, e := range logged {
		if e.Exists() {
			all = append(all, child{name: name, Entry: e})
		}
	}
	slices.SortFunc(all, func(a, b child) int { return strings.Compare(a.name, b.name) })
	return all, err
}

// each passes every row in order, and holds only one block in memory.
func (m *manifest) each(fn func(key, *Entry)) error {
	var logged []key
	for _, folder := range slices.Sorted(maps.Keys(m.logged)) {
		for _, name := range slices.Sorted(maps.Keys(m.logged[folder])) {
			logged = append(logged, key{folder, name})
		}
	}
	passLogged := func(while func(key) bool) {
		for ; len(logged) > 0 && while(logged[0]); logged = logged[1:] {
			if e := m.logged[logged[0].folder][logged[0].name]; e.Exists() {
				fn(logged[0], e)
			}
		}
	}
	for _, b := range m.blocks {
		rows, err := m.decode(b)
		if err != nil {
			return err
		}
		for i := range rows {
			r := &rows[i]
			passLogged(func(k key) bool { return k.compare(r.key) < 0 })
			if m.logged[r.folder][r.name] == nil {
				fn(r.key, &r.Entry)
			}
		}
	}
	passLogged(func(key) bool { return true })
	return nil
}

// logFrame encodes the state and the entries that these keys now have.
func (m *manifest) logFrame(keys []key) ([]byte, error) {
	state, err := json.Marshal(m.state)
	payload, folder := appendText(nil, string(state)), ""
	for _, k := range keys {
		payload, folder = appendRow(payload, k, m.logged[k.folder][k.name], folder), k.folder
	}
	return appendFrame(nil, payload), err
}

// writeTo writes the manifest with its log folded into the table.
func (m *manifest) writeTo(file io.WriterAt) error {
	out := bufio.NewWriterSize(io.NewOffsetWriter(file, int64(headerSize)), fsys.ChunkSize)
	var rows []byte
	offset, folder := int64(headerSize), ""
	index := binary.AppendVarint(nil, offset)
	endBlock := func() {
		frame := appendFrame(nil, rows)
		_, _ = out.Write(frame) // Flush reports a failure
		index, offset = binary.AppendVarint(index, int64(len(frame))), offset+int64(len(frame))
		rows, folder = rows[:0], ""
	}
	err := m.each(func(k key, e *Entry) {
		if len(rows) == 0 {
			index = appendText(appendText(index, k.folder), k.name)
		}
		rows, folder = appendRow(rows, k, e, folder), k.folder
		if len(rows) >= blockSize {
			endBlock()
		}
	})
	if len(rows) > 0 {
		endBlock()
	}
	log, encodeErr := m.logFrame(nil)
	_, _ = out.Write(append(appendFrame(nil, index), log...))
	_, headerErr := file.WriteAt(binary.LittleEndian.AppendUint64([]byte(magic), uint64(offset)), 0)
	return errors.Join(err, encodeErr, headerErr, out.Flush())
}

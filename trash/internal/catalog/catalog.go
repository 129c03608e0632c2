// Package catalog is a store's index: a summary of each finished operation, with filters that tell
// a query which journals it need not read. All of it can be made again from the journals.
package catalog

import (
	"bufio"
	"encoding/base64"
	"hash"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

const FileName = "catalog"

// parsedCatalog is what a catalog of some size and checksum holds. It is shared, so nobody may change it.
type parsedCatalog struct {
	size    int64
	sum     uint32
	entries map[string]*Entry
	lines   int
}

// lastCatalog spares the queries that follow each other from each parsing a large catalog.
var lastCatalog atomic.Pointer[parsedCatalog]

// catalogLife is how long that memory is kept.
const catalogLife = 30 * time.Second

// Read returns the entries in force and the number of lines. What it cannot read is made anew.
func Read(root fsys.Dir) (entries map[string]*Entry, lines int) {
	f, err := root.Open(FileName, os.O_RDONLY, 0)
	if err != nil {
		return nil, 0
	}
	defer f.Close()
	st, _ := fsys.HandleOf(f).Stat()
	c, sum := lastCatalog.Load(), crc32.New(fsys.Castagnoli())
	if !c.isStartOf(f, sum) {
		const usualLine = 700
		c = &parsedCatalog{entries: make(map[string]*Entry, st.Size/usualLine)}
		sum.Reset()
	}
	if c.size < st.Size {
		c = c.extended(f, st.Size, sum)
		if lastCatalog.Swap(c) == nil {
			time.AfterFunc(catalogLife, func() { lastCatalog.Store(nil) })
		}
	}
	return c.entries, c.lines
}

// isStartOf reports whether the file has only gained whole lines since. It passes what it compares to sum.
func (c *parsedCatalog) isStartOf(f *os.File, sum hash.Hash32) bool {
	if c == nil {
		return false
	}
	n, err := io.Copy(sum, io.NewSectionReader(f, 0, c.size))
	next := []byte{'\n'}
	_, _ = f.ReadAt(next, c.size) // There may be no more.
	return err == nil && n == c.size && sum.Sum32() == c.sum && next[0] == '\n'
}

// extended returns the catalog with the lines that follow it in the file, up to size.
func (c *parsedCatalog) extended(f *os.File, size int64, sum hash.Hash32) *parsedCatalog {
	next := &parsedCatalog{size: size, entries: c.entries, lines: c.lines}
	if c.size > 0 {
		next.entries = maps.Clone(c.entries)
	}
	scanner := bufio.NewScanner(io.TeeReader(io.NewSectionReader(f, c.size, size-c.size), sum))
	scanner.Buffer(make([]byte, min(size-c.size+1, 256<<10)), 1<<30)
	var data []byte
	for ; scanner.Scan(); next.lines++ {
		data, _ = base64.RawStdEncoding.AppendDecode(data[:0], scanner.Bytes())
		if e := ParseEntry(data); e != nil && e.Size < 0 {
			delete(next.entries, e.ID)
		} else if e != nil {
			next.entries[e.ID] = e
		}
	}
	next.sum = sum.Sum32()
	return next
}

// Publish adds entries to the catalog. It needs no lock: whoever amends a journal withdraws its entry
// afterwards, and an entry whose journal was amended before it went in is withdrawn here.
func Publish(root fsys.Dir, entries []*Entry) {
	var data []byte
	entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e.Size < 0 })
	for _, e := range entries {
		data = e.AppendTo(data)
	}
	if len(data) == 0 {
		return
	}
	_ = root.Write(FileName, os.O_APPEND|os.O_CREATE, data) // without them, queries are only slower
	for _, e := range entries {
		if st, _ := root.Lstat(journal.FileName(e.ID)); st.Exists() && st.Size != e.Size { // A packed one is not there.
			Withdraw(root, e.ID)
		}
	}
}

// Withdraw empties the whole catalog if it cannot do less, as on a full disk.
func Withdraw(root fsys.Dir, id string) {
	e := Entry{Operation: Operation{ID: id}, Size: -1}
	if root.Write(FileName, os.O_APPEND|os.O_CREATE, e.AppendTo(nil)) != nil {
		_ = root.Unlink(FileName)
	}
}

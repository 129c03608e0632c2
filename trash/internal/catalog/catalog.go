// Package catalog is a store's index: a summary of each finished operation, with filters that tell
// a query which journals it need not read. All of it can be made again from the journals.
package catalog

import (
	"bufio"
	"encoding/base64"
	"hash/crc32"
	"io"
	"math"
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
	sum := crc32.New(fsys.Castagnoli())
	n, err := io.Copy(sum, io.NewSectionReader(f, 0, c.size+1))
	return err == nil && n == c.size && sum.Sum32() == c.sum
}

func parseCatalog(f *os.File, size int64) *parsedCatalog {
	const usualLine = 700
	c, sum := &parsedCatalog{size: size, entries: make(map[string]*Entry, size/usualLine)}, crc32.New(fsys.Castagnoli())
	scanner := bufio.NewScanner(io.TeeReader(io.NewSectionReader(f, 0, math.MaxInt64), sum))
	scanner.Buffer(make([]byte, 256<<10), 1<<30)
	var data []byte
	for ; scanner.Scan(); c.lines++ {
		data, _ = base64.RawStdEncoding.AppendDecode(data[:0], scanner.Bytes())
		if e := ParseEntry(data); e != nil && e.Size < 0 {
			delete(c.entries, e.ID)
		} else if e != nil {
			c.entries[e.ID] = e
		}
	}
	c.sum = sum.Sum32()
	return c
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

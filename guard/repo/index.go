package repo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/paths"
)

// index is git's list of tracked files; see gitformat-index(5).
type index struct {
	entries    []entry // sorted by name
	shared     string  // the hash of the other half of a split index
	damaged    bool
	extensions map[string][]byte
	missing    bool
	respelled  *index // the names that paths.Fold changes, as it spells them; made on first use
}

type entry struct {
	name      string // ends in a slash for a folder that a sparse index has folded away
	hash      string
	size      uint32
	modified  int64 // ns
	submodule bool
	intended  bool // only its name is there, by `git add -N`
}

// cursor reads binary formats. Past the end it returns zeros and sets failed.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.data, c.failed = nil, true
		return make([]byte, max(0, min(n, 64)))
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) byte() byte     { return c.take(1)[0] }
func (c *cursor) uint16() int    { return int(binary.BigEndian.Uint16(c.take(2))) }
func (c *cursor) uint24() int    { return int(c.byte())<<16 | c.uint16() }
func (c *cursor) uint32() uint32 { return binary.BigEndian.Uint32(c.take(4)) }

// until returns the bytes before the next end, and skips that.
func (c *cursor) until(end byte) []byte {
	text := c.take(bytes.IndexByte(c.data, end))
	c.take(1)
	return text
}

// offset reads git's big-endian varint, in which each further byte also adds one.
func (c *cursor) offset() int {
	b := c.byte()
	n := int(b & 0x7f)
	for b&0x80 != 0 {
		b = c.byte()
		n = (n+1)<<7 | int(b&0x7f)
	}
	return n
}

func (repo *repository) loadIndex() *index {
	return repo.index.load(repo.Repos, repo.gitDir+"/index", maxTableSize, func(data []byte, err error) *index {
		if errors.Is(err, fs.ErrNotExist) {
			return &index{missing: true}
		}
		parsed := parseIndex(data, repo.hashSize)
		if strings.Trim(parsed.shared, "0") != "" {
			// Entries that the newer half deletes stay listed, which errs toward keeping.
			data, _ := repo.read(repo.gitDir+"/sharedindex."+parsed.shared, maxTableSize)
			base := parseIndex(data, repo.hashSize)
			parsed.entries, parsed.damaged = append(parsed.entries, base.entries...), parsed.damaged || base.damaged
			parsed.sort()
		}
		return parsed
	})
}

// StagesTheSame reports whether two versions of an index file list the same content under the same names.
func StagesTheSame(before, after []byte) bool {
	const header = 12 // it ends in the count of entries
	if len(before) < header || !bytes.HasPrefix(after, before[:header]) {
		return false
	}
	for _, hashSize := range [...]int{sha1.Size, sha256.Size} {
		if a, b := parseIndex(before, hashSize), parseIndex(after, hashSize); !a.damaged && !b.damaged {
			return a.shared == b.shared && slices.EqualFunc(a.entries, b.entries, func(x, y entry) bool {
				return x.name == y.name && x.hash == y.hash && x.intended == y.intended
			})
		}
	}
	return false
}

func parseIndex(data []byte, hashSize int) *index {
	c := cursor{data: data}
	signature, version, count := string(c.take(4)), c.uint32(), c.uint32()
	if signature != "DIRC" || version < 2 || version > 4 {
		return &index{damaged: true}
	}
	parsed := &index{entries: make([]entry, 0, min(int(count), len(data)/64)), extensions: map[string][]byte{}}
	for previous := ""; count > 0 && !c.failed; count-- {
		e := c.entry(version, hashSize, previous)
		parsed.entries, previous = append(parsed.entries, e), e.name
	}
	for len(c.data) > hashSize {
		name, content := string(c.take(4)), c.take(int(c.uint32()))
		parsed.extensions[name] = bytes.Clone(content)
		if name == "link" && len(content) >= hashSize {
			parsed.shared = hex.EncodeToString(content[:hashSize])
		}
	}
	if c.failed || len(c.data) != hashSize {
		return &index{damaged: true}
	}
	return parsed
}

func (c *cursor) entry(version uint32, hashSize int, previous string) (e entry) {
	const extended, intentToAdd, maxName = 0x4000, 0x2000, 1 << 15
	start := len(c.data)
	c.take(8) // ctime
	e.modified = int64(c.uint32())*1e9 + int64(c.uint32())
	c.take(8) // device, inode
	e.submodule = c.uint32() == 0o160000
	c.take(8) // owner, group
	e.size, e.hash = c.uint32(), string(c.take(hashSize))
	if c.uint16()&extended != 0 {
		e.intended = c.uint16()&intentToAdd != 0
	}
	if version < 4 {
		e.name = string(c.until(0))
		c.take(-(start - len(c.data)) & 7)
		return e
	}
	kept := len(previous) - c.offset()
	if kept < 0 || kept > min(len(previous), maxName) {
		c.take(-1)
		return e
	}
	e.name = previous[:kept] + string(c.until(0))
	return e
}

func (x *index) search(name string) (int, bool) {
	return slices.BinarySearchFunc(x.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}

func (x *index) find(name string) *entry {
	if i, ok := x.search(name); ok {
		return &x.entries[i]
	}
	return nil
}

// lists reports whether the index has this file or, for "" and a name that ends in a slash, a file in that folder.
func (x *index) lists(name string) bool {
	i, found := x.search(name)
	isFolder := name == "" || strings.HasSuffix(name, "/")
	return found || isFolder && i < len(x.entries) && strings.HasPrefix(x.entries[i].name, name)
}

// listsFolded is lists for any case and Unicode form.
func (x *index) listsFolded(name string) bool {
	if x.respelled == nil {
		x.respelled = &index{}
		for _, e := range x.entries {
			if folded := paths.Fold(e.name); folded != e.name {
				x.respelled.entries = append(x.respelled.entries, entry{name: folded})
			}
		}
		x.respelled.sort()
	}
	return x.lists(paths.Fold(name)) || x.respelled.lists(paths.Fold(name))
}

func (x *index) sort() {
	slices.SortStableFunc(x.entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
}

// sparseParent returns the tree that stands in for a folder above name, and name within it.
func (x *index) sparseParent(name string) (tree, rest string) {
	if i, _ := x.search(name); i > 0 {
		if e := x.entries[i-1]; strings.HasSuffix(e.name, "/") && strings.HasPrefix(name, e.name) {
			return e.hash, name[len(e.name):]
		}
	}
	return "", ""
}

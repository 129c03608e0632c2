package catalog

import (
	"hash/fnv"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Filter is a Bloom filter: a set that may seem to hold a key that it does not. An empty one may hold any.
type Filter string

// With so many probes, and two bits for each, the filter of what an operation touched errs about once in 2,000 questions.
const probes = 8

func newFilter(keys []uint64, probes int) Filter {
	slices.Sort(keys)
	keys = slices.Compact(keys)
	set := make([]byte, len(keys)*probes/4+8)
	for _, key := range keys {
		for i := range probes {
			bit := probe(key, i, len(set))
			set[bit/8] |= 1 << (bit % 8)
		}
	}
	return Filter(set)
}

// HashKey is a path's key. It is FNV-1a, which unlike the runtime's hash is the same in every process.
func HashKey(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}

func movedKey(folder string) uint64 { return ^HashKey(folder) }

// InodeKey is an inode's key.
func InodeKey(key fsys.Inode) uint64 { return key.Ino }

// probe picks a bit of so many bytes by the i-th output of SplitMix64 seeded with key.
func probe(key uint64, i, bytes int) uint64 {
	x := key + uint64(i+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	bit, _ := bits.Mul64(x^x>>31, uint64(bytes*8))
	return bit
}

// NewFilter returns the filter of the paths, their parents and the inodes that an operation touched.
func NewFilter(j *journal.Journal) Filter {
	keys := make([]uint64, 0, 2*len(j.Records))
	lastParent := "."
	addPath := func(r *journal.Record, path string) {
		keys = append(keys, HashKey(path))
		if r.MovesFolder() {
			keys = append(keys, movedKey(path))
		}
		if parent, _ := subpath.Split(path); parent != lastParent {
			for folder := parent; !subpath.Within(lastParent, folder); folder, _ = subpath.Split(folder) {
				keys = append(keys, HashKey(folder))
			}
			lastParent = parent
		}
	}
	for _, r := range j.Records {
		if r.Kind == journal.KindFolder {
			continue
		}
		keys = append(keys, InodeKey(r.Subject()))
		addPath(r, r.Path)
		if r.To != "" {
			addPath(r, r.To)
		}
		if r.Other.Exists() {
			keys = append(keys, InodeKey(r.Other.Inode()))
		}
	}
	return newFilter(keys, probes)
}

func (f Filter) has(key uint64, probes int) bool {
	for i := 0; i < probes && len(f) > 0; i++ {
		if bit := probe(key, i, len(f)); f[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

// HasAny reports whether an entry's Filter may hold one of the keys.
func (f Filter) HasAny(keys []uint64) bool {
	return slices.ContainsFunc(keys, func(key uint64) bool { return f.has(key, probes) })
}

// MovedKeys match an operation that may have moved a folder above path.
func MovedKeys(path string) []uint64 {
	var keys []uint64
	for folder := range subpath.Ancestors(path) {
		keys = append(keys, movedKey(folder))
	}
	return keys
}

// MayHave returns a test for the operations whose Filter may hold one of the keys.
func MayHave(keys ...uint64) func(*Entry) bool {
	return func(e *Entry) bool { return e.Filter.HasAny(keys) }
}

// MayTouch returns a test for the operations that may have touched path or anything under it.
func MayTouch(path string) func(*Entry) bool {
	if path == "" || path == "." {
		return func(*Entry) bool { return true }
	}
	return MayHave(append(MovedKeys(path), HashKey(path))...)
}

// A gram is a run of up to three bytes, in lower case. A search asks for many, so each takes fewer probes.
const (
	gramSize   = 3
	gramProbes = 4
)

// eachGram passes each run as a number whose top bit gives its length.
func eachGram(text string, visit func(uint64)) {
	for end := range len(text) {
		gram := uint64(1)
		for i := end; i >= 0 && i > end-gramSize; i-- {
			gram = gram<<8 | uint64(text[i])
			visit(gram)
		}
	}
}

// NewGrams returns the filter of the grams in the paths of an operation's items. It spares a search the journals that cannot hold its text.
func NewGrams(j *journal.Journal) Filter {
	seen, last := map[uint64]struct{}{}, ""
	for _, r := range j.Records {
		if !r.IsItem() {
			continue
		}
		if r.Has(journal.FlagTree) { // The journal does not name what it holds.
			return ""
		}
		path, shared := strings.ToLower(r.Path), 0
		for shared < min(len(path), len(last)) && path[shared] == last[shared] {
			shared++
		}
		eachGram(path[max(shared-gramSize+1, 0):], func(gram uint64) { seen[gram] = struct{}{} })
		last = path
	}
	return newFilter(slices.Collect(maps.Keys(seen)), gramProbes)
}

// MayContain returns a test for the operations that may have an item whose path holds all the texts.
func MayContain(texts []string) func(*Entry) bool {
	var grams []uint64
	for _, text := range texts {
		eachGram(strings.ToLower(text), func(gram uint64) { grams = append(grams, gram) })
	}
	return func(e *Entry) bool {
		return !slices.ContainsFunc(grams, func(gram uint64) bool { return !e.Grams.has(gram, gramProbes) })
	}
}

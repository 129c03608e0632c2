package fsys

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"iter"
	"slices"
	"sort"
)

// BlockSize is the unit in which holes are looked for and overwritten content is kept.
const BlockSize = 4 << 10

// Extent is the bytes from Start up to End.
type Extent struct{ Start, End int64 }

// Data yields the parts of a range of the file that are not holes.
func (h Handle) Data(within Extent) iter.Seq[Extent] {
	return func(yield func(Extent) bool) {
		for at := within.Start; at < within.End; {
			start, end := h.NextData(at, within.End)
			if start >= end || !yield(Extent{start, end}) {
				return
			}
			at = end
		}
	}
}

// Extents is a set of bytes, as extents that are in order and do not touch.
type Extents []Extent

// firstReaching returns the index of the first extent that ends at or after offset.
func (all Extents) firstReaching(offset int64) int {
	return sort.Search(len(all), func(i int) bool { return all[i].End >= offset })
}

func (all Extents) Has(offset int64) bool {
	i := all.firstReaching(offset + 1)
	return i < len(all) && all[i].Start <= offset
}

func (all Extents) With(added Extent) Extents {
	first := all.firstReaching(added.Start)
	last := first
	for ; last < len(all) && all[last].Start <= added.End; last++ {
		added = Extent{min(added.Start, all[last].Start), max(added.End, all[last].End)}
	}
	return slices.Replace(all, first, last, added)
}

// Digest is equal for files of equal content, wherever each has its holes. It reads no hole.
func (h Handle) Digest() (string, error) {
	st, err := h.Stat()
	if err != nil {
		return "", err
	}
	buffer := Chunks.Get().(*ChunkBuffer)
	defer Chunks.Put(buffer)
	digest := newDigest(st.Size)
	var at int64
	for part := range h.Data(Extent{0, st.Size}) {
		at = max(at, BlockStart(part.Start))
		for end := min(BlockEnd(part.End), st.Size); at < end; {
			chunk := buffer[:min(ChunkSize, end-at)]
			if _, err := h.ReadAt(chunk, at); err != nil {
				return "", err
			}
			digest.addBlocks(at, chunk)
			at += int64(len(chunk))
		}
	}
	return string(digest.Sum(nil)), nil
}

// DigestOf is the Digest of a file that holds data.
func DigestOf(data []byte) string {
	digest := newDigest(int64(len(data)))
	digest.addBlocks(0, data)
	return string(digest.Sum(nil))
}

// digest is the SHA-256 of a file's size, then of the offset and bytes of each block that is not all zeros.
type digest struct{ hash.Hash }

func newDigest(size int64) digest {
	d := digest{sha256.New()}
	d.addNumber(size)
	return d
}

func (d digest) addNumber(n int64) { d.Write(binary.LittleEndian.AppendUint64(nil, uint64(n))) }

func (d digest) addBlocks(offset int64, data []byte) {
	for block := range slices.Chunk(data, BlockSize) {
		if !IsZeros(block) {
			d.addNumber(offset)
			d.Write(block)
		}
		offset += int64(len(block))
	}
}

func BlockStart(offset int64) int64 { return offset - offset%BlockSize }
func BlockEnd(offset int64) int64   { return BlockStart(offset + BlockSize - 1) }

func IsZeros(data []byte) bool {
	return len(data) == 0 || data[0] == 0 && bytes.Equal(data[1:], data[:len(data)-1])
}

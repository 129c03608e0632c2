package trash

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"strconv"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

const (
	chunkHeader = 24
	chunkZeros  = 1
	// Past longEdit bytes, which is more than any one write, it pays to ask where the holes are.
	longEdit = 1 << 20
)

// rangesFile is where a span keeps the blocks that it overwrites.
type rangesFile struct {
	of     fsys.Inode
	name   journal.KeptName
	length int64
	blocks blockSet // those that are kept
	unused blockSet // those that were kept ahead, and have not been written
	ahead  keepAhead
	synced bool // its name and record are on disk
	broken error
}

// blockSet has a bit for each block.
type blockSet map[int64]uint64

func (set blockSet) has(block int64) bool { return set[block/64]&(1<<(block%64)) != 0 }

func (set blockSet) add(block int64) { set[block/64] |= 1 << (block % 64) }

func (set blockSet) count() (blocks int64) {
	for _, word := range set {
		blocks += int64(bits.OnesCount64(word))
	}
	return blocks
}

// remove takes out the blocks of a part, which may be as long as a hole.
func (set blockSet) remove(part fsys.Extent) {
	first, end := part.Start/fsys.BlockSize, part.End/fsys.BlockSize
	clearWord := func(word int64) {
		for block := max(first, word*64); block < min(end, (word+1)*64); block++ {
			set[word] &^= 1 << (block % 64)
		}
		if set[word] == 0 {
			delete(set, word)
		}
	}
	if (end-first)/64 >= int64(len(set)) {
		for word := range set {
			clearWord(word)
		}
		return
	}
	for word := first / 64; word*64 < end; word++ {
		clearWord(word)
	}
}

func (rf *rangesFile) hasAll(part fsys.Extent) bool {
	for at := part.Start; at < part.End; at += fsys.BlockSize {
		if !rf.blocks.has(at / fsys.BlockSize) {
			return false
		}
	}
	return true
}

// keepRanges keeps the blocks that the edit is the first to touch, and those that are likely to follow.
func (op *Op) keepRanges(f *file, from fsys.Handle, e edit) error {
	rf := f.span.ranges
	// What lay past the present length was kept when it was cut off.
	length := min(f.span.floor, f.span.state.Size)
	part := fsys.Extent{Start: fsys.BlockStart(e.start), End: fsys.BlockEnd(min(e.end, length))}
	defer func(written fsys.Extent) { rf.unused.remove(written) }(part)
	if rf.hasAll(part) {
		return nil
	}
	if wider := rf.ahead.widen(part, time.Now()); wider != part {
		part = wider
		op.trimLater(rf)
	}
	end := min(part.End, length)
	watch := e.interrupt.Watch()
	for at := part.Start; at < end; {
		next, isHole := rf.nextChunk(from, at, end)
		if next.Start == end {
			break
		}
		err := op.withRoom(func() error { return op.appendChunk(rf, from, next, isHole) })
		if err == nil {
			f.span.unsecured = f.span.class == Precious
			err = watch.Progress(min(next.End-next.Start, fsys.ChunkSize))
		}
		if err != nil {
			return fmt.Errorf("keep part of %s: %w", rf.name.Path, err)
		}
		at = next.End
	}
	return nil
}

// nextChunk returns what to keep next between at and end: a long hole, or blocks that are not kept yet.
func (rf *rangesFile) nextChunk(from fsys.Handle, at, end int64) (next fsys.Extent, isHole bool) {
	for at < end && rf.blocks.has(at/fsys.BlockSize) {
		at = min(at+fsys.BlockSize, end)
	}
	if end-at > longEdit {
		data, _ := from.NextData(at, end)
		if holeEnd := fsys.BlockStart(min(data, end)); holeEnd > at {
			return fsys.Extent{Start: at, End: holeEnd}, true
		}
	}
	next = fsys.Extent{Start: at, End: at}
	for next.End < end && !rf.blocks.has(next.End/fsys.BlockSize) && next.End-at < fsys.ChunkSize {
		next.End = min(next.End+fsys.BlockSize, end)
	}
	return next, false
}

// appendChunk does not mark a hole's blocks as kept, since they are too many. Keeping one again is harmless, as the first chunk counts.
func (op *Op) appendChunk(rf *rangesFile, from fsys.Handle, part fsys.Extent, isHole bool) error {
	if rf.broken != nil {
		return rf.broken
	}
	buffer := fsys.Chunks.Get().(*fsys.ChunkBuffer)
	defer fsys.Chunks.Put(buffer)
	chunk := buffer[:chunkHeader]
	if !isHole {
		chunk = buffer[:chunkHeader+part.End-part.Start]
		if _, err := from.ReadAt(chunk[chunkHeader:], part.Start); err != nil {
			return err
		}
	}
	chunk = sealChunk(chunk, part)
	if rf.blocks == nil {
		if err := fsys.IgnoreExisting(op.store.root.Mkdir(op.dir()+"/ranges", 0o700)); err != nil {
			return err
		}
		rf.blocks, rf.unused = blockSet{}, blockSet{}
	}
	c, err := op.appender("ranges", strconv.Itoa(rf.name.Seq))
	if err != nil {
		return err
	}
	defer op.store.handles.release(c)
	out := c.file
	_, err = out.Write(chunk)
	if err == nil {
		err = fsys.Step("range")
	}
	if err != nil {
		// What follows a torn chunk could not be read.
		rf.broken = out.Truncate(rf.length)
		return err
	}
	rf.length += int64(len(chunk))
	op.store.growth.add(int64(len(chunk)))
	for block := part.Start / fsys.BlockSize; !isHole && block*fsys.BlockSize < part.End; block++ {
		rf.blocks.add(block)
		rf.unused.add(block)
	}
	return nil
}

// sealChunk fills in the header, and drops data that is all zeros.
func sealChunk(chunk []byte, part fsys.Extent) []byte {
	data := chunk[chunkHeader:]
	binary.LittleEndian.PutUint64(chunk, uint64(part.Start))
	binary.LittleEndian.PutUint64(chunk[8:], uint64(part.End-part.Start))
	binary.LittleEndian.PutUint32(chunk[16:], 0)
	if fsys.IsZeros(data) {
		chunk[16], chunk = chunkZeros, chunk[:chunkHeader]
	}
	binary.LittleEndian.PutUint32(chunk[20:], chunkSum(chunk))
	return chunk
}

func chunkSum(chunk []byte) uint32 {
	return crc32.Update(fsys.Checksum(chunk[:20]), fsys.Castagnoli(), chunk[chunkHeader:])
}

var errDamagedRanges = errors.New("its kept ranges are damaged")

// extentOf returns a chunk's place in the file that was written.
func extentOf(chunk []byte) fsys.Extent {
	offset := int64(binary.LittleEndian.Uint64(chunk))
	return fsys.Extent{Start: offset, End: offset + int64(binary.LittleEndian.Uint64(chunk[8:]))}
}

// eachChunk passes on each whole chunk with its header and its position in the ranges file, and returns where the last ends.
// The first sound bytes are known to have been written; past them the file may be torn.
func eachChunk(in io.Reader, sound int64, fn func(chunk []byte, position int64) error) (int64, error) {
	reader := bufio.NewReaderSize(in, 64<<10)
	buffer := fsys.Chunks.Get().(*fsys.ChunkBuffer)
	defer fsys.Chunks.Put(buffer)
	for position := int64(0); ; {
		chunk, err := readChunk(reader, buffer[:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errDamagedRanges) {
			if position < sound {
				return position, errDamagedRanges
			}
			return position, nil
		}
		if err == nil {
			err = fn(chunk, position)
		}
		if err != nil {
			return position, err
		}
		position += int64(len(chunk))
	}
}

func readChunk(in io.Reader, buffer []byte) ([]byte, error) {
	chunk := buffer[:chunkHeader]
	if _, err := io.ReadFull(in, chunk); err != nil {
		return nil, err
	}
	offset, length := binary.LittleEndian.Uint64(chunk), binary.LittleEndian.Uint64(chunk[8:])
	tooLong := length > 1<<62 || length > fsys.ChunkSize && chunk[16] != chunkZeros
	if tooLong || offset%fsys.BlockSize != 0 || offset >= 1<<62 {
		return nil, errDamagedRanges
	}
	if chunk[16] != chunkZeros {
		chunk = buffer[:chunkHeader+length]
		if _, err := io.ReadFull(in, chunk[chunkHeader:]); err != nil {
			return nil, err
		}
	}
	if chunkSum(chunk) != binary.LittleEndian.Uint32(chunk[20:]) {
		return nil, errDamagedRanges
	}
	return chunk, nil
}

const (
	// From shortestRun bytes on, a run of writes is kept ahead by a quarter of its length, up to mostAhead.
	shortestRun, mostAhead = 64 << 10, 16 << 20
	// A region that takes busyWrites scattered writes within busyTime is kept whole.
	regionSize = 4 << 20
	busyWrites = 16
	busyTime   = 10 * time.Second
)

// keepAhead chooses blocks to keep before they are written. Every write that keeps something waits
// for a sync, so a writer that would wait often is better served by keeping more at once.
type keepAhead struct {
	run    fsys.Extent   // the latest blocks that were kept one after the other
	writes map[int64]int // by region, since then
	since  time.Time
}

// widen returns what to keep for a write to part.
func (k *keepAhead) widen(part fsys.Extent, now time.Time) fsys.Extent {
	continuesRun := k.run.Start < part.Start && part.Start <= k.run.End
	if !continuesRun {
		k.run.Start = part.Start
	}
	length := part.End - k.run.Start
	switch region := part.Start / regionSize; {
	case continuesRun && length >= shortestRun:
		part.End += min(fsys.BlockEnd(length/4), mostAhead)
	case !continuesRun && k.countWrite(region, now) >= busyWrites:
		part = fsys.Extent{Start: region * regionSize, End: max(part.End, (region+1)*regionSize)}
	}
	k.run.End = part.End
	return part
}

func (k *keepAhead) countWrite(region int64, now time.Time) int {
	if now.Sub(k.since) > busyTime {
		k.since, k.writes = now, map[int64]int{}
	}
	k.writes[region]++
	return k.writes[region]
}

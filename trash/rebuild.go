package trash

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

// reader reads a version: its base, overlaid with kept blocks.
type reader struct {
	*version
	store  *Store
	file   *os.File
	blocks map[int64]block
	zeros  fsys.Extents // what was zeros, but for any older content in blocks

	mu          sync.Mutex
	patch       *os.File // the ranges file in use
	patchOpen   int
	patchInodes map[int]fsys.Inode // blocks has places in these, and trimming replaces a file
}

// block is where one block's old content is.
type block struct {
	patch    int
	position int64
}

func (v *view) open(ver *version) (*reader, error) {
	r := &reader{version: ver, store: v.store, blocks: map[int64]block{}, patchInodes: map[int]fsys.Inode{}}
	if !ver.baseStat.Exists() {
		return r, nil
	}
	c, err := v.cursor(ver.base.live)
	if err == nil {
		r.file, err = c.Open(ver.base.name)
	}
	if err == nil {
		err = errors.Join(r.verify(), r.readPatches())
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *reader) readPatches() error {
	for i, patch := range r.patches {
		err := r.usePatch(i)
		sound := soundLength(patch)
		mayHaveExpired := patch.Journal.Running && patch.Bytes > 0
		if fsys.IsMissing(err) && sound == 0 && !mayHaveExpired {
			continue // the span ended before its first write
		}
		if err == nil {
			_, err = eachChunk(r.patch, sound, r.addChunk)
		}
		if errors.Is(err, errDamagedRanges) || fsys.IsMissing(err) {
			return cannotRebuild(r.path, errDamagedRanges.Error())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// soundLength returns how much of a record's ranges file is known to have been written.
func soundLength(r *journal.Record) int64 {
	if !r.Journal.Ended {
		return 0 // after a power cut, the journal can be ahead of the ranges
	}
	return r.Bytes
}

// addChunk takes in a chunk of the ranges file in use. It keeps the oldest content of each block.
func (r *reader) addChunk(chunk []byte, position int64) error {
	part := extentOf(chunk)
	end := min(part.End, r.stat.Size)
	if chunk[16] == chunkZeros && part.Start < end {
		r.zeros = r.zeros.With(fsys.Extent{Start: part.Start, End: fsys.BlockEnd(end)})
		return nil
	}
	for at := part.Start; at < end; at += fsys.BlockSize {
		if !r.isKept(at) {
			r.blocks[at/fsys.BlockSize] = block{r.patchOpen, position + chunkHeader + at - part.Start}
		}
	}
	return nil
}

func (r *reader) usePatch(i int) (err error) {
	if r.patch != nil && r.patchOpen == i {
		return nil
	}
	if r.patch != nil {
		r.patch.Close()
	}
	r.patchOpen = i
	r.patch, err = r.store.root.Open(r.patches[i].KeptName().String(), os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	st, err := fsys.HandleOf(r.patch).Stat()
	if first, again := r.patchInodes[i]; again && first != st.Inode() {
		r.patchOpen = -1
		return cannotRebuild(r.path, "its ranges have just been trimmed: try again")
	}
	r.patchInodes[i] = st.Inode()
	return err
}

// verify fails if the base is not as it was when the version was traced.
func (r *reader) verify() error {
	if r.file == nil {
		return nil
	}
	st, err := fsys.HandleOf(r.file).Stat()
	isShared := !r.base.live && pool.IsObject(st) && st.Size == r.baseStat.Size
	if err == nil && !isShared && !fsys.SameContent(st, r.baseStat) {
		return cannotRebuild(r.path, "the file is being changed")
	}
	return err
}

// ReadAt must stay within the version's size.
func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for done := 0; done < len(p); {
		at := offset + int64(done)
		part := p[done:min(len(p), done+int(fsys.BlockSize-at%fsys.BlockSize))]
		var err error
		if b, hasData := r.blocks[at/fsys.BlockSize]; !r.isKept(at) {
			for done+len(part) < len(p) && !r.isKept(at+int64(len(part))) {
				part = p[done:min(len(p), done+len(part)+fsys.BlockSize)]
			}
			_, err = r.file.ReadAt(part, at)
			if err == nil && r.base.live {
				err = r.verify()
			}
		} else if !hasData {
			clear(part)
		} else {
			err = r.readKept(part, b, at%fsys.BlockSize)
		}
		if errors.Is(err, io.EOF) {
			err = cannotRebuild(r.path, "part of it is missing")
		}
		if err != nil {
			return done, err
		}
		done += len(part)
	}
	return len(p), nil
}

func (r *reader) readKept(p []byte, b block, offset int64) error {
	if err := r.usePatch(b.patch); err != nil {
		return err
	}
	_, err := r.patch.ReadAt(p, b.position+offset)
	return err
}

func (r *reader) isKept(offset int64) bool {
	_, hasData := r.blocks[offset/fsys.BlockSize]
	return hasData || r.zeros.Has(offset)
}

// keptRuns calls fn for each stretch that differs from the base. Where both have a hole, nothing does.
func (r *reader) keptRuns(fn func(start, end int64) error) error {
	for _, zeros := range r.zeros {
		for part := range fsys.HandleOf(r.file).Data(fsys.Extent{Start: zeros.Start, End: min(zeros.End, r.stat.Size)}) {
			if err := fn(part.Start, part.End); err != nil {
				return err
			}
		}
	}
	indexes := slices.Sorted(maps.Keys(r.blocks))
	for len(indexes) > 0 {
		n := 1
		for n < len(indexes) && indexes[n] == indexes[0]+int64(n) {
			n++
		}
		if err := fn(indexes[0]*fsys.BlockSize, min((indexes[0]+int64(n))*fsys.BlockSize, r.stat.Size)); err != nil {
			return err
		}
		indexes = indexes[n:]
	}
	return nil
}

// fill writes the version into an empty file.
func (r *reader) fill(to *os.File) error {
	if r.file == nil {
		return nil
	}
	if err := fsys.CopyData(to, fsys.HandleOf(r.file), min(r.stat.Size, r.baseStat.Size), nil); err != nil {
		return err
	}
	if err := r.keptRuns(func(start, end int64) error { return fsys.CopyRange(to, r, start, end) }); err != nil {
		return err
	}
	return errors.Join(to.Truncate(r.stat.Size), r.verify())
}

// writeTo makes a new file of the version, with the given attributes.
func (r *reader) writeTo(d fsys.Dir, name string, st Stat) error {
	if r.file == nil {
		return d.MakeFile(name, st, nil, r.fill)
	}
	return d.MakeFile(name, st, append(fsys.HandleOf(r.file).Xattrs(), r.xattrs...), r.fill)
}

func (r *reader) close() {
	for _, f := range []*os.File{r.file, r.patch} {
		if f != nil {
			f.Close()
		}
	}
}

func textContent(text string) *Content {
	return &Content{SectionReader: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))}
}

func (v *view) content(ver *version) (*Content, error) {
	if ver.stat.IsSymlink() {
		c, err := v.cursor(ver.base.live)
		if err != nil {
			return nil, err
		}
		parent, name, err := c.At(ver.base.name)
		if err != nil {
			return nil, err
		}
		target, err := parent.Readlink(name)
		return textContent(target), err
	}
	if !ver.stat.IsRegular() {
		return textContent(""), nil
	}
	r, err := v.open(ver)
	if err != nil {
		return nil, err
	}
	return &Content{SectionReader: io.NewSectionReader(r, 0, ver.stat.Size), reader: r}, nil
}

// Close releases the content.
func (c *Content) Close() error {
	if c.reader != nil {
		c.reader.close()
	}
	return nil
}

// largestSummed is the size up to which old content is checksummed when it is kept. Reading more would make an append slow.
const largestSummed = 4 << 20

// isTornCopy reports whether a record's kept file, in the state st, is a copy of which a power cut has left only part.
func isTornCopy(kept *fsys.Cursor, r *journal.Record, st Stat) bool {
	isCopy := r.Kind == journal.KindWrite || r.Sum != 0
	switch {
	case !isCopy || !fsys.IsMarked(st):
		return false
	case r.Sum == 0:
		return st.Size != r.Stat.Size
	}
	parent, name, err := kept.At(r.KeptName().String())
	if err != nil {
		return false
	}
	sum, err := parent.SumFile(name)
	return err == nil && sum != r.Sum
}

// checkSum fails unless a version that is rebuilt comes out as it was.
func (v *view) checkSum(ver *version) error {
	content, err := v.open(ver)
	if err != nil {
		return err
	}
	defer content.close()
	sum, err := fsys.SumOf(content, ver.stat.Size)
	if err == nil && sum != ver.sum {
		return cannotRebuild(ver.path, changedUnseen)
	}
	return err
}

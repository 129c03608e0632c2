package trash

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"os"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A ranges file is reshaped in two cases after its span has ended, both under the store's lock. It is trimmed of the
// blocks that were kept ahead and never written. And the ranges of the next version are folded into it when that
// expires, so that a precious version does not keep all later ones alive. Neither needs the file in the source to hold still.

// copyBlocks appends the wanted blocks of a ranges file to out. Runs of zeros cost a header, and are always copied.
func (s *Store) copyBlocks(r *journal.Record, out io.Writer, wanted func(block int64) bool) error {
	in, err := s.root.Open(r.KeptName().String(), os.O_RDONLY, 0)
	if fsys.IsMissing(err) && r.Bytes == 0 {
		return nil // the span ended before its first write
	} else if err != nil {
		return err
	}
	defer in.Close()
	buffered := bufio.NewWriter(out)
	_, err = eachChunk(in, soundLength(r), func(chunk []byte, _ int64) error {
		if chunk[16] == chunkZeros {
			_, err := buffered.Write(chunk)
			return err
		}
		return writeRuns(buffered, extentOf(chunk).Start, chunk[chunkHeader:], wanted)
	})
	return errors.Join(err, buffered.Flush())
}

// writeRuns makes a chunk of each run of wanted blocks in data, which begins at offset. It asks once about each block.
func writeRuns(out io.Writer, offset int64, data []byte, wanted func(block int64) bool) error {
	size := int64(len(data))
	for start := int64(0); start < size; {
		end := start
		for end < size && wanted((offset+end)/fsys.BlockSize) {
			end = min(end+fsys.BlockSize, size)
		}
		if end > start {
			chunk := append(make([]byte, chunkHeader, chunkHeader+end-start), data[start:end]...)
			if _, err := out.Write(sealChunk(chunk, fsys.Extent{Start: offset + start, End: offset + end})); err != nil {
				return err
			}
		}
		start = end + fsys.BlockSize
	}
	return nil
}

// noteResized syncs a record's new ranges file, and then puts its length on record.
func (s *Store) noteResized(r *journal.Record, ranges *os.File, name string) error {
	st, err := fsys.HandleOf(ranges).Stat()
	if err == nil {
		err = s.syncWithFolders([]string{name})
	}
	if err != nil {
		return err
	}
	return s.amendDurably(r.Journal, journal.Record{Kind: journal.KindResized, Seq: r.Seq, Details: &journal.Details{Bytes: st.Size}})
}

// amendDurably is for what has to be on the disk before a kept file goes. It amends the journal in memory too.
func (s *Store) amendDurably(j *journal.Journal, records ...journal.Record) error {
	if err := s.amend(j.ID, records...); err != nil {
		return err
	}
	for _, r := range records {
		j.Add(r)
	}
	return s.syncWithFolders([]string{journal.FileName(j.ID)})
}

// foldAll carries the folds out. Where one fails, its victims stay, and so do the later ones of that version.
func (p *purger) foldAll() (err error) {
	// Nothing rests on the victims of a version that has been made whole, or goes itself.
	maps.DeleteFunc(p.folds, func(into *journal.Record, _ []*journal.Record) bool { return into.KeptWhole() || p.isVictim(into) })
	for into, from := range p.folds {
		failure := p.view.store.foldInto(into, from)
		for _, r := range from {
			if spared := p.spare(r); failure != nil {
				p.result.Needed = append(p.result.Needed, p.view.describe(spared))
				continue
			}
			p.count(r.KeptClass(), Tally{Files: 1, Bytes: r.Bytes})
			err = errors.Join(err, p.drop(r))
		}
		if !errors.Is(failure, errDamagedRanges) {
			err = errors.Join(err, fsys.PathError("expire versions of", into.Path, fsys.IgnoreFull(failure)))
		}
	}
	return err
}

// foldInto is safe at each step, as the blocks that it adds are true of the version whether or not the victims stay.
func (s *Store) foldInto(into *journal.Record, victims []*journal.Record) error {
	name := into.KeptName()
	name.Place = journal.InRanges
	folder, _ := subpath.Split(name.String())
	if err := fsys.IgnoreExisting(s.root.Mkdir(folder, 0o700)); err != nil {
		return err
	}
	out, err := s.root.Open(name.String(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	kept, err := blocksOf(out, soundLength(into))
	isNew := func(block int64) bool {
		if kept.has(block) || block*fsys.BlockSize >= into.Stat.Size {
			return false
		}
		kept.add(block)
		return true
	}
	for _, r := range victims {
		if err == nil {
			err = errors.Join(s.copyBlocks(r, out, isNew), fsys.Step("fold"))
		}
	}
	if err == nil {
		err = s.noteResized(into, out, name.String())
	}
	if err != nil {
		return err
	}
	return s.noteFolded(victims)
}

// blocksOf returns the blocks of which a ranges file has data, and leaves the file ready to be added to.
func blocksOf(ranges *os.File, sound int64) (blockSet, error) {
	blocks := blockSet{}
	end, err := eachChunk(ranges, sound, func(chunk []byte, _ int64) error {
		offset := extentOf(chunk).Start
		for at := 0; at < len(chunk)-chunkHeader; at += fsys.BlockSize {
			blocks.add((offset + int64(at)) / fsys.BlockSize)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	_, err = ranges.Seek(end, io.SeekStart)
	return blocks, errors.Join(err, ranges.Truncate(end)) // what follows a torn chunk could not be read
}

func (s *Store) noteFolded(victims []*journal.Record) error {
	seqs := map[*journal.Journal][]int{}
	for _, r := range victims {
		seqs[r.Journal] = append(seqs[r.Journal], r.Seq)
	}
	for j, list := range seqs {
		if err := s.amendDurably(j, goneRecords(list, journal.FlagFolded)...); err != nil {
			return err
		}
	}
	return nil
}

// trimLater notes a file that has blocks which were kept ahead.
func (op *Op) trimLater(rf *rangesFile) {
	op.mu.Lock()
	defer op.mu.Unlock()
	addTo(&op.keptAhead, rf)
}

// trimRanges trims the files of the operations that have ended.
func (s *Store) trimRanges() {
	due := take(&s.upkeep.mu, &s.upkeep.untrimmed)
	if len(due) == 0 {
		return
	}
	unlock, _ := s.tryLock()
	if unlock == nil {
		s.later(func(u *upkeep) { u.untrimmed = append(u.untrimmed, due...) })
		return
	}
	defer unlock()
	journals := map[string]*journal.Journal{}
	for _, rf := range due {
		if !s.isWorthTrimming(rf) {
			continue
		}
		if journals[rf.name.Op] == nil {
			journals[rf.name.Op], _ = s.readRaw(rf.name.Op)
		}
		if j := journals[rf.name.Op]; j != nil {
			s.report("trim kept ranges", fsys.IgnoreFull(s.trim(j.BySeq[rf.name.Seq], rf.unused)))
		}
	}
}

// isWorthTrimming weighs the gain against the cost of a copy. It also makes sure that no late write goes on with the span.
func (s *Store) isWorthTrimming(rf *rangesFile) bool {
	f := s.files.hold(rf.of)
	defer s.files.release(f)
	if f.span.ranges == rf {
		f.endSpan(nil, f.span.state)
	}
	return rf.unused.count()*fsys.BlockSize > rf.length/16
}

func (s *Store) trim(r *journal.Record, unused blockSet) error {
	// After a fold, it may hold unused blocks for later versions.
	if r == nil || r.Gone || r.Kind != journal.KindWrite || r.Kept != journal.KeptRanges || r.Has(journal.FlagResized) || !s.upgraded.Load() {
		return nil
	}
	name := r.KeptName().String()
	temporary := name + ".new"
	out, err := s.root.Open(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	err = s.copyBlocks(r, out, func(block int64) bool { return !unused.has(block) })
	if err == nil {
		err = s.noteResized(r, out, temporary) // The length is no more than the old file's, so it is true of both.
	}
	err = errors.Join(err, out.Close(), fsys.Step("trim"))
	if err == nil {
		err = s.root.Rename(temporary, s.root, name, Replace)
	}
	if err != nil {
		_ = s.root.Unlink(temporary)
	}
	return err
}

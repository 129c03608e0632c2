package trash

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// An operation's folder may be this old before its journal has its first line.
const startGrace = time.Minute

// readRaw parses a journal. One that cannot be read counts as damaged, so that it costs nothing else.
func (s *Store) readRaw(id string) (*journal.Journal, error) {
	if !journal.IsOpID(id) {
		return nil, fmt.Errorf("%s: %w", id, ErrNotFound)
	}
	for {
		j, err := s.parseFile(id)
		_ = fsys.Step("read")
		if j == nil && err == nil {
			j, err = s.parsePacked(id)
		}
		if j == nil {
			j, err = s.withoutJournal(id, err)
		}
		if err != nil {
			return nil, err
		}
		j.Running = j.Running || !j.Ended && s.writerLives(j.Writer)
		if j.Ended || j.Running || j.Size < 0 {
			return j, nil
		}
		// Its process may have finished just now.
		if st, _ := s.root.Lstat(journal.FileName(id)); st.Size <= j.Size {
			return j, nil
		}
	}
}

// parseFile returns nil if the journal is missing, empty or cannot be opened.
func (s *Store) parseFile(id string) (*journal.Journal, error) {
	f, err := s.root.Open(journal.FileName(id), os.O_RDONLY, 0)
	if err != nil {
		return nil, fsys.IgnoreMissing(err)
	}
	defer f.Close()
	st, err := fsys.HandleOf(f).Stat()
	if err != nil || st.Size == 0 {
		return nil, err
	}
	j, err := journal.Parse(id, io.LimitReader(f, st.Size), s.dev)
	j.Size, j.Damaged = st.Size, j.Damaged || err != nil
	if j.Packed { // It has been amended since, or its files are on their way.
		for _, r := range j.Records {
			if r.Kept == journal.KeptNothing || !s.isInOwnFolder(r) {
				r.Flags |= journal.FlagPacked
			}
		}
	}
	return j, nil
}

func (s *Store) isInOwnFolder(r *journal.Record) bool {
	kept := fsys.Cursor{Root: s.root}
	defer kept.Reset()
	st, _ := kept.Lstat(r.KeptName().String())
	return st.Exists() && !st.IsDir()
}

// parsePacked returns nil if the journal is in no pack.
func (s *Store) parsePacked(id string) (*journal.Journal, error) {
	text, failure := s.packs.Read(id)
	if text == nil {
		return nil, failure
	}
	j, err := journal.Parse(id, bytes.NewReader(text), s.dev)
	j.Size, j.Packed, j.Damaged = int64(len(text)), true, j.Damaged || err != nil || failure != nil
	for _, r := range j.Records {
		r.Flags |= journal.FlagPacked
	}
	return j, nil
}

// withoutJournal tells an operation that is starting from one that has lost its journal.
func (s *Store) withoutJournal(id string, failure error) (*journal.Journal, error) {
	if fsys.IsOutOfDescriptors(failure) {
		return nil, failure
	}
	folder, _ := s.root.Lstat("ops/" + id)
	if !folder.IsDir() {
		return nil, fmt.Errorf("%s: %w", id, ErrNotFound)
	}
	j := &journal.Journal{ID: id, BySeq: map[int]*journal.Record{}, Start: folder.Mtime}
	if failure != nil {
		j.Size = -1 // so that it is neither read again nor put in the catalog
	}
	j.Running = failure == nil && time.Since(time.Unix(0, folder.Mtime)) < startGrace && s.anyWriterLives()
	j.Damaged = !j.Running
	return j, nil
}

// read gives a journal as it is to be understood: mended if it was cut short, and with its snapshots resolved.
func (v *view) read(id string) (*journal.Journal, error) {
	s := v.store
	j, err := s.readRaw(id)
	if err != nil {
		return nil, err
	}
	if j.Running {
		j.Damaged = false // a line may be half written
	} else if !j.Ended || j.Damaged {
		_ = s.amend(id, s.reconcile(j)...) // else they are found again next time
	}
	j.Resolve(func(path string) Stat {
		st, _ := v.lstat(live(path))
		return st
	})
	return j, nil
}

// opIDs looks at the packs last, since an operation is in one before its folder goes.
func (s *Store) opIDs() ([]string, error) {
	ids, err := s.looseIDs()
	if err != nil {
		return nil, err
	}
	packed, err := s.packs.IDs()
	isLoose := func(id string) bool { return isAmong(id, ids) }
	return append(ids, slices.DeleteFunc(packed, isLoose)...), err
}

func isAmong(id string, sorted []string) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

// looseIDs lists the operations that have a folder, in order.
func (s *Store) looseIDs() ([]string, error) {
	ids, err := s.root.Names("ops")
	if fsys.IsMissing(err) {
		return nil, s.refurnish()
	}
	return ids, fsys.PathError("read", s.path, err)
}

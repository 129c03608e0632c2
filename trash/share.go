package trash

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/contents"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

// Kept files with the same content become links to one object of the pool. The object is always a new copy, so
// no program can have it open. A file that has no twin stays the inode that it was, and comes back by a rename.

const (
	// A round looks at so many files, and swaps a batch of them each time that it takes the store's lock.
	filesPerRound = 20_000
	filesPerBatch = 2_000
	// A file over largeFile is read only once another has the same size.
	largeFile = 64 << 20
	// A file is compared with at most so many earlier ones.
	maxEarlier = 8
	// Attributes that would make a record longer than this stay on their file.
	maxXattrBytes = 16 << 10
)

// keptFile is a kept file that may be shared, as it was when it was read.
type keptFile struct {
	record *journal.Record
	stat   Stat
	hash   pool.Hash // zero if it has not been read
	xattrs []fsys.Xattr
}

func (f *keptFile) name() string { return f.record.KeptName().String() }

// key is what the index has of the file.
func (f *keptFile) key() uint64 {
	if f.stat.Size > largeFile {
		return uint64(f.stat.Size)
	}
	return binary.LittleEndian.Uint64(f.hash[:])
}

// sharer is one pass over the operations that have ended since the last.
type sharer struct {
	view  *view
	index *contents.Index
	pool  *pool.Pool
	saved Footprint
}

// shareContent reads without the store's lock, so that an undo does not wait for it.
func (s *Store) shareContent(ctx context.Context) (saved Footprint, err error) {
	index, err := contents.Open(s.root)
	if index == nil {
		return saved, err
	}
	defer index.Close()
	sh := sharer{view: s.read(), index: index}
	defer sh.close()
	due, err := sh.dueOperations()
	for len(due) > 0 && err == nil {
		count := 0
		for files := 0; count < len(due) && files < filesPerRound; count++ {
			files += due[count].Precious.Files + due[count].Disposable.Files
		}
		err, due = sh.round(ctx, due[:count]), due[count:]
	}
	return sh.saved, err
}

func (sh *sharer) close() {
	sh.view.close()
	if sh.pool != nil {
		sh.pool.Close()
	}
}

// dueOperations returns those that the index lacks, oldest first. On the way it rids the index of those that hold nothing any more.
func (sh *sharer) dueOperations() (due []*catalog.Entry, err error) {
	entries, err := sh.view.entries()
	if err != nil {
		return nil, err
	}
	holdsFiles := func(e *catalog.Entry) bool { return e != nil && e.Precious.Files+e.Disposable.Files > 0 }
	isNeeded := func(entry contents.Entry) bool { return holdsFiles(sh.view.byID[string(entry.Op[:])]) }
	seen, needed, needless := map[string]bool{}, 0, 0
	sh.index.Each(func(entry contents.Entry) {
		if entry.Seq == 0 {
			seen[entry.OpID()] = true
		}
		if isNeeded(entry) {
			needed++
		} else {
			needless++
		}
	})
	if needless > needed/2 {
		err = sh.index.Retain(isNeeded)
	}
	for _, e := range slices.Backward(entries) {
		if e.IsFinal() && holdsFiles(e) && !seen[e.ID] {
			due = append(due, e)
		}
	}
	return due, err
}

func (sh *sharer) round(ctx context.Context, ops []*catalog.Entry) error {
	byKey := map[uint64][]*keptFile{}
	var entries []contents.Entry
	for _, e := range ops {
		j, err := sh.view.journalOf(e)
		if err != nil {
			return err
		}
		for _, r := range j.Records {
			if err := ctx.Err(); err != nil {
				return err
			}
			if f := sh.candidate(r); f != nil {
				byKey[f.key()], entries = append(byKey[f.key()], f), append(entries, contents.NewEntry(e.ID, r.Seq, f.key()))
			}
		}
		entries = append(entries, contents.NewEntry(e.ID, 0, 0))
	}
	if len(byKey) > 0 {
		if err := sh.shareTwins(ctx, byKey); err != nil {
			return err
		}
	}
	return sh.index.Add(entries)
}

// candidate returns a record's kept file, or nil if that is shared already or a copy could not stand in for it.
func (sh *sharer) candidate(r *journal.Record) *keptFile {
	if !r.Stat.IsRegular() || r.Has(journal.FlagRecovered) {
		return nil
	}
	st, _ := sh.view.keptNow(r)
	if !st.IsRegular() || st.Nlink > 1 || st.Size != r.Stat.Size {
		return nil
	}
	// The record has to say all that is lost with the file's own inode. A hard link may have to be linked again.
	wasMovedIn := r.Kind == journal.KindRemove && !r.Has(journal.FlagObserved)
	if wasMovedIn && (r.Stat.Nlink > 1 || !fsys.SameAttrs(st, r.Stat) || !fsys.CanRemake(st)) {
		return nil
	}
	f := &keptFile{record: r, stat: st}
	if st.Size <= largeFile && !sh.read(f) {
		return nil
	}
	return f
}

// read fills in the hash and the attributes, and reports whether the file can be shared.
func (sh *sharer) read(f *keptFile) bool {
	if f.hash != (pool.Hash{}) {
		return true
	}
	err := sh.withOpen(f, func(h fsys.Handle) (err error) {
		f.xattrs = h.Xattrs()
		size := 0
		for _, x := range f.xattrs {
			size += len(x.Value)
		}
		if size <= maxXattrBytes && h.IsOnlyUser() {
			f.hash, err = pool.HashOf(h)
		}
		return err
	})
	return err == nil && f.hash != pool.Hash{}
}

func (sh *sharer) withOpen(f *keptFile, fn func(fsys.Handle) error) error {
	parent, name, err := sh.view.kept.At(f.name())
	if err != nil {
		return err
	}
	file, err := parent.Open(name, os.O_RDONLY|fsys.NoAtime, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return fn(fsys.HandleOf(file))
}

// shareTwins shares those of the new files that equal each other, an earlier one or an object.
func (sh *sharer) shareTwins(ctx context.Context, byKey map[uint64][]*keptFile) (err error) {
	if sh.pool == nil {
		sh.pool, err = pool.Open(sh.view.store.sharingPlace())
		if err != nil {
			return err
		}
	}
	byHash := sh.withEarlier(byKey)
	var twins []*keptFile
	for hash, files := range byHash {
		if len(files) > 1 || sh.pool.Has(hash, files[0].stat.Size) {
			twins = append(twins, files...)
		}
	}
	for batch := range slices.Chunk(twins, filesPerBatch) {
		if err := sh.shareBatch(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// withEarlier adds the files that the index suggests, and sorts all by their content.
func (sh *sharer) withEarlier(byKey map[uint64][]*keptFile) map[pool.Hash][]*keptFile {
	suggested := map[uint64][]contents.Entry{}
	sh.index.Each(func(entry contents.Entry) {
		if files := byKey[entry.Key]; entry.Seq != 0 && len(files) > 0 {
			latest := suggested[entry.Key]
			suggested[entry.Key] = append(latest[max(len(latest)-maxEarlier+1, 0):], entry)
		}
	})
	byOp := map[string][]int{}
	for key, entries := range suggested {
		for _, entry := range entries {
			if first := byKey[key][0]; !sh.pool.Has(first.hash, first.stat.Size) {
				byOp[entry.OpID()] = append(byOp[entry.OpID()], int(entry.Seq))
			}
		}
	}
	for id, seqs := range byOp {
		for _, f := range sh.candidatesIn(id, seqs) {
			byKey[f.key()] = append(byKey[f.key()], f)
		}
	}
	byHash := map[pool.Hash][]*keptFile{}
	for key, files := range byKey {
		for _, f := range files {
			isLoneLarge := f.stat.Size > largeFile && len(files) == 1 && suggested[key] == nil
			if !isLoneLarge && sh.read(f) {
				byHash[f.hash] = append(byHash[f.hash], f)
			}
		}
	}
	return byHash
}

func (sh *sharer) candidatesIn(op string, seqs []int) (files []*keptFile) {
	j, err := sh.view.journal(op)
	if err != nil {
		return nil
	}
	slices.Sort(seqs)
	for _, seq := range slices.Compact(seqs) {
		if r := j.BySeq[seq]; r != nil {
			if f := sh.candidate(r); f != nil {
				files = append(files, f)
			}
		}
	}
	return files
}

// shareBatch puts the objects and the records on the disk before any file loses its own inode.
func (sh *sharer) shareBatch(ctx context.Context, files []*keptFile) error {
	session, err := sh.pool.Begin()
	if err != nil {
		return err
	}
	defer session.Close()
	added := map[pool.Hash]bool{}
	for _, f := range files {
		if added[f.hash] || session.Has(f.hash, f.stat.Size) {
			continue
		}
		added[f.hash] = true
		sh.saved = sh.saved.minus(estimateOf(Tally{Files: 1, Bytes: f.stat.Size}))
		err := sh.withOpen(f, func(h fsys.Handle) error {
			_, err := session.Add(h, f.stat.Size, func() bool { return ctx.Err() != nil })
			return err
		})
		if err != nil && !fsys.IsMissing(err) && !pool.HasShrunk(err) {
			return err
		}
	}
	if err := session.Commit(); err != nil {
		return err
	}
	return sh.swap(ctx, session, files)
}

func (sh *sharer) swap(ctx context.Context, session *pool.Session, files []*keptFile) error {
	s := sh.view.store
	unlock, err := s.lock(ctx, roomPatience)
	if err != nil {
		return err
	}
	defer unlock()
	sh.view.close() // a folder that it has open may have been removed or moved meanwhile
	all := len(files)
	files = slices.DeleteFunc(files, func(f *keptFile) bool { return !sh.isUnchanged(f) || !session.Has(f.hash, f.stat.Size) })
	if len(files) < all {
		s.expectSweep() // an object may have been made for a file that has just been purged
	}
	if err := s.noteShared(files); err != nil {
		return err
	}
	for _, f := range files {
		parent, name, err := sh.view.kept.At(f.name())
		if err := errors.Join(err, fsys.Step("share")); err != nil {
			return err
		}
		if err := session.Share(f.hash, parent, name); err != nil {
			return err
		}
		sh.saved.add(estimateOf(Tally{Files: 1, Bytes: f.stat.Size}))
	}
	return nil
}

func (sh *sharer) isUnchanged(f *keptFile) bool {
	now, _ := sh.view.kept.Lstat(f.name())
	return now.Inode() == f.stat.Inode() && now.Ctime == f.stat.Ctime && now.Nlink == 1 && fsys.SameContent(now, f.stat)
}

// noteShared journals the files' extended attributes. It syncs the journals, which alone will have their modes and times.
func (s *Store) noteShared(files []*keptFile) error {
	notes := map[string][]journal.Record{}
	for _, f := range files {
		id := f.record.Journal.ID
		notes[id] = append(notes[id], journal.Record{Kind: journal.KindShared, Seq: f.record.Seq, Details: &journal.Details{Xattrs: f.xattrs}})
	}
	var journals []string
	for _, id := range slices.Sorted(maps.Keys(notes)) {
		if err := s.amend(id, slices.DeleteFunc(notes[id], func(r journal.Record) bool { return len(r.Xattrs) == 0 })...); err != nil {
			return err
		}
		journals = append(journals, journal.FileName(id))
	}
	return s.syncWithFolders(journals)
}

package trash

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A folder of its own costs an operation three inodes and more, which dwarfs a small edit. So the journal of an older,
// small operation goes into a pack, and its kept files into one tree that all packed operations share. They stay plain files.
//
// The journal gets a record `packed`, then the files move, then the pack is written and the folder goes. Until then
// the journal in the folder is the one that counts, and a reader looks for each file in both places.

const (
	// An operation keeps its folder for a day, or until newestLoose others have followed.
	looseFor    = 24 * time.Hour
	newestLoose = 128
	// One with more kept files keeps it for good, so that `cp -r` rescues them together.
	mostPackedFiles = 16
	// Such an operation is slimmed in its folder if it made more disposable changes than this.
	mostDisposableChanges = 256
	// The store's lock is held for so many operations at a time.
	packedAtOnce = 512
)

// pack packs and slims the operations that are due, and returns about what that saved. Without limits, it only puts back
// those that were taken out of their pack to be amended.
func (s *Store) pack(ctx context.Context, l *Limits) (saved Footprint, err error) {
	v := s.read()
	defer v.close()
	due, err := v.dueForPacking(l)
	for batch := range slices.Chunk(due, packedAtOnce) {
		if err == nil {
			err = s.packBatch(ctx, batch, &saved)
		}
		err = errors.Join(err, ctx.Err())
	}
	return saved, err
}

func (v *view) dueForPacking(l *Limits) (due []*catalog.Entry, err error) {
	s := v.store
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	loose, err := s.looseIDs()
	packed, failure := s.packs.IDs()
	slices.Sort(packed)
	now := s.Now()
	for i, e := range slices.Backward(entries) {
		if !isAmong(e.ID, loose) || !e.IsFinal() || e.Interrupted || e.Damaged {
			continue
		}
		if isAmong(e.ID, packed) || l != nil && isRipe(e, now.Sub(e.End), i, l.DisposableAge) {
			due = append(due, e)
		}
	}
	return due, errors.Join(err, failure)
}

// isRipe reports whether to pack or slim an operation of some age, which so many others have followed.
func isRipe(e *catalog.Entry, age time.Duration, followers int, disposableAge time.Duration) bool {
	hasExpired := disposableAge > 0 && age > disposableAge
	isOld := hasExpired || age > looseFor || followers >= newestLoose
	// Its disposable changes can be undone until they expire, and are left out afterwards.
	isSettled := e.Disposable.Files == 0 && (e.DisposableChanges == 0 || hasExpired)
	isWorthIt := e.Precious.Files <= mostPackedFiles || e.DisposableChanges > mostDisposableChanges
	return isOld && isSettled && isWorthIt
}

// packer packs operations while it holds the store's lock.
type packer struct {
	view     *view
	linked   map[string]bool // operations with kept hard links, which are listed by their place
	hasDelta func(fsys.Inode) bool
}

func (s *Store) packBatch(ctx context.Context, due []*catalog.Entry, saved *Footprint) error {
	v, done, err := s.readLocked(ctx, roomPatience)
	if err != nil {
		return err
	}
	defer done()
	p := packer{view: v, linked: map[string]bool{}, hasDelta: v.deltaFinder()}
	for _, link := range s.linked.under("ops") {
		p.linked[link.op()] = true
	}
	var chosen []*journal.Journal
	for _, e := range due {
		j, err := s.readRaw(e.ID)
		if isNotFound(err) || err == nil && j.Damaged {
			continue
		} else if err != nil {
			return err
		}
		if own, _ := s.root.Lstat(journal.FileName(e.ID)); !own.Exists() {
			_ = s.root.Rmdir("ops/" + e.ID) // It is packed, and only a kill has left this.
		} else if p.canPack(j) {
			chosen = append(chosen, j)
			saved.add(Footprint{j.Size + inodesPerOperation*fsys.BlockSize, inodesPerOperation})
		} else if err := p.slimInPlace(j); err != nil {
			return err
		}
	}
	return p.packAll(chosen)
}

// canPack makes sure that the operation's folder holds nothing that its records do not account for.
func (p *packer) canPack(j *journal.Journal) bool {
	if p.linked[j.ID] {
		return false
	}
	if other, _ := p.view.store.packs.Read(j.ID); other != nil && !j.Packed {
		return false // an earlier operation had the same id
	}
	held := map[string]bool{}
	for _, r := range j.Records {
		if r.Kind != journal.KindVoid && r.Held().Files > 0 {
			if r.Has(journal.FlagTree) {
				return false
			}
			held[r.KeptName().String()] = true
		}
	}
	if len(held) > mostPackedFiles && !j.Packed {
		return false
	}
	isAccountedFor := func(name string, st Stat, err error) error {
		if !st.IsDir() && !held[name] {
			return ErrOccupied
		}
		return err
	}
	top := "ops/" + j.ID
	return errors.Join(p.view.kept.Visit(top+"/files", isAccountedFor), p.view.kept.Visit(top+"/extra", isAccountedFor)) == nil
}

func (p *packer) packAll(chosen []*journal.Journal) error {
	if len(chosen) == 0 {
		return nil
	}
	s := p.view.store
	if err := errors.Join(fsys.IgnoreExisting(s.root.Mkdir(journal.PackedFolder, 0o700)), s.markPacked(chosen)); err != nil {
		return err
	}
	texts, sizes := map[string][]byte{}, map[string]int64{}
	var moved []string
	for _, j := range chosen {
		names, err := p.moveFiles(j)
		if err != nil {
			return err
		}
		text, err := s.root.ReadFile(journal.FileName(j.ID))
		if err != nil {
			return err
		}
		texts[j.ID], sizes[j.ID], moved = p.slim(j, text), int64(len(text)), append(moved, names...)
	}
	if err := s.syncWithFolders(moved); err != nil {
		return err
	}
	if err := s.packs.Update(texts); err != nil {
		return err
	}
	for id, size := range sizes {
		// One that has just got a note keeps its folder until the next time.
		if st, _ := s.root.Lstat(journal.FileName(id)); st.Size == size {
			if err := errors.Join(fsys.Step("packed"), p.view.erase(id)); err != nil {
				return err
			}
		}
		s.withdraw(id)
	}
	return nil
}

func (s *Store) markPacked(chosen []*journal.Journal) error {
	var journals []string
	for _, j := range chosen {
		journals = append(journals, journal.FileName(j.ID))
		if j.Packed {
			continue
		}
		mark := s.encode(nil, &journal.Record{Kind: journal.KindPacked})
		if err := s.root.Write(journal.FileName(j.ID), os.O_APPEND, mark); err != nil {
			return err
		}
	}
	return s.syncWithFolders(journals)
}

// moveFiles returns the folders that have gained a name.
func (p *packer) moveFiles(j *journal.Journal) (folders []string, err error) {
	to := fsys.Cursor{Root: p.view.store.root}
	defer to.Reset()
	for _, r := range j.Records {
		if r.Kind == journal.KindVoid || r.Held().Files == 0 || r.Has(journal.FlagPacked) {
			continue
		}
		from := r.KeptName().String()
		r.Flags |= journal.FlagPacked
		name := r.KeptName().String()
		if st, _ := p.view.kept.Lstat(from); !st.Exists() || st.IsDir() {
			continue
		}
		if err := p.moveFile(r, from, &to, name); err != nil {
			return nil, fsys.PathError("pack", r.Path, err)
		}
		folder, _ := subpath.Split(name)
		folders = append(folders, folder)
	}
	return folders, nil
}

func (p *packer) moveFile(r *journal.Record, from string, to *fsys.Cursor, name string) error {
	// A write through a descriptor that is still open replaces the kept name first, under this lock.
	files := &p.view.store.files
	defer files.release(files.hold(r.Subject()))
	folder, base, err := to.MakeParents(name)
	if err != nil {
		return err
	}
	parent, last, err := p.view.kept.At(from)
	if err := errors.Join(err, fsys.Step("move")); err != nil {
		return err
	}
	return parent.Rename(last, folder, base, NoReplace)
}

// followPacking returns where a kept file is now.
func (s *Store) followPacking(kept journal.KeptName) journal.KeptName {
	c := fsys.Cursor{Root: s.root}
	defer c.Reset()
	packed := kept
	packed.Packed = true
	if st, _ := c.Lstat(packed.String()); st.Exists() {
		return packed
	}
	return kept
}

// unpack gives a packed journal a folder again, so that it can be amended. Its files stay where they are.
func (s *Store) unpack(id string) error {
	if st, _ := s.root.Lstat(journal.FileName(id)); st.Exists() {
		return nil
	}
	text, err := s.packs.Read(id)
	if text == nil {
		return err
	}
	temporary := journal.FileName(id) + "." + journal.NewID()
	err = fsys.IgnoreExisting(s.root.Mkdir("ops/"+id, 0o700))
	if err == nil {
		// The mark may be what a damaged pack has lost.
		err = s.root.Write(temporary, os.O_CREATE|os.O_EXCL, s.encode(text, &journal.Record{Kind: journal.KindPacked}))
	}
	if err == nil {
		err = s.root.WriteOutCopy(temporary)
	}
	if err == nil {
		err = fsys.IgnoreExisting(s.root.Rename(temporary, s.root, journal.FileName(id), NoReplace))
	}
	_ = s.root.Unlink(temporary)
	if err != nil {
		_ = s.root.Rmdir("ops/" + id)
	}
	return err
}

// pruneAbove removes the folders that a packed file has left empty.
func (v *view) pruneAbove(name string) {
	defer v.kept.Reset()
	for name, _ = subpath.Split(name); name != journal.PackedFolder; name, _ = subpath.Split(name) {
		if parent, base, err := v.kept.At(name); err != nil || parent.Rmdir(base) != nil {
			return
		}
	}
}

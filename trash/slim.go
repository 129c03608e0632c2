package trash

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// An install that also changed one precious file has tens of thousands of records, and stays in the history for that file.
// Once its disposable content has expired, the records about disposable and temporary files are left out.

// slim returns a journal's text without the records that have nothing left to say.
func (p *packer) slim(j *journal.Journal, text []byte) []byte {
	needless := p.needlessRecords(j)
	slimmed, isMarked := make([]byte, 0, len(text)), false
	for line := range bytes.SplitSeq(text, []byte{'\n'}) {
		r, isSound := journal.ParseRecord(line, p.view.store.dev)
		isRun := r.Kind == journal.KindGone && r.Following > 0
		if !isSound || needless[r.Seq] && !isRun || r.Kind == journal.KindPacked && isMarked {
			continue
		}
		isMarked = isMarked || r.Kind == journal.KindPacked
		slimmed = append(append(slimmed, '\n'), line...)
	}
	return slimmed
}

// slimInPlace is for an operation that keeps its folder.
func (p *packer) slimInPlace(j *journal.Journal) error {
	s := p.view.store
	text, err := s.root.ReadFile(journal.FileName(j.ID))
	if err != nil {
		return fsys.IgnoreMissing(err)
	}
	slimmed := p.slim(j, text)
	if len(slimmed) > len(text)-fsys.BlockSize {
		return nil
	}
	s.withdraw(j.ID) // in case this process dies before the second
	defer s.withdraw(j.ID)
	return s.root.ReplaceFile(journal.FileName(j.ID), slimmed)
}

// needlessRecords returns their numbers. An undo of what stays must still find its folders, and be able to empty those that it removes.
func (p *packer) needlessRecords(j *journal.Journal) map[int]bool {
	if slices.ContainsFunc(j.FolderMoves(), func(r *journal.Record) bool { return r.Class() == Precious && r.Kind != journal.KindRemove }) {
		return nil // a path does not mean one place throughout
	}
	spent := map[fsys.Inode]bool{}
	used, made := map[string]bool{}, map[string]bool{}
	for _, r := range j.Records {
		if r.Kind == journal.KindFolder || r.Kind == journal.KindVoid {
			continue
		}
		if _, known := spent[r.Subject()]; !known {
			spent[r.Subject()] = p.isSpent(j.About(r.Subject()))
		}
		if spent[r.Subject()] {
			continue
		}
		for _, path := range []string{r.Path, r.To} {
			for ; path != "" && !used[path]; path, _ = subpath.Split(path) {
				used[path] = true
			}
		}
		made[r.Path] = made[r.Path] || r.Outcome().IsDir() && (r.Kind == journal.KindCreate || !r.Stat.Exists())
	}
	for _, r := range j.Records {
		parent, _ := subpath.Split(r.Path)
		newParent, _ := subpath.Split(r.To)
		if r.Kind != journal.KindFolder && (used[r.Path] || used[r.To] || made[parent] || r.To != "" && made[newParent]) {
			spent[r.Subject()] = false
		}
	}
	needless, heldNeedless := map[int]bool{}, map[string]bool{}
	for seq, r := range j.BySeq {
		if r.Kind == journal.KindFolder || r.Kind != journal.KindVoid && !spent[r.Subject()] {
			continue
		}
		parent, _ := subpath.Split(r.Path)
		newParent, _ := subpath.Split(cmp.Or(r.To, r.Path))
		needless[seq], heldNeedless[parent], heldNeedless[newParent] = true, true, true
	}
	for seq, r := range j.BySeq {
		if r.Kind == journal.KindFolder {
			needless[seq] = heldNeedless[r.Path] && !used[r.Path]
		}
	}
	return needless
}

// isSpent reports whether an inode's records hold nothing, and are about a disposable or a temporary file.
func (p *packer) isSpent(records []*journal.Record) bool {
	if len(records) == 0 {
		return false
	}
	const needed = journal.FlagRefresh | journal.FlagFolded | journal.FlagRestored
	first, last := records[0], records[len(records)-1]
	isNew := first.Kind == journal.KindCreate && !first.Stat.Exists()
	isTemporary := isNew && last.Kind == journal.KindRemove && last.Stat.Nlink == 1 && last.KeptClass() == Disposable
	for _, r := range records {
		holds := r.Held().Files > 0 || r.IsDelta() && !r.Gone
		continuesAnother := r.Kind == journal.KindExchange || r.Other.Exists() && p.hasDelta(r.Other.Inode())
		if holds || continuesAnother || r.Has(needed) || r.Class() == Precious && !isTemporary {
			return false
		}
	}
	return isNew || !p.hasDelta(first.Subject())
}

// deltaFinder returns a test for whether some version is built from an inode. It reads their journals on first use.
func (v *view) deltaFinder() func(fsys.Inode) bool {
	find := sync.OnceValues(func() (map[fsys.Inode]int64, error) {
		if _, err := v.entries(); err != nil {
			return nil, err
		}
		return v.newPurger().oldestDeltas()
	})
	return func(key fsys.Inode) bool {
		oldest, err := find()
		return err != nil || oldest[key] != 0
	}
}

package trash

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// recoveredFrom is where the numbers of recovered records begin, past any that a torn line may have had.
const recoveredFrom = 1 << 30

// reconcile compares the journal of an operation that was cut short or damaged with its folder, and returns what to add.
func (s *Store) reconcile(j *journal.Journal) (amendments []journal.Record) {
	kept := &fsys.Cursor{Root: s.root}
	defer kept.Reset()
	known := map[string]bool{}
	for _, r := range j.Records {
		if !r.KeptWhole() {
			continue
		}
		name := r.KeptName().String()
		known[name] = true
		st, err := kept.Lstat(name)
		switch {
		case r.Kind == journal.KindVoid:
		case err == nil && !st.Exists():
			r.Gone = true
		case isTornCopy(kept, r, st):
			// Either the change did not reach the disk, or the old content never had.
			amendments = append(amendments, voided(r))
		}
	}
	amendments = append(amendments, s.voidUnfinishedSwaps(kept, j)...)
	amendments = append(amendments, adoptOrphans(kept, j, known)...)
	s.relistLinks(kept, j)
	return amendments
}

// voided voids a record that has been read, and returns the amendment that says so.
func voided(r *journal.Record) journal.Record {
	r.Kind = journal.KindVoid
	return journal.Record{Kind: journal.KindVoid, Seq: r.Seq}
}

// adoptOrphans makes records for the kept files that have none, so that they are never dropped unseen.
func adoptOrphans(kept *fsys.Cursor, j *journal.Journal, known map[string]bool) (found []journal.Record) {
	next := recoveredFrom
	for _, r := range j.Records {
		next = max(next, r.Seq+1)
	}
	for _, area := range []string{"files", "extra"} {
		top := "ops/" + j.ID + "/" + area
		_ = kept.Visit(top, func(name string, st Stat, err error) error {
			if err != nil || st.IsDir() || fsys.LooksIncomplete(st) || mayHaveLostItsData(st) || subpath.Covers(known, name) {
				return nil
			}
			r := orphan(area, name[len(top)+1:], next, st)
			if j.BySeq[r.Seq] != nil {
				r = orphan("", name[len(top)+1:], next, st)
			}
			r.Journal, r.Time = j, max(r.Time, j.Last+1)
			if r.KeptName().String() == name {
				found, next = append(found, r), next+1
				j.Add(r)
			}
			return nil
		})
	}
	return found
}

// mayHaveLostItsData reports whether a kept file is empty, and was written so shortly before it was kept that the kernel need not have written it out.
func mayHaveLostItsData(st Stat) bool {
	return st.IsRegular() && st.Size == 0 && st.Ctime-st.Mtime < int64(time.Minute)
}

// relistLinks makes sure that the kept files that have another name are listed as such.
func (s *Store) relistLinks(kept *fsys.Cursor, j *journal.Journal) {
	for _, r := range j.Records {
		if r.Kind != journal.KindRemove || r.Gone || !r.KeptWhole() || r.Stat.Nlink < 2 || !r.Stat.IsRegular() {
			continue
		}
		link := keptLink{r.Subject(), r.KeptName().String(), r.Class()}
		listed, _ := s.linked.of(link.key)
		if st, _ := kept.Lstat(link.name); st.Inode() == link.key && !slices.Contains(listed, link) {
			s.report("list a kept hard link", s.linked.add(link))
		}
	}
}

// orphan makes the record that a kept file's name implies.
func orphan(area, name string, seq int, st Stat) journal.Record {
	// A ctime lags by up to a tick of the kernel's clock, and the removal must sort after the file's last change.
	removed := st.Ctime + int64(10*time.Millisecond)
	r := journal.Record{Kind: journal.KindRemove, Seq: seq, Time: removed, Path: name, Stat: st, Kept: journal.KeptPlain, Flags: journal.FlagRecovered, Details: journal.NoDetails}
	if n, err := strconv.Atoi(name); area == "extra" && err == nil {
		r.Seq, r.Kept, r.Path = n, journal.KeptExtra, "recovered-"+name
	}
	if i := strings.LastIndex(name, ".~"); area == "files" && i > 0 {
		if n, err := strconv.Atoi(strings.TrimSuffix(name[i+2:], "~")); err == nil && strings.HasSuffix(name, "~") {
			r.Seq, r.Kept, r.Path = n, journal.KeptNumbered, name[:i]
		}
	}
	return r
}

// voidUnfinishedSwaps mends the journal of a process that was killed in the middle of a rename over a file.
func (s *Store) voidUnfinishedSwaps(kept *fsys.Cursor, j *journal.Journal) (amendments []journal.Record) {
	if j.Ended {
		return nil
	}
	for i := 1; i < len(j.Records); i++ {
		old, arrival := j.Records[i-1], j.Records[i]
		if old.Kind != journal.KindRemove || !old.Has(journal.FlagReplaced) || !old.KeptWhole() {
			continue
		}
		name := old.KeptName().String()
		st, _ := kept.Lstat(name)
		linkedOld := st.Inode() == old.Subject() && old.Stat.Nlink == 1
		linkedNew := st.Inode() == arrival.Subject()
		switch {
		case st.Nlink > 1 && (linkedNew || linkedOld && s.stillAt(old.Path, old.Subject())):
			if kept.RemoveAll(name) == nil {
				amendments = append(amendments, voided(old), voided(arrival))
			}
		case arrival.Kind == journal.KindRename && s.hasBothNames(arrival):
			amendments = append(amendments, voided(arrival))
			arrival.Kind = journal.KindLink
			amendments = append(amendments, *arrival)
		}
	}
	return amendments
}

// hasBothNames reports whether a rename, the last thing done to its file, left the first name in place.
func (s *Store) hasBothNames(rename *journal.Record) bool {
	file := rename.Subject()
	return s.stillAt(rename.Path, file) && s.stillAt(rename.To, file) && !slices.ContainsFunc(rename.Journal.Records, func(r *journal.Record) bool {
		return r.Seq > rename.Seq && r.Subject() == file
	})
}

func (s *Store) stillAt(path string, file fsys.Inode) bool {
	root, err := s.openSource()
	if err != nil {
		return false
	}
	source := fsys.Cursor{Root: root}
	defer source.Reset()
	st, _ := source.Lstat(path)
	return st.Inode() == file
}

package trash

import (
	"slices"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// What a summary holds at most.
const (
	maxPaths = 5
	maxNotes = 20
)

func summarise(j *journal.Journal) *catalog.Entry {
	e := &catalog.Entry{Size: j.Size, LastChange: j.Last, Marks: j.Marks, Forced: j.Forced, Routine: j.Routine, Unsettled: j.Unsettled, Filter: catalog.NewFilter(j), Grams: catalog.NewGrams(j)}
	e.Operation = Operation{
		ID: j.ID, Info: j.Info, Kind: j.Kind, Start: time.Unix(0, j.Start), End: time.Unix(0, max(j.Start, j.Last)),
		Notes: j.Notes[max(len(j.Notes)-maxNotes, 0):], Running: j.Running, Interrupted: !j.Ended && !j.Running, Damaged: j.Damaged,
	}
	if n := len(j.Notes); n > 0 && j.Last == 0 {
		e.End = j.Notes[n-1].Time
	}
	e.Position, e.Ahead = max(e.End.UnixNano(), j.Start), j.Ahead
	if len(j.Records) > 0 {
		e.FirstCommand = j.Records[0].Command
	}
	for _, r := range j.Records {
		if r.KeptClass() == Disposable {
			e.Disposable.Add(r.Held())
		} else {
			e.Precious.Add(r.Held())
		}
		if r.IsDelta() && !r.Gone {
			e.Deltas++
		}
		if _, name := subpath.Split(r.Path); r.IsItem() && (wouldBeMissed(r) || name == ".git") {
			e.Missed++
		}
	}
	countChanges(e, changesOf(j))
	return e
}

func countChanges(e *catalog.Entry, changes []Change) {
	var createdFolders int
	var deleted, others []string
	for i := range changes {
		c := &changes[i]
		e.ExplicitDelete = e.ExplicitDelete || c.first != nil && c.first.Has(journal.FlagExplicit)
		if c.Class == Disposable {
			e.DisposableChanges++
			continue
		}
		switch c.Kind {
		case ChangeDeleted:
			e.Deleted.Add(c.files)
		case ChangeCreated:
			e.Created.Add(c.files)
			createdFolders++
		case ChangeRenamed:
			e.Renamed.Add(Tally{Files: 1, Bytes: c.files.Bytes})
		default:
			e.Changed.Add(Tally{Files: 1, Bytes: c.files.Bytes})
		}
		if c.Kind == ChangeDeleted {
			deleted = append(deleted, c.Path)
		} else {
			others = append(others, c.Path)
		}
	}
	if e.Deleted.Files == 0 {
		e.Deleted.Files = len(deleted)
	}
	if e.Created.Files == 0 {
		e.Created.Files = createdFolders
	}
	slices.Sort(deleted)
	slices.Sort(others)
	// Only the first few are kept, and git's own files say the least.
	all := slices.Concat(deleted, others)
	for _, path := range slices.Concat(slices.DeleteFunc(slices.Clone(all), inGit), all) {
		e.Paths = addPath(e.Paths, path)
	}
}

// addPath lets a folder stand for what is in it.
func addPath(paths []string, path string) []string {
	standsFor := func(earlier string) bool { return earlier != "." && subpath.Within(path, earlier) }
	if len(paths) == maxPaths || slices.ContainsFunc(paths, standsFor) {
		return paths
	}
	return append(paths, path)
}

// The summaries of the latest mostSummed journals that are open, or have over largeJournal records, stay in memory.
const mostSummed, largeJournal = 8, 256

// summed is the summary of such a journal, for as long as that has the same size and its process lives or not.
type summed struct {
	catalog.Entry
	writer string
}

// summary spares the several calls behind one command, or one round of upkeep, from each going through the journals that are not in the catalog yet.
func (v *view) summary(id string) (*catalog.Entry, error) {
	s := v.store
	for i := range s.summed {
		known := s.summed[i].Load()
		if known == nil || known.ID != id {
			continue
		}
		if st, _ := s.root.Lstat(journal.FileName(id)); st.Size == known.Size && (!known.Running || s.writerLives(known.writer)) {
			return new(known.Entry), nil
		}
	}
	j, err := v.journal(id)
	if err != nil {
		return nil, err
	}
	e := summarise(j)
	if (j.Running || len(j.Records) > largeJournal) && !j.Unsettled {
		s.summed[s.lastSummed.Add(1)%mostSummed].Store(&summed{*e, j.Writer})
	}
	return e, nil
}

// finalSummaries returns the entries of those operations that can go in the catalog.
func (s *Store) finalSummaries(ids map[string]struct{}) (entries []*catalog.Entry) {
	v := s.newView()
	defer v.close()
	for id := range ids {
		if e, err := v.summary(id); err == nil && e.IsFinal() {
			entries = append(entries, e)
		}
		clear(v.journals)
	}
	return entries
}

// compactCatalog rewrites the catalog once a third of it is out of date.
func (v *view) compactCatalog() {
	if v.lines < 32+len(v.all)*3/2 || v.store.root.Unlink(catalog.FileName) != nil {
		return
	}
	catalog.Publish(v.store.root, slices.DeleteFunc(slices.Clone(v.all), func(e *catalog.Entry) bool { return !e.IsFinal() }))
}

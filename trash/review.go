package trash

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// The reasons for which a [Reviewer] makes kept content disposable.
const (
	ReasonBuilt = "built"
	// ReasonGitHolds also means that an undo cannot do without the content: half a checkout is worse than none.
	ReasonGitHolds = "git-holds"
)

const (
	progressName = "reviewed"
	memoryName   = "built"
)

// Reviewer decides which precious content is disposable after all, once the change has been answered.
type Reviewer interface {
	// Recall comes first, with what Memory returned last.
	Recall(memory []byte)
	// Learn sees each operation, oldest first, before any is judged. It may see one again.
	Learn(Work)
	Judge(Work) Verdict
	// Superseded returns the ids of earlier items that later versions have made disposable.
	Superseded() []string
	// Memory returns nil if it has not changed.
	Memory() []byte
}

// Work is an operation under review.
type Work struct {
	Op string
	Info
	// Observed means that its changes were found by comparison, and so have no author.
	Observed bool
	Written  []Written
}

// Written is a file or link as one author left it.
type Written struct {
	Path, Author string
	// Stat has no Ctime where that is not on record. Before is zero for a new file.
	Stat, Before Stat
	Partial      bool // some of what was there before may be left in it
}

// Verdict answers for the parts of one operation.
type Verdict struct {
	// Reason returns why what was kept is disposable, or "".
	Reason func(Replaced) string
	// Routine reports whether nobody would take a change back once its content has expired.
	// An operation that made no others then leaves the history.
	Routine func(Touched) bool
}

// Replaced is a precious file or link that was kept. Author is who replaced it.
type Replaced struct {
	ID, Path, Author string
	Stat             Stat
	Deleted          bool
	Open             func() (*Content, error)
}

// Touched is a precious path that was changed in any way.
type Touched struct {
	Path, Author   string
	IsDir, Removed bool
}

// reviewProgress says which operations have been reviewed: those up to a position in the sequence, but for the unfinished.
type reviewProgress struct {
	Position   int64
	Unfinished []string
}

// Review shows reviewer what has happened since the last review.
func (s *Store) Review(ctx context.Context, reviewer Reviewer) error {
	return s.ReviewAtMost(ctx, reviewer, math.MaxInt64)
}

// ReviewAtMost is Review for a caller that is in a hurry. It does nothing if the journals that are due have more than so many bytes.
func (s *Store) ReviewAtMost(ctx context.Context, reviewer Reviewer, mostBytes int64) error {
	// With nothing to do, it need not wait for the lock.
	first := s.read()
	due, _, err := first.dueForReview()
	first.close()
	for _, e := range due {
		mostBytes -= e.Size
	}
	if err != nil || len(due) == 0 || mostBytes < 0 {
		return err
	}
	v, done, err := s.readLocked(ctx, patience)
	if err != nil {
		return err
	}
	defer done()
	due, progress, err := v.dueForReview()
	if err != nil || len(due) == 0 {
		return err
	}
	reviewer.Recall(s.ReviewersMemory())
	learn := func(j *journal.Journal) error { reviewer.Learn(workOf(j)); return nil }
	judge := func(j *journal.Journal) error { return v.judge(j, reviewer.Judge(workOf(j))) }
	for _, step := range []func(*journal.Journal) error{learn, judge} {
		for _, e := range slices.Backward(due) {
			j, err := v.journalOf(e)
			if err == nil {
				err = errors.Join(step(j), ctx.Err())
			}
			if err != nil {
				return fsys.IgnoreFull(err)
			}
		}
	}
	for _, text := range reviewer.Superseded() {
		if id, ok := journal.ParseID(text); ok {
			s.report("demote an old version", fsys.IgnoreFull(ignoreNotFound(s.amend(id.Op, journal.Record{Kind: journal.KindDemote, Seq: id.Seq}))))
		}
	}
	return fsys.IgnoreFull(s.noteReviewed(progress, reviewer.Memory()))
}

// ReviewersMemory returns what the last review left for the next, or nil.
func (s *Store) ReviewersMemory() []byte {
	memory, _ := s.root.ReadFile(memoryName)
	return memory
}

// StateOf returns a path of the source as a record would have it, or zeros.
func (s *Store) StateOf(path string) Stat {
	v := s.newView()
	defer v.close()
	st, _ := v.lstat(live(path))
	return st
}

// dueForReview returns operations, newest first, and the progress once they are done.
func (v *view) dueForReview() (due []*catalog.Entry, next reviewProgress, err error) {
	var last reviewProgress
	text, _ := v.store.root.ReadFile(progressName)
	_ = json.Unmarshal(text, &last) // Without it, all is reviewed again.
	entries, err := v.entries()
	next.Position = last.Position
	for _, e := range entries {
		if e.Position <= last.Position && e.IsFinal() && !slices.Contains(last.Unfinished, e.ID) {
			continue
		}
		if e.IsFinal() {
			next.Position = max(next.Position, e.Position)
		} else {
			next.Unfinished = append(next.Unfinished, e.ID)
		}
		if e.Kind == KindCommand && !e.Unsettled {
			due = append(due, e)
		}
	}
	return due, next, err
}

func (s *Store) noteReviewed(progress reviewProgress, memory []byte) error {
	text, err := json.Marshal(progress)
	if err == nil && memory != nil {
		err = s.root.ReplaceFile(memoryName, memory)
	}
	if err != nil {
		return err
	}
	return s.root.ReplaceFile(progressName, text)
}

func (v *view) judge(j *journal.Journal, verdict Verdict) error {
	var amendments []journal.Record
	routine, changed, freesRoom := !j.Running && !j.Routine, false, false
	for _, r := range j.Records {
		if r.Kind == journal.KindFolder || r.ChangeClass() == Disposable {
			continue
		}
		removed := r.Kind == journal.KindRemove && !r.Has(journal.FlagReplaced)
		changed = true
		touched := Touched{r.Path, r.Author, r.Outcome().IsDir(), removed}
		routine = routine && verdict.Routine(touched)
		// A shorter length holds nothing, but keeps the records of all later ones, and becomes a copy when the last of them expires.
		isPreciousLength := r.IsAppend() && r.KeptClass() == Precious
		if isPreciousLength && inGit(r.Path) && verdict.Routine(touched) {
			amendments = append(amendments, journal.Record{Kind: journal.KindDemote, Seq: r.Seq})
		}
		isVersion := r.KeptPrecious() || isPreciousLength && r.IsDelta() && !inGit(r.Path)
		if !isVersion || r.Gone || r.Reason != "" || r.Stat.IsDir() {
			continue
		}
		if reason := verdict.Reason(Replaced{r.ID(), r.Path, r.Author, r.Stat, removed, v.opener(&found{Record: r})}); reason != "" {
			amendments = append(amendments, journal.Record{Kind: journal.KindDemote, Seq: r.Seq, Details: &journal.Details{Reason: reason}})
			freesRoom = true
		}
	}
	if routine && changed {
		amendments = append(amendments, journal.Record{Kind: journal.KindRoutine})
	}
	if freesRoom { // On a full disk, these lines are what lets expiry or a purge make room.
		const usualLine = 64
		v.store.drawOnReserve(int64(len(amendments))*usualLine + 4*fsys.BlockSize)
	}
	return ignoreNotFound(v.store.amend(j.ID, amendments...))
}

func workOf(j *journal.Journal) Work {
	files := writtenFiles{latest: map[fsys.Inode]int{}}
	work := Work{Op: j.ID, Info: j.Info}
	for _, r := range j.Records {
		work.Observed = work.Observed || r.Has(journal.FlagObserved)
		if r.Class() == Precious {
			files.follow(r)
		}
	}
	// What an older program kept by itself belongs to no call.
	work.Observed = work.Observed && (j.Info.Call != "" || j.Info.Role == RoleUnseen)
	work.Written = files.all
	return work
}

// writtenFiles follows what an operation wrote through its author's renames and anyone's changes of mode.
type writtenFiles struct {
	all    []Written
	latest map[fsys.Inode]int
}

func (w *writtenFiles) follow(r *journal.Record) {
	switch i, known := w.latest[r.Subject()]; {
	case r.Kind == journal.KindCreate || r.Kind == journal.KindWrite:
		w.add(r)
	case r.Kind == journal.KindRename && r.Stat.IsDir():
		for i := range w.all {
			if file := &w.all[i]; file.Author == r.Author && subpath.Within(file.Path, r.Path) && w.isPresent(i) {
				file.Path = r.Follow(file.Path)
			}
		}
	case !known && r.Kind == journal.KindAttr: // A checkpoint sees no more of a file that is written again with the same bytes.
		w.add(r)
	case !known || !fsys.SameContent(w.all[i].Stat, r.Stat):
	case r.Kind == journal.KindRemove && r.Path == w.all[i].Path:
		delete(w.latest, r.Subject())
	case r.IsSpan() && r.After != nil:
		w.all[i].Stat = *r.After
	case r.To != "" && r.Author == w.all[i].Author:
		w.all[i].Path, w.all[i].Stat.Ctime = r.To, 0
	}
}

func (w *writtenFiles) isPresent(i int) bool {
	latest, known := w.latest[w.all[i].Stat.Inode()]
	return known && latest == i
}

func (w *writtenFiles) add(r *journal.Record) {
	delete(w.latest, r.Subject())
	isMovedIn := r.From != "" || r.Kind == journal.KindCreate && r.Stat.Exists()
	if r.After == nil || r.After.IsDir() || isMovedIn || r.Has(journal.FlagNameless) {
		return
	}
	w.latest[r.After.Inode()] = len(w.all)
	w.all = append(w.all, Written{Path: r.Path, Author: r.Author, Stat: *r.After, Before: r.Stat, Partial: r.IsDelta() || r.Kind == journal.KindAttr})
}

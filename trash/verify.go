package trash

import (
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// Problem is damage in the store. Path is "" if it concerns a whole operation.
type Problem struct{ Op, Path, Reason string }

// Verify reads every journal and looks for each precious file that it names. It changes nothing
// and does not touch the source.
func (s *Store) Verify() (problems []Problem, err error) {
	v := s.read()
	defer v.close()
	ids, err := s.opIDs()
	slices.Sort(ids)
	for _, id := range ids {
		j, failure := s.readRaw(id)
		if ignoreNotFound(failure) != nil {
			return problems, failure
		}
		if failure != nil || j.Running {
			continue
		}
		if j.Damaged {
			problems = append(problems, Problem{Op: id, Reason: "part of its journal is unreadable"})
		}
		for _, r := range j.Records {
			if reason := v.verify(r); reason != "" {
				problems = append(problems, Problem{id, r.Path, reason})
			}
		}
	}
	for _, name := range s.packs.Damaged() {
		problems = append(problems, Problem{Op: name, Reason: "this file of journals is unreadable; their kept files lie beside it"})
	}
	return problems, err
}

func (v *view) verify(r *journal.Record) (reason string) {
	if r.Kind == journal.KindVoid || r.Gone || r.Kept == journal.KeptNothing || r.KeptClass() == Disposable {
		return ""
	}
	st, err := v.kept.Lstat(r.KeptName().String())
	switch {
	case err != nil:
		return "cannot be read: " + err.Error()
	case r.Kept == journal.KeptRanges && st.Size < r.Bytes:
		return errDamagedRanges.Error()
	case r.Kept == journal.KeptRanges, !st.Exists() && !r.Journal.Ended: // the change may never have come
		return ""
	case !st.Exists():
		return "is missing from the trash"
	case st.IsRegular() && st.Size != r.Stat.Size && r.Stat.Nlink < 2:
		return "is not the size that it had"
	}
	return ""
}

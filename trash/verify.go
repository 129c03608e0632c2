package trash

import "slices"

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
		if failure != nil {
			if failure = ignoreNotFound(failure); failure != nil {
				return problems, failure
			}
			continue
		}
		if j.running {
			continue
		}
		if j.damaged {
			problems = append(problems, Problem{Op: id, Reason: "part of its journal is unreadable"})
		}
		for _, r := range j.records {
			if reason := v.verify(r); reason != "" {
				problems = append(problems, Problem{id, r.path, reason})
			}
		}
	}
	return problems, err
}

func (v *view) verify(r *record) (reason string) {
	if r.kind == kindVoid || r.gone || r.kept == keptNothing || r.keptClass() == Disposable {
		return ""
	}
	st, err := v.kept.lstat(r.keptName().String())
	switch {
	case err != nil:
		return "cannot be read: " + err.Error()
	case r.kept == keptRanges && st.Size < r.bytes:
		return errDamagedRanges.Error()
	case r.kept == keptRanges, !st.Exists() && !r.journal.ended: // the change may never have come
		return ""
	case !st.Exists():
		return "is missing from the trash"
	case st.IsRegular() && st.Size != r.stat.Size && r.stat.Nlink < 2:
		return "is not the size that it had"
	}
	return ""
}

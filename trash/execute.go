package trash

import (
	"context"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// beginOwn starts an operation of the store's own, whose maker holds the lock and needs the named operations' content.
func (s *Store) beginOwn(kind OpKind, info Info, needs ...string) *Op {
	op := s.Begin(info)
	op.kind, op.inUse = kind, map[string]bool{op.ID(): true}
	for _, id := range needs {
		op.inUse[id] = true
	}
	return op
}

// execute carries a plan out as an operation.
func (s *Store) execute(ctx context.Context, v *view, chosen *selection, p *planner, o UndoOptions) (op *Op, paths []string, err error) {
	op, start := s.beginOwn(KindUndo, o.Info), s.now()
	for _, e := range chosen.entries {
		op.inUse[e.ID] = true
	}
	e, err := op.newEditor(v)
	defer e.close()
	if err == nil {
		err = e.unshareFor(p.actions)
	}
	var restored []string
	for done := 0; done < len(p.actions) && err == nil; {
		if ctx.Err() != nil {
			err = ctx.Err()
			break
		}
		next := p.actions[done:]
		count := e.putBackMany(next)
		if count == 0 {
			if !o.Force && next[0].discardsPrecious() {
				err = e.checkUndisturbed(next[0].Path, p.began)
			}
			if err == nil {
				err = e.explainInUse(next[0].Path, e.apply(&next[0]))
			}
			if err == nil {
				count = 1
			}
		}
		for i := range count {
			if next[i].Kind == StepRestore {
				restored = append(restored, next[i].restoredItem())
			}
		}
		done += count
		if o.Progress != nil {
			o.Progress(done, len(p.actions))
		}
	}
	if err == nil {
		err = op.record(nil, chosen.marks(start, p.inexact || len(p.conflicts)+len(p.skipped) > 0)...)
	}
	s.report("end an undo", op.End()) // without its last line it reads as interrupted, which its marks overrule
	s.markRestored(restored)
	return op, e.paths, err
}

func (a *action) discardsPrecious() bool {
	return a.Class == Precious && (a.Kind == StepRemove || a.Kind == StepRevert || a.Kind == StepMerge)
}

func (a *action) restoredItem() string {
	switch {
	case a.member != nil:
	case a.source != nil:
		return a.source.ID()
	case a.record.Journal != nil:
		return a.record.ID()
	}
	return ""
}

func (e *editor) apply(a *action) error {
	class := a.Class
	if a.forced {
		class = Precious // it is newer work of unknown worth
	}
	switch a.Kind {
	case StepRestore:
		if a.member != nil {
			return e.restore(wanted{found: a.member, to: a.Path, mode: NoReplace})
		}
		if a.source == nil {
			return e.makeFolder(class, a.Path, a.state.Mode, a.record.Xattrs)
		}
		if a.source.Journal.ID == e.op.ID() {
			return e.unpark(a)
		}
		return e.putBack(a.source.Class(), a.source, a.state, a.Path, NoReplace)
	case StepRemove:
		kept, err := e.remove(class, a.Path)
		if err == nil && a.source != nil {
			*a.source = *e.own(kept)
		}
		if err == nil && a.arrival != nil {
			a.arrival.Item = e.own(kept).ID()
		}
		return err
	case StepRename:
		if a.exchange {
			return e.rename(class, a.Path, a.To, Exchange)
		}
		return e.rename(class, a.Path, a.To, NoReplace)
	case StepRevert:
		return e.unwrite(class, a)
	case StepMerge:
		return e.writeMerged(a)
	}
	switch {
	case a.record != nil && a.record.Kind == journal.KindXattr:
		return e.setXattr(a.Path, a.record)
	case a.Dir && !a.hidden:
		return nil
	}
	return e.setAttrs(class, a.Path, a.state, a.times)
}

func (e *editor) unwrite(class Class, a *action) error {
	return e.do(func() error {
		if a.version == nil {
			ver, err := e.view.versionOf(a.record)
			if err != nil {
				return err
			}
			a.version = ver
		}
		wasReplaced := a.record.Has(journal.FlagObserved) && a.record.Stat.Ino != a.record.Outcome().Ino
		a.version.isOfPresentFile = !a.forced && !wasReplaced
		return e.revert(class, a.Path, a.version)
	}, live(a.Path))
}

// own completes a record that the editor has just written, as if it had been read back.
func (e *editor) own(r *journal.Record) *journal.Record {
	r.Journal = (&journal.Journal{ID: e.op.ID(), Info: e.op.info})
	if r.Details == nil {
		r.Details = journal.NoDetails
	}
	return r
}

func (e *editor) unpark(a *action) error {
	if a.source.Kept == journal.KeptNothing {
		return e.makeFolder(a.Class, a.Path, a.source.Stat.Mode, a.source.Xattrs)
	}
	st, err := e.view.keptNow(a.source)
	if err != nil {
		return err
	}
	return e.putBack(a.source.Class(), a.source, st, a.Path, NoReplace)
}

// maxBatch bounds how long other changes wait, and how far the journal runs ahead of the source.
const maxBatch = 128

// putBackMany carries out the leading actions that only move files back into one folder, with one write to the
// journal for them all. It returns how many it did. One that fails is left to apply, which knows what to do about it.
func (e *editor) putBackMany(actions []action) (done int) {
	op, s := e.op, e.op.store
	actions = actions[:e.batchLength(actions)]
	if len(actions) < 2 {
		return 0
	}
	at, err := placeOf(&e.near, actions[0].Path)
	if err != nil || at.Stat.Exists() {
		return 0
	}
	records, keys := make([]*journal.Record, len(actions)), make([]fsys.Inode, len(actions))
	for i := range actions {
		a := &actions[i]
		records[i], keys[i] = comeback(a.source.Class(), a.source, a.state, a.Path), a.state.Inode()
	}
	replaced := false
	for _, f := range s.files.holdAll(keys...) {
		defer s.files.release(f)
		f.endSpan(op, Stat{})
		replaced = replaced || f.detached
	}
	if replaced { // See confirmKept.
		return 0
	}
	unlock, err := s.lockReplacing()
	if err != nil {
		return 0
	}
	defer unlock()
	if op.record([]Place{at}, records...) != nil {
		return 0
	}
	for ; done < len(actions); done++ {
		from, base, err := e.view.kept.At(actions[done].source.KeptName().String())
		_, name := subpath.Split(actions[done].Path)
		if err != nil || fsys.Step("change") != nil || from.Rename(base, s.parentOf(at), name, NoReplace) != nil {
			op.void(records[done:]...)
			e.unbatched, _ = subpath.Split(at.Path)
			break
		}
		e.paths = append(e.paths, actions[done].Path)
	}
	if done > 0 {
		op.changed()
	}
	return done
}

func (e *editor) batchLength(actions []action) int {
	folder, _ := subpath.Split(actions[0].Path)
	if folder == e.unbatched {
		return 0
	}
	for i := range min(len(actions), maxBatch) {
		if parent, _ := subpath.Split(actions[i].Path); parent != folder || !e.isPlainReturn(&actions[i]) {
			return i
		}
	}
	return min(len(actions), maxBatch)
}

// isPlainReturn reports whether a rename is all that it takes to bring a file back.
func (e *editor) isPlainReturn(a *action) bool {
	if a.Kind != StepRestore || a.source == nil || a.source.Journal == nil || a.source.Journal.ID == e.op.ID() {
		return false
	}
	was := a.source.Stat
	return !was.IsDir() && was.Nlink == 1 && a.state.Nlink == 1 && was.Dev == e.op.store.dev && fsys.SameAttrs(a.state, was)
}

package trash

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/baseline"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// NoteNotKept is the kind of the note on a file that was changed while the baseline lacked its content. Its text names the file, and says why.
const NoteNotKept = "not-kept"

// NoteSkippedGone is the kind of the note on a skipped folder that was deleted. It keeps an undo from silently taking the command before.
const NoteSkippedGone = "gone"

// notKeptIn returns the files that an undo cannot put back since a checkpoint lacked them, at or under some paths or with nil anywhere.
func notKeptIn(notes []Note, paths []string) (lost []Conflict) {
	for _, note := range notes {
		isAsked := paths == nil || slices.ContainsFunc(paths, func(path string) bool { return subpath.Within(note.Path, path) })
		if note.Kind == NoteNotKept && isAsked {
			lost = append(lost, Conflict{note.Path, "was not kept"})
		}
	}
	return lost
}

// recordsAtOnce is how many records go to the journal in one write.
const recordsAtOnce = 512

// charged is the changes of one operation, in order of path.
type charged struct {
	info    Info
	changes []*baseline.Change
}

// charge divides the changes. Unseen work comes first, as it was there before the call that is charged with the rest.
// The loss of the source stays one operation, so that one undo or restore brings all of it back.
func (c *checkpoint) charge(changes []*baseline.Change) []*charged {
	if c.baseline.State().Missing && len(changes) > 0 {
		return []*charged{{info: c.ownerOf("."), changes: changes}}
	}
	byInfo, owners := map[Info]*charged{}, make(map[string]*charged, len(changes))
	var all []*charged
	for _, change := range changes {
		info := c.ownerOf(change.Path)
		if byInfo[info] == nil {
			byInfo[info] = &charged{info: info}
			if info.Role == RoleUnseen {
				all = slices.Insert(all, 0, byInfo[info])
			} else {
				all = append(all, byInfo[info])
			}
		}
		owners[change.Path] = byInfo[info]
	}
	if len(all) > 1 {
		chargeFolders(changes, owners, all)
	}
	for _, change := range changes {
		owners[change.Path].changes = append(owners[change.Path].changes, change)
	}
	return all
}

func (c *checkpoint) ownerOf(path string) Info {
	if c.Charge == nil {
		return Info{Role: RoleUnseen}
	}
	return c.Charge(path)
}

// chargeFolders gives a new folder to the first operation that put something in it, and one that has gone to the last
// that took something out. A folder of which only the times have changed goes with what changed in it.
func chargeFolders(changes []*baseline.Change, owners map[string]*charged, order []*charged) {
	first, last := map[string]int{}, map[string]int{}
	for _, c := range slices.Backward(changes) {
		if _, hasChanges := first[c.Path]; hasChanges && c.Old.IsDir() && !c.New.IsDir() {
			owners[c.Path] = order[last[c.Path]]
		} else if hasChanges && (!c.Old.IsDir() || c.Old.Mode == c.New.Mode) {
			owners[c.Path] = order[first[c.Path]]
		}
		parent, _ := subpath.Split(c.Path)
		position := slices.Index(order, owners[c.Path])
		if earlier, known := first[parent]; !known || position < earlier {
			first[parent] = position
		}
		last[parent] = max(last[parent], position)
	}
}

// record makes the operations. They are erased again unless the baseline is saved with their changes.
func (c *checkpoint) record(changes []*baseline.Change) (recorded []Recorded, err error) {
	for _, each := range c.charge(changes) {
		made, err := c.recordOne(each)
		if made.ID != "" {
			recorded = append(recorded, made)
		}
		if err != nil {
			for _, op := range recorded {
				_ = c.erase(op.ID) // or the next checkpoint does
			}
			return nil, fmt.Errorf("record what has changed: %w", err)
		}
	}
	return recorded, nil
}

// recordOne returns no id if the changes are worth no operation.
func (c *checkpoint) recordOne(changes *charged) (Recorded, error) {
	replay, err := c.replay(changes)
	if err != nil || replay.isEmpty() {
		return Recorded{}, err
	}
	op := c.store.Begin(changes.info)
	op.observed = true
	err = c.write(op, replay)
	return Recorded{ID: op.ID(), Info: changes.info, NotKept: replay.notKept}, err
}

func (c *checkpoint) write(op *Op, replay *replay) error {
	// The changes have happened, and only this record frees the baseline of what was deleted: it may draw on the reserve.
	defer op.startDelete()()
	err := op.withRoom(op.announce)
	if err == nil {
		err = op.withRoom(func() error { return c.baseline.NoteRecording(op.ID()) })
	}
	for steps := range slices.Chunk(replay.steps, recordsAtOnce) {
		if err == nil {
			err = c.writeSteps(op, replay, steps)
		}
	}
	for _, left := range replay.notKept[:min(len(replay.notKept), maxNotes)] {
		if err == nil {
			err = op.Note(NoteNotKept, left.Path, left.Path+" ("+left.Why.String()+")")
		}
	}
	if err == nil && len(replay.skippedGone) > 0 {
		folder := replay.skippedGone[0]
		err = op.Note(NoteSkippedGone, folder, folder+" was deleted, and checkpoints keep no disposable folder")
	}
	if err := errors.Join(err, op.End()); err != nil {
		return err
	}
	// The baseline lets go of the old content next.
	return c.store.barrier(journal.KeptName{Op: op.ID()})
}

func (c *checkpoint) writeSteps(op *Op, replay *replay, steps []step) error {
	records := make([]*journal.Record, 0, 2*len(steps))
	for _, step := range steps {
		r := step.Record
		var err error
		if step.old != nil {
			err = op.keep(r, func(to fsys.Dir, name string) error { return c.keep(r, step.old, to, name) })
		} else {
			r.Seq = op.nextSeq()
		}
		if err != nil && !step.old.IsRegular() && !fsys.IsFull(err) {
			// Few users may make a device, or on Windows a link.
			replay.notKept = append(replay.notKept, LeftOut{Path: r.Path, Why: GapUnreadable})
			continue
		}
		if err != nil {
			return fsys.PathError("keep", r.Path, err)
		}
		records = append(records, r)
		if r.After != nil {
			records = append(records, &journal.Record{Kind: journal.KindAfter, Seq: r.Seq, Stat: *r.After, Flags: r.Flags & journal.FlagDisposable})
		}
	}
	return op.record(nil, records...)
}

// keep makes the kept file of a record from what the baseline holds: a link, which takes no room, or else a copy.
func (c *checkpoint) keep(r *journal.Record, old *baseline.Entry, to fsys.Dir, name string) error {
	if !old.IsRegular() {
		return to.MakeSpecial(name, old.Stat, old.Target)
	}
	if c.store.upgraded.Load() && c.session.Link(old.Hash, to, name) == nil {
		addTo(&c.linked, old.Hash)
		return nil
	}
	object, err := c.session.Open(old.Hash)
	if err != nil {
		return err
	}
	defer object.Close()
	err = to.MakeFile(name, readable(old.Stat), old.Xattrs, func(kept *os.File) error { return fsys.CopyData(kept, fsys.HandleOf(object), old.Size, nil) })
	if err != nil || r.Class() == Disposable {
		return err
	}
	return to.WriteOutCopy(name)
}

// eraseUnfinished removes the operations of a checkpoint that was killed. The baseline has all that they kept.
func (c *checkpoint) eraseUnfinished() (err error) {
	state := c.baseline.State()
	for _, id := range state.Recording {
		err = errors.Join(err, c.erase(id))
	}
	state.Recording = nil
	return err
}

func (c *checkpoint) erase(id string) error {
	if !journal.IsOpID(id) {
		return nil
	}
	v := c.store.newView()
	defer v.close()
	return v.erase(id)
}

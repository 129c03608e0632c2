package trash

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// purger removes content, and minds the versions that are built from it.
type purger struct {
	view *view
	// automatic is set for expiry, which takes no precious version along.
	automatic, dryRun bool
	onlyDisposable    bool // it is a purge of what is disposable
	stillDisposable   func(Expiring) bool
	victims           map[string]map[int]bool          // numbers of records, by operation
	members           map[*journal.Record]*found       // paths in kept trees, each under a copy of its tree's record that stands for it
	erased            map[string]bool                  // operations that go entirely
	trees             map[fsys.Inode][]*journal.Record // the victims that hold an inode on which versions may rest
	// mayRewrite lets expiry move what a precious version needs into that version. Without it, such content is spared.
	mayRewrite    bool
	sweepExpected bool
	folds         map[*journal.Record][]*journal.Record // the victims whose blocks go into each version
	unpacked      map[string][]byte                     // the erased operations that have to leave their packs
	result        Purged
}

func (v *view) newPurger() *purger {
	return &purger{
		view: v, victims: map[string]map[int]bool{}, members: map[*journal.Record]*found{}, erased: map[string]bool{},
		folds: map[*journal.Record][]*journal.Record{}, unpacked: map[string][]byte{},
	}
}

// Purge removes kept content for good. It needs no free space, and follows no link.
// When ctx ends it stops between two operations, and reports what has gone.
func (s *Store) Purge(ctx context.Context, o PurgeOptions) (*Purged, error) {
	if len(o.IDs) == 0 && o.Before.IsZero() && !o.Disposable && o.Match == nil {
		return &Purged{}, nil
	}
	result, err := s.purgeLocked(ctx, o)
	if o.DryRun || result == nil || ctx.Err() != nil {
		return result, err
	}
	waiting, stop := context.WithTimeout(ctx, patience)
	defer stop()
	err = errors.Join(err, s.sweepPools(waiting))
	s.reserve.refill()
	_, failure := s.pack(ctx, nil)
	s.report("tidy up after a purge", unlessPostponed(errors.Join(failure, s.tidyUp(ctx, Footprint{}))))
	return result, err
}

func (s *Store) purgeLocked(ctx context.Context, o PurgeOptions) (*Purged, error) {
	v, done, err := s.readLocked(ctx, patience)
	if err != nil {
		return nil, err
	}
	defer done()
	p := v.newPurger()
	p.dryRun, p.onlyDisposable, p.stillDisposable = o.DryRun, o.Disposable, o.StillDisposable
	if err := p.choose(o); err != nil {
		return nil, err
	}
	return &p.result, p.run(ctx)
}

func (p *purger) matches(o PurgeOptions, r *journal.Record) bool {
	return (o.Before.IsZero() || p.view.timeOf(r).Before(o.Before)) && (!o.Disposable || r.KeptClass() == Disposable)
}

func (p *purger) choose(o PurgeOptions) error {
	entries, err := p.view.entries()
	if len(o.IDs) == 0 {
		for _, e := range entries {
			err = errors.Join(err, p.chooseFrom(e, o))
		}
	}
	for _, text := range o.IDs {
		if err != nil {
			break
		}
		if !journal.IsOpID(text) {
			err = p.chooseItem(text, o)
		} else if e := p.view.byID[text]; e != nil {
			err = p.chooseFrom(e, o)
		} else {
			err = fmt.Errorf("%s: %w", text, ErrNotFound)
		}
	}
	return err
}

func (p *purger) chooseItem(id string, o PurgeOptions) error {
	item, err := p.view.find(id)
	if err != nil {
		return err
	}
	for _, part := range item.parts() {
		if p.matches(o, part.Record) {
			p.chooseByPath(part, o.Match)
		}
	}
	return nil
}

// chooseByPath takes an item if its path matches, or else the paths in its kept tree that do. A nil match accepts all.
func (p *purger) chooseByPath(item *found, match func(path string, isDir bool) bool) {
	isDir := item.current().IsDir()
	switch {
	case match != nil && !match(item.fullPath(), isDir):
		if isDir && item.Has(journal.FlagTree) {
			for _, child := range p.view.childrenOf(item) {
				p.chooseByPath(child, match)
			}
		}
	case item.member != "":
		p.members[new(*item.Record)] = item
	default:
		p.add(item.Journal.ID, item.Seq)
	}
}

// chooseFrom takes an operation's matching items, and its history too if nothing else of it matters.
func (p *purger) chooseFrom(e *catalog.Entry, o PurgeOptions) error {
	if !o.Before.IsZero() && !e.Start.Before(o.Before) {
		return nil
	}
	over := e.IsFinal() && (o.Before.IsZero() || e.End.Before(o.Before))
	if over && o.Match == nil && (!o.Disposable || e.MayExpire()) {
		p.erased[e.ID] = true
	} else if o.Disposable && e.Disposable.Files == 0 {
		return nil
	}
	j, err := p.view.journalOf(e)
	if err != nil {
		return err
	}
	for _, r := range j.Records {
		if r.IsItem() && p.matches(o, r) {
			p.chooseByPath(&found{Record: r}, o.Match)
		}
		if o.Disposable && r.IsRefreshed() {
			delete(p.erased, e.ID)
		}
	}
	return nil
}

func (p *purger) add(op string, seqs ...int) {
	if p.victims[op] == nil {
		p.victims[op] = map[int]bool{}
	}
	for _, seq := range seqs {
		p.victims[op][seq] = true
	}
}

func (p *purger) isVictim(r *journal.Record) bool {
	return p.victims[r.Journal.ID][r.Seq] || p.members[r] != nil
}

func (p *purger) run(ctx context.Context) error {
	if len(p.victims)+len(p.members)+len(p.erased) == 0 {
		return nil
	}
	if err := p.checkReasons(); err != nil {
		return err
	}
	if err := p.protectVersions(); err != nil {
		return err
	}
	// An undo's record stays as long as what it took back, or that would seem to be in effect again.
	for _, e := range slices.Backward(p.view.all) {
		if slices.ContainsFunc(e.Marks, func(m journal.UndoMark) bool { return p.view.byID[m.Op] != nil && !p.erased[m.Op] }) {
			delete(p.erased, e.ID)
		}
	}
	err := p.foldAll()
	for _, member := range p.members {
		err = errors.Join(err, p.dropMember(member))
	}
	for _, e := range slices.Backward(p.view.all) {
		if p.victims[e.ID] != nil || p.erased[e.ID] {
			err = errors.Join(err, p.dropFrom(e))
		}
		if ctx.Err() != nil {
			err = errors.Join(err, ctx.Err())
			break
		}
	}
	if len(p.unpacked) > 0 {
		err = errors.Join(err, fsys.IgnoreFull(p.view.store.packs.Update(p.unpacked)))
		_ = p.view.store.root.Rmdir(journal.PackedFolder) // if that was the last
	}
	return err
}

func (p *purger) count(class Class, tally Tally) {
	if class == Disposable {
		p.result.Disposable.Add(tally)
	} else {
		p.result.Precious.Add(tally)
	}
}

func (p *purger) dropMember(f *found) error {
	if p.isVictim(f.Record) {
		return nil
	}
	s, name := p.view.store, f.keptPath()
	tally := measure(&p.view.kept, name, nil)
	p.count(f.KeptClass(), tally)
	if p.dryRun {
		return nil
	}
	folder, _ := subpath.Split(name)
	parent, err := s.root.Walk(folder, fsys.StayOnMount)
	if err == nil {
		defer parent.Close()
		err = parent.Unnoticed(func() error { return p.view.kept.RemoveAll(name) })
	}
	if err != nil {
		return fsys.PathError("purge", f.fullPath(), err)
	}
	s.linked.drop(s.linked.under(name)...)
	return fsys.IgnoreFull(s.amend(f.Journal.ID, journal.Record{Kind: journal.KindGone, Seq: f.Seq, Path: f.member, Details: &journal.Details{FilesGone: tally.Files, Bytes: tally.Bytes}}))
}

// dropFrom deletes the files before it notes that, since the note needs room.
func (p *purger) dropFrom(e *catalog.Entry) error {
	j, err := p.view.journal(e.ID)
	if err != nil {
		return ignoreNotFound(err)
	}
	var seqs []int
	for _, r := range j.Records {
		if !p.isVictim(r) || !r.IsItem() {
			if r.IsItem() && r.KeptPrecious() {
				delete(p.erased, e.ID) // whatever the catalog said
			}
			continue
		}
		class := p.classOf(r)
		if failure := p.drop(r); failure != nil {
			err = errors.Join(err, fsys.PathError("purge", r.Path, failure))
			continue
		}
		lost := r.Held()
		if class == Precious && r.IsDelta() {
			lost.Files = 1 // A shorter length takes no space, but is a version all the same.
		}
		p.count(class, lost)
		seqs = append(seqs, r.Seq)
	}
	erase := p.erased[e.ID] && err == nil
	if erase {
		p.result.Operations++
	}
	switch {
	case p.dryRun:
		return err
	case erase:
		if j.Packed {
			p.unpacked[e.ID] = nil
		}
		return p.view.erase(e.ID)
	case !j.Running:
		p.view.prune(j)
	}
	return errors.Join(err, fsys.IgnoreFull(p.view.store.amend(e.ID, goneRecords(seqs, 0)...)))
}

func (p *purger) drop(r *journal.Record) error {
	if p.dryRun || r.Kept == journal.KeptNothing {
		return nil
	}
	s, name := p.view.store, r.KeptName().String()
	kept, _ := p.view.kept.Lstat(name)
	if kept.IsDir() && !r.Has(journal.FlagTree) {
		return nil // the file has gone unnoted, and this folder leads to others
	}
	if kept.Nlink > 1 && !p.sweepExpected {
		s.expectSweep()
		p.sweepExpected = true
	}
	if err := errors.Join(fsys.Step("purge"), p.view.kept.RemoveAll(name)); err != nil {
		return err
	}
	switch {
	case r.Has(journal.FlagPacked):
		p.view.pruneAbove(name)
	case r.Has(journal.FlagTree):
		s.linked.drop(s.linked.under(name)...)
	case r.Stat.Nlink > 1 && r.Kind == journal.KindRemove:
		s.unlist(r.Subject(), name)
		s.dropAnchor(r.Subject(), name)
	}
	return nil
}

// goneRecords notes items as gone, each run of numbers in one record.
func goneRecords(seqs []int, reason journal.Flags) (records []journal.Record) {
	slices.Sort(seqs)
	for _, seq := range slices.Compact(seqs) {
		if n := len(records); n > 0 && records[n-1].Seq+records[n-1].Following+1 == seq {
			records[n-1].Following++
		} else {
			records = append(records, journal.Record{Kind: journal.KindGone, Seq: seq, Flags: reason, Details: &journal.Details{}})
		}
	}
	return records
}

// erase removes an operation's folder, the journal last.
func (v *view) erase(id string) error {
	s, top := v.store, "ops/"+id
	names, err := v.kept.Names(top)
	if slices.Contains(names, "links") {
		s.linked.drop(s.linked.under(top)...)
	}
	for _, name := range names {
		if name != "journal" {
			err = errors.Join(err, v.kept.RemoveAll(top+"/"+name))
		}
	}
	if err == nil {
		err = v.kept.RemoveAll(top)
	}
	v.kept.Reset()
	return fsys.PathError("purge", id, fsys.IgnoreMissing(err))
}

// prune removes the folders that purged files have left empty. Those of kept trees stay as they are.
func (v *view) prune(j *journal.Journal) {
	if slices.ContainsFunc(j.Records, func(r *journal.Record) bool { return r.Has(journal.FlagTree) && r.Kind == journal.KindRemove }) {
		return
	}
	_ = v.kept.Visit("ops/"+j.ID+"/files", func(name string, st Stat, _ error) error {
		if parent, base, err := v.kept.At(name); err == nil && st.IsDir() {
			_ = parent.Rmdir(base)
		}
		return nil
	})
	v.kept.Reset()
}

package trash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// wanted is one file, folder or tree to bring back.
type wanted struct {
	*found
	to   string
	mode RenameMode
	// overUnknown is set if it replaces a file of which nothing is known, and which is therefore precious.
	overUnknown bool
}

// restoration is what a restore is asked for: a file, or a folder with its parts.
type restoration struct {
	item  *found
	to    string
	parts []restoredPart // the first for a path counts
	// replaces lets a part take the place of a file. walks has the next restore of the path go on from item.
	replaces, walks bool
	// spreadsTrees has a tree come back file by file, since other parts may lie in it.
	spreadsTrees bool
	left         []Conflict
}

// restoredPart is an item, and its path from the restoration's own.
type restoredPart struct {
	*found
	rest string
}

func restorationOfItem(item *found) *restoration {
	r := &restoration{item: item, to: item.fullPath(), replaces: item.itemKind != Deleted}
	for _, part := range item.parts() {
		rest, _ := subpath.Relative(part.fullPath(), item.fullPath())
		r.parts = append(r.parts, restoredPart{part, rest})
	}
	return r
}

// restorationOfID gives a folder that was empty when it went what had been deleted from it, as in rm dir/* and rmdir dir.
func (v *view) restorationOfID(item *found) (*restoration, error) {
	if item.isFolder() && !slices.ContainsFunc(item.members, (*journal.Record).KeptWhole) {
		return v.folderRestoration(item.Path, item, time.Time{})
	}
	return restorationOfItem(item), nil
}

// partsOf returns all that comes back with an item.
func (v *view) partsOf(item *found) (parts []*found, err error) {
	r, err := v.restorationOfID(item)
	if err != nil {
		return nil, err
	}
	for _, part := range r.parts {
		parts = append(parts, part.found)
	}
	return parts, nil
}

// Restore puts an item back, all or nothing. An earlier version replaces the file, whose content is kept in turn; any other
// file fails with ErrOccupied if its place is taken. A deleted folder merges into one that exists, and leaves the names that are taken.
// ctx ends the wait for the store's lock; a restore that has begun is finished.
func (s *Store) Restore(ctx context.Context, id string, o RestoreOptions) (*Restored, error) {
	return s.restore(ctx, o, func(v *view) (*restoration, error) {
		item, err := v.find(id)
		if err != nil {
			return nil, err
		}
		return v.restorationOfID(item)
	})
}

func (s *Store) restore(ctx context.Context, o RestoreOptions, find func(*view) (*restoration, error)) (*Restored, error) {
	v, done, err := s.readLocked(ctx, patience)
	if err != nil {
		return nil, err
	}
	defer done()
	r, err := find(v)
	if err != nil {
		return nil, err
	}
	to, err := s.checkPath(cmp.Or(o.To, r.to))
	if err != nil {
		return nil, err
	}
	if to != r.to {
		r.to, r.replaces, r.walks = to, false, false
	}
	list, err := v.planRestore(r, o.Check)
	if err == nil && o.Repositories != nil {
		list, err = v.reviewRestore(list, o.Repositories)
	}
	if err != nil {
		return nil, err
	}
	result := &Restored{Item: v.describe(r.item), Path: to, Left: r.left}
	op := s.beginOwn(KindRestore, o.Info)
	for _, w := range list {
		op.inUse[w.Journal.ID] = true
	}
	e, err := op.newEditor(v)
	if err != nil {
		return nil, err
	}
	defer e.close()
	result.Tally, err = e.bringBack(list, func(_ wanted, err error) error { return err })
	if err == nil && r.walks {
		err = op.record(nil, journal.UndoMark{Op: r.item.Journal.ID, From: linksOnly, Until: r.item.Time}.Record())
	}
	ended := op.End()
	result.Op, result.Paths = op.ID(), e.paths
	if err != nil {
		return result, s.abandon(op, err, "restored")
	}
	if len(list) == 1 && list[0].mode == Replace {
		result.Replaced = s.firstKept(op.ID())
	}
	return result, ended
}

func (s *Store) firstKept(opID string) string {
	if j, err := s.readRaw(opID); err == nil {
		if i := slices.IndexFunc(j.Records, func(r *journal.Record) bool { return r.Kind != journal.KindVoid && r.IsItem() }); i >= 0 {
			return j.Records[i].ID()
		}
	}
	return ""
}

// planRestore lists what to bring back, parents first, and makes sure that all of it can be. It adds to r.left what cannot.
func (v *view) planRestore(r *restoration, allowed func(string, Stat) error) ([]wanted, error) {
	parts, to := r.parts, r.to
	for folder := range subpath.Ancestors(to) {
		if st, _ := v.lstat(live(folder)); st.Exists() && !st.IsDir() {
			return nil, fmt.Errorf("%s: %w, and is not a folder", folder, ErrOccupied)
		}
	}
	var list []wanted
	seen, taken := map[string]bool{}, map[string]bool{}
	for len(parts) > 0 {
		part := parts[0]
		parts = parts[1:]
		w := wanted{found: part.found, to: subpath.Join(to, part.rest), mode: NoReplace}
		if seen[w.to] || !v.present(part.found) {
			continue
		}
		seen[w.to] = true
		now, err := v.lstat(live(w.to))
		if err != nil {
			return nil, fsys.PathError("read", w.to, err)
		}
		if part.Has(journal.FlagTree) && part.current().IsDir() && (now.Exists() || part.member != "" || r.spreadsTrees) {
			for _, child := range v.childrenOf(part.found) {
				_, name := subpath.Split(child.member)
				parts = append(parts, restoredPart{child, subpath.Join(part.rest, name)})
			}
			w.found = part.asFolder()
		}
		switch skip, err := v.judgePlace(&w, now, r.replaces, w.to == to); {
		case errors.Is(err, ErrOccupied) && w.to != to:
			r.left, taken[w.to] = append(r.left, Conflict{w.to, "is there already, and differs"}), true
			continue
		case err != nil:
			return nil, err
		case skip:
			continue
		}
		if allowed != nil {
			if err := allowed(w.to, now); err != nil {
				return nil, err
			}
		}
		list = append(list, w)
	}
	list = slices.DeleteFunc(list, func(w wanted) bool { return subpath.Covers(taken, w.to) })
	switch {
	case len(list) == 0 && len(taken) > 0:
		return nil, fmt.Errorf("%w: %s", ErrOccupied, (&ConflictError{r.left}).Error())
	case len(list) == 0:
		return nil, fmt.Errorf("%s: %w: all of it is in place already", to, ErrOccupied)
	}
	sortWanted(list)
	return list, nil
}

// reviewRestore leaves out what would mislead a repository, and adds the objects that the rest needs.
func (v *view) reviewRestore(list []wanted, repositories Repositories) ([]wanted, error) {
	first := list[0]
	list = slices.DeleteFunc(list, func(w wanted) bool { return repositories.Object(w.to).Derived })
	if len(list) == 0 {
		return nil, fmt.Errorf("%s describes its repository's objects as they were, and git makes it anew: restore it elsewhere", first.to)
	}
	p, err := v.newPlanner(repositories)
	if err != nil {
		return nil, err
	}
	p.earliest = first.Time
	for _, w := range list {
		p.expectBack(w)
	}
	planned := len(p.actions)
	p.review()
	if p.err != nil {
		return nil, p.err
	}
	if len(p.refusals) > 0 {
		return nil, fmt.Errorf("nothing was restored: %w", &ConflictError{p.refusals})
	}
	for _, a := range p.actions[planned:] {
		if a.source != nil {
			list = append(list, wanted{found: &found{Record: a.source, itemKind: Deleted}, to: a.Path, mode: NoReplace})
		}
	}
	return list, nil
}

// expectBack enters in the model what a restore is about to do.
func (p *planner) expectBack(w wanted) {
	n := &node{stat: w.current(), content: w.Record}
	if w.member != "" || w.Has(journal.FlagTree) {
		n.content, n.on = nil, &location{false, w.keptPath()}
	}
	above := p.root
	for folder := range subpath.Ancestors(w.to) {
		_, name := subpath.Split(folder)
		above = p.child(above, name)
		if !above.stat.Exists() {
			above.stat.Mode = ModeDir
		}
	}
	p.add(StepRestore, w.Record, w.to, n)
	p.set(w.to, n)
	p.earliest = min(p.earliest, w.Time)
}

func sortWanted(list []wanted) {
	slices.SortFunc(list, func(a, b wanted) int { return strings.Compare(a.to, b.to) })
}

func (v *view) childrenOf(tree *found) (children []*found) {
	member := cmp.Or(tree.member, ".")
	names, _ := v.kept.Names(tree.keptPath())
	for _, name := range names {
		if child := v.inTree(tree.Record, subpath.Join(member, name)); child != nil {
			children = append(children, child)
		}
	}
	return children
}

// asFolder returns a folder of a kept tree without what it holds.
func (f *found) asFolder() *found {
	return &found{itemKind: Deleted, Record: &journal.Record{Kind: journal.KindRemove, Path: f.fullPath(), Stat: f.current(), Flags: f.Flags &^ journal.FlagTree, Details: journal.NoDetails, Journal: f.Journal}}
}

// judgePlace decides what to do about whatever is in the way. named is set for the item that was asked for.
func (v *view) judgePlace(w *wanted, now Stat, replaces, named bool) (skip bool, err error) {
	switch {
	case !now.Exists():
	case now.IsDir() && w.isFolder(), !named && fsys.SameContent(now, w.current()):
		return true, nil
	case replaces && !now.IsDir() && !w.current().IsDir():
		w.mode, w.overUnknown = Replace, true
		if log, _ := v.lstat(live(w.to + logSuffix)); named && log.IsRegular() && log.Size > 0 {
			return false, fmt.Errorf("%s has changes that would spoil an earlier %s: close the database first, or restore it elsewhere", w.to+logSuffix, w.to)
		}
	default:
		return false, fmt.Errorf("%s: %w", w.to, ErrOccupied)
	}
	if w.Kind == journal.KindWrite {
		_, err = v.versionOf(w.Record)
	}
	return false, err
}

// bringBack restores a sorted list. failed says whether to go on after an error.
func (e *editor) bringBack(list []wanted, failed func(wanted, error) error) (total Tally, err error) {
	var restored []string
	var folders []wanted
	defer func() { e.op.store.markRestored(restored) }()
	_ = e.unshare(removalsIn(list)) // It saves syncs. What fails here fails again for its own file.
	for _, w := range list {
		if err := e.restore(w); err != nil {
			if err := failed(w, e.explainInUse(w.to, err)); err != nil {
				return total, err
			}
			continue
		}
		if w.isFolder() {
			folders = append(folders, w)
		}
		if w.member != "" {
			total.Add(Tally{Files: 1, Bytes: w.state.Size})
			continue
		}
		total.Add(filesOf(w.Stat, w.Record))
		if w.Kind == journal.KindRemove {
			restored = append(restored, w.ID())
		}
	}
	for _, w := range slices.Backward(folders) {
		err = errors.Join(err, e.setAttrs(w.Class(), w.to, w.earliest(), true))
	}
	return total, err
}

// earliest returns a deleted folder's attributes, with the times from before it was emptied.
func (f *found) earliest() Stat {
	st := f.Stat
	if first := f.Journal.FolderTimes()[f.Subject()]; first != nil && first.Path == f.Path {
		st.Atime, st.Mtime = first.Stat.Atime, first.Stat.Mtime
	}
	return st
}

func (e *editor) restore(w wanted) error {
	class := w.Class()
	if w.overUnknown {
		class = Precious
	}
	if err := e.makeParents(class, w.to, func(folder string) uint32 { return e.view.formerMode(w.found, folder) }); err != nil {
		return err
	}
	switch {
	case w.isFolder():
		return e.makeFolder(class, w.to, w.Stat.Mode, w.Xattrs)
	case w.Kind == journal.KindRemove && w.member == "": // A member is copied, so that its tree stays whole.
		st, err := e.view.keptNow(w.Record)
		if err != nil {
			return err
		}
		return e.putBack(class, w.Record, st, w.to, w.mode)
	}
	ver, err := e.view.versionOfItem(w.found)
	if err != nil {
		return err
	}
	if w.mode == Replace {
		return e.revert(class, w.to, ver)
	}
	return e.install(class, w.to, NoReplace, func(d fsys.Dir, name string) error { return e.view.writeVersion(ver, d, name) })
}

// formerMode returns the mode of a folder that went with an item, so that a private one stays private.
func (v *view) formerMode(f *found, folder string) uint32 {
	if rest, ok := subpath.Relative(folder, f.Path); ok && f.Has(journal.FlagTree) {
		st, _ := v.kept.Lstat(subpath.Join(f.KeptName().String(), rest))
		return st.Mode
	}
	for _, r := range f.Journal.Records {
		if r.Path == folder && r.Stat.IsDir() {
			return r.Stat.Mode
		}
	}
	return 0
}

func (v *view) writeVersion(ver *version, d fsys.Dir, name string) error {
	if !ver.stat.IsRegular() {
		parent, base, err := v.kept.At(ver.base.name)
		if err != nil {
			return err
		}
		return parent.CopyEntry(base, ver.stat, d, name, nil)
	}
	content, err := v.open(ver)
	if err != nil {
		return err
	}
	defer content.close()
	return content.writeTo(d, name, ver.stat)
}

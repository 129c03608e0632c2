package trash

import (
	"io"
	"os"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/baseline"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/internal/pool"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A checkpoint sees only two states of the tree. A replay is a series of records that leads from one to the other,
// such as a mount would have written, so that an undo can take them back in reverse.

// step is a record, and the entry whose content it is to keep, if any.
type step struct {
	*journal.Record
	old *baseline.Entry
}

type replay struct {
	checkpoint  *checkpoint
	info        Info
	moves       folderMoves
	steps       []step
	notKept     []LeftOut
	skippedGone []string // the skipped folders that were deleted
}

func (c *checkpoint) replay(charged *charged) (*replay, error) {
	p := &replay{checkpoint: c, info: charged.info}
	var pairs []*pair
	pairs, p.moves = pairUp(charged.changes)
	pairs = slices.DeleteFunc(pairs, p.cannotBeTakenBack)
	for _, x := range pairs {
		p.noteFolderTimes(x)
	}
	if err := p.removeFiles(pairs); err != nil {
		return nil, err
	}
	for _, x := range pairs {
		p.placeFolder(x)
	}
	for _, x := range pairs {
		p.moveFile(x)
	}
	for _, x := range slices.Backward(pairs) {
		p.removeFolder(x)
	}
	for _, x := range pairs {
		p.change(x)
	}
	for _, x := range pairs {
		p.createFile(x)
	}
	return p, nil
}

// isEmpty also holds where only folders' times have changed, as by a temporary file.
func (p *replay) isEmpty() bool {
	hasChange := slices.ContainsFunc(p.steps, func(s step) bool { return s.Kind != journal.KindFolder })
	return !hasChange && (len(p.notKept)+len(p.skippedGone) == 0 || p.info.Role == RoleUnseen)
}

func (p *replay) stat(e *baseline.Entry) Stat {
	st := e.Stat
	if st.Exists() {
		st.Dev = p.checkpoint.store.dev
	}
	return st
}

func (p *replay) classify(from, path string, before, after *baseline.Entry) By {
	if p.checkpoint.Classify == nil {
		return By{}
	}
	return p.checkpoint.Classify(Difference{
		Path: path, From: from, Before: p.stat(before), After: p.stat(after),
		OpenBefore: func() (*os.File, error) {
			if !before.HasContent() {
				return nil, pool.ErrMissing
			}
			return p.checkpoint.session.Open(before.Hash)
		},
	})
}

// add notes a record of a path's change from before to after.
func (p *replay) add(kind journal.Kind, path string, before, after *baseline.Entry) *journal.Record {
	by := p.classify("", path, before, after)
	if by.Class == Disposable && before.Exists() && p.checkpoint.isInSkippedFolder(path) {
		by.Class = Precious // The baseline held it, so the evidence against its folder came with this very change.
	}
	r := &journal.Record{Kind: kind, Path: path, Stat: p.stat(before), Flags: journal.FlagObserved | journal.ClassFlag(by.Class)}
	if after.Exists() {
		r.After = new(p.stat(after))
	}
	if kind == journal.KindWrite && by.Refresh {
		r.Flags |= journal.FlagRefresh
	}
	next := step{Record: r}
	if kind == journal.KindWrite || kind == journal.KindRemove && !before.IsDir() {
		by.mark(r)
		next.old = before
	}
	if len(before.Xattrs) > 0 && (kind == journal.KindWrite || kind == journal.KindRemove) {
		r.Edit().Xattrs = before.Xattrs
	}
	p.steps = append(p.steps, next)
	return r
}

func (c *checkpoint) isInSkippedFolder(path string) bool {
	folder, _ := subpath.Split(path)
	return c.Skip != nil && folder != "." && c.Skip(folder)
}

func (p *replay) addRename(from, to string, before, after *baseline.Entry) {
	by := p.classify(from, to, before, after)
	r := &journal.Record{Kind: journal.KindRename, Path: from, To: to, Stat: p.stat(before), Flags: journal.FlagObserved | journal.ClassFlag(by.Class)}
	p.steps = append(p.steps, step{Record: r})
}

// cannotBeTakenBack notes what was destroyed while the baseline lacked it. If a file is in its place, that gets no record:
// an undo would remove it and have nothing to put there.
func (p *replay) cannotBeTakenBack(x *pair) bool {
	gap := p.gapOf(x)
	if gap == baseline.NoGap {
		return false
	}
	if gap != GapSkipped && p.classify("", x.path, x.old, x.new).Class == Precious {
		p.notKept = append(p.notKept, LeftOut{Path: x.oldPath, Why: gap, Size: x.old.Size})
	}
	if gap == GapSkipped && x.old.IsDir() && !x.new.Exists() {
		p.skippedGone = append(p.skippedGone, x.oldPath)
	}
	if x.old.IsDir() && gap != GapSkipped {
		return false // The baseline may still hold some of what was in it.
	}
	hasSuccessor := x.new.Exists() && !x.new.IsDir() && !x.old.IsDir() && x.movedFrom == nil
	x.old = nothing
	return hasSuccessor
}

// gapOf returns why what a change has destroyed cannot be kept, if anything.
func (p *replay) gapOf(x *pair) Gap {
	old := x.old
	switch {
	case old.Pinned && p.checkpoint.isSpoilt(x):
		return baseline.Spoilt
	case !old.Exists() || x.movedAway || old.IsDir() && x.new.IsDir() || x.staysInPlace() && baseline.SameBytes(old, x.new):
		return baseline.NoGap
	case !old.HasContent():
		return old.Gap
	case old.Pinned || p.checkpoint.session.Has(old.Hash, old.Size):
		return baseline.NoGap
	}
	return GapUnreadable
}

// isSpoilt reports whether the link that holds a pinned file no longer has what the baseline took in.
func (c *checkpoint) isSpoilt(x *pair) bool {
	old, link := x.old, c.session.Stat(x.old.Hash)
	isRedated, isStillThere := link.Mtime != old.Mtime, x.movedAway || x.new.Ino == old.Ino
	// git touches a pack whenever it would write one of its objects again, which is too often for reading it all.
	// Unlike a write, that sets the time of access too, though so may a read after the write.
	looksWritten := isRedated && link.Atime < link.Mtime
	switch {
	case !link.Exists():
		return !isStillThere
	case link.Size != old.Size:
		return true
	case !isRedated && !old.Touched:
		return false
	case isStillThere && !looksWritten:
		return false // The check waits until it is to be kept.
	}
	f, err := c.session.Open(old.Hash)
	if err != nil {
		return true
	}
	defer f.Close()
	return c.IsIntact == nil || !c.IsIntact(x.oldPath, io.NewSectionReader(f, 0, link.Size))
}

// noteFolderTimes comes first, so that an undo sets them last.
func (p *replay) noteFolderTimes(x *pair) {
	if x.old.IsDir() && x.new.IsDir() {
		r := &journal.Record{Kind: journal.KindFolder, Path: x.oldPath, Stat: p.stat(x.old), After: new(p.stat(x.new))}
		p.steps = append(p.steps, step{Record: r})
	}
}

// removeFiles has each removal of a hard link name one that is still there, to which an undo links it again.
func (p *replay) removeFiles(pairs []*pair) error {
	var removed []*pair
	goes := map[string]bool{}
	for _, x := range pairs {
		if x.losesFile() {
			removed, goes[x.oldPath] = append(removed, x), true
		}
	}
	twins := map[uint64]string{}
	if slices.ContainsFunc(removed, func(x *pair) bool { return x.old.IsLinked() }) {
		err := p.checkpoint.baseline.Linked(func(path string, e *baseline.Entry) {
			if twins[e.Ino] == "" || !goes[path] {
				twins[e.Ino] = path
			}
		})
		if err != nil {
			return err
		}
	}
	// Where all names go, the twin is the first of them. So that goes last, and an undo restores it first.
	isTwin := func(x *pair) bool { return x.old.IsLinked() && twins[x.old.Ino] == x.oldPath }
	first := slices.DeleteFunc(slices.Clone(removed), isTwin)
	last := slices.DeleteFunc(removed, func(x *pair) bool { return !isTwin(x) })
	for _, x := range slices.Concat(first, last) {
		if x.old.Mode&ModeType == modeSocket {
			continue // Only its server can make one that works.
		}
		r := p.add(journal.KindRemove, x.oldPath, x.old, nothing)
		if x.new.Exists() && !x.new.IsDir() {
			r.Flags |= journal.FlagReplaced
		}
		if x.old.IsLinked() && !isTwin(x) {
			r.Edit().Twin = twins[x.old.Ino]
		}
	}
	return nil
}

const modeSocket = 0o140000

func (p *replay) placeFolder(x *pair) {
	switch {
	case p.moves[x.oldPath] == x.path:
		p.addRename(x.oldPath, x.path, x.old, x.new)
	case !x.new.IsDir() || x.old.IsDir() || x.new.Gap == GapMounted:
	case x.new.Gap == baseline.NoGap:
		p.add(journal.KindCreate, x.path, nothing, x.new)
	default:
		r := p.add(journal.KindCreate, x.path, nothing, x.new)
		r.Flags |= journal.FlagTree
		// What was not kept may have been moved in there.
		if x.new.Gap == GapSkipped && len(p.notKept) == 0 {
			r.Flags |= journal.FlagDisposable
		} else {
			r.Flags &^= journal.FlagDisposable
		}
	}
}

func (p *replay) moveFile(x *pair) {
	if x.movedFrom != nil {
		p.addRename(x.movedFrom.path, x.path, x.movedFrom.old, x.new)
	}
}

func (p *replay) removeFolder(x *pair) {
	if x.old.IsDir() && !x.new.IsDir() {
		p.add(journal.KindRemove, x.path, x.old, nothing)
	}
}

// change notes what has happened to a file or folder that is still there.
func (p *replay) change(x *pair) {
	old := x.old
	if x.movedFrom != nil {
		old = x.movedFrom.old
	} else if !x.staysInPlace() {
		return
	}
	for _, name := range changedXattrs(old.Xattrs, x.new.Xattrs) {
		details := p.add(journal.KindXattr, x.path, old, x.new).Edit()
		details.Name = name
		if i := slices.IndexFunc(old.Xattrs, func(a fsys.Xattr) bool { return a.Name == name }); i >= 0 {
			details.Xattrs = old.Xattrs[i : i+1]
		}
	}
	// A file that was saved with the same bytes is another inode, which later records have to be traced to.
	savedAgain := old.HasContent() && old.Ino != x.new.Ino && old.Mtime != x.new.Mtime && !old.Pinned
	switch {
	case old.IsRegular() && (!baseline.SameBytes(old, x.new) || savedAgain && p.checkpoint.session.Has(old.Hash, old.Size)):
		p.add(journal.KindWrite, x.path, old, x.new)
	case attrsChanged(old, x.new):
		p.add(journal.KindAttr, x.path, old, x.new)
	}
}

func attrsChanged(old, now *baseline.Entry) bool {
	switch {
	case old.Gap == GapMounted || now.Gap == GapMounted:
		return false
	case old.Mode != now.Mode || old.UID != now.UID || old.GID != now.GID:
		return true
	case old.IsDir():
		// A change of its names gives it the time of that moment, so only another time was set on purpose.
		wasSet := now.Mtime < old.Ctime || now.Mtime > now.Ctime
		return old.Mtime != now.Mtime && wasSet && now.Gap == baseline.NoGap
	}
	// git touches an object that it finds it has already, and a pipe's times change with its use.
	return old.Mtime != now.Mtime && (old.IsSymlink() || old.IsRegular() && !old.Pinned)
}

func changedXattrs(old, now []fsys.Xattr) (names []string) {
	for _, x := range slices.Concat(old, now) {
		inBoth := slices.Contains(old, x) && slices.Contains(now, x)
		if !inBoth && !slices.Contains(names, x.Name) {
			names = append(names, x.Name)
		}
	}
	return names
}

func (p *replay) createFile(x *pair) {
	if x.new.Exists() && !x.new.IsDir() && x.movedFrom == nil && !x.staysInPlace() {
		p.add(journal.KindCreate, x.path, nothing, x.new)
	}
}

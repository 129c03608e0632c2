package trash

import (
	"cmp"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A file that is removed from a filesystem mounted inside the source is kept as a copy. If it was one of
// several hard links, the way back is a link to another of them, which has to be searched for.
// So it is with what a checkpoint kept, whose record names the other.

// relink gives a path the file that a removal took a name from, if that has not changed. It reports whether it could.
func (e *editor) relink(class Class, source *journal.Record, path string) bool {
	op, s := e.op, e.op.store
	other := cmp.Or(source.Twin, e.copiedBack[source.Stat.Inode()])
	if !source.Has(journal.FlagObserved) {
		other = e.otherName(source.Stat, path)
	}
	if !subpath.IsLocal(other) {
		return false
	}
	from, err := placeOf(&e.far, other)
	if err != nil {
		return false
	}
	at, err := placeOf(&e.near, path)
	if err != nil {
		return false
	}
	f := s.files.hold(from.Stat.Inode())
	defer s.files.release(f)
	if op.confirm(&from) != nil || !fsys.SameContent(from.Stat, source.Stat) || from.Stat.Mode != source.Stat.Mode {
		return false
	}
	f.endSpan(op, from.Stat)
	from.Stat.Nlink++
	link := func() error { return s.parentOf(from).Link(from.Name, s.parentOf(at), at.Name) }
	if op.perform([]Place{at}, link, comeback(class, source, from.Stat, path)) != nil {
		return false
	}
	kept := source.KeptName().String()
	s.unlist(source.Stat.Inode(), kept)
	e.spare, e.paths = append(e.spare, kept), append(e.paths, path, other)
	return true
}

// otherName returns a path of the file, or of the copy that has come back for it, on the filesystem that holds path.
func (e *editor) otherName(file Stat, path string) string {
	if copied := e.copiedBack[file.Inode()]; copied != "" {
		return copied
	}
	for folder := range subpath.Ancestors(path) {
		if st, _ := e.near.Lstat(folder); st.Dev == file.Dev {
			return e.view.pathOf(file.Inode(), folder)
		}
	}
	return ""
}

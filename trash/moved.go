package trash

import (
	"path/filepath"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// StatAt returns the state of an absolute path, without following a link at its end. It is zero if that cannot be read.
func StatAt(path string) Stat {
	parent, err := fsys.OpenReal(filepath.Dir(path))
	if err != nil {
		return Stat{}
	}
	defer parent.Close()
	st, _ := parent.Lstat(filepath.Base(path))
	return st
}

// NoteMove records a rename that something outside any mount has made, so that it can be undone without a copy.
// was is the file or folder as it was before.
func (op *Op) NoteMove(from, to string, was Stat) error {
	return op.record(nil, &journal.Record{Kind: journal.KindRename, Path: from, To: to, Stat: was, Flags: journal.FlagObserved})
}

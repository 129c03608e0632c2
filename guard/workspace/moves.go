package workspace

import (
	"errors"
	"path/filepath"

	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// NoteMove records that a command has renamed one absolute path to another, unless a mount or a checkpoint sees that.
// was is the file or folder as it was before.
func NoteMove(info trash.Info, from, to string, was trash.Stat) (err error) {
	f, err := newFinder(info.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	above := filepath.Dir(from)
	for !subpath.Within(to, above) && above != filepath.Dir(above) {
		above = filepath.Dir(above)
	}
	var holder *Client
	for _, folder := range []string{filepath.Dir(from), filepath.Dir(to), above} {
		holder, err = f.Around(folder)
		if err != nil || f.isServed(holder.Source) || holder.opened().Baseline().Files > 0 {
			return err
		}
	}
	store, err := holder.opened().openStore(trash.Open)
	if err != nil {
		return err
	}
	from, _ = holder.relative(from)
	to, _ = holder.relative(to)
	info.Command, info.Dir = known.MaskCommand(info.Command), sourceSide(f.mounts, info.Dir)
	op := store.Begin(info)
	return errors.Join(op.NoteMove(from, to, was), op.End())
}

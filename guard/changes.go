package guard

import (
	"cmp"
	"slices"
	"syscall"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// Each method here checks the rules, and has the store journal the change and
// keep what it destroys before do, the backing call, runs.

// Create adds a file, folder, symbolic link or node.
func (g *Gate) Create(c *Caller, at trash.Place, mode uint32, do func() (trash.Stat, error)) error {
	kind := trash.Stat{Mode: mode}
	guarded, err := g.checkCreate(c, at.Path, kind)
	if err != nil {
		return err
	}
	if guarded {
		do = g.made.noting(c.Process, g.clock.Now(), do)
	}
	class := g.classOf(at.Path, kind)
	var copiedFrom string
	if kind.IsRegular() && class == trash.Precious {
		copiedFrom = g.noteImport(c.Process, at.Path)
	}
	by := attribute(c, class)
	return g.within(c, at.Path, kind.IsRegular(), func(op *operation) error {
		by.MovedFrom = cmp.Or(copiedFrom, g.movedFrom(op, c.Process, at.Path))
		return op.Create(by, at, do)
	})
}

// Link gives a file another name. from.Path is "" for a file that has none yet.
func (g *Gate) Link(c *Caller, from, to trash.Place, do func() (trash.Stat, error)) error {
	if g.misleadsPnpm(from, to) {
		return syscall.EXDEV
	}
	if err := g.checkLink(c, from, to); err != nil {
		return err
	}
	g.aliases.linked(from.Stat)
	by := attribute(c, g.classOf(to.Path, from.Stat))
	return g.within(c, to.Path, false, func(op *operation) error {
		by.MovedFrom = g.movedFrom(op, c.Process, to.Path)
		return op.Link(by, from, to, do)
	})
}

// CheckWrite answers an open for writing, or with f.FD -1 the question whether one would succeed.
func (g *Gate) CheckWrite(c *Caller, f trash.File) error {
	refusal := g.refusalToModify(c, f.Path, f.Stat)
	switch {
	case refusal != nil && f.FD < 0:
		return refusal
	case refusal != nil:
		return g.refuse(c, "write", refusal)
	case f.FD < 0:
		return nil
	}
	return g.within(c, f.Path, true, func(*operation) error {
		g.store.Opened(f.Stat.Dev, f.Stat.Ino)
		return nil
	})
}

// Write changes a range of a file. The rules were applied when it was opened.
func (g *Gate) Write(c *Caller, f trash.File, offset, length int64, do func() (trash.Stat, error)) error {
	by := attribute(c, g.classOfContent(f.Path, f.Stat))
	return g.within(c, f.Path, false, func(op *operation) error { return op.Write(by, f, offset, length, do) })
}

// Truncate shrinks or grows a file.
func (g *Gate) Truncate(c *Caller, f trash.File, size int64, do func() (trash.Stat, error)) error {
	if refusal := g.refusalToModify(c, f.Path, f.Stat); refusal != nil {
		return g.refuse(c, "truncate", refusal)
	}
	by := attribute(c, g.classOfContent(f.Path, f.Stat))
	return g.within(c, f.Path, false, func(op *operation) error { return op.Truncate(by, f, size, do) })
}

// SetAttr changes a mode, owner or times.
func (g *Gate) SetAttr(c *Caller, at trash.Place, do func() (trash.Stat, error)) error {
	if refusal := g.refusalToModify(c, at.Path, at.Stat); refusal != nil {
		return g.refuse(c, "change the mode, owner or times of", refusal)
	}
	by := attribute(c, g.classOf(at.Path, at.Stat))
	return g.within(c, at.Path, false, func(op *operation) error { return op.SetAttr(by, at, do) })
}

// SetXattr sets or removes an extended attribute.
func (g *Gate) SetXattr(c *Caller, at trash.Place, name string, do func() (trash.Stat, error)) error {
	if refusal := g.refusalToModify(c, at.Path, at.Stat); refusal != nil {
		return g.refuse(c, "change an attribute of", refusal)
	}
	by := attribute(c, g.classOf(at.Path, at.Stat))
	return g.within(c, at.Path, false, func(op *operation) error { return op.SetXattr(by, at, name, do) })
}

// Remove unlinks a file or removes an empty folder. When the delete must wait
// for a person, it changes nothing and returns a [*Held].
func (g *Gate) Remove(c *Caller, at trash.Place) error {
	if removesWorktree(c) {
		if refusal := g.refusalToRemoveWorktree(c, at.Path); refusal != nil {
			return g.refuse(c, "delete", refusal)
		}
	}
	if refusal := g.refusalToDelete(c, at); refusal != nil {
		return g.refuse(c, "delete", refusal)
	}
	place := g.blast.Classify(at.Path, at.Stat.IsDir())
	if c.Program().Is(proc.Deleter | proc.Inline) {
		place = place.ByDeleter()
	}
	err := g.within(c, at.Path, false, func(op *operation) error {
		d := g.describe(op, c, at, place)
		if err := g.admit(d); err != nil {
			return err
		}
		by := attribute(c, classFor(place.Disposable))
		by.Explicit = d.Explicit && c.Origin().StartedByShells()
		err := op.Remove(by, at)
		op.complete(d, err)
		return err
	})
	if err == nil {
		g.blast.Removed(at.Path, at.Stat.IsDir())
	}
	return err
}

// Rename moves from to to. What it replaces is kept, and is not counted as a delete.
func (g *Gate) Rename(c *Caller, from, to trash.Place, mode trash.RenameMode) error {
	if err := g.checkRename(c, from, to, mode); err != nil {
		return err
	}
	move := blast.Move{From: from.Path, To: to.Path, IsDir: from.Stat.IsDir(), Exchange: mode == trash.Exchange, ToIsDir: to.Stat.IsDir()}
	return g.within(c, to.Path, false, func(op *operation) error {
		// git rm shrugs off failed deletes, and would stage them all.
		if to.Name == "index" && c.Program().Is(proc.Git) && op.denies(c) {
			return syscall.EPERM
		}
		by := attribute(c, g.classOf(to.Path, from.Stat))
		move.Fresh = !move.Exchange && op.Temporary(by, from.Stat)
		if by.Class == trash.Disposable && !move.Fresh {
			by.Class = g.classOf(from.Path, from.Stat)
		}
		by.Refresh = refreshesIndex(c, from, to)
		made, moved := op.Made(from.Stat), g.blast.Moving(move)
		if err := op.Rename(by, from, to, mode); err != nil {
			return err
		}
		moved()
		op.renames.note(from.Path, to.Path, made)
		if move.IsDir {
			g.aliases.moved(from.Path, to.Path)
		}
		return nil
	})
}

// refreshesIndex reports whether the rename is git saving file times in its index, as it does for each prompt of many shells.
func refreshesIndex(c *Caller, from, to trash.Place) bool {
	if to.Name != "index" || from.Name != "index.lock" || !c.Program().Is(proc.Git) {
		return false
	}
	return slices.Contains([]string{"status", "diff", "describe"}, c.Program().Subcommand)
}

// attribute tells the store who makes a change. The store takes a process's own short-lived files and
// rapid rewrites for disposable, so it is not told of one whose files are someone's work.
func attribute(c *Caller, class trash.Class) trash.By {
	by := trash.By{Class: class}
	if c.PID == 0 || c.Program().Is(proc.Agent|proc.Editor) {
		return by
	}
	by.Author = c.Origin().Author
	if !c.Imports.Load() && !caller.ReadsCommands(c.Process.Process) {
		by.Process = c.Start<<22 | uint64(c.PID)
	}
	return by
}

func (g *Gate) classOf(path string, st trash.Stat) trash.Class {
	return classFor(path != "" && g.blast.Disposable(path, st.IsDir()))
}

func classFor(disposable bool) trash.Class {
	if disposable {
		return trash.Disposable
	}
	return trash.Precious
}

// classOfContent does not let a name in a cache speak for a file's other names.
func (g *Gate) classOfContent(path string, st trash.Stat) trash.Class {
	if st.Nlink > 1 {
		return trash.Precious
	}
	return g.classOf(path, st)
}

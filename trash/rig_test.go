//go:build linux

package trash

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

type act = trashtest.Action

// rig drives a store as a mount would.
type rig struct {
	testing.TB
	*Store
	top, source string
	by          By
}

func newRig(t testing.TB) *rig { return rigIn(t, t.TempDir()) }

func rigIn(t testing.TB, top string) *rig {
	r := &rig{TB: t, top: top, source: filepath.Join(top, "work")}
	r.must(os.MkdirAll(r.source, 0o755))
	r.reopen()
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func (r *rig) folders() Folders { return Folders{Data: filepath.Join(r.top, "data")} }

func (r *rig) reopen() {
	r.Helper()
	if r.Store != nil {
		r.must(r.Close())
	}
	var err error
	r.Store, err = Open(r.source, r.folders())
	r.must(err)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) abs(path string) string { return filepath.Join(r.source, path) }

func (r *rig) tree() trashtest.Tree { return trashtest.Read(r, r.source) }

func (r *rig) isTree(want trashtest.Tree) {
	r.Helper()
	if diff := want.Diff(r.tree()); diff != "" {
		r.Fatal(diff)
	}
}

// put writes files without the store. The arguments are paths and contents in turn.
func (r *rig) put(pairs ...string) {
	r.Helper()
	for i := 0; i < len(pairs); i += 2 {
		r.must(os.MkdirAll(filepath.Dir(r.abs(pairs[i])), 0o755))
		r.must(os.WriteFile(r.abs(pairs[i]), []byte(pairs[i+1]), 0o644))
	}
}

func (r *rig) has(path, want string) {
	r.Helper()
	if got, err := os.ReadFile(r.abs(path)); err != nil || string(got) != want {
		r.Fatalf("%s is %.60q (%d bytes), %v; want %.60q (%d bytes)", path, got, len(got), err, want, len(want))
	}
}

func (r *rig) lacks(path string) {
	r.Helper()
	if _, err := os.Lstat(r.abs(path)); !os.IsNotExist(err) {
		r.Fatalf("%s is there: %v", path, err)
	}
}

func (r *rig) stat(path string) Stat {
	var st unix.Stat_t
	r.must(unix.Lstat(r.abs(path), &st))
	return fsys.StatOf(&st)
}

func (r *rig) kept(id string) string {
	r.Helper()
	content, err := r.Reader().Content(id)
	r.must(err)
	return readAll(content)
}

func readAll(content *Content) string {
	return string(sure(sure(io.ReadAll(content)), content.Close()))
}

// versions returns the contents kept for a path, newest first.
func (r *rig) versions(path string) (contents []string) {
	r.Helper()
	for _, item := range sure(r.Items(ItemQuery{Path: path, All: true})) {
		contents = append(contents, r.kept(item.ID))
	}
	return contents
}

// run makes the changes as one operation and returns its id.
func (r *rig) run(actions ...[]act) string {
	r.Helper()
	op := r.Begin(Info{Command: "test"})
	r.in(op, actions...)
	r.must(op.End())
	return op.ID()
}

func (r *rig) in(op *Op, actions ...[]act) {
	r.Helper()
	for _, list := range actions {
		for _, a := range list {
			r.must(r.apply(op, a))
		}
	}
}

// Undo takes the latest precious change if the options name none, as a bare `guardian undo` would.
func (r *rig) Undo(ctx context.Context, o UndoOptions) (*Undone, error) {
	result, err := r.Store.Undo(ctx, o)
	if o.Op != "" || !o.Since.IsZero() {
		return result, err
	}
	if err == nil {
		r.Fatal("an undo that named nothing took something back")
	}
	for _, op := range sure(r.Operations(OpQuery{All: true})) {
		if errors.Is(err, ErrNothingToUndo) && op.IsUndoable() && op.ChangedPrecious() {
			o.Op, o.NeedsPrecious = op.ID, true
			result, err = r.Store.Undo(ctx, o)
		}
	}
	return result, err
}

func (r *rig) undo(o UndoOptions) *Undone {
	r.Helper()
	result, err := r.Undo(r.Context(), o)
	r.must(err)
	return result
}

func (r *rig) restore(path string) *Restored {
	r.Helper()
	item, err := r.Newest(path)
	r.must(err)
	result, err := r.Restore(r.Context(), item.ID, RestoreOptions{})
	r.must(err)
	return result
}

func rm(paths ...string) (actions []act) {
	for _, path := range paths {
		actions = append(actions, act{Verb: trashtest.Remove, Path: path})
	}
	return actions
}

func one(verb trashtest.Verb, path, to string) []act { return []act{{Verb: verb, Path: path, To: to}} }
func mv(from, to string) []act                       { return one(trashtest.Rename, from, to) }
func mkdir(path string) []act                        { return one(trashtest.Mkdir, path, "") }

func chmod(path string, mode int64) []act {
	return []act{{Verb: trashtest.Chmod, Path: path, Number: mode}}
}

func writeAt(path string, offset int, text string) []act {
	return []act{{Verb: trashtest.Write, Path: path, Number: int64(offset), Data: []byte(text)}}
}

func makeFile(path, text string) []act {
	return append(one(trashtest.Create, path, ""), writeAt(path, 0, text)...)
}

func overwrite(path, text string) []act {
	return append(one(trashtest.Truncate, path, ""), writeAt(path, 0, text)...)
}

// large is long enough to be kept by ranges.
func large() string { return strings.Repeat("0123456789abcdef", 70_000) }

func patched(text string, offset int, patch string) string {
	return text[:offset] + patch + text[offset+len(patch):]
}

func (r *rig) apply(op *Op, a act) error {
	near, far := fsys.Cursor{Root: r.sourceDir, Reach: fsys.CrossMounts}, fsys.Cursor{Root: r.sourceDir, Reach: fsys.CrossMounts}
	defer near.Reset()
	defer far.Reset()
	at, err := placeOf(&near, a.Path)
	if err != nil {
		return err
	}
	do := func() (Stat, error) {
		err := a.Apply(r.source)
		st, _ := fsys.Dir(at.Dir).Lstat(at.Name)
		return st, err
	}
	switch a.Verb {
	case trashtest.Create, trashtest.Mkdir, trashtest.Symlink:
		return op.Create(r.by, at, do)
	case trashtest.Chmod, trashtest.Touch:
		return op.SetAttr(r.by, at, do)
	case trashtest.Xattr:
		return op.SetXattr(r.by, at, a.To, do)
	case trashtest.Remove:
		return op.Remove(r.by, at)
	case trashtest.Write, trashtest.Truncate:
		f, err := near.Open(a.Path)
		if err != nil {
			return err
		}
		defer f.Close()
		open := File{FD: int(f.Fd()), Path: a.Path, Stat: at.Stat}
		if r.Opened(at.Stat.Dev, at.Stat.Ino); a.Verb == trashtest.Truncate {
			return op.Truncate(r.by, open, a.Number, do)
		}
		return op.Write(r.by, open, a.Number, int64(len(a.Data)), do)
	}
	to, err := placeOf(&far, a.To)
	if err != nil {
		return err
	}
	switch a.Verb {
	case trashtest.Link:
		return op.Link(r.by, at, to, do)
	case trashtest.Exchange:
		return op.Rename(r.by, at, to, Exchange)
	}
	return op.Rename(r.by, at, to, Replace)
}

// writeOpen writes through a descriptor that is already open.
func (r *rig) writeOpen(op *Op, f *os.File, path string, offset int64, text string) error {
	h := fsys.HandleOf(f)
	return op.Write(r.by, File{FD: int(h), Path: path, Stat: sure(h.Stat())}, offset, int64(len(text)), func() (Stat, error) {
		_, err := f.WriteAt([]byte(text), offset)
		return sure(h.Stat()), err
	})
}

func (r *rig) open(path string) *os.File {
	f := sure(os.OpenFile(r.abs(path), os.O_RDWR, 0))
	r.Cleanup(func() { f.Close() })
	return f
}

func (r *rig) fails(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got error %v, want %v", err, want)
	}
}

// failAt has fn called at each step of keeping, until the test ends.
func failAt(t testing.TB, fn func(step string) error) {
	fsys.FailStep.Store(&fn)
	t.Cleanup(func() { fsys.FailStep.Store(nil) })
}

//go:build linux || darwin

package fusefs

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/trash"
)

// fixture plays the kernel's part, so that a test can put requests in any order. No watcher runs.
type fixture struct {
	testing.TB
	*FS
}

// quietKernel caches nothing, so it has nothing to drop.
type quietKernel struct{}

func (quietKernel) dropAttributes(uint64) error          { return nil }
func (quietKernel) dropPages(uint64, int64, int64) error { return nil }
func (quietKernel) expireName(uint64, string)            {}
func (quietKernel) expireAllNames() bool                 { return true }
func (quietKernel) fillPages(uint64, int, int64)         {}
func (quietKernel) mapsDirectFiles() bool                { return true }
func (quietKernel) yield()                               {}

// newFixture makes each file with its own path as content.
func newFixture(t testing.TB, files ...string) *fixture {
	return newFixtureIn(t, t.TempDir(), files...)
}

func newFixtureIn(t testing.TB, home string, files ...string) *fixture {
	f := &fixture{TB: t}
	home, err := filepath.EvalSymlinks(home)
	f.must(err)
	t.Setenv("HOME", home)
	t.Setenv("XDG_DATA_HOME", "")
	source := filepath.Join(home, "work")
	f.must(os.Mkdir(source, 0o755))
	f.FS = &FS{Options: Options{Source: source}} // The files come first, since the gate learns from them whether case is ignored.
	for _, path := range files {
		f.save(path, path)
	}
	store, err := trash.Open(source, trash.Folders{Data: filepath.Join(home, "data")})
	f.must(err)
	root, err := os.OpenRoot(source)
	f.must(err)
	runtime, err := config.RuntimePath()
	f.must(err)
	settings := config.Defaults()
	settings.MaxFiles = 10000
	gate := guard.New(guard.Options{Source: source, Root: root, Store: store, Settings: settings})
	f.FS, err = New(Options{Source: source, Point: filepath.Join(home, "guarded"), Gate: gate, Store: store, Log: log.New(t.Output(), "", 0)})
	f.must(err)
	f.kernel = quietKernel{}
	t.Cleanup(func() {
		f.quiesce()
		gate.Close()
		f.must(errors.Join(store.Close(), root.Close(), os.RemoveAll(runtime)))
	})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) expect(what string, got, want fuse.Status) {
	f.Helper()
	if got != want {
		f.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// save replaces a file directly in the source.
func (f *fixture) save(path, text string) {
	path = filepath.Join(f.Source, path)
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	f.must(os.WriteFile(path+".new", []byte(text), 0o644))
	f.must(os.Rename(path+".new", path))
}

func header(node uint64) fuse.InHeader { return fuse.InHeader{NodeId: node} }

// find looks up each element of a path, and returns the last reply.
func (f *fixture) find(path string) fuse.EntryOut {
	f.Helper()
	out := fuse.EntryOut{NodeId: fuse.FUSE_ROOT_ID}
	for name := range strings.SplitSeq(path, "/") {
		in := header(out.NodeId)
		out = fuse.EntryOut{}
		f.expect("look up "+name, f.Lookup(nil, &in, name, &out), fuse.OK)
	}
	return out
}

func (f *fixture) node(path string) *node { return f.nodes.get(f.find(path).NodeId) }

func (f *fixture) openNode(id uint64, flags int) (fuse.OpenOut, fuse.Status) {
	var out fuse.OpenOut
	status := f.Open(nil, &fuse.OpenIn{InHeader: header(id), Flags: uint32(flags)}, &out)
	f.Cleanup(func() { f.Release(nil, &fuse.ReleaseIn{Fh: out.Fh}) })
	return out, status
}

func (f *fixture) readNode(id uint64) string {
	f.Helper()
	opened, status := f.openNode(id, os.O_RDONLY)
	f.expect("open", status, fuse.OK)
	buffer := make([]byte, 100)
	result, status := f.Read(nil, &fuse.ReadIn{Fh: opened.Fh, Size: uint32(len(buffer))}, buffer)
	f.expect("read", status, fuse.OK)
	text, status := result.Bytes(buffer)
	f.expect("read", status, fuse.OK)
	return string(text)
}

func (f *fixture) renameIn(folder uint64, from, to string) fuse.Status {
	return f.Rename(nil, &fuse.RenameIn{InHeader: header(folder), Newdir: folder}, from, to)
}

//go:build linux || darwin

package fusefs

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs"
	"github.com/hanwen/go-fuse/v2/fuse/pathfs"

	"github.com/guardian-fs/guardian/trash"
)

// caselessVolume keeps the case of names and ignores it, like a Mac's disk.
type caselessVolume struct {
	pathfs.FileSystem
	root string
}

func (v caselessVolume) spelt(path string) (real string) {
	for name := range strings.SplitSeq(path, "/") {
		entries, _ := os.ReadDir(filepath.Join(v.root, real))
		if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
			name = entries[i].Name()
		}
		real = filepath.Join(real, name)
	}
	return real
}

func (v caselessVolume) GetAttr(path string, c *fuse.Context) (*fuse.Attr, fuse.Status) {
	return v.FileSystem.GetAttr(v.spelt(path), c)
}

func (v caselessVolume) Open(path string, flags uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return v.FileSystem.Open(v.spelt(path), flags, c)
}

func (v caselessVolume) OpenDir(path string, c *fuse.Context) ([]fuse.DirEntry, fuse.Status) {
	return v.FileSystem.OpenDir(v.spelt(path), c)
}

func (v caselessVolume) Unlink(path string, c *fuse.Context) fuse.Status {
	return v.FileSystem.Unlink(v.spelt(path), c)
}

func (v caselessVolume) Rename(from, to string, c *fuse.Context) fuse.Status {
	if strings.EqualFold(from, to) {
		return v.FileSystem.Rename(v.spelt(from), to, c)
	}
	return v.FileSystem.Rename(v.spelt(from), v.spelt(to), c)
}

const caselessVariable = "GUARDIAN_TEST_CASELESS_SERVER"

// A process that serves a mount to itself cannot exit while it has a file open there, so the server is another.
func TestMain(m *testing.M) {
	if os.Getenv(caselessVariable) == "" {
		os.Exit(m.Run())
	}
	root, point := os.Args[1], os.Args[2]
	volume := pathfs.NewPathNodeFs(caselessVolume{pathfs.NewLoopbackFileSystem(root), root}, nil)
	server, _, err := nodefs.MountRoot(point, volume.Root(), &nodefs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	go server.Serve()
	fmt.Println("mounted")
	_, _ = io.Copy(io.Discard, os.Stdin) // It ends with the test.
}

// caselessFolder returns a folder in which case is ignored: a plain one where it is, or else a mount.
func caselessFolder(t *testing.T) string {
	root, point := t.TempDir(), t.TempDir()
	if _, err := os.Stat(strings.ToUpper(root)); err == nil {
		return root
	}
	if err := Available(); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs a mount:", err)
	}
	server := exec.Command(os.Args[0], root, point)
	server.Env, server.Stderr = append(os.Environ(), caselessVariable+"=1"), os.Stderr
	input, inputErr := server.StdinPipe()
	output, outputErr := server.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, server.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(Unmount(point, true), input.Close(), server.Wait()); err != nil {
			t.Error(err)
		}
	})
	if _, err := fmt.Fscanln(output, new(string)); err != nil {
		t.Fatal("nothing was mounted:", err)
	}
	return point
}

func (f *fixture) expectListing(when, want string) {
	f.Helper()
	entries, err := os.ReadDir(f.Source)
	f.must(err)
	if len(entries) != 1 || entries[0].Name() != want {
		f.Fatalf("%s the source has %v, want %s", when, entries, want)
	}
}

func TestARenameOfCaseAloneIsMadeAndUndone(t *testing.T) {
	for _, file := range []string{"readme.md", "docs/guide.md"} {
		t.Run(file, func(t *testing.T) {
			f, start := newFixtureIn(t, caselessFolder(t), file), time.Now()
			lower, _, _ := strings.Cut(file, "/")
			upper, id := strings.ToUpper(lower), f.find(file).NodeId
			// The kernel looks up both spellings before it asks for the rename.
			if f.node(lower) != f.node(upper) {
				t.Fatal("the spellings have different nodes")
			}
			f.expect("rename", f.renameIn(fuse.FUSE_ROOT_ID, lower, upper), fuse.OK)
			f.expectListing("after the rename", upper)
			if got := f.readNode(id); got != file {
				t.Errorf("read %q", got)
			}
			_, err := f.Store.Undo(t.Context(), trash.UndoOptions{Since: start})
			f.must(err)
			f.expectListing("after the undo", lower)
			if got := f.readNode(f.find(file).NodeId); got != file {
				t.Errorf("read %q after the undo", got)
			}
		})
	}
}

func TestASecretIsProtectedInEverySpelling(t *testing.T) {
	f := newFixtureIn(t, caselessFolder(t), ".env")
	_, status := f.openNode(f.find(".ENV").NodeId, os.O_WRONLY|os.O_TRUNC)
	f.expect("truncate", status, fuse.EACCES)
	f.expect("rename", f.renameIn(fuse.FUSE_ROOT_ID, ".Env", "plain"), fuse.EACCES)
	f.expect("delete", f.Unlink(nil, &fuse.InHeader{NodeId: fuse.FUSE_ROOT_ID}, ".enV"), fuse.EACCES)
	f.expectListing("in the end", ".env")
}

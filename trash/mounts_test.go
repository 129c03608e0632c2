//go:build linux

package trash

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// bind mounts a file or folder of the same device at point, until the test ends.
func (r *rig) bind(from, point string) {
	r.Helper()
	if err := syscall.Mount(from, point, "", syscall.MS_BIND, ""); err != nil {
		r.Skipf("needs root to mount: %v", err)
	}
	r.Cleanup(func() { _ = syscall.Unmount(point, syscall.MNT_DETACH) })
}

func TestNoDeleteMovesAMountIntoTheStore(t *testing.T) {
	r := newRig(t)
	r.put("data/f", "far", "a/in here/old", "", "b/deep/file", "")
	r.bind(r.abs("data"), r.abs("a/in here"))
	r.bind(r.abs("data/f"), r.abs("b/deep/file"))
	before := r.tree()
	for path, point := range map[string]string{"a": "a/in here", "a/in here": "a/in here", "b": "b/deep/file"} {
		_, err := r.Begin(Info{}).RemoveTree(Precious, path)
		if err == nil || !strings.Contains(err.Error(), "mounted at "+r.abs(point)) {
			t.Errorf("removing %s: %v", path, err)
		}
	}
	r.isTree(before)
}

func TestNothingEntersAMountInAKeptFolder(t *testing.T) {
	r := newRig(t)
	r.put("data/sub/f", "far", "cache/own", "x", "cache/shared/.keep", "")
	r.must(os.Chmod(r.abs("data"), 0o555))
	defer os.Chmod(r.abs("data"), 0o755) //nolint:errcheck // tidying up
	op := r.Begin(Info{})
	item := sure(op.RemoveTree(Disposable, "cache"))
	r.must(op.End())
	point := filepath.Join(item.Location, "shared")
	r.bind(r.abs("data"), point)
	before := r.tree()

	equal(t, "members", len(sure(r.Reader().Members(item.ID, 0))), 1)
	equal(t, "exported", sure(r.Reader().Export(item.ID, filepath.Join(r.top, "copy"))), Tally{Files: 1, Bytes: 1})
	for _, member := range []string{"/shared", "/shared/sub/f"} {
		if _, err := r.Purge(t.Context(), PurgeOptions{IDs: []string{item.ID + member}}); err == nil {
			t.Errorf("%s was purged", member)
		}
	}
	_, err := r.Expire(Limits{DisposableAge: time.Nanosecond})
	r.fails(err, fsys.ErrMounted)
	_, err = r.Purge(t.Context(), PurgeOptions{IDs: []string{op.ID()}})
	r.fails(err, fsys.ErrMounted)
	r.isTree(before)

	r.must(syscall.Unmount(point, 0))
	equal(t, "purged once it is unmounted", sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{op.ID()}})).Operations, 1)
}

func TestAKernelWithoutOpenat2StopsAtABindMount(t *testing.T) {
	r := newRig(t)
	r.put("data/sub/f", "far", "a/point/.keep", "")
	r.bind(r.abs("data"), r.abs("a/point"))
	if _, err := r.sourceDir.WalkByElements("a/point/sub", fsys.StayOnMount); !errors.Is(err, fsys.ErrMounted) {
		t.Fatal(err)
	}
	sure(r.sourceDir.WalkByElements("a/point/sub", fsys.CrossMounts)).Close()
	sure(r.sourceDir.WalkByElements("data/sub", fsys.StayOnMount)).Close()
}

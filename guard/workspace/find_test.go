//go:build unix

package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/trash"
)

// scratchHome is a home folder in which nothing is mounted.
type scratchHome struct {
	t    *testing.T
	path string
}

func newScratchHome(t *testing.T, folders ...string) scratchHome {
	path, err := filepath.EvalSymlinks(t.TempDir())
	h := scratchHome{t, path}
	h.must(err)
	t.Setenv("HOME", path)
	for _, name := range []string{"XDG_DATA_HOME", "XDG_CONFIG_HOME", "GUARDIAN_TRASH_DIR"} {
		t.Setenv(name, "")
	}
	h.mkdir(folders...)
	return h
}

func (h scratchHome) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h scratchHome) at(name string) string { return filepath.Join(h.path, name) }

func (h scratchHome) mkdir(folders ...string) {
	for _, name := range folders {
		h.must(os.MkdirAll(h.at(name), 0o755))
	}
}

// giveStore makes a store for a folder, with one operation.
func (h scratchHome) giveStore(name string) (op string) {
	w := Unmounted(h.at(name))
	store, err := w.openStore(trash.Open)
	h.must(err)
	written := store.Begin(trash.Info{})
	_, err = written.WriteFile(trash.Precious, "f", name)
	h.must(errors.Join(err, w.Close()))
	return written.ID()
}

func (h scratchHome) selectIn(name string) *Selection {
	h.t.Chdir(h.at(name))
	s, err := Select("")
	h.must(err)
	h.t.Cleanup(func() { _ = s.Close() })
	return s
}

func (h scratchHome) selects(in string, want ...string) {
	h.t.Helper()
	var got []string
	for _, c := range h.selectIn(in).Clients {
		got = append(got, strings.TrimPrefix(c.Source, h.path+"/"))
	}
	if !slices.Equal(got, want) {
		h.t.Errorf("in %s: selected %q, want %q", in, got, want)
	}
}

func TestTheWorkspaceAroundAFolder(t *testing.T) {
	h := newScratchHome(t, ".git", "repo/.git", "repo/src", "repo/kept/sub", "loose/sub", "other/sub", "point")
	h.giveStore("repo/kept")
	f, err := newFinder(h.at("loose"))
	h.must(err)
	f.mounts = []control.Mount{{Source: h.at("source"), Point: h.at("point"), Live: true}}
	for folder, want := range map[string]string{
		"repo/src":      "repo",
		"repo/not/made": "repo",
		"repo/kept/sub": "repo/kept",
		"loose/sub":     "loose",
		"other/sub":     "other/sub",
		"point/sub":     "source",
	} {
		c, err := f.Around(h.at(folder))
		if err != nil || c.Source != h.at(want) {
			t.Errorf("around %s: %+v, %v; want %s", folder, c, err, want)
		}
	}
}

func TestASelectionFollowsFoldersThatMoved(t *testing.T) {
	h := newScratchHome(t, "code/a/src", "code/b", "far/away")
	h.giveStore("code/a")
	h.giveStore("code/b")
	h.selects("code/a/src", "code/a")
	h.must(os.Rename(h.at("code"), h.at("src")))
	h.selects("far", "src/a", "src/b")
	h.must(os.Rename(h.at("src/a"), h.at("far/away/c")))
	h.selects("far/away/c/src", "far/away/c")
}

func TestAnIDLeadsToTheStoreOfAnEarlierFolder(t *testing.T) {
	h := newScratchHome(t, "work", "far/away")
	earlier := h.giveStore("work")
	h.must(os.Rename(h.at("work"), h.at("far/away/work")))
	h.mkdir("work")
	current := h.giveStore("work")

	s := h.selectIn("work")
	if n := len(s.Earlier()); n != 1 {
		t.Errorf("%d earlier stores, want 1", n)
	}
	for id, detached := range map[string]bool{earlier: true, current: false} {
		op, err := s.Operation(t.Context(), id)
		if err != nil || (op.In.Detached != nil) != detached {
			t.Errorf("operation %s: in %+v, %v; want detached to be %v", id, op.In, err, detached)
		}
	}
}

func TestAPurgeOfAnUnknownIDRemovesNothing(t *testing.T) {
	h := newScratchHome(t, "work")
	id := h.giveStore("work")
	s := h.selectIn("work")
	if _, err := s.PlanPurge(t.Context(), PurgeCriteria{IDs: []string{id, "z9zzzzzz"}}); !errors.Is(err, ErrNotFound) {
		t.Fatal(err)
	}
	plan, err := s.PlanPurge(t.Context(), PurgeCriteria{IDs: []string{id}})
	h.must(err)
	purged, err := plan.Run(t.Context(), true)
	if err != nil || purged.Operations != 1 {
		t.Fatalf("purged %+v, %v; want the one operation", purged, err)
	}
}

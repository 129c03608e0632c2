//go:build unix

package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/guardian-fs/guardian/guard/config"
)

func selectIn(t *testing.T, dir string) *Selection {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", "")
	runtime, _ := config.RuntimePath()
	t.Cleanup(func() { _ = os.RemoveAll(runtime) })
	s, err := Select(dir)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A plan changes nothing, so it may be asked about the machine's own files.
func TestSystemFilesAreRefused(t *testing.T) {
	for _, dir := range []string{t.TempDir(), "/", "/etc"} {
		s := selectIn(t, dir)
		for _, path := range []string{"/etc/passwd", "/usr/bin/env", "/usr", "/var", "/tmp", "/"} {
			if _, err := s.PlanRemoval(t.Context(), []string{path}, false); !errors.Is(err, ErrProtected) {
				t.Errorf("from %s, a delete of %s gives %v", dir, path, err)
			}
		}
	}
}

func TestResolveFollowsLinksAsTheKernelDoes(t *testing.T) {
	s := selectIn(t, t.TempDir())
	in := func(name string) string { return filepath.Join(s.Base(), name) }
	if err := errors.Join(os.MkdirAll(in("real/deep"), 0o755), os.Symlink("real/deep", in("link"))); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"link": "link", "link/": "link", "link/x": "real/deep/x", "link/../x": "real/x", "link/gone/x": "real/deep/gone/x", ".": "",
	} {
		if got := s.Resolve(name); got != in(want) {
			t.Errorf("%s resolves to %s, want %s", name, got, in(want))
		}
	}
}

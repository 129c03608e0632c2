//go:build unix

package paths

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/guardian-fs/guardian/guard/config"
)

func openViews(t testing.TB) (plain, quick fs.FS) {
	_, home := newRules(t, config.Defaults(), "work", map[string]string{
		"a/b/c/café": "x", "a/up": "-> ..", "a/out": "-> ../../outside", "a/full": "-> /etc", "a/dangling": "-> missing", "../outside": "x",
		"a/b/c/.env": "x",
	})
	root, err := os.OpenRoot(home + "/work")
	if err != nil {
		t.Fatal(err)
	}
	quick, release := OpenFS(root)
	t.Cleanup(func() {
		release()
		root.Close()
	})
	return NewFS(root), quick
}

func TestOpenFSAgreesWithNewFS(t *testing.T) {
	plain, quick := openViews(t)
	for name := range strings.FieldsSeq(". a a/b/c/café a/b/c/café/x a/no/x a/up a/up/a/b a/out a/full a/full/hosts a/dangling ../outside /etc") {
		for _, stat := range []func(fs.FS, string) (fs.FileInfo, error){fs.Stat, fs.Lstat} {
			want, wantErr := stat(plain, name)
			got, err := stat(quick, name)
			if (err == nil) != (wantErr == nil) || errors.Is(err, fs.ErrNotExist) != errors.Is(wantErr, fs.ErrNotExist) ||
				err == nil && (!os.SameFile(got, want) || got.Mode() != want.Mode()) {
				t.Errorf("%q: got %v, %v; want %v, %v", name, got, err, want, wantErr)
			}
		}
	}
}

func TestCensusEntersFoldersOfAnyView(t *testing.T) {
	plain, quick := openViews(t)
	const secret = "a/b/c/.env"
	for _, fsys := range []fs.FS{plain, quick, fstest.MapFS{secret: {}}} {
		files, err := new(Census).Files(t.Context(), New(config.Defaults(), Workspace{FS: fsys}))
		if err != nil || !slices.Equal(files, []string{secret}) {
			t.Errorf("%T: got %q, %v", fsys, files, err)
		}
	}
}

func BenchmarkMissingName(b *testing.B) {
	plain, quick := openViews(b)
	for name, fsys := range map[string]fs.FS{"NewFS": plain, "OpenFS": quick} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = fs.Lstat(fsys, "a/b/c/pyvenv.cfg")
			}
		})
	}
}

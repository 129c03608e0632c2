//go:build linux

package fusefs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichLinksAreRedirected(t *testing.T) {
	f := newFixture(t, "sub/file")
	home := filepath.Dir(f.Source)
	f.must(os.Mkdir(home+"/remote", 0o755))
	for link, target := range map[string]string{"alias": "work", "deep": f.Source + "/sub", "loop": "loop", "remote/back": f.Source} {
		f.must(os.Symlink(target, filepath.Join(home, link)))
	}
	f.mounts.Store(&mountTable{home + "/remote": "7", home: "1"})
	expand := strings.NewReplacer("~", home).Replace
	for target, want := range map[string]string{
		"~/work":             "~/guarded",
		"~/work/":            "~/guarded/",
		"~//./work/a/../b":   "~/guarded/a/../b",
		"~/work/missing":     "~/guarded/missing",
		"~/alias/sub":        "~/guarded/sub",
		"~/deep/file":        "~/guarded/sub/file",
		"~/data/../work/x":   "~/guarded/x",
		"../../work/sub":     "~/guarded/sub",
		"../sub":             "",
		"work":               "",
		"../../guarded/sub":  "",
		"~/workshop":         "",
		"~/guarded/sub/file": "",
		"~/loop/x":           "",
		"~/remote/back":      "",
		"/":                  "",
	} {
		if got := f.redirect(f.node("sub"), expand(target)); got != expand(want) {
			t.Errorf("%s leads to %q, want %q", target, got, expand(want))
		}
	}
}

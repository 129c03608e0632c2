//go:build unix

package paths

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func create(t *testing.T, root string, files ...string) {
	t.Helper()
	for _, file := range files {
		file = filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestProjectsAreFoundAmongManyFiles(t *testing.T) {
	root := t.TempDir()
	want := []string{"a", "a/b/c"}
	for i := range 2000 {
		create(t, root, fmt.Sprint("crowd/file", i))
		if i%400 == 0 {
			want = append(want, fmt.Sprint("crowd/project", i))
		}
	}
	for _, folder := range append([]string{"a/b/c/deep", ".hidden", "node_modules/x", "repo/fixture"}, want...) {
		create(t, root, folder+"/.guardian.toml")
	}
	create(t, root, "repo/.git")
	if got := ConfiguredProjects(root); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("found %v, want %v", got, want)
	}
}

func TestALinkCountIsBelievedOnlyWhereItAddsUp(t *testing.T) {
	root := t.TempDir()
	create(t, root, "a/x", "b/x", "file")
	for links, want := range map[int]bool{1: false, 2: false, 4: true, 5: false} {
		dir, err := os.Open(root)
		if err != nil {
			t.Fatal(err)
		}
		if names, believed := subfolders(dir, links); len(names) != 2 || believed != want {
			t.Errorf("with %d links: %v, believed %v", links, names, believed)
		}
		dir.Close()
	}
}

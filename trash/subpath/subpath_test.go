package subpath

import (
	"path"
	"slices"
	"testing"
)

func TestBelow(t *testing.T) {
	for _, c := range []struct {
		path, folder, rest string
		inside             bool
	}{
		{path: "/a/b/c", folder: "/a", rest: "b/c", inside: true},
		{path: "/a", folder: "/a", inside: true},
		{path: "/a", folder: "/", rest: "a", inside: true},
		{path: "/ab", folder: "/a"},
		{path: "/a", folder: "/a/b"},
		{path: "/A/b", folder: "/a"},
		{path: "a/b", folder: ".", rest: "a/b", inside: true},
		{path: "a/b", folder: "", rest: "a/b", inside: true},
		{path: ".", folder: ".", inside: true},
		{path: ".", folder: "a"},
		{path: "", folder: "a"},
	} {
		if rest, inside := Below(c.path, c.folder); rest != c.rest || inside != c.inside {
			t.Errorf("Below(%q, %q) = %q, %v; want %q, %v", c.path, c.folder, rest, inside, c.rest, c.inside)
		}
	}
}

func TestNearest(t *testing.T) {
	byPath := map[string]int{"a": 1, "a/b/c": 2}
	for name, want := range map[string]int{"a": 1, "a/b": 1, "a/b/c": 2, "a/b/c/d": 2, "ab": 0, ".": 0} {
		if got, _ := Nearest(byPath, name); got != want || Covers(byPath, name) != (want != 0) {
			t.Errorf("Nearest(%q) = %d, want %d", name, got, want)
		}
	}
	if !Covers(map[string]bool{".": true}, "a/b") {
		t.Error("the root does not cover a/b")
	}
}

func TestOutermost(t *testing.T) {
	got := Outermost([]string{"/a/b/c", "/a/b.txt", "/a/b", "/a/b", "/a/bc"}, path.Clean)
	if want := []string{"/a/b.txt", "/a/b", "/a/bc"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

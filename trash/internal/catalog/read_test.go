package catalog

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

func TestReadFollowsAFileThatGrowsOrIsReplaced(t *testing.T) {
	root, err := fsys.OpenDir(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	line := func(id string, size int64) string {
		return string((&Entry{Operation: Operation{ID: id}, Size: size}).AppendTo(nil))
	}
	a, b, c := line("a", 1), line("b", 1), line("c", 1)
	var earlier []map[string]*Entry
	steps := []struct{ text, want string }{
		{a, "a"},
		{a + b[:20], "a"},
		{a + b, "ab"},
		{a + b + c + line("a", -1), "bc"},
		{b + a + c + line("c", -1) + line("d", 1), "abd"},
		{c, "c"},
		{"", ""},
	}
	for _, step := range steps {
		if err := root.Write(FileName, os.O_CREATE|os.O_TRUNC, []byte(step.text)); err != nil {
			t.Fatal(err)
		}
		entries, _ := Read(root)
		earlier = append(earlier, entries)
	}
	for i, step := range steps { // A later read must not change what an earlier one returned.
		if got := strings.Join(slices.Sorted(maps.Keys(earlier[i])), ""); got != step.want {
			t.Errorf("step %d: got %q, want %q", i, got, step.want)
		}
	}
}

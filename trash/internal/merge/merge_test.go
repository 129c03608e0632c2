package merge

import (
	"fmt"
	"strings"
	"testing"
)

func TestTexts(t *testing.T) {
	const conflict = "conflict"
	for name, c := range map[string]struct{ base, ours, theirs, want string }{
		"apart":                  {"a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		"the same change":        {"a\nb\nc\n", "A\nb\nC\n", "A\nb\nc\n", "A\nb\nC\n"},
		"the same line":          {"a\nb\n", "x\nb\n", "y\nb\n", conflict},
		"neighbours":             {"a\nb\n", "A\nb\n", "a\nB\n", conflict},
		"insertions at one spot": {"a\n", "a\nx\n", "a\ny\n", conflict},
		"inside a deletion":      {"a\nb\nc\nd\ne\n", "a\ne\n", "a\nb\nC\nd\ne\n", conflict},
		"CRLF":                   {"a\r\nb\r\nc\r\n", "A\r\nb\r\nc\r\n", "a\r\nb\r\nc\r\nd\r\n", "A\r\nb\r\nc\r\nd\r\n"},
		"no last line break":     {"a\nb\nc", "A\nb\nc", "a\nb\nc\nd", "A\nb\nc\nd"},
		"byte order mark":        {"\ufeffa\nb\nc\n", "\ufeffA\nb\nc\n", "\ufeffa\nb\n", "\ufeffA\nb\n"},
		"emptied":                {"a\n", "", "a\n", ""},
	} {
		got, ok := Texts(c.base, c.ours, c.theirs)
		if !ok {
			got = conflict
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTextsWithThousandsOfChanges(t *testing.T) {
	const lines = 5000
	text := func(ours, theirs bool) string {
		var b strings.Builder
		for i := range lines {
			fmt.Fprintln(&b, i, ours && i%5 == 0, theirs && i == lines/2+2)
		}
		return b.String()
	}
	if got, ok := Texts(text(false, false), text(true, false), text(false, true)); !ok || got != text(true, true) {
		t.Errorf("merged: %v, with %d bytes", ok, len(got))
	}
}

func FuzzTexts(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nc\nd", "b\n\nc\n")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		for _, other := range []string{base, ours} {
			if got, ok := Texts(base, ours, other); !ok || got != ours {
				t.Fatalf("with %q, got %q, %v", other, got, ok)
			}
		}
		one, okOne := Texts(base, ours, theirs)
		if two, okTwo := Texts(base, theirs, ours); one != two || okOne != okTwo {
			t.Fatalf("%q, or with the sides swapped %q", one, two)
		}
	})
}

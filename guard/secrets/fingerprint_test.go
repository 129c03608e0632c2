package secrets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSpellingsOfAValueAreFound(t *testing.T) {
	finder := NewFinder(Fingerprints([]Value{{Key: "A", Text: `it's "a/b" <c>`}, {Key: "B", Text: "sk_live_one"}, {Key: "C", Text: "sk_live_one_more"}, {Key: "D", Text: `a\b"c&d`}}))
	for text, want := range map[string]string{
		`x 'it'\''s "a/b" <c>'`: `x '***A***'`, `"it's \"a/b\" <c>"`: `"***A***"`, "?k=it%27s+%22a%2Fb%22+%3Cc%3E&": "?k=***A***&",
		"it%27s%20%22a%2Fb%22%20%3Cc%3E": "***A***", `'a\\b"c&d'`: "'***D***'",
		"Basic bWV5OnNrX2xpdmVfb25l": "Basic bWV5On***B***", "Basic bWV5YTpza19saXZlX29uZQ==": "Basic bWV5YTp***B***Q==",
		"c2tfbGl2ZV9vbmUK": "***B***UK", "sk_live_one_more sk_live_one sk_live_two": "***C*** ***B*** sk_live_two",
	} {
		if got := Mark(text, finder.Find(text)); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestTokenThatIsCutShortIsFound(t *testing.T) {
	finder := NewFinder(Fingerprints([]Value{
		{Key: "A", Text: "sk-ant-api03-" + dummy}, {Key: "B", Text: "9f3c1a7be2d04c58a6b1"}, {Key: "C", Text: "authentication2024"},
		{Key: "D", Text: "0123456789abcdef0123456789abcdef"}, {Key: "E", Text: "eyJhbGciOiJIUzI1NiJ9." + dummy},
	}))
	for text, want := range map[string]string{
		"key sk-ant-api03-" + dummy[:10] + "...": "key ***A***...", "sk-ant-api03-" + dummy[:31] + " x": "***A*** x",
		"9f3c1a7be2d0…": "***B***…", "9f3c1a7be2d04c58a6b1/file": "***B***/file",
		"sk-ant-api03-xxxxxxxxxxxx": "", "authentication": "", "0123456789abcdef": "", "eyJhbGciOiJIUzI1NiJ9.e30": "",
	} {
		if got := Mark(text, finder.Find(text)); got != cmp.Or(want, text) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestKeys(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeffexport A_KEY=abc\r\nEMPTY=\r\nB_TOKEN=changeme\r\n# OLD=1\r\nPORT=1\r\nPORT=2": "[{A_KEY set} {EMPTY empty} {B_TOKEN placeholder} {PORT set}]",
		"JWT=\"" + pemKey + "\"\nB=1":              "[{JWT set} {B set}]",
		"A=1\n\ufeffB\u00a0=1\nC:=1\nreadonly D=1": "[{A set} {B set} {C set} {D set}]",
		"# https://docs.example.test/a#b\nA=1":     "[{A set}]",
		"JWT=" + pemKey + "c2VjcmV0=\n":            "[{JWT set}]",
		`{"port": 1, "db": {"password": "x1"}}`:    "[{password set} {port set}]",
		pemKey:                                     "[{private key set}]",
	} {
		if got := fmt.Sprint(Keys(".env", []byte(content))); got != want {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

func FuzzFinder(f *testing.F) {
	f.Add("before ", "abcabcabc", "abc")
	f.Fuzz(func(t *testing.T, before, value, after string) {
		if len(value) < MinLength || strings.ContainsAny(value, "\n*") || isPrivateKey(value) {
			return
		}
		if got := NewFinder(Fingerprints([]Value{{Text: value}})).Mask(before + value + after); strings.Contains(got, value) {
			t.Errorf("%q is still in %q", value, got)
		}
	})
}

func FuzzPacked(f *testing.F) {
	valid, _ := Packed(Fingerprints([]Value{{File: ".env", Key: "A", Text: dummy}})).MarshalBinary()
	f.Add(valid)
	f.Add(valid[:len(valid)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		var list, again Packed
		if list.UnmarshalBinary(data) != nil {
			return
		}
		NewFinder(list).Find(dummy)
		encoded, _ := list.MarshalBinary()
		if err := again.UnmarshalBinary(encoded); err != nil || !slices.Equal(list, again) {
			t.Errorf("%v became %v: %v", list, again, err)
		}
	})
}

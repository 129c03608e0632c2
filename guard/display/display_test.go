package display

import "testing"

func TestText(t *testing.T) {
	for input, want := range map[string]string{
		"plain é 日本.txt":    "plain é 日本.txt",
		"a\x1b[2Jb":         `a\x1b[2Jb`,
		"two\nlines\r":      `two\nlines\r`,
		"bad\xffbyte":       `bad\xffbyte`,
		"csi\u009b1m":       `csi\u009b1m`,
		"photo\u202egpj.sh": `photo\u202egpj.sh`,
	} {
		if got := Text(input); got != want {
			t.Errorf("Text(%q) = %q, want %q", input, got, want)
		}
	}
}

func TestLinesKeepsLayout(t *testing.T) {
	if got, want := Lines("a\tb\n\x07"), "a\tb\n\\a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColumns(t *testing.T) {
	for text, want := range map[string]int{"plain": 5, "日本": 4, "cafe\u0301": 4} {
		if got := Columns(text); got != want {
			t.Errorf("%q takes %d columns, want %d", text, got, want)
		}
	}
}

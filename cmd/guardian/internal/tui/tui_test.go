package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// bench is a model with a clock of its own, which records the actions that it starts.
type bench struct {
	*model
	clock time.Time
	ran   []string
}

func newBench(width, height int) *bench {
	b := &bench{model: newModel(false, true), clock: time.Unix(1e9, 0)}
	b.now = func() time.Time { return b.clock }
	b.resize(width, height)
	return b
}

func (b *bench) entry(id, text string, keys ...Key) Entry {
	e := Entry{ID: id, Text: text}
	for _, key := range keys {
		e.Actions = append(e.Actions, Action{Key: key, Name: "act", Releases: key == "c", Run: func(context.Context, int) (string, error) {
			b.ran = append(b.ran, string(key)+" "+id)
			return "done", nil
		}})
	}
	return e
}

func (b *bench) list(ids ...string) {
	var listing Listing
	for _, id := range ids {
		listing.Rows = append(listing.Rows, b.entry(id, "row "+id, "u"))
	}
	b.setListing(listing, nil)
}

func (b *bench) hold(id, text string, urgent bool) Entry {
	e := b.entry(id, text, "c", "d")
	e.Urgent = urgent
	return e
}

func (b *bench) wait() { b.clock = b.clock.Add(time.Second) }

func (b *bench) typed(input string) {
	keys, rest := decodeKeys(input)
	if rest == "\x1b" {
		keys = append(keys, keyEscape)
	}
	for _, key := range keys {
		b.press(key)
		for _, t := range []*task{&b.answer, &b.change} {
			if t.wanted != nil {
				b.setOutcome(t.wanted(context.Background(), b.width))
				*t = task{}
			}
		}
	}
}

func (b *bench) expect(t *testing.T, ran ...string) {
	t.Helper()
	if !slices.Equal(b.ran, ran) {
		t.Fatalf("ran %q, want %q, on:\n%s", b.ran, ran, strings.Join(b.view(), "\n"))
	}
}

func TestKeyMeantForWhatWasThereDoesNothing(t *testing.T) {
	b := newBench(80, 24)
	b.list("old")
	b.setHolds([]Entry{b.hold("first", "rm a", false)})
	b.wait()
	b.setHolds([]Entry{b.hold("second", "rm b", true), b.hold("first", "rm a", false)})
	b.typed("c")
	b.expect(t)
	b.wait()
	b.typed("c")
	b.expect(t, "c second")

	b.setHolds(nil)
	b.list("new", "old")
	b.typed("u")
	b.expect(t, "c second")
	b.wait()
	b.typed("u")
	b.expect(t, "c second", "u new")
}

func TestWaitingHoldStaysOnTop(t *testing.T) {
	b := newBench(80, 24)
	b.setHolds([]Entry{b.hold("first", "rm a", true)})
	b.setHolds([]Entry{b.hold("second", "rm b", true), b.hold("first", "rm a", true)})
	b.wait()
	b.typed("d")
	b.expect(t, "d first")
}

func TestHoldCanBeAnsweredWhileAnUndoWaits(t *testing.T) {
	b := newBench(80, 24)
	b.list("a")
	b.typed("j")
	b.change.running = true
	b.setHolds([]Entry{b.hold("held", "rm a", true)})
	b.wait()
	b.typed("ud")
	b.expect(t, "d held")
}

func TestCursorStaysOnItsRowOnceMoved(t *testing.T) {
	b := newBench(80, 24)
	b.list("b", "a")
	b.typed("j")
	b.list("d", "c", "b", "a")
	b.typed("u")
	b.expect(t, "u a")
	b.typed("g")
	b.list("e", "d", "c", "b", "a")
	b.wait()
	b.typed("u")
	b.list("undo", "e", "d", "c", "b", "a")
	b.wait()
	b.typed("u")
	b.expect(t, "u a", "u e", "u e")
}

func TestPastesAndUnknownSequencesAreNoCommands(t *testing.T) {
	b := newBench(80, 24)
	b.setHolds([]Entry{b.hold("held", "rm a", true)})
	b.wait()
	b.typed("\x1b[200~cd /tmp; sudo q\r\x1b[201~" + "\x1b[?62;22c" + "\x1bOc" + "\x1bc" + "\x1b[C")
	b.expect(t)
	b.typed("/\x1b[200~cd\r\x1b[201~é\x7fx")
	if b.query.Search != "cdx" || !b.searching || b.done {
		t.Fatalf("the search is %q, searching %v, done %v", b.query.Search, b.searching, b.done)
	}
	b.expect(t)
}

func TestEachSpellingOfAKeyIsThatKey(t *testing.T) {
	got, rest := decodeKeys("\x1bOA\x1b[A\n\r\b\x7f\x1b[1~\x1bOH\x1b[8~\x1b\x1b\x03é\x1b[")
	want := []Key{keyUp, keyUp, keyEnter, keyEnter, keyBackspace, keyBackspace, keyHome, keyHome, keyEnd, keyEscape, keyEscape, keyInterrupt, "é"}
	if !slices.Equal(got, want) || rest != "\x1b[" {
		t.Errorf("got %q, and %q is left", got, rest)
	}
}

func TestOnlyCharactersEnterASearch(t *testing.T) {
	b := newBench(80, 24)
	b.typed("/a\x01\t\xff\x1b[C\x1bx\u009bb")
	if b.query.Search != "ab" {
		t.Errorf("the search is %q", b.query.Search)
	}
}

func TestHoldThatDoesNotFitIsShownBeforeItIsConfirmed(t *testing.T) {
	b := newBench(40, 12)
	long := b.hold("long", strings.Repeat("echo fine; ", 50)+"drop everything", false)
	b.setHolds([]Entry{long})
	b.wait()
	b.typed("cccy")
	b.expect(t)
	b.details, b.detailsOf = wrap(long.Text, 40), "long"
	b.typed("G")
	if screen := strings.Join(b.view(), ""); !strings.Contains(screen, "drop everything") {
		t.Fatalf("its end is not on the screen: %s", screen)
	}
	b.typed("y")
	b.expect(t, "c long")

	b.typed("c")
	b.setHolds([]Entry{b.hold("other", long.Text, true)})
	b.detailsOf = "other"
	b.wait()
	b.typed("y")
	b.expect(t, "c long")
}

func TestViewAlwaysFitsAndHoldsOnlyText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"word ", "日本語", "e\u0301", "\t", "\n", "\r", "\x1b[2J", "\x1b]0;title\a", "\u009b", "\xff", red})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 40), func(list []string) string { return strings.Join(list, "") })
	keys := rapid.SampledFrom(append(strings.Split("jkgGJKb /?acdurynx\r\t\x7f\x1b", ""), "\x1b[A", "\x1b[6~"))
	rapid.Check(t, func(t *rapid.T) {
		b := newBench(80, 24)
		entries := func(t *rapid.T, keys ...Key) (list []Entry) {
			for _, id := range rapid.SliceOfNDistinct(rapid.IntRange(0, 40), 0, 12, rapid.ID).Draw(t, "ids") {
				list = append(list, b.entry(fmt.Sprint(keys, id), text.Draw(t, "text"), keys...))
			}
			return list
		}
		failure := rapid.SampledFrom([]error{nil, nil, errors.New("a\nfailure")})
		t.Repeat(map[string]func(*rapid.T){
			"resize": func(t *rapid.T) {
				b.resize(rapid.IntRange(1, 100).Draw(t, "width"), rapid.IntRange(1, 30).Draw(t, "height"))
			},
			"keys":  func(t *rapid.T) { b.wait(); b.typed(strings.Join(rapid.SliceOfN(keys, 1, 6).Draw(t, "keys"), "")) },
			"holds": func(t *rapid.T) { b.setHolds(entries(t, "c", "d")) },
			"rows": func(t *rapid.T) {
				b.setListing(Listing{text.Draw(t, "title"), entries(t, "u"), true}, failure.Draw(t, "failure"))
			},
			"details": func(t *rapid.T) {
				entry, _ := b.selected()
				b.details, b.detailsOf = wrap(text.Draw(t, "details"), b.width), entry.ID
			},
			"": func(t *rapid.T) { checkView(t, b.model) },
		})
	})
}

func checkView(t *rapid.T, m *model) {
	lines := m.view()
	if len(lines) != m.height {
		t.Fatalf("%d lines on a terminal of %d", len(lines), m.height)
	}
	unstyle := strings.NewReplacer(reset, "", bold, "", faint, "", reverse, "", red, "", green, "", yellow, "")
	for _, line := range lines {
		if widthOf(line) > m.width || strings.ContainsAny(unstyle.Replace(line), "\x1b\a\t\r\n\u009b") {
			t.Fatalf("%q on a terminal %d wide", line, m.width)
		}
	}
}

// A terminal's input may be cut anywhere between two reads.
func FuzzKeysDoNotDependOnHowInputIsCut(f *testing.F) {
	f.Add("a\x1b[5~日\x1b[200~x\x1b[201~\x1bOA", 3)
	f.Fuzz(func(t *testing.T, input string, cut int) {
		if cut < 0 || cut > len(input) || len(input) > longestSequence {
			return
		}
		whole, wholeRest := decodeKeys(input)
		first, rest := decodeKeys(input[:cut])
		second, rest := decodeKeys(rest + input[cut:])
		if parts := slices.Concat(first, second); !slices.Equal(whole, parts) || rest != wholeRest {
			t.Fatalf("whole: %q, in two parts: %q", whole, parts)
		}
	})
}

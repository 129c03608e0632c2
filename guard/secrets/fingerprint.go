package secrets

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// Fingerprint is enough to recognise one spelling of a value, and not enough to read it.
type Fingerprint struct {
	File, Key string
	Length    int
	// First and Last are short hashes of the value's two ends. They spare computing Sum at nearly every place in a text.
	First, Last uint16
	Sum         uint64
}

// String says where the value is from.
func (f Fingerprint) String() string { return Value{File: f.File, Key: f.Key}.String() }

// Marker stands for the value in a tool's output. It is unlike ordinary text, so that writing it back can be noticed.
func (f Fingerprint) Marker() string { return Masked + f.Key + Masked }

// Fingerprints returns those of the values' spellings. No spelling holds a line break.
func Fingerprints(values []Value) (prints []Fingerprint) {
	for _, v := range values {
		for _, text := range v.spellings() {
			prints = append(prints, Fingerprint{v.File, v.Key, len(text), hashOfEnd(text), hashOfLast(text), sum(text)})
		}
	}
	return prints
}

// spellings adds to Forms the ways in which shells, JSON, URLs and headers write a value.
func (v Value) spellings() []string {
	var texts []string
	switch {
	case isPrivateKey(v.Text):
		texts = v.Forms()
	case strings.Contains(v.Text, "\n"):
		for line := range strings.Lines(v.Text) {
			// The shorter lines of a document are its ordinary words and brackets.
			if line := strings.TrimSpace(line); len(line) >= fragmentSize {
				texts = append(texts, line)
			}
		}
	default:
		quoted, _ := json.Marshal(v.Text) // A string always encodes.
		texts = []string{
			v.Text, strings.ReplaceAll(v.Text, "'", `'\''`), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(v.Text), string(quoted[1 : len(quoted)-1]),
			url.QueryEscape(v.Text), base64.RawStdEncoding.EncodeToString([]byte(v.Text))[:len(v.Text)*4/3],
		}
	}
	slices.Sort(texts)
	return slices.DeleteFunc(slices.Compact(texts), func(text string) bool { return len(text) < MinLength })
}

// hashOfEnd hashes the first MinLength bytes of text.
func hashOfEnd(text string) uint16 {
	const multiplier = 0x9e3779b97f4a7c15 // Fibonacci hashing
	_ = text[MinLength-1]
	window := uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 | uint64(text[4])<<32 | uint64(text[5])<<40
	return uint16(window * multiplier >> 48)
}

func hashOfLast(text string) uint16 { return hashOfEnd(text[len(text)-MinLength:]) }

func sum(text string) (n uint64) {
	digest := sha256.Sum256([]byte("guardian known value\x00" + text))
	for _, b := range digest[:8] {
		n = n<<8 | uint64(b)
	}
	return n
}

// Finder finds values in text by their fingerprints, in time that is linear in the text. It is safe for concurrent use.
type Finder struct {
	prints []Fingerprint
	firsts [1 << 16 / 64]uint64 // a bit for each First
}

// NewFinder looks for the values of all the lists.
func NewFinder(lists ...[]Fingerprint) *Finder {
	f := &Finder{prints: slices.Concat(lists...)}
	if !slices.IsSortedFunc(f.prints, Compare) {
		slices.SortStableFunc(f.prints, Compare)
	}
	for _, p := range f.prints {
		f.firsts[p.First/64] |= 1 << (p.First % 64)
	}
	return f
}

// Compare gives the order in which a Finder keeps fingerprints.
func Compare(a, b Fingerprint) int {
	return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Length, b.Length), cmp.Compare(a.Last, b.Last))
}

// Match is a value's place in a text.
type Match struct {
	Fingerprint
	Start int
}

// End returns where the text after the value starts.
func (m Match) End() int { return m.Start + m.Length }

// Find returns the values in text, in order. They may overlap.
func (f *Finder) Find(text string) (matches []Match) {
	if len(f.prints) == 0 {
		return nil
	}
	for at := 0; at+MinLength <= len(text); at++ {
		if first := hashOfEnd(text[at:]); f.firsts[first/64]&(1<<(first%64)) != 0 {
			if longest := f.longestAt(text[at:], first); longest != nil {
				matches = append(matches, Match{*longest, at})
			}
		}
	}
	return matches
}

// longestAt tries each length once, however many values begin alike.
func (f *Finder) longestAt(text string, first uint16) (longest *Fingerprint) {
	for rest := from(f.prints, Fingerprint{First: first}); len(rest) > 0 && rest[0].First == first && rest[0].Length <= len(text); {
		candidate := text[:rest[0].Length]
		wanted := Fingerprint{First: first, Length: len(candidate), Last: hashOfLast(candidate)}
		alike := from(rest, wanted)
		if len(alike) > 0 && Compare(alike[0], wanted) == 0 {
			wanted.Sum = sum(candidate)
			for i := 0; i < len(alike) && Compare(alike[i], wanted) == 0; i++ {
				if alike[i].Sum == wanted.Sum {
					longest = &alike[i]
					break
				}
			}
		}
		rest = from(alike, Fingerprint{First: first, Length: len(candidate) + 1})
	}
	return longest
}

// from returns the sorted fingerprints that do not come before least.
func from(prints []Fingerprint, least Fingerprint) []Fingerprint {
	i, _ := slices.BinarySearchFunc(prints, least, Compare)
	return prints[i:]
}

// Mask puts Masked in the place of each value in text.
func (f *Finder) Mask(text string) string { return maskSpans(text, spansOf(f.Find(text))) }

// MaskCommand is Mask that also hides what looks like a secret.
func (f *Finder) MaskCommand(line string) string {
	return maskSpans(line, append(secretsByShape(line), spansOf(f.Find(line))...))
}

func spansOf(matches []Match) (spans [][2]int) {
	for _, m := range matches {
		spans = append(spans, [2]int{m.Start, m.End()})
	}
	return spans
}

// Mark puts each match's Marker in its place in text.
func Mark(text string, matches []Match) string {
	var out strings.Builder
	done := 0
	for _, m := range matches {
		if m.Start >= done {
			out.WriteString(text[done:m.Start] + m.Marker())
		}
		done = max(done, m.End())
	}
	return out.String() + text[done:]
}

// Markers returns the fingerprints whose Marker is in text.
func (f *Finder) Markers(text string) (found []Fingerprint) {
	between := map[string]bool{}
	for parts := strings.Split(text, Masked); len(parts) > 2; parts = parts[1:] {
		between[parts[1]] = true
	}
	for _, p := range f.prints {
		if between[p.Key] {
			found = append(found, p)
			delete(between, p.Key)
		}
	}
	return found
}

package secrets

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/percent"
)

// Fingerprint is enough to recognise one spelling of a value, and not enough to read it.
type Fingerprint struct {
	File, Key string
	Length    int
	// First and Last are short hashes of the value's two ends. They spare computing Sum at nearly every place in a text.
	First, Last uint16
	// Sum is inverted for the head of a value.
	Sum uint64
}

// String says where the value is from.
func (f Fingerprint) String() string { return Value{File: f.File, Key: f.Key}.String() }

// Marker stands for the value in a tool's output. It is unlike ordinary text, so that writing it back can be noticed.
func (f Fingerprint) Marker() string { return Masked + f.Key + Masked }

// Fingerprints returns those of the values' spellings. No spelling holds a line break.
func Fingerprints(values []Value) (prints []Fingerprint) {
	for _, v := range values {
		for _, text := range v.spellings() {
			prints = append(prints, Fingerprint{v.File, v.Key, len(text), hashOfFirst(text), hashOfLast(text), sum(text)})
		}
		if head := headOf(v.Text); head != "" {
			prints = append(prints, Fingerprint{v.File, v.Key, len(head), hashOfFirst(head), hashOfLast(head), ^sum(head)})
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
		doubled, inAddress := strings.ReplaceAll(v.Text, `\`, `\\`), percent.Encode(v.Text)
		texts = append(inBase64(v.Text), v.Text, strings.ReplaceAll(v.Text, "'", `'\''`), doubled, strings.ReplaceAll(doubled, `"`, `\"`),
			string(quoted[1:len(quoted)-1]), inAddress, strings.ReplaceAll(inAddress, "%20", "+"))
	}
	slices.Sort(texts)
	return slices.DeleteFunc(slices.Compact(texts), func(text string) bool { return len(text) < MinLength })
}

// inBase64 returns the characters that depend on text alone, for each of the three places at which it can
// begin within what is encoded, as a password does after the user's name in a header.
func inBase64(text string) (cores []string) {
	for offset, mixed := range [...]int{0, 2, 3} {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), text...))
		cores = append(cores, encoded[mixed:(offset+len(text))*4/3])
	}
	return cores
}

// hashOfFirst hashes the first MinLength bytes of text.
func hashOfFirst(text string) uint16 {
	var window uint64
	for i := range MinLength {
		window = window<<8 | uint64(text[i])
	}
	return hashOfWindow(window)
}

func hashOfLast(text string) uint16 { return hashOfFirst(text[len(text)-MinLength:]) }

// hashOfWindow hashes the lowest MinLength bytes of a number.
func hashOfWindow(window uint64) uint16 {
	const multiplier = 0x9e3779b97f4a7c15 // Fibonacci hashing
	return uint16((window & (1<<(8*MinLength) - 1)) * multiplier >> 48)
}

func sum(text string) uint64 {
	digest := sha256.Sum256([]byte("guardian known value\x00" + text))
	return binary.BigEndian.Uint64(digest[:])
}

// rank puts all that is cheap to compare in one number.
func (f *Fingerprint) rank() uint64 { return rankOf(f.First, f.Length, f.Last) }

func rankOf(first uint16, length int, last uint16) uint64 {
	return uint64(first)<<48 | uint64(length)<<16 | uint64(last)
}

// Compare gives the order in which a Finder needs fingerprints.
func Compare(a, b Fingerprint) int { return cmp.Compare(a.rank(), b.rank()) }

// Finder finds values in text by their fingerprints, in time that is linear in the text. It is safe for concurrent use.
type Finder struct {
	lists  []sortedList
	firsts [1 << 16 / 64]uint64 // a bit for each First
}

type sortedList struct {
	prints []Fingerprint
	ranks  []uint64
}

// NewFinder looks for the values of all the lists. It keeps those that are sorted, and copies the others.
func NewFinder(lists ...[]Fingerprint) *Finder {
	f := &Finder{}
	for _, prints := range lists {
		if len(prints) == 0 {
			continue
		}
		ranks := make([]uint64, len(prints))
		for i := range prints {
			ranks[i] = prints[i].rank()
			f.firsts[prints[i].First/64] |= 1 << (prints[i].First % 64)
		}
		if !slices.IsSorted(ranks) {
			prints = slices.SortedStableFunc(slices.Values(prints), Compare)
			slices.Sort(ranks)
		}
		f.lists = append(f.lists, sortedList{prints, ranks})
	}
	return f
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
	if len(f.lists) == 0 {
		return nil
	}
	var window uint64
	for end := range len(text) {
		window = window<<8 | uint64(text[end])
		first, start := hashOfWindow(window), end+1-MinLength
		if f.firsts[first/64]&(1<<(first%64)) == 0 || start < 0 {
			continue
		}
		for _, list := range f.lists {
			if longest := list.longestAt(text[start:], first); longest.Length > 0 {
				matches = append(matches, Match{longest, start})
			}
		}
	}
	return matches
}

// longestAt tries each length once, however many values begin alike.
func (l sortedList) longestAt(text string, first uint16) (longest Fingerprint) {
	at := 0
	skipTo := func(rank uint64) {
		skipped, _ := slices.BinarySearch(l.ranks[at:], rank)
		at += skipped
	}
	for skipTo(rankOf(first, 0, 0)); at < len(l.prints) && l.prints[at].First == first && l.prints[at].Length <= len(text); {
		candidate := text[:l.prints[at].Length]
		rank := rankOf(first, len(candidate), hashOfLast(candidate))
		for skipTo(rank); at < len(l.ranks) && l.ranks[at] == rank; at++ {
			if digest := sum(candidate); l.prints[at].Sum == digest {
				longest = l.prints[at]
				break
			} else if l.prints[at].Sum == ^digest {
				longest = l.prints[at]
				longest.Length = tokenLength(text)
			}
		}
		skipTo(rankOf(first, len(candidate)+1, 0))
	}
	return longest
}

// Mask puts Masked in the place of each value in text.
func (f *Finder) Mask(text string) string { return maskSpans(text, spansOf(f.Find(text))) }

// MaskCommand is Mask that also hides what looks like a secret.
func (f *Finder) MaskCommand(line string) string {
	return maskSpans(line, append(secretsByShape(line), spansOf(f.Find(line))...))
}

// MaskPath is Mask for a file's name, in which a plain word is more likely a setting than a secret.
func (f *Finder) MaskPath(path string) string {
	return maskSpans(path, spansOf(slices.DeleteFunc(f.Find(path), func(m Match) bool { return IsWord(path[m.Start:m.End()]) && !NamesPassword(m.Key) })))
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

// HasKey reports whether one of the values belongs to this key.
func (f *Finder) HasKey(key string) bool {
	return slices.ContainsFunc(f.lists, func(list sortedList) bool {
		return slices.ContainsFunc(list.prints, func(p Fingerprint) bool { return p.Key == key })
	})
}

// Markers returns the fingerprints whose Marker is in text.
func (f *Finder) Markers(text string) (found []Fingerprint) {
	between := map[string]bool{}
	for parts := strings.Split(text, Masked); len(parts) > 2; parts = parts[1:] {
		between[parts[1]] = true
	}
	for _, list := range f.lists {
		for i := 0; i < len(list.prints) && len(between) > 0; i++ {
			if p := list.prints[i]; between[p.Key] {
				found = append(found, p)
				delete(between, p.Key)
			}
		}
	}
	return found
}

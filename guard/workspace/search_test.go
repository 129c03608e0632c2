package workspace

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// The store passes over every path that lacks a literal, so a wrong one hides a match.
func TestAMatchHoldsEachLiteralOfItsSearch(t *testing.T) {
	random, matches := rand.New(rand.NewPCG(1, 2)), 0
	pick := func(pieces string) (text string) {
		for choice, n := strings.Fields(pieces), 1+random.IntN(5); n > 0; n-- {
			text += choice[random.IntN(len(choice))]
		}
		return text
	}
	for range 200_000 {
		search, path := pick(`a B / * ** ? [ab] [!a] {a,b/} {,**} \a \* [ ] { }`), "a"+pick("a b A /a /b * [ ]")
		if !searchFor(search)(path) {
			continue
		}
		matches++
		for _, literal := range literalsOf(search) {
			if !strings.Contains(strings.ToLower(path), strings.ToLower(literal)) {
				t.Fatalf("%q matches %q, which lacks %q", search, path, literal)
			}
		}
	}
	if matches < 1000 {
		t.Errorf("only %d searches matched", matches)
	}
}

// Package merge joins two sets of changes to one text, line by line. It compares bytes, so line
// endings, a byte order mark and a missing last line break are part of their lines.
package merge

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// change replaces the base's lines from start up to end.
type change struct {
	start, end int
	text       string
}

// Texts returns base with the changes that led to ours and those that led to theirs.
// As in git, it fails where the two change the same or neighbouring lines in different ways.
func Texts(base, ours, theirs string) (merged string, ok bool) {
	lines := linesOf(base)
	changes := slices.Concat(changesTo(lines, linesOf(ours), 0), changesTo(lines, linesOf(theirs), 0))
	slices.SortStableFunc(changes, func(a, b change) int { return a.start - b.start })
	var text strings.Builder
	done := 0
	for i, c := range slices.Compact(changes) {
		if i > 0 && c.start <= done {
			return "", false
		}
		text.WriteString(strings.Join(lines[done:c.start], ""))
		text.WriteString(c.text)
		done = c.end
	}
	text.WriteString(strings.Join(lines[done:], ""))
	return text.String(), true
}

// Related reports whether two texts have a line in common.
func Related(a, b string) bool {
	known := map[string]bool{}
	for line := range strings.Lines(a) {
		known[line] = strings.TrimSpace(line) != ""
	}
	return slices.ContainsFunc(linesOf(b), func(line string) bool { return known[line] })
}

func linesOf(text string) []string { return slices.Collect(strings.Lines(text)) }

// changesTo compares base, which begins at the line number offset, with another text. The library gives up
// after a hundred differences and reports what lies between them as one, so each is compared again.
func changesTo(base, other []string, offset int) (changes []change) {
	for _, d := range lcs.DiffLines(base, other) {
		removed, added := base[d.Start:d.End], other[d.ReplStart:d.ReplEnd]
		isSmaller := len(removed)+len(added) < len(base)+len(other)
		if isSmaller && len(removed) > 0 && len(added) > 0 {
			changes = append(changes, changesTo(removed, added, offset+d.Start)...)
		} else {
			changes = append(changes, change{offset + d.Start, offset + d.End, strings.Join(added, "")})
		}
	}
	return joinAdjacent(changes)
}

// joinAdjacent makes one change of those that touch, so that only the two sides' changes can.
func joinAdjacent(changes []change) []change {
	joined := changes[:0]
	for _, c := range changes {
		if last := len(joined) - 1; last >= 0 && joined[last].end == c.start {
			joined[last].end, joined[last].text = c.end, joined[last].text+c.text
		} else {
			joined = append(joined, c)
		}
	}
	return joined
}

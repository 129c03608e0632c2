package workspace

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func searchFor(text string) func(string) bool {
	text = strings.ToLower(text)
	glob := strings.ContainsAny(text, "*?[{") && doublestar.ValidatePattern(text)
	return func(name string) bool {
		name = strings.ToLower(name)
		return strings.Contains(name, text) ||
			glob && (doublestar.MatchUnvalidated(text, name) || doublestar.MatchUnvalidated(text, path.Base(name)))
	}
}

// literalsOf returns texts that a path must hold to match a search, as a glob or not.
// It leaves out the slashes that ** may absorb, and all that lies between the first and the last bracket.
func literalsOf(search string) []string {
	if first := strings.IndexAny(search, "[{\\"); first >= 0 {
		end := ""
		if last := strings.LastIndexAny(search, "]}"); last > first {
			end = search[last+1:]
		}
		search = search[:first] + "**" + end
	}
	special := `*?\`
	if strings.Contains(search, "**") {
		special += "/"
	}
	return strings.FieldsFunc(search, func(r rune) bool { return strings.ContainsRune(special, r) })
}

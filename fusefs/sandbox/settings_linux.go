package sandbox

import (
	"slices"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/gitignore"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// settingsOf returns a root's settings, with those that the project would have
// as a workspace of its own.
func (l *layout) settingsOf(root string) (*config.Settings, error) {
	settings, err := config.Load(root)
	if err != nil {
		return nil, err
	}
	for _, folder := range l.work {
		if inside, _ := subpath.Below(folder, root); l.rootOf(folder) == root && inside != "" && !l.isBorrowed(folder) {
			inner, err := config.Load(folder)
			if err != nil {
				return nil, err
			}
			paths.Adopt(settings, inner, inside)
		}
	}
	return settings, nil
}

// patternsIn returns the absolute globs that lie in a root, but none around the user's work.
func (l *layout) patternsIn(root string, globs []string) (patterns []config.Pattern) {
	for _, glob := range globs {
		inside, below := subpath.Below(glob, gitignore.Literal(root))
		holdsWork := func(folder string) bool { return subpath.Within(gitignore.Literal(folder), glob) }
		if below && !slices.ContainsFunc(l.work, holdsWork) {
			patterns = append(patterns, config.Pattern{Text: "./" + inside, Origin: config.Origin{Source: "guardian run"}})
		}
	}
	return patterns
}

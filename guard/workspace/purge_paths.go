package workspace

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/gitignore"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// rootPatterns spells a purge's patterns from the workspace's root. One that starts with ./ or with the
// workspace's own path names a place, as in other commands; it is left out if that is elsewhere.
func (s *Selection) rootPatterns(c *Client, patterns []string) (rooted []string) {
	for _, pattern := range patterns {
		pattern = filepath.ToSlash(pattern)
		first, _, _ := strings.Cut(pattern, "/")
		isRelative := first == "." || first == ".."
		place := filepath.FromSlash(pattern)
		if isRelative {
			place = filepath.Join(s.base, place)
		}
		switch inside, ok := c.relative(filepath.Clean(place)); {
		case ok && inside == ".":
			rooted = append(rooted, "*")
		case ok && strings.HasSuffix(pattern, "/"):
			rooted = append(rooted, "/"+inside+"/")
		case ok:
			rooted = append(rooted, "/"+inside)
		case !isRelative:
			rooted = append(rooted, pattern)
		}
	}
	return rooted
}

// matchPaths returns a test for what one of the patterns names, or lies in a folder that one names.
func matchPaths(texts []string) (func(path string, isDir bool) bool, error) {
	patterns := make([]gitignore.Pattern, len(texts))
	for i, text := range texts {
		var err error
		patterns[i], err = gitignore.Compile(text)
		switch {
		case strings.Trim(text, "/ ") == "":
			err = errors.New("it names nothing")
		case patterns[i].Negated:
			err = errors.New(`a purge takes no exceptions; write \! for a name that starts so`)
		}
		if err != nil {
			return nil, fmt.Errorf("nothing was purged, since %q is not a pattern such as dist/ or '*.log': %w", text, err)
		}
	}
	named := func(path string, isDir bool) bool { return gitignore.Last(patterns, path, isDir) >= 0 }
	return func(path string, isDir bool) bool {
		return named(path, isDir) || slices.ContainsFunc(slices.Collect(subpath.Ancestors(path)), func(folder string) bool { return named(folder, true) })
	}, nil
}

package paths

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/words"
)

const templateWords = "example examples sample template tmpl tpl dist default defaults schema j2"

// IsTemplate reports whether a file's name marks it as the pattern for another, as .env.example does.
func IsTemplate(file string) bool {
	parts := strings.FieldsFunc(strings.ToLower(baseName(file)), func(r rune) bool { return r == '.' || r == '_' || r == '-' })
	return slices.ContainsFunc(parts, func(part string) bool { return words.In(part, templateWords) })
}

// AnySecretOrTemplate reports whether a file with the name of a secret or a template passes a test.
// It looks in and above the folder near first, and gives up when ctx ends.
func (r *Rules) AnySecretOrTemplate(ctx context.Context, near string, test func(file string) bool) (found bool) {
	goesOn := func(file string, isDir bool) bool {
		if !isDir && (IsTemplate(file) || r.ByName(file, false).Class() == "secret") {
			found = test(file)
		}
		return !found
	}
	for folder := near; folder != "." && !found; folder = path.Dir(folder) {
		_ = listFolder(ctx, r.workspace.FS, folder, func(name string, isDir bool) bool { return goesOn(path.Join(folder, name), isDir) })
	}
	if !found {
		_ = r.walk(ctx, ".", r.isNotSearched, goesOn)
	}
	return found
}

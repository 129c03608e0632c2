package blast

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// twinSearchTime bounds the search of a whole workspace, for which a delete waits.
const twinSearchTime = 2 * time.Second

// IsSpare reports whether nothing is lost with a secret file: it is a link, or all its lines are in a template
// or in a secret that stays. going has the folders, by absolute path, whose secrets do not stay.
func (c *Classifier) IsSpare(found paths.Found, going ...string) bool {
	if !found.Rule.Secret || !found.Rule.Versioned {
		return false
	}
	info, err := fs.Lstat(c.fsys, found.Path)
	if err != nil {
		return false
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return true
	}
	content, err := paths.ReadFile(c.fsys, found.Path, secrets.MaxFileSize)
	return err == nil && int64(len(content)) == info.Size() && c.HasTwin(found.Path, content, going...)
}

// HasTwin is IsSpare for the content that a secret file has, or had.
func (c *Classifier) HasTwin(file string, content []byte, going ...string) bool {
	isTwin := func(fsys fs.FS, name, absolute string) bool {
		isGoing := absolute == c.absolute(file) || slices.ContainsFunc(going, func(folder string) bool {
			return subpath.Within(absolute, paths.Normal(folder))
		})
		return (!isGoing || paths.IsTemplate(name)) && holds(fsys, name, content)
	}
	// The main work tree is the likeliest place, and may lie outside the workspace.
	if original := c.repos.InMainTree(file); original != "" {
		if fsys, name := c.repos.Files().At(original); isTwin(fsys, name, original) {
			return true
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), twinSearchTime)
	defer cancel()
	return c.rules.AnySecretOrTemplate(ctx, path.Dir(file), func(other string) bool { return isTwin(c.fsys, other, c.absolute(other)) })
}

func (c *Classifier) absolute(file string) string { return path.Join(paths.Normal(c.source), file) }

// holds reports whether a file has each line of content, as one does that has gained keys since it was copied.
// It is false for a link, whose content may be that of the file that goes.
func holds(fsys fs.FS, name string, content []byte) bool {
	info, err := fs.Lstat(fsys, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() < int64(len(content)) {
		return false
	}
	other, err := paths.ReadFile(fsys, name, secrets.MaxFileSize)
	lines := map[string]bool{}
	for line := range bytes.SplitSeq(other, []byte("\n")) {
		lines[string(line)] = true
	}
	isMissing := func(line []byte) bool { return !lines[string(line)] }
	return err == nil && (len(content) > 0 || len(other) == 0) && !slices.ContainsFunc(bytes.Split(content, []byte("\n")), isMissing)
}

package workspace

import (
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/trash"
)

// learnSecrets brings the known values up to date, with those that only the trash still has.
// What the store then shows is masked by them, whichever version of guardian recorded it.
func (w *Workspace) learnSecrets(store *trash.Store) {
	project := w.project()
	project.Refresh(func(files []string, since time.Time) []secrets.Value { return keptValues(store, project, files, since) })
}

func (w *Workspace) project() known.Project {
	if w.mount != nil {
		return w.gate.Known()
	}
	return known.Project{Root: w.source, FS: paths.DirFS(w.source), Rules: sync.OnceValue(func() *paths.Rules {
		if rules, err := w.rules(); err == nil {
			return rules
		}
		return paths.New(config.Defaults(), paths.Workspace{Source: w.source, FS: paths.DirFS(w.source)}) // Whatever needs the settings reports their fault.
	})}
}

// keptValues reads the kept versions of environment files, and of files named like those that are secret now.
// Asking by name spares reading every operation's journal.
func keptValues(store *trash.Store, project known.Project, files []string, since time.Time) (values []secrets.Value) {
	const versionsPerName = 2000
	rules, names := project.Rules(), []string{".env"}
	for _, file := range files {
		if name := path.Base(file); !strings.Contains(name, ".env") && !slices.Contains(names, name) && rules.MayBeSecret(file) {
			names = append(names, name)
		}
	}
	// The query that follows reports a store that cannot be read.
	items, _ := store.Items(trash.ItemQuery{AnyText: names, Match: rules.MayBeSecret, Since: since, Limit: versionsPerName * len(names)})
	for item, content := range store.Reader().Contents(items) {
		if rules.SecretVersion(item.Path, content) != nil {
			data, _ := io.ReadAll(io.NewSectionReader(content, 0, secrets.MaxFileSize))
			values = append(values, project.Values(item.Path, data)...)
		}
	}
	return values
}

// ownValues finds the values of this workspace alone. Another's may be ordinary words in its files.
func (w *Workspace) ownValues() *secrets.Finder { return secrets.NewFinder(w.project().Remembered()) }

// Masked hides the workspace's values in one of its paths. The store has the true name, which restoring needs.
func (c *Client) Masked(path string) string {
	if c.values == nil {
		c.values = secrets.NewFinder(known.Project{Root: c.Source}.Remembered())
	}
	return c.values.MaskPath(path)
}

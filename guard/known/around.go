package known

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Values are the secrets that work in one folder can come upon: its project's, the user's logins and this process's variables.
type Values struct {
	*secrets.Finder
	// Root is the folder from which their files are named.
	Root string
	// Candidates are the project's files that may be secret.
	Candidates []string

	prints []secrets.Fingerprint
}

// Files returns the project's files that hold a known value, or once did.
func (v Values) Files() (files []string) {
	for _, p := range v.prints {
		if !strings.HasPrefix(p.File, "~/") {
			files = append(files, p.File)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Around brings the project around an absolute folder up to date. A daemon must not call it.
func Around(dir string) Values {
	p, wantsSearch := projectAround(dir), false
	folder, _ := subpath.InRoot(dir, p.Root)
	r := p.update(func(r *record) { wantsSearch = p.visit(r, cmp.Or(folder, ".")) })
	if wantsSearch {
		startSearch(p.Root)
	}
	finder := secrets.NewFinder(r.Prints, r.variables())
	return Values{Finder: finder, Root: p.Root, Candidates: slices.Collect(maps.Keys(r.Files)), prints: r.Prints}
}

func projectAround(dir string) Project {
	found := config.FindProject(dir)
	p := Project{Root: cmp.Or(found.Root, dir)}
	p.FS = paths.DirFS(p.Root)
	p.repos = sync.OnceValue(func() *repo.Repos { return repo.New(p.FS, paths.Resolve(p.Root)) })
	p.Rules = sync.OnceValue(func() *paths.Rules {
		settings, _ := config.Load(found.Configured) // Whoever needs them reports what is wrong with them.
		return paths.New(settings, paths.Workspace{Source: paths.Resolve(p.Root), FS: p.FS, Tracked: p.repos().Tracked})
	})
	return p
}

func logins() []secrets.Value {
	home, err := config.Home()
	if err != nil {
		return nil
	}
	settings, _ := config.Load("")
	values := paths.LoginValues(context.Background(), settings, paths.Resolve(home))
	for i := range values {
		values[i].File = "~/" + values[i].File
	}
	return values
}

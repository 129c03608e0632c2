package guard

import (
	"io/fs"
	"sync"

	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
)

// Known returns the workspace as a project whose secret values are masked in records.
func (g *Gate) Known() known.Project {
	return known.Project{Root: g.source, FS: g.fsys, Rules: func() *paths.Rules { return g.rules }}
}

// learned has, by path, the version of each secret file whose values are known.
type learned struct {
	mu       sync.Mutex
	versions map[string]fileVersion
}

type fileVersion struct{ size, modified int64 }

// learn notes a secret's values before a program gets them, and can put them on a command line.
func (g *Gate) learn(path string, st trash.Stat) {
	version := fileVersion{st.Size, st.Mtime}
	g.learned.mu.Lock()
	defer g.learned.mu.Unlock()
	if g.learned.versions[path] == version {
		return
	}
	if g.rules.Secret(path) != nil {
		g.Known().Learn(path)
	}
	g.learned.versions[path] = version
}

// learnUsual covers a command that got a value without reading it through the mount.
func (g *Gate) learnUsual() {
	const usual = ".env"
	if info, err := fs.Stat(g.fsys, usual); err == nil && info.Mode().IsRegular() {
		g.learn(usual, trash.Stat{Size: info.Size(), Mtime: info.ModTime().UnixNano()})
	}
}

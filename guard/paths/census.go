package paths

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"sync"
	"time"
)

// Census finds the files whose names may make them secret. It remembers each folder, and lists again
// only those that have changed, so it is for one workspace and one set of patterns. It is safe for concurrent use.
type Census struct {
	mu   sync.Mutex
	root listing
}

// settleTime is the coarsest clock of any filesystem. A folder that changed within it may change again unseen.
const settleTime = 2 * time.Second

type listing struct {
	info    fs.FileInfo // nil unless the lists hold for as long as this does
	files   []string
	folders map[string]*listing
}

// Files passes over what it cannot read, and fails only when ctx ends.
func (c *Census) Files(ctx context.Context, r *Rules) (files []string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.workspace.FS != nil {
		c.root.collect(ctx, r, r.workspace.FS, ".", &files)
	}
	return files, ctx.Err()
}

func (l *listing) collect(ctx context.Context, r *Rules, parent fs.FS, folder string, files *[]string) {
	name := path.Base(folder)
	info, err := fs.Lstat(parent, name)
	if err != nil || !info.IsDir() || ctx.Err() != nil {
		return
	}
	if l.info == nil || !os.SameFile(l.info, info) || !l.info.ModTime().Equal(info.ModTime()) {
		l.list(ctx, r, parent, folder, info)
	}
	*files = append(*files, l.files...)
	if len(l.folders) == 0 {
		return
	}
	inside, leave, err := enter(parent, name)
	if err != nil {
		return
	}
	defer leave()
	for child, below := range l.folders {
		below.collect(ctx, r, inside, child, files)
	}
}

func (l *listing) list(ctx context.Context, r *Rules, parent fs.FS, folder string, info fs.FileInfo) {
	found, err := r.candidatesIn(ctx, parent, path.Base(folder), folder)
	known := l.folders
	*l = listing{files: found.Files, folders: map[string]*listing{}}
	for _, child := range found.Folders {
		l.folders[child] = cmp.Or(known[child], &listing{})
	}
	if err == nil && time.Since(info.ModTime()) > settleTime {
		l.info = info
	}
}

package guard

import (
	"path"

	"github.com/guardian-fs/guardian/guard/caller"
)

// A move from beyond the mount is a copy to it, and a delete that it never sees. For mv, the
// arguments tell that such a new file is the only one, and where an undo must put it; for scripts, see imports.go.

// arrivals maps the paths that one process is to make to where they come from.
type arrivals struct {
	mover   *caller.Process
	origins map[string]string
}

// movedFrom returns the absolute path of which a new name is the moved copy, or "".
func (g *Gate) movedFrom(op *operation, p *caller.Process, file string) string {
	if name := p.Program().Name; name != "mv" && name != "gmv" {
		return ""
	}
	known := op.arrivals.Load()
	if known == nil || known.mover != p {
		known = &arrivals{p, g.originsOf(p.Cwd(), p.Args())}
		op.arrivals.Store(known)
	}
	return known.origins[file]
}

func (g *Gate) originsOf(dir string, args []string) map[string]string {
	sources, target := transferOperands(args)
	destination, inside := g.locate(dir, target)
	if !inside || dir == "" {
		return nil
	}
	origins := map[string]string{}
	for _, source := range sources {
		if !path.IsAbs(source) {
			source = dir + "/" + source
		}
		origins[path.Join(destination, path.Base(source))] = path.Clean(source)
		if len(sources) == 1 {
			origins[destination] = path.Clean(source)
		}
	}
	return origins
}

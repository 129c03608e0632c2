package workspace

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A store above a project, such as the home folder's after `guardian run`, holds
// other projects' history too. A scope is the project's path in that store, or
// "" for all of it. An operation is in scope if it ran there or changed something there.

const projectRequest control.Request[string, string] = "project"

// whole returns each selected workspace, and the stores above the project.
// Looking for those reads the data folder, which Select and Status must not.
func (s *Selection) whole() []place { return s.placesOf(s.focus) }

// placesOf is whole, with the scope of a project's root.
func (s *Selection) placesOf(project string) (places []place) {
	s.catchUp()
	for _, c := range slices.Concat(s.Clients, s.above(s.focus)) {
		if slices.ContainsFunc(places, func(p place) bool { return p.in == c }) {
			continue
		}
		scope, above := subpath.InRoot(project, c.Source)
		if !above || scope == "." {
			scope = ""
		}
		places = append(places, place{in: c, scope: scope})
	}
	return places
}

// projectPlaces is whole for the project around the user alone, in a mount that holds several.
// A project that has no store has no places, so that "the latest operation" is never another's.
func (s *Selection) projectPlaces(ctx context.Context) []place {
	if s.Everywhere && config.IsProjectRoot(s.WorkRoot()) {
		return nil
	}
	return s.placesOf(s.projectRoot(ctx))
}

// workPlaces is projectPlaces, and the unmounted workspaces elsewhere that a command has changed from the project.
// Their scope is the project's path from there, which leads out of them.
func (s *Selection) workPlaces(ctx context.Context) []place {
	places, root := s.projectPlaces(ctx), s.projectRoot(ctx)
	if s.Everywhere && config.IsProjectRoot(s.WorkRoot()) {
		root = s.WorkRoot()
	}
	if root == "" {
		return places
	}
	sources, _ := s.known() // Inside `guardian run` the stores are out of reach.
	for _, source := range sources {
		scope, err := filepath.Rel(source, root)
		if err != nil || subpath.Within(root, source) || subpath.Within(source, root) || s.isServed(source) {
			continue
		}
		p := place{in: s.client(source), scope: filepath.ToSlash(scope)}
		// A damaged store of another project must not block this one's undo.
		if found, _ := p.operations(ctx, trash.OpQuery{Limit: 1}); len(found) > 0 {
			places = append(places, p)
		}
	}
	return places
}

// projectRoot returns the project's folder on the source's side, or "". In a mount
// it asks the daemon, since a look through the mount would wait for a hold to end.
func (s *Selection) projectRoot(ctx context.Context) string {
	m, mounted := control.Around(s.mounts, s.base)
	if !mounted {
		return s.focus
	}
	c := s.client(m.Source)
	folder, _ := c.relative(s.base)
	root, _ := projectRequest.Call(ctx, c.endpoint(), folder) // The request that follows reports a daemon that fails.
	return filepath.Join(m.Source, filepath.FromSlash(root))
}

// projectAround returns the nearest folder at or above one that is a project's root.
func (w *Workspace) projectAround(_ context.Context, _ control.Peer, folder string) (string, error) {
	gate, err := w.openGate()
	for ; err == nil && subpath.IsLocal(folder) && folder != "."; folder = path.Dir(folder) {
		for _, mark := range []string{".git", config.WorkspaceFile} {
			if st, _ := gate.Lstat(path.Join(folder, mark)); st.Exists() {
				return folder, nil
			}
		}
	}
	return ".", err
}

// above returns the workspaces whose source lies above a folder.
func (s *Selection) above(folder string) []*Client {
	if folder == "" {
		return nil
	}
	return s.clientsWhere(func(source string) bool { return source != folder && subpath.Within(folder, source) })
}

// scopeAt adds the test for an operation's folder, which is named through the mount if the command ran there.
func (w *Workspace) scopeAt(project string) trash.Scope {
	inSource := filepath.Join(w.source, filepath.FromSlash(project))
	inMount := inSource
	if w.mount != nil {
		inMount = filepath.Join(w.mount.Point, filepath.FromSlash(project))
	}
	ranIn := func(dir string) bool { return subpath.Within(dir, inSource) || subpath.Within(dir, inMount) }
	return trash.Scope{Path: project, RanIn: ranIn}
}

package workspace

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Selection is the workspaces that a command is about. It is for one goroutine.
type Selection struct {
	Clients []*Client
	// Everywhere means that these are all of the user's, since none is around the folder.
	Everywhere bool
	// Problems says which of several workspaces could not be read. One damaged
	// store or stopped daemon must not hide the others.
	Problems []error

	*finder
	chosen  bool   // by -C
	byStore bool   // -C named a store, not a folder
	focus   string // the project's root, on the source's side; "" with Everywhere

	skipsCatchUp bool // see SkipCatchUp
}

// Select returns the workspace at dir, the value of -C. With "" it returns the
// mount around the current folder; else the stores around it, with those
// nested in its project; else all of the user's workspaces.
func Select(dir string) (*Selection, error) {
	f, err := newFinder(dir)
	if err != nil {
		return nil, err
	}
	s := &Selection{finder: f, chosen: dir != ""}
	if m, mounted := control.Around(f.mounts, f.base); mounted {
		s.Clients, s.focus = []*Client{f.client(m.Source)}, m.Source
		for _, point := range m.Overmounts() { // Files on a filesystem that is mounted inside have stores of their own.
			s.Clients = append(s.Clients, f.clientsWhere(func(source string) bool { return subpath.Within(source, point) })...)
		}
		return s, nil
	}
	if store, named := f.storeAt(f.base); named && s.chosen {
		return s, s.selectStore(store)
	}
	f.followAbove(f.base)
	if _, err := f.stores(); err != nil {
		return nil, err
	}
	encloses := func(source string) bool { return subpath.Within(f.base, source) }
	enclosing := f.clientsWhere(encloses)
	switch {
	case s.chosen && len(enclosing) > 0:
		s.focus, s.Clients = s.WorkRoot(), enclosing[len(enclosing)-1:] // Sorted, so the innermost.
	case s.chosen:
		if err := f.checkBase(); err != nil {
			return nil, err
		}
		f.followAll()
		s.Clients = f.clientsWhere(func(source string) bool { return subpath.Within(source, f.base) })
	case len(enclosing) > 0:
		s.focus = s.WorkRoot()
		s.Clients = f.clientsWhere(func(source string) bool { return encloses(source) || subpath.Within(source, s.focus) })
	default:
		f.followAll()
		s.Clients, s.Everywhere = f.clientsWhere(func(string) bool { return true }), true
	}
	return s, nil
}

// selectStore is for a -C that names a store, as is the only way to that of a folder whose path another has taken.
func (s *Selection) selectStore(store trash.Location) (err error) {
	s.base, err = control.Absolute(".")
	if s.follow(&store) {
		s.Clients = []*Client{s.client(store.Source)}
	} else {
		s.Clients = []*Client{s.detached(store)}
	}
	s.byStore = true
	return err
}

// WorkRoot returns the root of what the user works on, whether or not it has a store.
func (s *Selection) WorkRoot() string {
	if c, err := s.Around(s.base); err == nil {
		return c.Source
	}
	return s.base
}

// Include adds the workspace with this source.
func (s *Selection) Include(source string) {
	if !s.has(source) {
		s.Clients = append(s.Clients, s.client(source))
	}
}

// Seen returns an absolute path as the user sees it: through its mount, if they work there.
func (s *Selection) Seen(path string) string {
	if m, mounted := control.Around(s.mounts, path); mounted {
		c := s.client(m.Source)
		relative, _ := c.relative(path)
		return c.Absolute(relative)
	}
	return path
}

// Base returns the folder that the user's relative paths start from.
func (s *Selection) Base() string { return s.base }

// place is a path of a workspace, or with the path "" all of it that is in scope.
type place struct {
	in          *Client
	path, scope string
}

// locate returns what a user's path means in each workspace that may have
// history for it, or every selected workspace for "". Outside all workspaces,
// a relative path counts from each one's root.
func (s *Selection) locate(name string) ([]place, error) {
	s.catchUp()
	if name == "" {
		return s.whole(), nil
	}
	return s.locateAs(name, s.Resolve(name))
}

// locateAs is locate for a name that stands for this absolute path.
func (s *Selection) locateAs(name, path string) ([]place, error) {
	if s.byStore {
		relative, inside := s.Clients[0].relative(path)
		if !inside {
			relative = filepath.ToSlash(filepath.Clean(name))
		}
		return []place{{in: s.Clients[0], path: relative}}, nil
	}
	if m, mounted := s.mountOf(path); mounted {
		c := s.client(m.Source)
		relative, _ := c.relative(path)
		places := []place{{in: c, path: relative}}
		for _, outer := range s.above(c.Source) {
			inOuter, _ := subpath.InRoot(filepath.Join(c.Source, filepath.FromSlash(relative)), outer.Source)
			places = append(places, place{in: outer, path: inOuter})
		}
		return places, nil
	}
	s.followAbove(path)
	sources, err := s.known()
	var places []place
	for _, source := range sources {
		if relative, inside := subpath.InRoot(path, source); inside {
			places = append(places, place{in: s.client(source), path: relative})
		} else if subpath.Within(source, path) {
			places = append(places, place{in: s.client(source), path: "."})
		}
	}
	if len(places) == 0 && s.Everywhere && !config.IsProjectRoot(s.WorkRoot()) && filepath.IsLocal(name) {
		for _, c := range s.Clients {
			places = append(places, place{in: c, path: filepath.ToSlash(filepath.Clean(name))})
		}
	}
	return places, err
}

// gather asks each place, and passes over those that have nothing.
func gather[T any](s *Selection, places []place, ask func(place) ([]T, error)) (all []T, err error) {
	for _, p := range places {
		found, err := ask(p)
		switch {
		case err == nil || errors.Is(err, ErrNotFound):
			all = append(all, found...)
		case len(places) == 1:
			return nil, err
		default:
			s.Problems = append(s.Problems, err)
		}
	}
	return all, nil
}

// Page is a part of a list. A Limit of 0 means all.
type Page struct{ Offset, Limit int }

// newest returns a page of what the places hold, newest first, and whether more follows.
func newest[T any](s *Selection, places []place, page Page, when func(T) time.Time, ask func(place, Page) ([]T, error)) ([]T, bool, error) {
	each, skip := page, 0
	if len(places) > 1 {
		each.Offset, skip = 0, page.Offset
	}
	if page.Limit > 0 {
		each.Limit += skip + 1
	}
	all, err := gather(s, places, func(p place) ([]T, error) { return ask(p, each) })
	if len(places) > 1 {
		slices.SortStableFunc(all, func(a, b T) int { return when(b).Compare(when(a)) })
	}
	all = all[min(skip, len(all)):]
	if page.Limit > 0 && len(all) > page.Limit {
		return all[:page.Limit], true, err
	}
	return all, false, err
}

// byID asks the selected workspaces, then the user's others, until one knows the id.
func byID[T any](s *Selection, ask func(*Client) (T, error)) (found T, err error) {
	var failed error
	try := func(c *Client) bool {
		found, err = ask(c)
		if err != nil && !errors.Is(err, ErrNotFound) {
			failed = err
		}
		return err == nil
	}
	if slices.ContainsFunc(s.Clients, try) {
		return found, nil
	}
	s.followAll()
	if slices.ContainsFunc(s.others(), try) || slices.ContainsFunc(s.earlier(func(trash.Location) bool { return true }), try) {
		return found, nil
	}
	_, listErr := s.stores()
	return found, cmp.Or(errors.Join(failed, listErr), error(ErrNotFound))
}

package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	surveyRequest control.Request[[]string, survey]         = "survey"
	removeRequest control.Request[removeArgs, []trash.Item] = "remove"
)

// measureLimit is how long a tree is measured before its size counts as unknown.
const measureLimit = 30 * time.Second

// survey is what deleting some paths of one workspace would cost.
type survey struct {
	Counted    trash.Tally
	Unmeasured string // why the count is incomplete
	Scheduled  string // a path that a scheduled job runs, and that job
	Classes    []trash.Class
	Limit      trash.Tally
	ConfirmBy  config.ConfirmBy
}

type removeArgs struct {
	Paths   []string
	Classes []trash.Class
	Info    trash.Info
}

// Removal is a delete that has been checked and measured.
type Removal struct {
	// Bulk says why the delete needs a person's approval, or is "".
	Bulk string
	// Mounted reports whether a mount guards any of the paths.
	Mounted   bool
	ConfirmBy config.ConfirmBy

	groups  []group
	surveys []survey
}

// Workspace returns the workspace of the first path.
func (r *Removal) Workspace() *Client { return r.groups[0].in }

// PlanRemoval checks the user's paths and measures what they hold. It follows
// no link in a path's last name or below it. A missing path is an error unless ignored.
func (s *Selection) PlanRemoval(ctx context.Context, names []string, ignoreMissing bool) (*Removal, error) {
	var targets []string
	for _, name := range names {
		path, err := s.removable(name)
		if err == nil {
			targets = append(targets, path)
		} else if !ignoreMissing || !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	if err := s.checkSystem(targets...); err != nil {
		return nil, err
	}
	groups, err := s.group(subpath.Outermost(targets, filepath.Clean))
	if err != nil {
		return nil, err
	}
	removal := &Removal{groups: groups, ConfirmBy: config.Anyone}
	var counted trash.Tally
	for _, g := range groups {
		found, err := surveyRequest.Call(ctx, g.in.endpoint(), g.paths)
		if err != nil {
			return nil, err
		}
		counted = Sum(counted, found.Counted)
		removal.add(g.in, found, counted)
	}
	return removal, nil
}

func (r *Removal) add(c *Client, found survey, counted trash.Tally) {
	r.surveys = append(r.surveys, found)
	r.Mounted = r.Mounted || c.Mount != nil
	if found.ConfirmBy != config.Anyone {
		r.ConfirmBy = config.Person
	}
	switch size, limit := DescribeTally(counted), blast.Passed(found.Limit, counted); {
	case limit != "":
		r.Bulk = fmt.Sprintf("it would delete %s, past the limit of %s", size, limit)
	case found.Scheduled != "":
		r.Bulk = "it would delete " + found.Scheduled
	case found.Unmeasured != "":
		r.Bulk = fmt.Sprintf("it would delete at least %s, and the rest cannot be measured (%s)", size, found.Unmeasured)
	}
}

// removable resolves a name, and refuses what no workspace's rules would see.
func (s *Selection) removable(name string) (string, error) {
	if last := filepath.Base(name); name != "" && (last == "." || last == "..") {
		return "", ErrProtected.Errorf("%s is not deleted by that name: name the files or the folder that you mean", name)
	}
	path := s.Resolve(name)
	for _, m := range s.mounts {
		if subpath.Within(m.Point, path) || subpath.Within(m.Source, path) {
			return "", ErrProtected.Errorf("%s is or holds the mounted workspace %s: delete what you mean inside it", path, m.Point)
		}
	}
	home, err := config.Home()
	holdsHome := err == nil && subpath.Within(filepath.FromSlash(paths.Resolve(home)), path)
	if holdsHome || filepath.Dir(path) == path {
		return "", ErrProtected.Errorf("%s is or holds the home folder or a whole volume: name what you mean inside it", path)
	}
	_, err = os.Lstat(path)
	if name == "" || errors.Is(err, fs.ErrNotExist) {
		return "", ErrNotFound.Errorf("%q does not exist, so nothing was deleted", name)
	}
	return path, err
}

// Run moves the paths to the trash, as one operation in each workspace. Beside
// an error it returns what did go.
func (r *Removal) Run(ctx context.Context, info trash.Info) (items []Item, err error) {
	for i, g := range r.groups {
		removed, err := removeRequest.Call(ctx, g.in.endpoint(), removeArgs{g.paths, r.surveys[i].Classes, info})
		if err != nil {
			return items, err
		}
		items = append(items, g.in.Own(removed)...)
	}
	return items, nil
}

func (w *Workspace) survey(ctx context.Context, _ control.Peer, targets []string) (survey, error) {
	found := survey{Limit: blast.Limit(w.settings()), ConfirmBy: w.settings().ConfirmBy}
	gate, err := w.openGate()
	if err != nil {
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, measureLimit)
	defer cancel()
	for _, path := range targets {
		st, err := w.checkEdit(path)
		if err == nil {
			err = w.checkWritable(filepath.Dir(path))
		}
		if err == nil {
			err = trash.CheckNoMount(filepath.Join(w.source, path))
		}
		if err != nil {
			return found, err
		}
		radius := gate.Blast().Measure(ctx, path)
		if radius.Guarded != nil {
			if refusal, err := gate.CheckRemoveTree(ctx, path, targets); refusal != nil {
				return found, ErrProtected.Errorf("cannot delete %s: %v", path, refusal)
			} else if err != nil {
				return found, err
			}
		}
		found.Counted = Sum(found.Counted, trash.Tally{Files: radius.Files, Bytes: radius.Bytes})
		if job := w.jobs.Running(path); job != "" {
			found.Scheduled = path + ", which is needed by " + job
		}
		class := trash.Precious
		if radius.Err != nil {
			found.Unmeasured = radius.Err.Error()
		} else if radius.Precious == 0 && gate.Blast().Disposable(path, st.IsDir()) {
			class = trash.Disposable
		}
		found.Classes = append(found.Classes, class)
	}
	return found, nil
}

func (w *Workspace) remove(ctx context.Context, peer control.Peer, args removeArgs) (items []trash.Item, err error) {
	err = w.edit(peer, args.Info, args.Paths, func(op *trash.Op) error {
		defer w.changed(args.Paths)
		for i, path := range args.Paths {
			item, err := op.RemoveTree(args.Classes[i], path)
			if err != nil {
				return fmt.Errorf("delete %s: %w; %s", path, err, w.rollBackRemoval(context.WithoutCancel(ctx), op.ID(), len(items)))
			}
			items = append(items, item)
		}
		return nil
	})
	return items, err
}

// rollBackRemoval rolls back a removal that failed after so many paths, and says what is left of it.
func (w *Workspace) rollBackRemoval(ctx context.Context, op string, removed int) string {
	undone, err := w.store.RollBack(ctx, op, nil)
	if removed == 0 || err == nil && len(undone.Skipped) == 0 {
		return "nothing was deleted"
	}
	return fmt.Sprintf("not all that went before it could be put back, so see 'guardian trash list' or run 'guardian undo %s'", op)
}

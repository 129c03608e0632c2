package workspace

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/trash"
)

const (
	operationsRequest control.Request[trash.OpQuery, []trash.Operation] = "operations"
	operationRequest  control.Request[string, trash.Operation]          = "operation"
)

// Operation is an operation and its workspace.
type Operation struct {
	trash.Operation
	In *Client
}

// Query selects items. The log takes its Path, Since, All and Page too.
type Query struct {
	Path  string // as the user gave it
	Since time.Time
	All   bool // also what a person would not miss
	Op    string
	// Search is a part of a path, in any letter case, or a glob for a name or a whole path.
	Search string
	Page
}

// Operations returns a page of the log, newest first, and whether more follows. Unlike
// Choose, it keeps to the project where the choice names nothing, and leaves out nothing of a prompt or session.
func (s *Selection) Operations(ctx context.Context, choice Choice, all bool, page Page) ([]Operation, bool, error) {
	ids, err := s.idsToList(ctx, choice)
	if err != nil {
		return nil, false, err
	}
	var places []place
	switch {
	case len(choice.Paths) > 0:
		places, err = s.locateAll(choice.Paths)
	case ids != nil:
		places = s.everywhere()
	default:
		places = s.workPlaces(ctx)
	}
	if err != nil {
		return nil, false, err
	}
	listed := map[string]bool{} // An operation may have touched several of the paths.
	operations, more, err := newest(s, places, page, func(op Operation) time.Time { return op.End }, func(p place, page Page) ([]Operation, error) {
		found, err := p.operations(ctx, trash.OpQuery{Path: p.path, IDs: ids, Since: choice.Since, All: all, Offset: page.Offset, Limit: page.Limit})
		found = slices.DeleteFunc(found, func(op Operation) bool { return listed[op.ID] })
		for _, op := range found {
			listed[op.ID] = true
		}
		return found, err
	})
	if unseen := notAmong(operations, choice.IDs); err == nil && len(unseen) > 0 {
		_, err = s.named(ctx, unseen)
	}
	return operations, more, err
}

func (s *Selection) idsToList(ctx context.Context, choice Choice) ([]string, error) {
	if len(choice.IDs) > 0 {
		return choice.IDs, nil
	}
	if !choice.Prompt && !choice.Session {
		return nil, nil
	}
	choice.CountsUndone = true
	latest, err := s.latest(ctx, choice, &Chosen{})
	return []string{choice.idOf(latest.Operation)}, err
}

func sortNewestFirst(operations []Operation) {
	slices.SortStableFunc(operations, func(a, b Operation) int { return b.End.Compare(a.End) })
}

// MountedSince returns the operations since a time in all of the user's running mounts.
func (s *Selection) MountedSince(ctx context.Context, since time.Time) (operations []Operation, err error) {
	var asked []*Client
	for _, m := range s.mounts {
		if c := s.client(m.Source); m.Live && !slices.Contains(asked, c) {
			asked = append(asked, c)
			ctx, cancel := context.WithTimeout(ctx, reportLimit)
			found, askErr := place{in: c}.operations(ctx, trash.OpQuery{Since: since, All: true})
			cancel()
			operations, err = append(operations, found...), errors.Join(err, askErr)
		}
	}
	return operations, err
}

// OperationsSince returns the operations of the workspace with this source, newest first.
func OperationsSince(ctx context.Context, source string, since time.Time) ([]trash.Operation, error) {
	f, err := newFinder(source)
	if err != nil {
		return nil, err
	}
	operations, err := operationsRequest.Call(ctx, f.client(source).endpoint(), trash.OpQuery{Since: since})
	return operations, errors.Join(err, f.Close())
}

// operations keeps to the place's scope.
func (p place) operations(ctx context.Context, q trash.OpQuery) ([]Operation, error) {
	q.Scope.Path = p.scope
	found, err := operationsRequest.Call(ctx, p.in.endpoint(), q)
	return p.in.Paired(found), err
}

// Paired gives operations of this workspace their workspace.
func (c *Client) Paired(found []trash.Operation) []Operation {
	operations := make([]Operation, len(found))
	for i, op := range found {
		operations[i] = Operation{op, c}
	}
	return operations
}

// Operation finds an operation in any workspace.
func (s *Selection) Operation(ctx context.Context, id string) (Operation, error) {
	op, err := byID(s, func(c *Client) (Operation, error) {
		op, err := operationRequest.Call(ctx, c.endpoint(), id)
		return Operation{op, c}, err
	})
	if errors.Is(err, ErrNotFound) {
		err = ErrNotFound.Errorf("there is no operation %q, nor a prompt or session with that id; 'guardian log' lists them", id)
	}
	return op, err
}

func (w *Workspace) operations(_ context.Context, _ control.Peer, q trash.OpQuery) ([]trash.Operation, error) {
	q.Scope = w.scopeAt(q.Scope.Path)
	return w.store.Operations(q)
}

func (w *Workspace) operation(_ context.Context, _ control.Peer, id string) (trash.Operation, error) {
	return w.store.Operation(id)
}

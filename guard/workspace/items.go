package workspace

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/trash"
)

const (
	itemsRequest control.Request[itemsArgs, []trash.Item] = "items"
	itemRequest  control.Request[itemArgs, trash.Item]    = "item"
)

// errNoSuchVersion marks a path that has a history, but not the version that was asked for.
const errNoSuchVersion control.Code = "no such version"

// Item is something in the trash and its workspace.
type Item struct {
	trash.Item
	In *Client
	// asked is set if the item was found by a path, for a restore.
	asked *itemArgs
}

type itemsArgs struct {
	Query  trash.ItemQuery
	Search string
}

// Items returns a page of the trash, newest first, and whether more follows.
func (s *Selection) Items(ctx context.Context, q Query) ([]Item, bool, error) {
	places, err := s.locate(q.Path)
	if err != nil {
		return nil, false, err
	}
	if q.Op == "" || q.Path != "" {
		return s.itemsIn(ctx, places, q)
	}
	for i := range places {
		places[i].scope = ""
	}
	// Looking the operation up costs as much as the list, so it is left until that comes up empty.
	if items, more, err := s.itemsIn(ctx, places, q); err == nil && len(items) > 0 {
		return items, more, nil
	}
	op, err := s.Operation(ctx, q.Op)
	if err != nil {
		return nil, false, err
	}
	return s.itemsIn(ctx, []place{{in: op.In}}, q)
}

func (s *Selection) itemsIn(ctx context.Context, places []place, q Query) ([]Item, bool, error) {
	return newest(s, places, q.Page, func(item Item) time.Time { return item.Time }, func(p place, page Page) ([]Item, error) {
		query := trash.ItemQuery{Op: q.Op, Path: p.path, Scope: trash.Scope{Path: p.scope}, Since: q.Since, All: q.All, Offset: page.Offset, Limit: page.Limit}
		found, err := itemsRequest.Call(ctx, p.in.endpoint(), itemsArgs{query, q.Search})
		return p.in.Own(found), err
	})
}

// Own pairs items of this workspace with it.
func (c *Client) Own(found []trash.Item) []Item {
	items := make([]Item, len(found))
	for i, item := range found {
		items[i] = Item{Item: item, In: c}
	}
	return items
}

func (w *Workspace) items(ctx context.Context, _ control.Peer, args itemsArgs) ([]trash.Item, error) {
	w.reviewForQuery(ctx)
	if args.Search != "" {
		args.Query.Match, args.Query.Texts = searchFor(args.Search), literalsOf(args.Search)
	}
	args.Query.Scope = w.scopeAt(args.Query.Scope.Path)
	return w.store.Items(args.Query)
}

// itemArgs has an id or else a path. ToRestore asks for what a restore of the path means, as of At if that is set.
type itemArgs struct {
	ID, Path  string
	ToRestore bool
	At        time.Time
}

// Item finds an item by its id in any workspace, or else the newest that was kept of a path.
func (s *Selection) Item(ctx context.Context, idOrPath string) (Item, error) {
	return s.findItem(ctx, idOrPath, itemArgs{})
}

// ItemToRestore is Item, but a path means the file as it was before the latest operation on it, or at a time.
func (s *Selection) ItemToRestore(ctx context.Context, idOrPath string, at time.Time) (Item, error) {
	item, err := s.findItem(ctx, idOrPath, itemArgs{ToRestore: true, At: at})
	if err == nil && item.asked == nil && !at.IsZero() {
		err = errors.New("an id names one version already: give a path with the time, or leave the time out")
	}
	return item, err
}

func (s *Selection) findItem(ctx context.Context, idOrPath string, byPath itemArgs) (Item, error) {
	item, err := s.itemByID(ctx, idOrPath)
	if errors.Is(err, ErrNotFound) && idOrPath != "" {
		item, err = s.itemByPath(ctx, idOrPath, byPath)
	}
	if !errors.Is(err, ErrNotFound) {
		return item, err
	}
	if trash.IsID(idOrPath) {
		if op, err := s.Operation(ctx, idOrPath); err == nil {
			return s.onlyItem(ctx, op)
		}
	}
	return item, ErrNotFound.Errorf("%q is neither an id nor a path in the trash; 'guardian trash list --all' shows what is there", idOrPath)
}

func (s *Selection) itemByID(ctx context.Context, id string) (Item, error) {
	if !trash.IsID(id) {
		return Item{}, ErrNotFound
	}
	return byID(s, func(c *Client) (Item, error) {
		item, err := itemRequest.Call(ctx, c.endpoint(), itemArgs{ID: id})
		return Item{Item: item, In: c}, err
	})
}

func (s *Selection) itemByPath(ctx context.Context, name string, args itemArgs) (Item, error) {
	item, err := s.itemAt(ctx, name, s.Resolve(name), args)
	if written := filepath.Join(s.base, name); errors.Is(err, ErrNotFound) && filepath.IsLocal(name) && written != s.Resolve(name) {
		return s.itemAt(ctx, name, written, args) // One of its folders has since become a link.
	}
	return item, err
}

// itemAt looks for the absolute path that the user's name stands for.
func (s *Selection) itemAt(ctx context.Context, name, path string, args itemArgs) (Item, error) {
	places, err := s.locateAs(name, path)
	if err != nil {
		return Item{}, err
	}
	places = slices.DeleteFunc(places, func(p place) bool { return p.path == "." && p.in.Root() != path })
	var noVersion error
	items, err := gather(s, places, func(p place) ([]Item, error) {
		s.catchUpIn(p.in)
		args := args
		args.Path = p.path
		item, err := itemRequest.Call(ctx, p.in.endpoint(), args)
		switch {
		case errors.Is(err, errNoSuchVersion):
			noVersion = err
			return nil, nil
		case err != nil:
			return nil, err
		}
		return []Item{{item, p.in, &args}}, nil
	})
	if err != nil || len(items) == 0 {
		return Item{}, cmp.Or[error](err, noVersion, ErrNotFound)
	}
	latest := slices.MaxFunc(items, func(a, b Item) int { return a.Time.Compare(b.Time) })
	for _, other := range items {
		if a, b := latest.inSource(), other.inSource(); a != b {
			return Item{}, ErrOccupied.Errorf("%q could mean %s or %s: give the full path", name, a, b)
		}
	}
	if !args.ToRestore {
		latest.asked = nil
	}
	return latest, nil
}

func (i Item) inSource() string { return filepath.Join(i.In.Source, filepath.FromSlash(i.asked.Path)) }

// onlyItem lets an operation's id stand for its item, if it kept just one.
func (s *Selection) onlyItem(ctx context.Context, op Operation) (Item, error) {
	items, more, err := s.Items(ctx, Query{Op: op.ID, Page: Page{Limit: 1}})
	if err == nil && len(items) == 1 && !more {
		return items[0], nil
	}
	return Item{}, cmp.Or[error](err, ErrNotFound.Errorf(
		"%s is an operation: 'guardian undo %[1]s' takes it back, and 'guardian trash list --op %[1]s' lists what it kept", op.ID))
}

func (w *Workspace) item(_ context.Context, _ control.Peer, args itemArgs) (item trash.Item, err error) {
	switch {
	case args.ID != "":
		item, err = w.store.Reader().Item(args.ID)
	case args.ToRestore:
		item, err = w.store.Earlier(args.Path, args.At)
	default:
		item, err = w.store.Newest(args.Path)
	}
	if errors.Is(err, trash.ErrNoSuchVersion) {
		return item, errNoSuchVersion.Errorf("%v; 'guardian log PATH' lists the versions", err)
	}
	return item, err
}

package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/trash"
)

const purgeRequest control.Request[purgeArgs, trash.Purged] = "purge"

type purgeArgs struct {
	PurgeCriteria
	DryRun, Approved bool
}

func (p purgePart) call(ctx context.Context, dryRun, approved bool) (trash.Purged, error) {
	return purgeRequest.Call(ctx, p.in.endpoint(), purgeArgs{p.criteria, dryRun, approved})
}

// PurgeCriteria must all hold for an item to be purged. With none, nothing is.
type PurgeCriteria struct {
	IDs        []string // of items or operations
	Before     time.Time
	Disposable bool
	Paths      []string // patterns as in a .gitignore at the workspace's root, of which any must match
	// All takes the history too, and for a folder that is gone the store itself.
	All bool
}

// None reports whether no criterion is given.
func (c PurgeCriteria) None() bool {
	return len(c.IDs) == 0 && len(c.Paths) == 0 && c.Before.IsZero() && !c.Disposable && !c.All
}

// PurgePlan is what a purge would remove.
type PurgePlan struct {
	trash.Purged
	// Items counts what would go as the trash lists it: a folder named by its id is one.
	Items int
	// Refusal is why this process may not carry it out without approval, or nil.
	Refusal error
	parts   []purgePart
}

type purgePart struct {
	in         *Client
	criteria   PurgeCriteria
	operations bool // an id names a whole operation
}

// Workspaces returns the workspaces that would lose something.
func (p *PurgePlan) Workspaces() (clients []*Client) {
	for _, part := range p.parts {
		clients = append(clients, part.in)
	}
	return clients
}

// PlanPurge works out a purge and removes nothing. An unknown id is an error, and so are patterns that match nothing.
func (s *Selection) PlanPurge(ctx context.Context, criteria PurgeCriteria) (*PurgePlan, error) {
	plan := &PurgePlan{}
	if _, err := matchPaths(criteria.Paths); err != nil {
		return nil, err
	}
	parts, err := s.splitPurge(ctx, criteria)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		part.criteria.Paths = s.rootPatterns(part.in, criteria.Paths)
		if len(part.criteria.Paths) == 0 && len(criteria.Paths) > 0 {
			continue
		}
		part.criteria.All = criteria.All && s.isGone(part.in)
		reply, err := part.call(ctx, true, false)
		switch {
		case errors.Is(err, ErrNeedsPerson):
			plan.Refusal = err
		case errors.Is(err, ErrNotFound) && len(criteria.IDs) > 0:
			return nil, ErrNotFound.Errorf("%v"+nothingPurged, err)
		case err != nil && !errors.Is(err, ErrNotFound):
			return nil, err
		}
		if reply.Precious.Files+reply.Disposable.Files+reply.Operations > 0 || part.criteria.All {
			plan.parts = append(plan.parts, part)
		}
		plan.Add(reply)
	}
	onlyByPath := len(criteria.Paths) > 0 && len(criteria.IDs) == 0 && criteria.Before.IsZero() && !criteria.Disposable
	if onlyByPath && len(plan.parts) == 0 {
		return nil, ErrNotFound.Errorf("nothing in the trash matches %s; a pattern reads as in a .gitignore at the top of the workspace, "+
			"and 'guardian trash list --all' shows the paths", caller.CommandLine(criteria.Paths...))
	}
	plan.Items = plan.Precious.Files + plan.Disposable.Files
	if len(criteria.IDs) > 0 && !slices.ContainsFunc(parts, func(part purgePart) bool { return part.operations }) {
		plan.Items = min(plan.Items, len(criteria.IDs))
	}
	return plan, nil
}

var endOfTime = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *Selection) splitPurge(ctx context.Context, criteria PurgeCriteria) (parts []purgePart, err error) {
	options := PurgeCriteria{Before: criteria.Before, Disposable: criteria.Disposable}
	if criteria.All {
		options.Before = endOfTime
	}
	if len(criteria.IDs) == 0 && !criteria.None() {
		return s.purgeAll(ctx, options)
	}
	keepers := map[string]*Client{} // by operation, since a lookup reads its whole journal
	for _, id := range criteria.IDs {
		op, _, isItem := strings.Cut(id, ".")
		if keepers[op] == nil {
			keepers[op], err = s.keeperOf(ctx, id)
			if err != nil {
				return nil, err
			}
		}
		c := keepers[op]
		i := slices.IndexFunc(parts, func(part purgePart) bool { return part.in == c })
		if i < 0 {
			i, parts = len(parts), append(parts, purgePart{in: c, criteria: options})
		}
		parts[i].criteria.IDs = append(parts[i].criteria.IDs, id)
		parts[i].operations = parts[i].operations || !isItem
	}
	return parts, nil
}

// purgeAll covers what the trash lists: of a store above the project, only the project's operations.
func (s *Selection) purgeAll(ctx context.Context, criteria PurgeCriteria) (parts []purgePart, err error) {
	for _, p := range s.whole() {
		part := purgePart{in: p.in, criteria: criteria}
		if p.scope != "" {
			operations, err := p.operations(ctx, trash.OpQuery{All: true})
			if err != nil {
				return nil, err
			}
			if len(operations) == 0 {
				continue
			}
			for _, op := range operations {
				part.criteria.IDs = append(part.criteria.IDs, op.ID)
			}
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (s *Selection) keeperOf(ctx context.Context, id string) (*Client, error) {
	item, err := s.itemByID(ctx, id)
	if !errors.Is(err, ErrNotFound) {
		return item.In, err
	}
	op, err := s.Operation(ctx, id)
	if errors.Is(err, ErrNotFound) {
		err = ErrNotFound.Errorf("%q is not an id in the trash"+nothingPurged, id)
	}
	return op.In, err
}

const nothingPurged = ", so nothing was purged; 'guardian trash list --all' shows the ids"

// Run carries the plan out. With approved, the caller vouches that the rules
// for confirmation have been met; without, this process must be a person's.
func (p *PurgePlan) Run(ctx context.Context, approved bool) (purged trash.Purged, err error) {
	for _, part := range p.parts {
		reply, err := part.call(ctx, false, approved)
		purged.Add(reply)
		if err != nil {
			return purged, err
		}
	}
	return purged, nil
}

// purge answers a dry run in full, and beside it says why this caller could not go further.
func (w *Workspace) purge(ctx context.Context, peer control.Peer, args purgeArgs) (reply trash.Purged, err error) {
	w.reviewForQuery(ctx)
	var refusal error
	if !args.Approved {
		refusal = w.requirePerson(peer, "purge")
	}
	if refusal != nil && !args.DryRun {
		return reply, refusal
	}
	if gate, err := w.openGate(); err == nil && !args.DryRun && !args.Disposable {
		if id := gate.WaitingHold(); id != "" {
			return reply, fmt.Errorf("nothing was purged, since a held delete may yet need its files back; first run 'guardian confirm %s' or 'guardian deny %[1]s'", id)
		}
	}
	stillDisposable, done := w.reasonCheck()
	defer done()
	options := trash.PurgeOptions{IDs: args.IDs, Before: args.Before, Disposable: args.Disposable, StillDisposable: stillDisposable, DryRun: args.DryRun}
	if len(args.Paths) > 0 {
		options.Match, err = matchPaths(args.Paths)
		if err != nil {
			return reply, err
		}
	}
	// The baseline first lets go of what guardian itself has removed.
	err = w.betweenCheckpoints(ctx, []string{}, func() error {
		purged, err := w.store.Purge(ctx, options)
		if purged != nil {
			reply = *purged
		}
		return err
	})
	if err == nil && !args.DryRun && reply.Precious.Files > 0 {
		err = w.dropSpentBaseline(ctx)
	}
	if err == nil && args.All && !args.DryRun && w.mount == nil {
		err = w.store.Destroy(ctx)
	}
	return reply, cmp.Or(err, refusal)
}

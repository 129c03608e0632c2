package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/trash"
)

// Kept names the operation under which a workspace kept files for a command.
type Kept struct{ Source, Op string }

// Keep copies what a command that no mount watches is about to change, so that
// it can be undone. The paths are absolute, with their folders' links resolved;
// one that does not exist is noted as created. Beside
// an error it returns what it did keep.
func Keep(info trash.Info, paths []string) (kept []Kept, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	f, err := newFinder(info.Dir)
	if err != nil {
		return nil, err
	}
	info.Command, info.Dir = known.MaskCommand(info.Command), sourceSide(f.mounts, info.Dir)
	groups, err := f.group(paths)
	for _, g := range groups {
		op, keepErr := keepRequest.Call(context.Background(), g.in.keeper(), keepArgs{info, g.paths})
		err = errors.Join(err, keepErr)
		if op != "" {
			kept = append(kept, Kept{g.in.Source, op})
		}
	}
	return kept, errors.Join(err, f.Close())
}

// keeper returns who copies the workspace's files: this process, unless a mount in place hides them from it.
func (c *Client) keeper() control.Endpoint {
	if c.Mount != nil && c.Mount.Point == c.Source {
		return *c.Mount
	}
	return c.opened().handlers()
}

// group is some paths of one workspace.
type group struct {
	in    *Client
	paths []string
}

// group sorts absolute paths by the workspace that holds them.
func (f *finder) group(paths []string) (groups []group, err error) {
	for _, path := range paths {
		c, relative, holderErr := f.Holder(path)
		if holderErr != nil {
			err = errors.Join(err, holderErr)
			continue
		}
		i := slices.IndexFunc(groups, func(g group) bool { return g.in == c })
		if i < 0 {
			i, groups = len(groups), append(groups, group{in: c})
		}
		groups[i].paths = append(groups[i].paths, relative)
	}
	return groups, err
}

const (
	keepRequest       control.Request[keepArgs, string]     = "keep"
	settleKeptRequest control.Request[string, control.None] = "settle-kept"
)

type keepArgs struct {
	Info  trash.Info
	Paths []string
}

// keep names the operation even if some paths could not be kept.
func (w *Workspace) keep(_ context.Context, _ control.Peer, args keepArgs) (string, error) {
	store, err := w.openStore(trash.Open)
	if err != nil {
		return "", err
	}
	op := store.Begin(args.Info)
	for _, path := range args.Paths {
		if keepErr := op.Snapshot(trash.Precious, path); keepErr != nil {
			err = errors.Join(err, fmt.Errorf("keep %s: %w", path, keepErr))
		}
	}
	err = errors.Join(err, op.End())
	return op.ID(), err
}

// Settle records what the command left, and drops the copies of what it did not
// change. Any process may call it, once the command has ended.
func Settle(kept []Kept) error {
	mounts, err := control.Mounts()
	f := &finder{mounts: mounts, clients: map[string]*Client{}}
	for _, k := range kept {
		_, settleErr := settleKeptRequest.Call(context.Background(), f.client(k.Source).keeper(), k.Op)
		err = errors.Join(err, settleErr)
	}
	return errors.Join(err, f.Close())
}

func (w *Workspace) settleKept(ctx context.Context, _ control.Peer, op string) (control.None, error) {
	store, err := w.openStore(trash.Find)
	if err == nil {
		err = store.Settle(op)
		w.tidy(ctx)
	}
	return control.None{}, err
}

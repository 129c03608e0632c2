package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const restoreRequest control.Request[restoreArgs, trash.Restored] = "restore"

type restoreArgs struct {
	ID string
	// Asked is set if the item goes back to the path by which it was found.
	Asked *itemArgs
	Info  trash.Info
	// To is another path of the workspace, and Outside an absolute one beyond it.
	To, Outside string
}

// Restored reports a restore.
type Restored struct {
	trash.Restored
	// Outside is the copy's absolute path if it left the workspace. The trash then keeps the item.
	Outside string
}

// IsFolder reports whether a folder was restored, or what was missing from one.
func (r Restored) IsFolder() bool {
	return r.Item.Stat.IsDir() || r.Item.Path != r.Path && subpath.Within(r.Item.Path, r.Path)
}

// Restore puts an item back with those tied to it, or else alone at the user's
// path to. An existing folder as to receives it under its own name.
func (s *Selection) Restore(ctx context.Context, item Item, to string, info trash.Info) (Restored, error) {
	if m := item.In.Mount; to == "" && m != nil && m.SourceDeleted() {
		return Restored{}, errGone.Errorf("the folder that is mounted at %s has been deleted: copy the item out with --to PATH, or unmount first", m.Point)
	}
	if to == "" && item.In.Detached != nil && paths.Exists(item.In.Source) {
		to = item.In.Absolute(item.Path)
		if paths.Exists(to) {
			return Restored{}, ErrOccupied.Errorf("%s already exists", to)
		}
	}
	if to != "" {
		return s.restoreOne(ctx, item, to, info)
	}
	others, err := s.companions(ctx, item)
	if err != nil {
		return Restored{}, err
	}
	restored, err := s.restoreOne(ctx, item, "", info)
	if err != nil {
		return restored, err
	}
	operations := []string{restored.Op}
	for _, other := range others {
		back, err := s.restoreOne(ctx, other, "", info)
		if err != nil {
			err = fmt.Errorf("nothing was restored, since %s belongs with it: %w", other.In.Show(other.Path), err)
			return Restored{}, errors.Join(err, s.takeBack(ctx, operations, info))
		}
		operations = append(operations, back.Op)
	}
	return restored, nil
}

// restoreOne is Restore for the item alone.
func (s *Selection) restoreOne(ctx context.Context, item Item, to string, info trash.Info) (Restored, error) {
	args, err := s.restoreArgsFor(item, to, info)
	if err != nil {
		return Restored{}, err
	}
	item.In.settleOthers(ctx)
	restored, err := restoreRequest.Call(ctx, item.In.endpoint(), args)
	return Restored{restored, args.Outside}, err
}

// restoreArgsFor works out where the user's path to lies, if there is one.
func (s *Selection) restoreArgsFor(item Item, to string, info trash.Info) (restoreArgs, error) {
	if to == "" {
		return restoreArgs{ID: item.ID, Asked: item.asked, Info: info}, nil
	}
	if item.asked != nil && item.Path != item.asked.Path && subpath.Within(item.Path, item.asked.Path) {
		return restoreArgs{}, errors.New("what is missing from a folder that exists can only go back into it; 'guardian trash list PATH' has an id for each file")
	}
	destination := s.Resolve(to)
	if folder, err := os.Stat(destination); err == nil && folder.IsDir() || os.IsPathSeparator(to[len(to)-1]) {
		destination = filepath.Join(filepath.FromSlash(paths.Resolve(destination)), filepath.Base(item.In.Absolute(item.Path)))
	}
	if relative, inside := item.In.relative(destination); inside && item.In.Detached == nil && paths.Exists(item.In.Root()) {
		return restoreArgs{ID: item.ID, To: relative, Info: info}, nil
	}
	return restoreArgs{ID: item.ID, Outside: destination, Info: info}, s.checkOutside(destination, nil)
}

// checkOutside applies the rules of the place that an item is copied to, but for those that waives accepts.
func (s *Selection) checkOutside(path string, waives func(*paths.Rule) bool) error {
	if paths.Exists(path) {
		return ErrOccupied.Errorf("%s already exists: choose another path", path)
	}
	if err := s.checkSystem(path); err != nil {
		return err
	}
	c, _, err := s.Holder(path)
	if err != nil {
		return err
	}
	settings, err := config.Load(c.Source)
	if err != nil {
		return err
	}
	rule := paths.New(settings, paths.Workspace{Source: c.Source}).MatchAbsolute(path)
	if rule == nil || waives != nil && waives(rule) {
		return nil
	}
	return ErrProtected.Errorf("%s is %s: choose another path", path, rule.Reason)
}

func (w *Workspace) restore(ctx context.Context, peer control.Peer, args restoreArgs) (trash.Restored, error) {
	kept := w.store.Reader()
	if args.Outside != "" {
		return w.copyOut(kept, peer, args.ID, args.Outside)
	}
	item, err := kept.Item(args.ID)
	wasRenamed := args.Asked != nil && !subpath.Within(item.Path, args.Asked.Path)
	goesElsewhere := args.To != "" && args.To != item.Path
	if err == nil && (wasRenamed || goesElsewhere) {
		err = w.checkSecretsStay(kept, peer, item)
	}
	if err != nil {
		return trash.Restored{}, err
	}
	test := (*guard.Gate).CheckPutBack
	if goesElsewhere {
		test = (*guard.Gate).CheckChange
	}
	check, repositories, err := w.checker(test)
	if err != nil {
		return trash.Restored{}, err
	}
	options := trash.RestoreOptions{Info: args.Info, To: args.To, Check: check, Repositories: repositories}
	var restored *trash.Restored
	err = w.betweenCheckpoints(ctx, nil, func() (err error) {
		if args.Asked != nil {
			restored, err = w.store.RestorePath(ctx, args.Asked.Path, args.Asked.At, options)
		} else {
			restored, err = w.store.Restore(ctx, item.ID, options)
		}
		return err
	})
	if args.To != "" && errors.Is(err, trash.ErrOccupied) {
		err = fmt.Errorf("%w; choose another path", err)
	}
	if restored == nil {
		return trash.Restored{}, err
	}
	w.changed(restored.Paths)
	if err == nil {
		replaced, _ := w.store.Operation(restored.Item.Op) // Without it, only the agents that work here are told.
		w.tellAgents(args.Info, []trash.Operation{replaced}, []string{restored.Path})
	}
	restored.Paths = nil
	return *restored, err
}

// copyOut leaves the item in the store.
func (w *Workspace) copyOut(kept trash.Reader, peer control.Peer, id, destination string) (copied trash.Restored, err error) {
	copied.Item, err = kept.Item(id)
	if err == nil {
		err = w.checkSecretsStay(kept, peer, copied.Item)
	}
	if err == nil {
		copied.Tally, err = kept.Export(id, destination)
	}
	return copied, err
}

// checkSecretsStay lets only a person restore a secret under another name, where anything could read it.
func (w *Workspace) checkSecretsStay(kept trash.Reader, peer control.Peer, item trash.Item) error {
	rules, err := w.rules()
	if err != nil {
		return err
	}
	members := []trash.Item{item}
	if item.Stat.IsDir() {
		members, err = kept.Members(item.ID, 0)
		if err != nil {
			return err
		}
	}
	suspects := slices.DeleteFunc(members, func(m trash.Item) bool { return !rules.MayBeSecret(m.Path) && !w.secretByLink(m.Path) })
	cleared := map[string]bool{} // What cannot be read stays a suspect.
	for suspect, content := range kept.Contents(suspects) {
		cleared[suspect.ID] = !w.isSecret(rules, suspect.Path, content)
	}
	for _, suspect := range suspects {
		if !cleared[suspect.ID] {
			return w.requirePerson(peer, fmt.Sprintf("restore the secret %s elsewhere", suspect.Path))
		}
	}
	return nil
}

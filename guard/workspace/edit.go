package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
)

// checkSystem refuses unmounted paths in the system's own trees. A workspace's
// rules cannot, since any folder becomes a workspace once something is kept
// there; only the project that the user works in may lie in such a tree.
func (s *Selection) checkSystem(targets ...string) error {
	machine := paths.New(config.Defaults(), paths.Workspace{Source: s.WorkRoot()})
	for _, path := range targets {
		if _, mounted := control.Around(s.mounts, path); mounted {
			continue
		}
		if rule := machine.MatchEntry(path); rule != nil && !rule.Secret && !consent.UserRecords().Allowed(path) {
			return ErrProtected.Errorf("%s is %s. %s", path, rule.Reason, rule.Instead)
		}
	}
	return nil
}

// checkEdit refuses a path that guardian may not write or delete for a caller, and returns what is there.
func (w *Workspace) checkEdit(name string) (st trash.Stat, err error) {
	gate, err := w.openGate()
	if err != nil {
		return st, err
	}
	st, err = gate.Lstat(name)
	if err != nil {
		return st, err
	}
	return st, protected(gate.CheckChange(name, st))
}

// checkWritable respects a mode that would stop rm or a redirection. The store
// itself opens closed folders, since an undo must get through them.
func (w *Workspace) checkWritable(name string) error {
	info, err := w.root.Lstat(filepath.FromSlash(name))
	if err != nil || info.Mode()&0o222 != 0 {
		return nil
	}
	if ignoresMode := os.Geteuid() == 0 || info.IsDir() && runtime.GOOS == "windows"; ignoresMode {
		return nil
	}
	return ErrProtected.Errorf("%s is read-only, so nothing was changed; if that is not meant, make it writable first", filepath.Join(w.source, name))
}

// edit makes one operation of guardian's own, which changes these paths.
func (w *Workspace) edit(peer control.Peer, info trash.Info, paths []string, do func(*trash.Op) error) error {
	if _, err := w.openStore(trash.Open); err != nil {
		return err
	}
	store, err := w.history(peer)
	if err != nil {
		return err
	}
	return w.betweenCheckpoints(context.Background(), paths, func() error {
		defer w.tidy(context.Background())
		op := store.Begin(info)
		return errors.Join(do(op), op.End())
	})
}

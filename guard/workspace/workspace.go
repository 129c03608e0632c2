// Package workspace is what the commands, the hook and the MCP server call to
// read and change a workspace's history.
//
// Each action is written once, as a handler of a [Workspace]. A [Client] runs
// it in the daemon when the workspace is mounted, since only the daemon can
// reach a covered source and tell the kernel what changed, and otherwise in
// its own process. A [Selection] is the workspaces that a command is about.
//
// An action's file has both its sides: status, history, diff, items, show, restore, undo,
// purge, remove, write and secrets. Finding workspaces is in find, stores, selection and scope;
// choice and latest say which operations a command means; roots, baseline, checkpoint, claims, overreach, guarding and keep are for commands that no mount watches; serve and upkeep are a daemon's part.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/schedule"
	"github.com/guardian-fs/guardian/trash"
)

// Errors to test for with errors.Is, on either side of the control socket.
const (
	ErrNotFound    control.Code = "not found"
	ErrProtected   control.Code = "protected"
	ErrOccupied    control.Code = "occupied"
	ErrNeedsPerson control.Code = "needs a person"
	errGone        control.Code = "source gone"
)

// Workspace is an open source folder with its store and rules.
type Workspace struct {
	source  string
	inForce atomic.Pointer[config.Settings]
	// badSettings fails only what the rules decide, so that a typing error in
	// a workspace's file does not hide its history.
	badSettings error
	mount       *Mount          // nil unless this process serves the workspace
	detached    *trash.Location // see Client.Detached
	// baselineIsSpent means that a daemon began with a checkpoint, so that the baseline has nothing that the store lacks.
	baselineIsSpent bool

	keepingUp sync.Mutex // held during a round of upkeep
	expired   expiredLog

	mu    sync.Mutex
	root  *os.Root
	store *trash.Store
	gate  *guard.Gate
	jobs  *schedule.Watch
}

// Open opens the workspace at source, an absolute path without links, for a
// daemon. It creates the store, and never uses that path afterwards.
func Open(source string, settings *config.Settings) (*Workspace, error) {
	w := &Workspace{source: source}
	w.inForce.Store(settings)
	_, err := w.openStore(trash.Open)
	if err == nil {
		w.baselineIsSpent = w.catchUpIfCheckpointed() == nil // Otherwise the first checkpoint after the mount tries again.
		_, err = w.openGate()
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Unmounted returns the workspace at source, which opens its parts when they are needed. It must be closed.
func Unmounted(source string) *Workspace {
	settings, err := config.Load(source)
	settings.ConfirmBy = settings.StandingConfirmBy // The caller picks its own environment.
	w := &Workspace{source: source, badSettings: err}
	w.inForce.Store(settings)
	return w
}

// Gate returns the gate of a workspace from Open.
func (w *Workspace) Gate() *guard.Gate { return w.gate }

// Store returns the store of a workspace from Open.
func (w *Workspace) Store() *trash.Store { return w.store }

// Close ends the running operations and syncs the store.
func (w *Workspace) Close() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gate != nil {
		w.gate.Close()
	}
	if w.store != nil {
		err = w.store.Close()
	}
	if w.root != nil {
		w.root.Close()
	}
	return err
}

// Folders returns where stores live under these settings.
func Folders(settings *config.Settings) (trash.Folders, error) {
	data, err := config.DataDir()
	temporary, _ := config.RuntimePath() // Without it, a store goes beside its source.
	return trash.Folders{Data: data, Trash: settings.TrashDir, Temporary: temporary}, err
}

// openStore opens the store on first use, with trash.Open or trash.Find.
func (w *Workspace) openStore(open func(string, trash.Folders) (*trash.Store, error)) (*trash.Store, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.store != nil {
		return w.store, nil
	}
	folders, err := Folders(w.settings())
	if w.detached != nil {
		w.store, err = w.detached.OpenDetached()
	} else if err == nil {
		w.store, err = open(w.source, folders)
	}
	if w.store != nil {
		w.store.MaskWith(func() func(string) string { return known.All().Mask })
	}
	return w.store, err
}

// history returns the store, with the operations of finished commands ended,
// so that a command sees what the one before it did.
func (w *Workspace) history(peer control.Peer) (*trash.Store, error) {
	if w.mount != nil {
		w.gate.Settle(peer.PID)
	}
	store, err := w.openStore(trash.Find)
	if errors.Is(err, trash.ErrNoStore) {
		err = ErrNotFound.Errorf("nothing has been kept for %s", w.source)
	}
	if err == nil {
		w.learnSecrets(store)
	}
	return store, err
}

func (w *Workspace) openGate() (*guard.Gate, error) {
	if w.mount != nil && w.mount.RefreshSettings != nil {
		w.mount.RefreshSettings()
	}
	// The store knows the precious files that were moved among disposable ones. Whoever needs it reports its faults.
	_, _ = w.openStore(trash.Find)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gate != nil {
		return w.gate, nil
	}
	if w.detached != nil {
		return nil, errGone.Errorf("that is the history of an earlier folder at %s, which has been deleted or moved: "+
			"'guardian -C %s trash list' shows its files, and 'guardian trash restore ID [--to PATH]' copies one out", w.source, w.detached.Store)
	}
	root, err := os.OpenRoot(w.source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errGone.Errorf("the workspace %s is gone: if it was moved, run guardian there; "+
			"if it was deleted, 'guardian trash restore ID --to PATH' copies out what 'guardian -C %[1]s trash list' shows", w.source)
	case errors.Is(err, syscall.ENOTCONN):
		return nil, fmt.Errorf("the daemon of %s has died: run 'guardian mount %[1]s' or 'guardian unmount %[1]s'", w.source)
	case err != nil:
		return nil, err
	case w.badSettings != nil:
		root.Close()
		return nil, w.badSettings
	}
	w.root, w.gate = root, guard.New(guard.Options{Source: w.source, Root: root, Store: w.store, Settings: w.settings()})
	w.jobs = schedule.NewWatch(paths.NewFS(root), w.source)
	return w.gate, nil
}

// handlers returns the actions on the workspace.
func (w *Workspace) handlers() *control.Mux {
	mux := &control.Mux{}
	onHistory(w, mux, settleRequest, func(context.Context, control.Peer, control.None) (none control.None, _ error) { return none, nil })
	onHistory(w, mux, operationsRequest, w.operations)
	onHistory(w, mux, operationRequest, w.operation)
	onHistory(w, mux, latestRequest, w.latest)
	onHistory(w, mux, stoppedRequest, w.stopped)
	onHistory(w, mux, diffRequest, w.diff)
	onHistory(w, mux, undoRequest, w.undo)
	onHistory(w, mux, itemRequest, w.item)
	onHistory(w, mux, showRequest, w.show)
	onHistory(w, mux, restoreRequest, w.restore)
	onHistory(w, mux, exportRequest, w.export)
	onHistory(w, mux, itemsRequest, w.items)
	onHistory(w, mux, purgeRequest, w.purge)
	onHistory(w, mux, upkeepRequest, w.upkeepNow)
	reportRequest.Handle(mux, w.report)
	projectRequest.Handle(mux, w.projectAround)
	surveyRequest.Handle(mux, w.survey)
	removeRequest.Handle(mux, w.remove)
	writeRequest.Handle(mux, w.write)
	keepRequest.Handle(mux, w.keep)
	settleKeptRequest.Handle(mux, w.settleKept)
	maskRequest.Handle(mux, w.mask)
	return mux
}

// onHistory has a request answered by a handler that finds w.store as [Workspace.history] leaves it, and may return the store's errors.
func onHistory[In, Out any](w *Workspace, mux *control.Mux, request control.Request[In, Out], handler control.Handler[In, Out]) {
	request.Handle(mux, func(ctx context.Context, peer control.Peer, in In) (out Out, err error) {
		if _, err := w.history(peer); err != nil {
			return out, err
		}
		out, err = handler(ctx, peer, in)
		return out, coded(err)
	})
}

// changed follows every change that is made directly on the source.
func (w *Workspace) changed(paths []string) {
	w.refresh(paths)
	if w.store != nil {
		w.store.ResetDatabases(paths, w.refresh)
	}
}

func (w *Workspace) refresh(paths []string) {
	if w.mount != nil && len(paths) > 0 {
		w.mount.Refresh(paths)
	}
}

// checker returns the test that a restore or undo applies to each path, and its review of repositories.
// Neither has anything to look at in a folder that was deleted, and that the store makes anew from a checkpoint.
func (w *Workspace) checker(test func(*guard.Gate, string, trash.Stat) error) (func(string, trash.Stat) error, trash.Repositories, error) {
	gate, err := w.openGate()
	switch {
	case errors.Is(err, errGone) && w.Baseline().Status == trash.BaselineComplete:
		return func(string, trash.Stat) error { return nil }, nil, nil
	case err != nil:
		return nil, nil, err
	}
	return func(path string, st trash.Stat) error { return protected(test(gate, path, st)) }, gate.Blast().Repos().UndoCheck(), nil
}

func protected(refusal error) error {
	if refusal == nil {
		return nil
	}
	return ErrProtected.Errorf("%v", refusal)
}

// requirePerson applies the workspace's confirm-by to the caller.
func (w *Workspace) requirePerson(peer control.Peer, action string) error {
	if err := guard.RequirePerson(peer.PID, w.settings().ConfirmBy); err != nil {
		return ErrNeedsPerson.Errorf("cannot %s: %v", action, err)
	}
	return nil
}

// coded gives the store's errors the codes that survive the control socket.
func coded(err error) error {
	switch {
	case errors.Is(err, trash.ErrNotFound):
		return ErrNotFound.Errorf("%v", err)
	case errors.Is(err, trash.ErrOccupied), errors.Is(err, fs.ErrExist):
		return ErrOccupied.Errorf("%v", err)
	}
	return err
}

package main

import (
	"time"

	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

type statusJSON struct {
	Projects []projectJSON       `json:"projects"`
	Mounts   []mountJSON         `json:"mounts"`
	Runs     []runJSON           `json:"runs"`
	Held     []heldJSON          `json:"held"`
	Allowed  []consent.Allowance `json:"allowed"`
	Trash    trashJSON           `json:"trash"`
}

type mountJSON struct {
	Source     string    `json:"source"`
	Mountpoint string    `json:"mountpoint"`
	PID        int       `json:"pid"`
	Live       bool      `json:"live"`
	Started    time.Time `json:"started"`
	Socket     string    `json:"socket"`
	MaxFiles   int       `json:"max_files,omitempty"`
	MaxBytes   int64     `json:"max_bytes,omitempty"`
	Timeout    float64   `json:"hold_timeout_seconds,omitempty"`
	ConfirmBy  string    `json:"confirm_by,omitempty"`
}

type runJSON struct {
	ID      string    `json:"id"`
	Source  string    `json:"source"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
}

type heldJSON struct {
	consent.Request
	Waiting bool `json:"waiting"`
}

// trashJSON has the totals of its stores.
type trashJSON struct {
	usageJSON
	Stores []storeJSON `json:"stores"`
}

type usageJSON struct {
	trash.Tally
	diskJSON
	Precious   trash.Tally `json:"precious"`
	Disposable trash.Tally `json:"disposable"`
	Operations int         `json:"operations"`
	OverBudget bool        `json:"over_budget"`
}

func (u *usageJSON) add(state workspace.State) {
	u.Precious.Add(state.Usage.Precious)
	u.Disposable.Add(state.Usage.Disposable)
	u.Tally = workspace.Sum(u.Precious, u.Disposable)
	u.Operations += state.Usage.Operations
	u.OverBudget = u.OverBudget || state.OverBudget
	u.diskJSON.add(state.Usage.Disk.ByClass)
}

type storeJSON struct {
	Workspace string `json:"workspace"`
	Store     string `json:"store"`
	usageJSON
	Budget      int64        `json:"budget"`
	Free        int64        `json:"free"`
	DiskFull    bool         `json:"disk_full"`
	Largest     []holderJSON `json:"largest"`
	Folders     []folderJSON `json:"folders"`
	FreeCommand string       `json:"free_command,omitempty"`
	Gone        bool         `json:"gone"`
	Error       string       `json:"error,omitempty"`
}

type holderJSON struct {
	operationJSON
	DiskBytes int64 `json:"disk_bytes"`
}

func newStatusJSON(status workspace.Status, allowed []consent.Allowance) statusJSON {
	all := statusJSON{
		Projects: newProjectsJSON(status),
		Mounts:   []mountJSON{},
		Allowed:  append([]consent.Allowance{}, allowed...),
		Runs:     mapped(status.Runs, func(m control.Mount) runJSON { return runJSON{m.Run, m.Source, m.PID, m.Started} }),
		Held:     mapped(status.Held, func(r consent.Request) heldJSON { return heldJSON{r, r.Waiting()} }),
		Trash:    trashJSON{Stores: mapped(status.Workspaces, newStoreJSON)},
	}
	for _, state := range status.Workspaces {
		all.Trash.add(state)
		for _, m := range state.Mounts {
			mount := mountJSON{Source: m.Source, Mountpoint: m.Point, PID: m.PID, Live: m.Live, Started: m.Started, Socket: m.Socket}
			if asked := state.In.Mount; asked != nil && asked.Socket == m.Socket {
				mount.MaxFiles, mount.MaxBytes = state.MaxFiles, state.MaxBytes
				mount.Timeout, mount.ConfirmBy = state.HoldTimeout.Seconds(), string(state.ConfirmBy)
			}
			all.Mounts = append(all.Mounts, mount)
		}
	}
	return all
}

func newStoreJSON(state workspace.State) storeJSON {
	store := storeJSON{
		Workspace: state.In.Source, Store: state.Store, Budget: state.Budget, Free: state.Usage.Free, DiskFull: state.Usage.IsFull(),
		Folders:     mapped(state.Usage.Disk.Folders, func(use trash.FolderUse) folderJSON { return newFolderJSON(state.In, use) }),
		FreeCommand: freeCommand(state), Gone: state.Gone,
		Largest: mapped(state.Usage.Largest, func(op trash.Holder) holderJSON {
			return holderJSON{newOperationJSON(workspace.Operation{Operation: op.Operation, In: state.In}), op.DiskBytes}
		}),
	}
	store.add(state)
	if state.Err != nil {
		store.Error = state.Err.Error()
	}
	return store
}

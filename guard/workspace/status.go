package workspace

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const reportRequest control.Request[control.None, Report] = "report"

// reportLimit keeps a stuck daemon from delaying the list of holds.
const reportLimit = 3 * time.Second

// Report is the state of one workspace.
type Report struct {
	Store        string
	Usage        trash.Usage
	BuildFolders []string // those of Usage.Disk that look like a build's output
	Budget       int64
	OverBudget   bool
	MaxFiles     int
	MaxBytes     int64
	HoldTimeout  time.Duration
	ConfirmBy    config.ConfirmBy
}

// State is a workspace's report, or why there is none.
type State struct {
	Report
	In     *Client
	Mounts []control.Mount
	Gone   bool // the source is not at its path
	Err    error
	// Project is zero for a source that is gone.
	Project Project
	// BadSettings is the error for which a mount goes by earlier settings, or "".
	BadSettings string
}

// Status is what is mounted, held and kept.
type Status struct {
	Workspaces []State
	// Own says how the user's project is guarded, if it has no history yet and so is not among those.
	Own *Project
	// Held has the selected workspace's holds after -C, and otherwise all, since one that nobody sees is useless.
	Held []consent.Request
	// Lapsed has the selected workspaces' mounts that a restart or a crash has ended.
	Lapsed []control.Remembered
	// OtherMounts counts the running mounts of workspaces that are not selected.
	OtherMounts int
	// OtherGone counts the stores that are not selected, and whose folder is not at its path.
	OtherGone int
	// Runs has a daemon for each folder that a `guardian run` elsewhere guards.
	Runs []control.Mount
}

// Status touches no mount, so it answers while a hold has a folder locked.
func (s *Selection) Status(ctx context.Context) Status {
	status := Status{Runs: control.Runs(), Own: s.projectWithoutHistory()}
	for _, c := range s.Clients {
		ctx, cancel := context.WithTimeout(ctx, reportLimit)
		var badSettings string
		if m := c.Mount; m != nil {
			badSettings = RefreshSettings(ctx, *m, m.Point != m.Source)
		}
		report, err := reportRequest.Call(ctx, c.endpoint(), control.None{})
		cancel()
		if errors.Is(err, ErrNotFound) {
			err = nil
		}
		state := State{Report: report, In: c, Mounts: c.mounts, Gone: s.isGone(c), Err: err, BadSettings: badSettings}
		if !state.Gone {
			state.Project = s.guardingOf(c.Source)
		}
		status.Workspaces = append(status.Workspaces, state)
	}
	for _, m := range s.mounts {
		if m.Live && !s.has(m.Source) {
			status.OtherMounts++
		}
	}
	status.OtherGone = s.countOtherGone()
	status.Held = slices.DeleteFunc(consent.UserRecords().List(), func(r consent.Request) bool {
		return s.chosen && !s.Concerns(r)
	})
	status.Lapsed = slices.DeleteFunc(control.Lapsed(), func(m control.Remembered) bool {
		return s.isCovered(m.Point) || !s.Everywhere && !s.has(m.Source) && !m.Holds(s.Base()) // A dead mount is reported as such.
	})
	return status
}

// Concerns reports whether a held command is one of the selected workspaces'.
func (s *Selection) Concerns(r consent.Request) bool {
	return s.Everywhere || s.has(r.Workspace) || subpath.Within(r.Dir, s.Base())
}

func (s *Selection) isGone(c *Client) bool {
	return c.Detached != nil || len(c.mounts) == 0 && !s.isCovered(c.Source) && !paths.Exists(c.Source)
}

func (s *Selection) countOtherGone() (count int) {
	if data, err := config.DataDir(); err != nil || s.isCovered(data) || s.Everywhere {
		return 0 // A hold may have locked the way there.
	}
	stores, _ := s.stores()
	for _, store := range stores.All {
		if !s.has(store.Source) && s.isGone(s.client(store.Source)) && !store.IsEmpty() {
			count++
		}
	}
	return count
}

func (s *Selection) has(source string) bool {
	return slices.ContainsFunc(s.Clients, func(c *Client) bool { return c.Source == source })
}

func (w *Workspace) report(ctx context.Context, peer control.Peer, _ control.None) (Report, error) {
	s := w.settings()
	report := Report{Budget: s.TrashBudget, MaxFiles: s.MaxFiles, MaxBytes: s.MaxBytes, HoldTimeout: s.HoldTimeout, ConfirmBy: s.ConfirmBy}
	store, err := w.history(peer)
	if err != nil {
		return report, err
	}
	w.reviewForQuery(ctx)
	report.Store = store.Dir()
	report.Usage, err = store.Usage()
	report.OverBudget = overBudget(report.Usage, report.Budget)
	if gate, err := w.openGate(); err == nil {
		for _, folder := range report.Usage.Disk.Folders {
			if gate.Blast().LooksBuilt(folder.Path) {
				report.BuildFolders = append(report.BuildFolders, folder.Path)
			}
		}
	}
	return report, err
}

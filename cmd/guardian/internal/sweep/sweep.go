// Package sweep moves abandoned git worktrees to the trash.
package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/guard/schedule"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// Options says what to sweep.
type Options struct {
	Dir       string
	OlderThan time.Duration
	Limit     int
	DryRun    bool
	Info      trash.Info
}

// Report says what a sweep took, or would take, and why it left the rest.
type Report struct {
	Time    time.Time `json:"time"`
	Dir     string    `json:"dir"`
	DryRun  bool      `json:"dry_run"`
	Removed []Entry   `json:"removed"` // oldest first
	Left    []Entry   `json:"left"`
	// Op is the operation whose undo brings all back.
	Op    string `json:"op,omitempty"`
	Error string `json:"error,omitempty"`
}

// Entry is one folder or link in the swept folder.
type Entry struct {
	Path     string    `json:"path"`
	Branch   string    `json:"branch,omitempty"`
	Modified time.Time `json:"modified,omitzero"`
	Reason   string    `json:"reason,omitempty"` // why it was left
}

// candidate is an entry, and what the checks have learnt of it.
type candidate struct {
	Entry
	records string   // its folder in .git/worktrees
	names   []string // its path on both sides of a mount
}

type sweeper struct {
	Options
	selection *workspace.Selection
	jobs      schedule.Jobs
	report    *Report
	worktrees []string // all that might go, so a secret's copy in one of them does not count
}

// Run sweeps a folder, and records the run unless it is a dry one.
// Beside an error it returns the report, if the sweep began.
func Run(ctx context.Context, selection *workspace.Selection, options Options) (*Report, error) {
	dir, err := control.Absolute(config.ExpandHome(options.Dir))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || options.Dir == "" {
		return nil, fmt.Errorf("%q is not a folder; name the one that holds the worktrees", options.Dir)
	}
	if control.RunOf(os.Getpid()) != "" && !options.DryRun {
		return nil, errors.New("sweep cannot keep its records inside `guardian run`; ask the user to run it in another terminal")
	}
	if _, err := exec.LookPath("git"); err != nil {
		return nil, errors.New("git is not installed, and sweep needs it to tell whether work is committed")
	}
	s := &sweeper{Options: options, selection: selection}
	s.report = &Report{Time: time.Now(), Dir: dir, DryRun: options.DryRun, Removed: []Entry{}, Left: []Entry{}}
	err = s.sweep(ctx)
	if err != nil {
		err = fmt.Errorf("nothing was removed: %w", err)
		s.report.Removed, s.report.Error = []Entry{}, err.Error()
	}
	slices.SortFunc(s.report.Left, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	if !options.DryRun {
		if recordErr := record(s.report); recordErr != nil {
			err = errors.Join(err, fmt.Errorf("the run was not recorded: %w", recordErr))
		}
	}
	return s.report, err
}

func (s *sweeper) sweep(ctx context.Context) (err error) {
	s.jobs, err = schedule.Read(ctx)
	if err != nil {
		return fmt.Errorf("%w; a worktree that one of them needs cannot be told from the rest", err)
	}
	candidates, err := s.examine(ctx)
	if err != nil {
		return err
	}
	// Last, so that little time passes between this look and the move.
	users, err := usedPaths()
	if err != nil {
		return err
	}
	var sets [][]string
	for _, c := range candidates {
		c.Reason = users.reason(c.names)
		if c.Reason == "" && len(sets) >= s.Limit {
			c.Reason = fmt.Sprintf("the limit of %d is reached", s.Limit)
		}
		if c.Reason != "" {
			s.report.Left = append(s.report.Left, c.Entry)
			continue
		}
		s.report.Removed, sets = append(s.report.Removed, c.Entry), append(sets, []string{c.Path, c.records})
	}
	if s.DryRun || len(sets) == 0 {
		return nil
	}
	items, err := s.selection.RemoveTogether(ctx, sets, s.Info)
	if err == nil {
		s.report.Op = items[0].Op
	}
	return err
}

// examine returns the worktrees that no check on their own state saves, oldest first.
func (s *sweeper) examine(ctx context.Context) (candidates []*candidate, err error) {
	entries, err := os.ReadDir(s.report.Dir)
	if err != nil {
		return nil, err
	}
	s.worktrees = s.linkedWorktrees(entries)
	for _, entry := range entries {
		if entry.Type().IsRegular() || entry.Name() == ".git" {
			continue
		}
		c := &candidate{Entry: Entry{Path: filepath.Join(s.report.Dir, entry.Name())}}
		if err := s.check(ctx, c); err != nil {
			c.Reason = err.Error()
			s.report.Left = append(s.report.Left, c.Entry)
		} else {
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return a.Modified.Compare(b.Modified) })
	return candidates, ctx.Err()
}

func record(report *Report) error {
	line, err := json.Marshal(report)
	if err != nil {
		return err
	}
	return records.Append("sweeps.jsonl", string(line)+"\n")
}

package sweep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// check returns the first reason to leave a candidate. What cannot be found out is a reason too.
func (s *sweeper) check(ctx context.Context, c *candidate) error {
	for _, check := range [...]func(context.Context, *candidate) error{
		checkLinks, checkNoMount, checkRegistered, checkRealPath, checkUnlocked, s.checkAge, checkCommitted, s.checkRules, s.checkSchedules,
	} {
		if err := check(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func checkLinks(_ context.Context, c *candidate) error {
	for path := c.Path; path != filepath.Dir(path); path = filepath.Dir(path) {
		info, err := os.Lstat(path)
		switch {
		case err != nil:
			return err
		case info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0: // a junction is irregular
		case path == c.Path:
			return errors.New("it is a link")
		default:
			return fmt.Errorf("the way to it goes through the link %s; give the folder's real path", path)
		}
	}
	return nil
}

func checkNoMount(_ context.Context, c *candidate) error { return trash.CheckNoMount(c.Path) }

// checkAge goes by the newest file or commit, since editing a file changes no folder above it.
func (s *sweeper) checkAge(ctx context.Context, c *candidate) error {
	c.Modified = c.lastMove(ctx)
	err := filepath.WalkDir(c.Path, func(path string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if entry.Name() == ".git" && filepath.Dir(path) != c.Path {
			return fmt.Errorf("it holds another repository, %s, whose work git does not report", filepath.Dir(path))
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().After(c.Modified) {
			c.Modified = info.ModTime()
		}
		if err == nil && entry.Name() == "node_modules" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err == nil && s.OlderThan > 0 && time.Since(c.Modified) < s.OlderThan {
		return fmt.Errorf("it has changed within the last %s", config.FormatDuration(s.OlderThan))
	}
	return err
}

// checkRules lets committed files of the kinds that come with a checkout go, as git itself may,
// and secrets of which a copy stays.
func (s *sweeper) checkRules(ctx context.Context, c *candidate) error {
	c.names = []string{c.Path}
	spare := map[string]bool{}
	for _, path := range [...]string{c.Path, c.records} {
		holder, relative, err := s.selection.Holder(path)
		if err != nil {
			return err
		}
		if relative == "." {
			return errors.New("it is mounted")
		}
		if holder.Mount != nil && path == c.Path {
			c.names = append(c.names, filepath.Join(holder.Source, relative), filepath.Join(holder.Mount.Point, relative))
		}
		if err := s.findGuarded(ctx, holder.Source, relative, spare); err != nil {
			return err
		}
	}
	mounts, err := control.Mounts()
	for _, m := range mounts {
		if subpath.Within(m.Point, c.Path) || subpath.Within(m.Source, c.Path) {
			return fmt.Errorf("it holds the mounted workspace %s", m.Point)
		}
	}
	return errors.Join(err, s.findGuarded(ctx, c.Path, ".", spare)) // by its own settings file
}

// findGuarded notes in spare, by path below relative, the secrets that it has found a copy of.
func (s *sweeper) findGuarded(ctx context.Context, source, relative string, spare map[string]bool) (refusal error) {
	settings, err := config.Load(source)
	if err != nil {
		return err
	}
	known := blast.New(settings, source, paths.DirFS(source))
	err = known.Rules().Find(ctx, relative, func(found paths.Found) bool {
		name := strings.TrimPrefix(found.Path, relative+"/")
		spare[name] = spare[name] || known.IsSpare(found, s.worktrees...)
		if !found.Rule.Versioned || !spare[name] && !known.Repos().Tracked(found.Path) {
			refusal = fmt.Errorf("%s is %s", filepath.Join(source, found.Path), found.Rule.Reason)
		}
		return refusal == nil
	})
	return errors.Join(refusal, err)
}

// linkedWorktrees returns, by their paths in the source, the entries that a sweep might take.
func (s *sweeper) linkedWorktrees(entries []os.DirEntry) (folders []string) {
	for _, entry := range entries {
		folder := filepath.Join(s.report.Dir, entry.Name())
		if pointer(folder, ".git", "gitdir: ") == "" {
			continue
		}
		if holder, relative, err := s.selection.Holder(folder); err == nil {
			folders = append(folders, folder, filepath.Join(holder.Source, relative))
		}
	}
	return folders
}

func (s *sweeper) checkSchedules(_ context.Context, c *candidate) error {
	for _, name := range c.names {
		if job := s.jobs.Mentioning(name); job != nil {
			return fmt.Errorf("a scheduled job mentions it: %s", job.Name)
		}
	}
	return nil
}

// users has a process for each path that is in use.
type users map[string]*proc.Process

func usedPaths() (users, error) {
	processes, err := proc.All()
	mounts, mountsErr := control.Mounts()
	used := users{}
	for _, p := range processes {
		if slices.ContainsFunc(mounts, func(m control.Mount) bool { return m.Live && m.PID == p.PID }) {
			continue // a daemon keeps folders open on behalf of others
		}
		for _, path := range append(p.OpenFiles(), p.Cwd(), p.Exe()) {
			used[path] = p
		}
		// An interpreter closes its script once it has read it.
		for _, arg := range p.Args() {
			if filepath.IsAbs(arg) && p.PID != os.Getpid() {
				used[arg] = p
			}
		}
	}
	delete(used, "")
	return used, errors.Join(err, mountsErr)
}

func (u users) reason(folders []string) string {
	for path, p := range u {
		for _, folder := range folders {
			if subpath.Within(path, folder) {
				return fmt.Sprintf("process %d (%s) is in it", p.PID, p.Comm)
			}
		}
	}
	return ""
}

package sweep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
)

const gitTimeout = 2 * time.Minute

// git runs a command that changes nothing, in the worktree and whatever the caller's variables say.
func (c *candidate) git(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	var complaint strings.Builder
	command := exec.CommandContext(ctx, "git", append([]string{"-C", c.Path, "--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	command.Stderr = &complaint
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_CONFIG")
	})
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s failed (%w): %s", args[0], err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

// pointer returns the path that one of git's one-line files holds, or "".
func pointer(dir, name, prefix string) string {
	content, _ := paths.ReadFile(paths.DirFS(dir), name, 1<<16)
	target, ok := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), prefix)
	switch {
	case !ok || target == "":
		return ""
	case filepath.IsAbs(target):
		return filepath.Clean(target)
	}
	return filepath.Join(dir, target)
}

func sameFile(a, b string) bool {
	first, err := os.Lstat(a)
	second, otherErr := os.Lstat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

// checkRegistered requires the worktree and git's records to point at each other, which a copy's do not.
func checkRegistered(_ context.Context, c *candidate) error {
	records := pointer(c.Path, ".git", "gitdir: ")
	if records == "" || filepath.Base(filepath.Dir(records)) != "worktrees" {
		return errors.New("it is not a linked git worktree")
	}
	if !sameFile(pointer(records, "gitdir", ""), filepath.Join(c.Path, ".git")) {
		return errors.New("it is not registered at this path; if it was moved, run 'git worktree repair' in it")
	}
	c.records = filepath.FromSlash(paths.Resolve(records))
	return nil
}

// checkRealPath makes sure that git's answers are about this folder.
func checkRealPath(ctx context.Context, c *candidate) error {
	top, err := c.git(ctx, "rev-parse", "--show-toplevel")
	if err == nil && !sameFile(top, c.Path) {
		return fmt.Errorf("its real path is %s", top)
	}
	return err
}

// lockHolder finds the process in a lock's reason, such as "claude agent a1 (pid 4711)".
var lockHolder = regexp.MustCompile(`(?i)\bpid[ :=]+(\d+)\b`)

// checkUnlocked passes over the lock of a process that has ended. A lock that names none is a person's.
func checkUnlocked(_ context.Context, c *candidate) error {
	if !c.has("locked") {
		return nil
	}
	reason, _ := paths.ReadFile(paths.DirFS(c.records), "locked", 1<<16)
	holder := lockHolder.FindSubmatch(reason)
	if holder == nil {
		return errors.New("it is locked")
	}
	pid, _ := strconv.Atoi(string(holder[1]))
	if _, err := proc.Lookup(pid); !errors.Is(err, proc.ErrGone) {
		return fmt.Errorf("it is locked by process %d, which still runs", pid)
	}
	return nil
}

// lastMove returns when a commit, checkout or reset last moved the worktree's HEAD. A commit changes none of its files.
func (c *candidate) lastMove(ctx context.Context) (moved time.Time) {
	log, _ := c.git(ctx, "log", "--walk-reflogs", "-n100", "--no-show-signature", "--date=unix", "--format=%H %gd", "HEAD", "--")
	var later string // the commit of the entry before, which is the later one
	for entry := range strings.Lines(log) {
		var commit string
		var seconds int64
		if _, err := fmt.Sscanf(entry, "%s HEAD@{%d}", &commit, &seconds); err != nil {
			break
		}
		if later != "" && commit != later {
			// An entry has the committer's date, which may lie ahead of the clock.
			if info, err := os.Stat(filepath.Join(c.records, "logs", "HEAD")); err == nil && info.ModTime().Before(moved) {
				return info.ModTime()
			}
			return moved
		}
		later, moved = commit, time.Unix(seconds, 0)
	}
	return time.Time{}
}

func (c *candidate) has(record string) bool {
	_, err := os.Lstat(filepath.Join(c.records, record))
	return !errors.Is(err, fs.ErrNotExist)
}

func checkCommitted(ctx context.Context, c *candidate) error {
	if slices.ContainsFunc([]string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "sequencer"}, c.has) {
		return errors.New("it has uncommitted work: a merge, rebase or the like is under way")
	}
	status, err := c.git(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	if first, _, _ := strings.Cut(status, "\n"); len(first) > 3 {
		return fmt.Errorf("it has uncommitted work, such as %s", first[3:])
	}
	return errors.Join(c.checkHiddenEdits(ctx), c.checkHead(ctx))
}

// checkHiddenEdits looks for files that git has been told not to compare.
func (c *candidate) checkHiddenEdits(ctx context.Context) error {
	listing, err := c.git(ctx, "ls-files", "-v", "-z")
	for line := range strings.SplitSeq(listing, "\x00") {
		if tag, name, _ := strings.Cut(line, " "); tag == "S" || tag != strings.ToUpper(tag) {
			if _, err := os.Lstat(filepath.Join(c.Path, name)); err == nil {
				return fmt.Errorf("it may have uncommitted work in %s, which git is told to assume unchanged or skip", name)
			}
		}
	}
	return err
}

// checkHead saves commits that only this worktree's records keep from git's garbage collection.
func (c *candidate) checkHead(ctx context.Context) error {
	if branch, err := c.git(ctx, "symbolic-ref", "--short", "HEAD"); err == nil {
		c.Branch = branch
		return nil
	}
	lone, err := c.git(ctx, "rev-list", "-n1", "HEAD", "--not", "--branches", "--tags", "--remotes", "--")
	if lone != "" {
		return errors.New("it has commits that are on no branch")
	}
	return err
}

//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// sweepShell gives scripts `tree PATH`, which adds a worktree of ~/repo, and `age`, which makes every file old.
const sweepShell = `set -e
tree() { git -C ~/repo worktree add -q -b "$(basename "$1")" "$1"; }
age() { find ~ -name guarded -prune -o -exec touch -h -t "${1-200001010000}" {} +; }
`

// sweepRig has ~/repo, with a tracked secret and agent settings, and an empty crontab.
func sweepRig(t *testing.T, script string) *rig.Rig {
	rig.Need(t, "git")
	r := rig.New(t)
	r = r.Env("PATH=" + r.Dir("bin") + ":" + filepath.Dir(rig.Binary(t)) + ":" + os.Getenv("PATH"))
	r.Write(r.Home, map[string]string{
		"repo/a.txt": "a\n", "repo/.gitignore": "/.trees\n/data\n/.env\n", "repo/fixtures/.env": "A=1\n", "repo/.claude/settings.json": "{}\n",
		"bin/crontab": "#!/bin/sh\ncat ~/table 2>/dev/null || { echo no crontab for dev >&2; exit 1; }\n",
	})
	r.Sh(sweepShell + "chmod +x bin/crontab; cd repo; git init -q; git add -A; git commit -qm first; cd; " + script).OK()
	return r
}

type sweepReport struct {
	Removed, Left []struct{ Path, Reason string }
	Op            string
}

// sweepConsistent requires git to list exactly these linked worktrees, each in working order.
func sweepConsistent(r *rig.Rig, repo string, count int) {
	r.T.Helper()
	listing := r.In(repo).Sh(`set -e; git fsck --no-progress; git worktree prune -n -v; git worktree list --porcelain |
		sed -n 's/^worktree //p' | while read -r tree; do git -C "$tree" --no-optional-locks status --porcelain; echo listed; done`).OK()
	if listing.Output() != strings.Repeat("listed\n", count+1) {
		r.T.Fatal(listing)
	}
}

func TestSweepEachConditionAloneSavesAWorktree(t *testing.T) {
	const units = "mkdir -p ~/.config/systemd/user; cd ~/.config/systemd/user; "
	for name, c := range map[string]struct{ change, reason string }{
		"deeper":           {"git worktree move ~/trees/a ~/trees/deep; mkdir ~/trees/a; git -C ~/repo worktree move ~/trees/deep ~/trees/a/deep", "not a linked git worktree"},
		"link":             {"git worktree move ~/trees/a ~/elsewhere; ln -s ~/elsewhere ~/trees/a", "it is a link"},
		"real path":        {"cp -r . ~/elsewhere; git config extensions.worktreeConfig true; git config --worktree core.worktree ~/elsewhere", "its real path is"},
		"copy":             {"git worktree move ~/trees/a ~/elsewhere; cp -r ~/elsewhere ~/trees/a", "not registered"},
		"clone":            {"cd ~/repo; git worktree remove ~/trees/a; git clone -q . ~/trees/a", "not a linked git worktree"},
		"locked":           {"git worktree lock .", "locked"},
		"edited":           {"echo b > a.txt", "uncommitted work, such as a.txt"},
		"staged":           {"echo b > a.txt; git add a.txt", "uncommitted work"},
		"untracked":        {"git config status.showUntrackedFiles no; touch new", "uncommitted work, such as new"},
		"assumed":          {"git update-index --assume-unchanged a.txt; echo b > a.txt", "uncommitted work in a.txt"},
		"bisecting":        {"git bisect start", "under way"},
		"detached commit":  {"git checkout -q --detach; git commit -q --allow-empty -m lone", "on no branch"},
		"inner repository": {"git init -q data/inner", "another repository"},
		"own secret":       {"echo OWN=1 > .env", ".env is an environment file"},
		"protected":        {"mkdir -p ~/.config/guardian; echo 'protect = [\"~/trees/a\"]' > ~/.config/guardian/config.toml", "protected by the settings"},
		"crontab":          {`echo '0 3 * * * cd $HOME/trees/a && make' > ~/table`, "line 1 of your crontab"},
		"timer":            {units + "echo [Timer] > n.timer; printf '[Service]\nExecStart=%%h/trees/a/job\n' > n.service", "systemd timer n.timer"},
		"launchd":          {`mkdir -p ~/Library/LaunchAgents; echo "<plist><dict><key>Program</key><string>$PWD/job</string></dict></plist>" > ~/Library/LaunchAgents/n.plist`, "launchd job n"},
		"recent":           {"trap 'touch ~/trees/a/fixtures/.env' EXIT", "changed within the last 7d"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := sweepRig(t, "tree ~/trees/a; tree ~/trees/ab; cd trees/a; "+c.change+"; cd; age")
			before := rig.Snapshot(t, r.Path("trees/a")+"/")
			var report sweepReport
			r.Guardian("sweep", "trees", "--json").OK().JSON(&report)
			if len(report.Removed) != 1 || report.Removed[0].Path != r.Path("trees/ab") || len(report.Left) != 1 || !strings.Contains(report.Left[0].Reason, c.reason) {
				t.Fatalf("got %+v", report)
			}
			before.Equal(t, rig.Snapshot(t, r.Path("trees/a")+"/"))
		})
	}
}

func TestSweepLeavesAWorktreeInUse(t *testing.T) {
	t.Parallel()
	r := sweepRig(t, "tree ~/trees/a; age")
	sleeper := r.In(r.Path("trees/a/fixtures")).Start("sleep", "600")
	r.Guardian("sweep", "trees").OK().Says("(sleep) is in it", "Moved 0 worktrees")
	sleeper.Signal(syscall.SIGKILL)
	sleeper.Wait()
	r.Guardian("sweep", "trees").OK().Says("Moved 1 worktree")
}

func TestSweepRemovesNothingThroughALinkOrWithoutSchedules(t *testing.T) {
	t.Parallel()
	r := sweepRig(t, "tree ~/trees/a; ln -s . shortcut; age")
	r.Guardian("sweep", "shortcut/trees").OK().Says("goes through the link", "Moved 0 worktrees")
	r.Guardian("sweep", "missing").Fails("not a folder")
	r.Guardian("sweep", "trees", "--limit", "0").Fails("--limit")
	r.Guardian("sweep", "trees", "--dry-run").OK().Says("would remove  a: branch a")
	r.Write(r.Home, map[string]string{"bin/crontab": "#!/bin/sh\necho the spool is damaged >&2; exit 1\n"})
	r.Guardian("sweep", "trees").Fails("nothing was removed", "the spool is damaged")
	sweepConsistent(r, r.Path("repo"), 1)
	if runs := r.Sh("find . -name sweeps.jsonl -exec cat {} +").OK().Says("the spool is damaged").Stdout; strings.Count(runs, "\n") != 2 {
		t.Errorf("the record of two runs is %s", runs)
	}
}

func TestSweepIsUndoneWithGitsRecords(t *testing.T) {
	for _, dir := range []string{"trees", "repo/.trees"} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			r := sweepRig(t, "cd $(dirname "+dir+"); for n in a b c; do tree ~/"+dir+"/$n; done; cd ~/"+dir+"; mkdir c/data; echo mine > c/data/x; ln -s ~/repo c/data/link; age; touch -t 200101010000 a/a.txt")
			repo, before := r.Path("repo"), rig.Snapshot(t, r.Path(dir))
			var report sweepReport
			r.Guardian("sweep", dir, "--limit", "2", "--json").OK().JSON(&report)
			if len(report.Left) != 1 || report.Left[0].Path != r.Path(dir+"/a") || !strings.Contains(report.Left[0].Reason, "limit of 2") {
				t.Fatalf("got %+v", report)
			}
			sweepConsistent(r, repo, 1)
			r.In(repo).Guardian("log").OK().Says("guardian sweep")

			r.In(repo).Guardian("undo").OK()
			before.Equal(t, rig.Snapshot(t, r.Path(dir)))
			sweepConsistent(r, repo, 3)

			var log []struct{ ID string }
			r.In(repo).Guardian("log", "--json").OK().JSON(&log)
			r.Guardian("undo", log[0].ID).OK()
			sweepConsistent(r, repo, 1)
		})
	}
}

func TestSweptWorktreeIsRestoredWithItsRecordsOrNotAtAll(t *testing.T) {
	t.Parallel()
	r := sweepRig(t, "tree ~/trees/a; tree ~/trees/b; age")
	var report sweepReport
	r.Guardian("sweep", "trees", "--json").OK().JSON(&report)
	r.Sh("git -C repo worktree add -q ~/other/a").OK()
	r.Guardian("undo", report.Op).Fails("worktrees/a")
	sweepConsistent(r, r.Path("repo"), 1)
	if left, _ := os.ReadDir(r.Path("trees")); len(left) > 0 {
		t.Fatalf("a refused undo left %v", left)
	}
	r.Guardian("trash", "restore", "trees/b").OK()
	sweepConsistent(r, r.Path("repo"), 2)
}

func TestSweepInAMount(t *testing.T) {
	t.Parallel()
	r := sweepRig(t, "true")
	m := r.Mount(r.Path("repo"), r.Path("guarded"))
	r = r.In(m.Point)
	r.Sh(`git worktree add -q .trees/a; git worktree add -q .trees/b; echo "@daily $HOME/repo/.trees/b/job" > ~/table`).OK()
	r.Guardian("sweep", ".trees", "--older-than", "0").OK().Says("removed  a", "b: a scheduled job")
	sweepConsistent(r, m.Point, 1)
	r.Guardian("undo").OK()
	sweepConsistent(r, m.Point, 2)
}

func TestScheduledScriptIsHeldInAMount(t *testing.T) {
	t.Parallel()
	r := sweepRig(t, `echo true | tee repo/backup.sh repo/other.sh; echo "@daily cd ~/repo && sh backup.sh" > table`)
	r = r.In(r.Mount(r.Path("repo"), r.Path("guarded"), "--hold-timeout", "1s").Point).AsAgent()
	r.Sh("rm other.sh").OK()
	r.Sh("rm backup.sh").Fails()
	r.Guardian("status").OK().Says("line 1 of your crontab")
	r.Guardian("rm", "backup.sh").Fails("line 1 of your crontab")
	r.Sh("test -f backup.sh").OK()
}

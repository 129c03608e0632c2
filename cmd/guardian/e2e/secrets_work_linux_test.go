package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// secretProject mounts a repository with a .env that git ignores, and works in it.
func secretProject(t *testing.T, ignored string) (*rig.Rig, *rig.Mount) {
	t.Parallel()
	rig.Need(t, "git", "python3")
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, map[string]string{".gitignore": ignored, ".env.example": "API_TOKEN=\n", "a.txt": "a\n"})
	r.In(source).Sh(`git init -q; git add -A; git commit -qm first; echo "API_TOKEN=$1" > .env`, protectedValue).OK()
	mount := r.Mount(source, r.Path("guarded"))
	return r.In(mount.Point), mount
}

func TestApplicationCreatesAMissingSecret(t *testing.T) {
	r, mount := secretProject(t, ".env\n")
	r.Write(r.Home, map[string]string{
		"scaffold.py": "import os, sys\nos.makedirs(sys.argv[1])\nopen(sys.argv[1] + '/.env', 'w').write('KEY=\\n')",
		"atomic.py":   "import os\nopen('new.tmp', 'w').write('A=1\\n')\nos.rename('new.tmp', '.env.local')",
		"keygen.py":   "import sys\nopen(sys.argv[1], 'a').write('APP_KEY=x\\n')",
	})
	before, agent := rig.Snapshot(t, mount.Source), r.AsAgent()
	for _, script := range []string{
		"python3 ~/scaffold.py app && python3 ~/keygen.py app/.env", "python3 ~/atomic.py", "cp .env.example .env.test && python3 ~/keygen.py .env.test",
	} {
		agent.Sh(script).OK()
		agent.Guardian("undo", latestID(r)).OK()
		before.Equal(t, rig.Snapshot(t, mount.Source))
	}
	for _, script := range []string{
		"python3 ~/keygen.py .env", "echo A=1 > .env.local", "echo A=1 | tee .env.local", "touch .env.local", `python3 -c "open('.env.local', 'w')"`,
		"ln -s a.txt .env.local", "cp .env.example .env.test && echo A=1 >> .env.test",
	} {
		agent.Sh(script).Fails("Permission denied")
	}
	r.Named("claude").Sh("echo A=1 > .env.local").Fails("Permission denied")
}

func TestWorktreeLivesItsWholeLifeWithASecret(t *testing.T) {
	r, mount := secretProject(t, ".env\nwt\n")
	agent := r.AsAgent()
	for _, give := range []string{"cp .env wt/a/", "install -m 600 .env wt/a/.env", "ln -s ../../.env wt/a/.env", "cp .env.example wt/a/.env"} {
		agent.Sh("set -e; git worktree add -q --detach wt/a; " + give).OK()
		agent.Sh("cat wt/a/.env").Fails("Permission denied")
		agent.Sh("git worktree remove wt/a; test ! -e wt/a").OK()
	}
	agent.Sh("git worktree add -q --detach ~/beside && cp .env ~/beside/").OK()
	agent.Sh("mkdir ~/other; cp .env ~/other/").Fails("Permission denied")
	agent.Sh("cp .env wt/notes.txt").Fails("Permission denied")

	agent.Sh("git worktree add -q --detach wt/b").OK()
	r.Write(mount.Source, map[string]string{"wt/b/.env": "API_TOKEN=the-only-copy\n"})
	before := rig.Snapshot(t, mount.Source, ".git")
	agent.Sh("git worktree remove wt/b").Fails("wt/b/.env", "ask the user")
	before.Equal(t, rig.Snapshot(t, mount.Source, ".git"))
	agent.Sh("git -C wt/b status && git worktree list").OK().Says("wt/b")
}

func TestSecretGoesWithItsFolderOnlyIfNothingIsLost(t *testing.T) {
	r, mount := secretProject(t, ".env\n")
	r.Write(r.Home, map[string]string{"clear.py": "import shutil\nshutil.rmtree('demo')"})
	for _, remove := range []string{"rm -rf demo", "python3 ~/clear.py", "git clean -fdxq demo", "find demo -delete", `"$1" rm demo`} {
		if rig.LikeMac && strings.HasPrefix(remove, "python3") {
			continue // Only its descriptors show which folder a script is deleting.
		}
		for _, original := range []string{".env.example", ".env"} {
			r.Sh("mkdir -p demo/api; cp $1 demo/api/.env", original).OK()
			r.Sh(remove+"; test ! -e demo", rig.Binary(t)).OK()
		}
	}
	r.Write(mount.Source, map[string]string{"own/.env.example": "OWN=\n", "own/api/.env": "OWN=\n"})
	r.Sh("rm -r own/.env.example own").OK()

	r.Write(mount.Source, map[string]string{"new/.env": "A=1\nADDED=2\nZ=3\n", "stale/.env": "A=1\nZ=3\n", "changed/.env": "A=1\nZ=4\n"})
	r.Sh("rm -r stale").OK()
	r.Sh("rm -r changed").Fails("Permission denied")
	r.Sh("rm -r new").Fails("Permission denied")

	r.Write(mount.Source, map[string]string{"a/.env": "B=only-here\n", "b/.env": "B=only-here\n", "c/.env": "API_TOKEN=\n"})
	r.Guardian("rm", "a", "b").Fails(".env")
	r.Sh("rm -rf a b").Fails("Permission denied")
	r.Read(mount.Source, "b/.env")
	for _, alone := range []string{"rm c/.env", "find . -name .env -delete", "mv c/.env c/notes", "git clean -fxq .env"} {
		r.Sh(alone).Fails("Permission denied")
	}
}

func TestGitDoesNotTakeInAnUntrackedSecret(t *testing.T) {
	r, mount := secretProject(t, "")
	agent := r.AsAgent()
	agent.Sh("echo new > new.txt; echo edit >> a.txt").OK()
	before := rig.Snapshot(t, mount.Source, ".git")
	for _, script := range []string{"git add -A", "git add .", "git stash -u", "git stash --all", "git add -N .env; git commit -qam all"} {
		agent.Sh(script).Fails(".gitignore", "':!.env'")
		before.Equal(t, rig.Snapshot(t, mount.Source, ".git"))
	}
	agent.Sh("set -e; git reset -q; git stash -qu -- . ':!.env'; git stash pop; git add -A -- . ':!.env'; git commit -qm rest").OK()
	agent.Sh("git cat-file --batch-all-objects --batch").OK().Says("edit").Omits(protectedValue)
	r.Named("opencode").Sh("git init -q --bare ~/shadow; git --git-dir ~/shadow --work-tree . add -A; exit $?").OK()
}

func TestRefusalSaysHowThatChangeCanBeMade(t *testing.T) {
	r, _ := secretProject(t, ".env\n")
	r.AsAgent().Sh("echo A=1 >> .env").Fails("`guardian allow .env` and then repeat the command")
	r.AsAgent().Sh("git stash --all").Fails("Leave it out").Omits(".gitignore")
}

func TestPersonsEditorSavesASecret(t *testing.T) {
	rig.Need(t, "vim")
	r, mount := secretProject(t, ".env\n")
	const save = `vim -u NONE -N -n --cmd "set backupcopy=$1" -c "normal GoSAVED=$1" -c 'w!' -c 'cq 0' .env`
	r = r.Env("TERM=xterm")
	for _, way := range []string{"yes", "no"} {
		r.AsPerson().Sh(save, way).OK()
	}
	saved := rig.Snapshot(t, mount.Source)
	if got := r.Read(mount.Source, ".env"); !strings.HasSuffix(got, "SAVED=yes\nSAVED=no\n") {
		t.Errorf(".env holds %q", got)
	}
	if _, err := os.Lstat(filepath.Join(mount.Source, ".env~")); err == nil {
		t.Error("a backup is left")
	}
	r.AsPerson().AsAgent().Sh(`vim -u NONE -N -n --cmd 'set nowritebackup' -c 'normal GoA=1' -c 'silent! w!' -c 'q!' .env`)
	saved.Equal(t, rig.Snapshot(t, mount.Source))
}

func TestUnexplainedRefusalIsAnnouncedAndAllowedWithAKey(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3")
	r, desktop := newNotifyRig(t, "")
	source := r.Dir("work")
	r.Write(source, map[string]string{".env": "A=1\n", "app.py": "open('.env', 'a').write('B=2')"})
	r = r.In(r.Mount(source, r.Path("guarded")).Point)
	v := startWatch(r)

	r.AsPerson().Run("python3", "app.py").Fails("Permission denied")
	desktop.expect(t, "refused", "cannot write .env", "guardian allow .env")
	for _, args := range [][]string{{"why"}, {"why", ".env"}, {"rm", ".env"}} {
		r.AsPerson().Guardian(args...).Says("guardian allow").Omits("the user")
	}
	v.shows("REFUSED", "cannot write .env")
	v.act("A")
	v.shows("unprotected for 10m")
	r.Run("python3", "app.py").OK()
}

func TestSweepTakesFinishedWorktrees(t *testing.T) {
	t.Parallel()
	r := sweepRig(t, `echo KEY=1 > repo/.env; for n in copied ended running twin1 twin2 committed; do tree ~/trees/$n; done; cd trees
		cp ~/repo/.env copied; echo KEY=2 | tee twin1/.env > twin2/.env
		git -C ended worktree lock --reason "claude agent a1 (pid $(sh -c 'echo $$'))" .; git -C running worktree lock --reason "claude session b (pid 1)" .
		echo work > committed/work; age; git -C committed add work; git -C committed commit -qm today`)
	r.Guardian("sweep", "trees").OK().Says("removed  copied", "removed  ended", "running: it is locked by process 1", "committed: it has changed", "Moved 2 worktrees")
	sweepConsistent(r, r.Path("repo"), 4)
}

//go:build unix

package screen

import (
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/guardian-fs/guardian/guard/control"
)

// register has the screen take a folder of the project for a live mount.
func (p project) register(folder string) {
	p.t.Helper()
	p.cleanRuntime()
	point := filepath.Join(p.dir, folder)
	server, err := control.Listen(control.Mount{Source: filepath.Join(p.home, "source"), Point: point}, &control.Mux{}, log.New(io.Discard, "", 0))
	if err == nil {
		err = server.Register()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = server.Close() })
}

// prepare runs a script that builds the fixture.
func (p project) prepare(script string) {
	p.t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		p.t.Skip("needs git")
	}
	sh := exec.Command("sh", "-ec", script)
	sh.Dir = p.dir
	sh.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "EMAIL=dev@example.com", "GIT_AUTHOR_NAME=dev", "GIT_COMMITTER_NAME=dev"}
	if out, err := sh.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
}

func TestGitIsJudgedWhereItActs(t *testing.T) {
	p := newProject(t, map[string]string{"../other/a.txt": "x"})
	p.prepare(`git init -q; cd ../other; git init -q; git add .; git commit -qm a; git worktree add -q ../shop/wt; cd ../shop
		git init -q --separate-git-dir ../records apart; git init -q elsewhere; git -C elsewhere config core.worktree ../../../other; ln -s ../other link`)
	p.register(".")
	p.expect("allow", "git stash clear", "git branch -D a", "git -C wt reset --hard", "cd apart && git clean -fd", "git worktree remove -f wt",
		"git clone -q . /tmp/copy && cd /tmp/copy && git stash clear", "git -C ../other --work-tree ../shop checkout -f")
	p.expect("git.delete-ref", "cd wt && git stash clear", "git -C apart branch -D a", "git --git-dir ../other/.git stash drop", "git -C link stash clear",
		"GIT_DIR=../other/.git git update-ref -d HEAD", "GIT_COMMON_DIR=../other/.git git stash clear",
		"git -C ../other worktree add /tmp/new-tree && cd /tmp/new-tree && git stash clear")
	p.expect("git.history", "git -C wt gc --prune=now")
	p.expect("git.discard", "git -C elsewhere reset --hard", "git --work-tree ../other checkout -f", "mkdir ../other/new && cd ../other/new && git reset --hard")
	p.expect("git.worktree", "git worktree remove -f by-its-last-name")
	p.expect("stop", "tmux send-keys -t open 'git reset --hard' Enter")
	if got := p.check("git stash clear", "GIT_DIR="+filepath.Join(p.dir, "../other/.git")); got.Rule != "git.delete-ref" {
		t.Errorf("with GIT_DIR in the environment: %+v", got)
	}
}

func TestRepositoryThatIsOnlyPartlyMounted(t *testing.T) {
	p := newProject(t, map[string]string{"pkg/a.go": "x", "src/b.go": "x"})
	p.register("pkg")
	p.dir = filepath.Join(p.dir, "pkg")
	p.expect("allow", "git clean -fd", "git checkout -- .", "git restore a.go '*.md'")
	p.expect("stop", "git reset --hard", "git checkout -f", "git restore :/", "git checkout -- ../src", "git clean -fd ..", "git stash clear")
}

func TestLinksThatLeadOutOfAMount(t *testing.T) {
	p := newProject(t, map[string]string{"src/a.go": "x", "new/data/a.csv": "new", "../datasets/raw/b.csv": "x", "../datasets/a.csv": "x"})
	p.prepare("mkdir in; ln -s ../../datasets in/data; ln -s ../src in/near; ln -s . in/loop; ln -s ../datasets/a.csv a.link; ln -s ~ home")
	p.register(".")
	p.expect("allow", "find in -name '*.csv' -delete", "find -L in -name '*.go' -delete", "find -L in -name '*.csv'", "rsync -a --delete new/ in/", "zip -rym a.zip in")
	p.expect("stop", "find -L in -name '*.csv' -delete", "find in -follow -name b.csv -exec rm {} +", "find -L in -type f | xargs rm", "fd -L -e csv . in -x rm",
		"find in/data/ -delete", "rsync -aK --delete new/ in/", "rsync -a --delete new/ in/data/", "rsync -aL --remove-source-files in host:", "zip -rm a.zip in",
		"tar chf a.tar --remove-files in", "shred a.link", "chmod -R 777 home")
	for _, command := range []string{"cp -r new/. in", "find -L in -name a.csv -exec truncate -s0 {} +", "find in/data/ -name a.csv | xargs sed -i s/a/b/"} {
		if got := p.effects(command); !slices.Equal(got, []string{"overwrite ../datasets/a.csv"}) {
			t.Errorf("%s: effects are %q", command, got)
		}
	}
}

//go:build unix

package guard

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/trash"
)

func (f *fixture) wantRefused(want bool, what string, err error) {
	f.Helper()
	if refused := errors.Is(err, syscall.EACCES); refused != want || err != nil && !refused {
		f.Errorf("%s: got %v", what, err)
	}
}

func TestReadsAreRefusedByKindOfProgram(t *testing.T) {
	f := newFixture(t, nil, "api/.env")
	for command, refused := range map[string]bool{
		"claude": true, "cat": true, "grep -r TODO .": true, "cp api/.env /tmp": true, "dd if=.env": true, "python3 -c open('.env')": true,
		"node server.js": false, "bash -c .": false, "vim .env": false, "git add .": true, "cp -r . /tmp/copy": false,
		"tar c --exclude .env .": false, "node -e process.env.A": false, "node --env-file=.env -e 1": false, "cp -r .env.example api /tmp": false,
		"git diff /dev/null api/.env": true, "git grep --untracked A": true, "git stash -u": true, "git status": false,
	} {
		f.wantRefused(refused, command, f.CheckRead(f.as(command), f.open("api/.env")))
	}
}

func TestHardLinkMadeOutsideIsGuarded(t *testing.T) {
	f := newFixture(t, nil, "api/.env", "plain")
	f.must(errors.Join(os.Link(f.absolute("api/.env"), f.absolute("copy")), os.Link(f.absolute("plain"), f.absolute("twin"))))
	cat, alias := f.as("cat"), f.open("copy")
	if !f.Sensitive("copy", &alias.Stat) {
		t.Error("the link is not sensitive")
	}
	f.wantRefused(true, "read", f.CheckRead(cat, alias))
	f.wantRefused(false, "an ordinary link", f.CheckWrite(cat, f.open("twin")))
	f.must(f.Rename(cat, f.place("api"), f.place("backend"), trash.Replace))
	f.wantRefused(true, "write after the folder moved", f.CheckWrite(cat, alias))
}

func TestTargetOfASecretLinkIsGuarded(t *testing.T) {
	f := newFixture(t, nil, "conf/local")
	f.must(os.Symlink("conf/local", f.absolute(".env")))
	f.aliases.search(t.Context())
	cat := f.as("cat")
	f.wantRefused(true, "read", f.CheckRead(cat, f.open("conf/local")))
	f.wantRefused(true, "move its folder", f.Rename(cat, f.place("conf"), f.place("other"), trash.Replace))
}

func TestCopierOwnsOnlyWhatItCreates(t *testing.T) {
	f := newFixture(t, nil, ".claude/other")
	cp := f.as("cp .env.example .env")
	f.wantRefused(true, "a shell creates", f.create(f.as("bash"), ".env"))
	f.wantRefused(false, "cp creates", f.create(cp, ".env"))
	f.wantRefused(false, "the same cp writes", f.CheckWrite(cp, f.open(".env")))
	f.wantRefused(true, "another cp writes", f.CheckWrite(f.as("cp .env.example .env"), f.open(".env")))
	f.wantRefused(true, "hook settings by name", f.create(f.as("cp /tmp/settings.json .claude"), ".claude/settings.json"))
	f.wantRefused(false, "hook settings in a tree", f.create(f.as("tar xf project.tar"), ".claude/settings.json"))
}

func TestGitReplacesOnlyTrackedSecrets(t *testing.T) {
	f := newFixture(t, nil, "fixture/.env")
	f.commitAll()
	f.put(".env", "A=1")
	git := f.as("git clean -fdx")
	f.wantRefused(true, "untracked", f.remove(git, ".env"))
	f.wantRefused(true, "tracked, by rm", f.remove(f.as("rm -rf fixture"), "fixture/.env"))
	f.wantRefused(false, "tracked", f.remove(git, "fixture/.env"))
}

func TestAllowLiftsOnePathUntilItEnds(t *testing.T) {
	f := newFixture(t, nil, ".env", "api/.env", "plain")
	sh := f.as("bash")
	_, err := f.Allow(os.Getpid(), Target{Path: ".env"}, time.Hour)
	f.must(err)
	f.wantRefused(false, "allowed", f.CheckWrite(sh, f.open(".env")))
	f.wantRefused(true, "another", f.CheckWrite(sh, f.open("api/.env")))
	_, err = f.Allow(os.Getpid(), Target{Path: ".env"}, 0)
	f.must(err)
	f.wantRefused(true, "revoked", f.CheckWrite(sh, f.open(".env")))
	if _, err := f.Allow(os.Getpid(), Target{Path: "plain"}, time.Hour); err == nil || !strings.Contains(err.Error(), "not protected") {
		t.Errorf("an ordinary path gave %v", err)
	}
}

func TestRetriesAreRecordedOnce(t *testing.T) {
	f := newFixture(t, nil, ".env")
	sh := f.as("bash")
	for range 3 {
		f.wantRefused(true, "write", f.CheckWrite(sh, f.open(".env")))
	}
	if recent := notice.Recent(f.dir, ".env", 10); len(recent) != 1 || !strings.Contains(recent[0].Instead, "guardian allow") {
		t.Errorf("recorded %v", recent)
	}
}

func TestHardLinkMadeAfterASearchIsKnownByItsPath(t *testing.T) {
	f := newFixture(t, nil, ".env")
	f.aliases.awaitFirstSearch()
	f.aliases.forget() // A slow search would be followed by a rest.
	f.aliases.searched = time.Now().Add(-time.Minute)
	f.must(os.Link(f.absolute(".env"), f.absolute("copy")))
	if !f.SecretByLink("copy") {
		t.Error("the link is taken for an ordinary file")
	}
}

func TestSecretIsCopiedOnlyToASecret(t *testing.T) {
	f := newFixture(t, nil, ".env", "api/main.go")
	for command, refused := range map[string]bool{
		"cp .env api": false, "cp -t api .env": false, "cp -pt api .env": false, "cp --target-directory=api .env": false,
		"cp -- .env .env.local": false, "cp .env .env.local -S old": false, "install -gstaff .env .env.local": false,
		"rsync -rt .env api": false, "rsync -tv .env api": false, "rsync -S .env api": false,
		"cp .env notes": true, "cp -t /tmp .env": true, "rsync -a .env notes": true, "rsync -rt .env notes": true,
	} {
		f.wantRefused(refused, command, f.CheckRead(f.as(command), f.open(".env")))
	}
}

// Lstat casts one package's Stat_t to another's, which the compiler cannot check.
func TestLstatAgreesWithTheSystem(t *testing.T) {
	f := newFixture(t, nil, "plain")
	got, err := f.Lstat("plain")
	if want, _ := f.stat("plain"); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

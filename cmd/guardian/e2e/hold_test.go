//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// holdScene is a mount with files in src, and a rig that runs commands in it.
type holdScene struct {
	*rig.Rig
	mount  *rig.Mount
	before rig.Tree
}

type holdEntry struct{ ID, Command, Reason string }

func newHoldScene(t *testing.T, files int, flags ...string) *holdScene {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, rig.Numbered("src/%d.txt", files))
	r.Write(source, map[string]string{"other/note": "hello", "src/empty/": ""})
	before := rig.Snapshot(t, source)
	mount := r.Mount(source, r.Path("guarded"), flags...)
	return &holdScene{r.In(mount.Point), mount, before}
}

func (s *holdScene) held() []holdEntry {
	var status struct{ Held []holdEntry }
	s.Guardian("status", "--json").OK().JSON(&status)
	return status.Held
}

func (s *holdScene) awaitHold() (entry holdEntry) {
	s.T.Helper()
	s.Eventually("a command is held", func() bool {
		held := s.held()
		if len(held) > 0 {
			entry = held[0]
		}
		return len(held) > 0
	})
	return entry
}

func (s *holdScene) left() int {
	files, _ := filepath.Glob(filepath.Join(s.mount.Source, "src", "*.txt"))
	return len(files)
}

// wantUntouched looks at both sides, since the kernel remembers the deletes.
func (s *holdScene) wantUntouched() {
	s.T.Helper()
	s.before.Equal(s.T, rig.Snapshot(s.T, s.mount.Source))
	s.before.Equal(s.T, rig.Snapshot(s.T, s.mount.Point))
}

// holdID prints the id of a held command, and fails if there is none.
const holdID = `guardian status --json | sed -n '/"held": \[$/,/]/s/.*"id": "\(.*\)".*/\1/p' | grep -m1 .`

var holdDeleters = map[string]string{
	"rm -rf":     "rm -rf src",
	"loop":       "ok=0; for f in src/*.txt; do rm $f || ok=1; done; exit $ok",
	"job loop":   "set -m; ok=0; for f in src/*.txt; do rm $f || ok=1; done; exit $ok",
	"xargs":      "ls src/*.txt | xargs -n 7 rm",
	"xargs -P":   "ls src/*.txt | xargs -P 4 -n 7 rm",
	"find -exec": `find src -type f -exec rm {} \; && test -z "$(find src -type f)"`,
}

func TestHoldConfirmed(t *testing.T) {
	for name, script := range holdDeleters {
		t.Run(name, func(t *testing.T) {
			s := newHoldScene(t, 230)
			command := s.StartSh(script)
			id := s.awaitHold().ID
			s.Eventually("the command shows the id", func() bool { return strings.Contains(command.Output(), "guardian confirm "+id) })
			if s.left() != 130 || !command.Running() {
				t.Fatalf("%d files are left while it waits", s.left())
			}
			s.AsPerson().Guardian("confirm", id).OK().Says("goes on")
			command.Wait().OK()
			if s.left() != 0 || len(s.held()) != 0 {
				t.Fatalf("%d files are left, held: %v", s.left(), s.held())
			}
			s.Guardian("trash", "restore", "src/7.txt").OK()
		})
	}
}

func TestHoldDenied(t *testing.T) {
	for name, script := range holdDeleters {
		t.Run(name, func(t *testing.T) {
			s := newHoldScene(t, 230)
			command := s.StartSh(script)
			s.AsAgent().Guardian("deny", s.awaitHold().ID).OK().Says("is back")
			command.Wait().Fails("Operation not permitted")
			s.wantUntouched()
			if len(s.held()) != 0 {
				t.Errorf("still held: %v", s.held())
			}
		})
	}
}

func TestHoldKeepsItsFilesFromAPurge(t *testing.T) {
	s := newHoldScene(t, 130)
	command := s.StartSh("rm -rf src")
	id := s.awaitHold().ID
	s.AsPerson().Guardian("trash", "purge", "--older-than", "0s", "--yes").Fails("guardian deny " + id)
	s.Guardian("deny", id).OK()
	command.Wait().Fails("Operation not permitted")
	s.wantUntouched()
}

func TestHoldWhoseDaemonDiedSaysHowToPutBack(t *testing.T) {
	s := newHoldScene(t, 130)
	id := s.killDuringHold("rm -rf src")
	source := s.In(s.mount.Source)
	source.Guardian("status").OK().Says("mount died").Omits("waiting")
	source.Guardian("deny", id).OK().Says("guardian undo " + id)
	source.Guardian("undo", id).OK()
	s.before.Equal(t, rig.Snapshot(t, s.mount.Source))
}

func TestHoldWhoseDaemonDiedIsRolledBackByTheNextMount(t *testing.T) {
	for name, script := range holdDeleters {
		t.Run(name, func(t *testing.T) {
			s := newHoldScene(t, 130)
			s.killDuringHold(script)
			s.mountAgain()
			s.wantUntouched()
			s.Guardian("why").OK().Says("mount died", "is back")
			if len(s.held()) != 0 {
				t.Errorf("still held: %v", s.held())
			}
		})
	}
}

func TestHoldIsNotRolledBackOverLaterWork(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile string
		left      int
	}{
		"the delete was finished": {"rm -r src", 0},
		"the files are made anew": {"for i in $(seq 0 130); do echo new > src/$i.txt; done", 131},
	} {
		t.Run(name, func(t *testing.T) {
			s := newHoldScene(t, 130)
			s.killDuringHold("rm src/*.txt")
			s.In(s.mount.Source).Sh(c.meanwhile).OK()
			s.before = rig.Snapshot(t, s.mount.Source)
			s.mountAgain()
			if s.wantUntouched(); s.left() != c.left {
				t.Errorf("%d files are there", s.left())
			}
			s.Guardian("why").OK().Says("mount died").Omits("is back")
		})
	}
}

func TestHoldThatWasConfirmedIsNotRolledBackAfterACrash(t *testing.T) {
	s := newHoldScene(t, 130)
	command := s.StartSh("rm src/*.txt")
	s.AsPerson().Guardian("confirm", s.awaitHold().ID).OK()
	command.Wait().OK()
	s.Sh("for i in $(seq 0 130); do touch src/$i.txt; done").OK()
	s.mount.Kill()
	s.mountAgain()
	s.Guardian("why").OK().Omits("mount died")
}

func (s *holdScene) killDuringHold(script string) (id string) {
	command := s.StartSh(script)
	id = s.awaitHold().ID
	s.mount.Kill()
	command.Wait()
	return id
}

func (s *holdScene) mountAgain() { s.mount = s.In(s.Home).Mount(s.mount.Source, s.mount.Point) }

func TestHoldTimesOutAndIsConfirmedLate(t *testing.T) {
	for name, script := range holdDeleters {
		t.Run(name, func(t *testing.T) {
			s := newHoldScene(t, 130, "--hold-timeout", "300ms")
			s.Sh(script).Fails("Operation not permitted", "nobody confirmed")
			s.wantUntouched()
			s.AsPerson().Guardian("confirm", s.awaitHold().ID).OK().Says("run it again")
			s.Sh(script).OK()
			s.Write(s.mount.Point, rig.Numbered("src/%d.txt", 130))
			s.Sh(script).Fails("Operation not permitted")
		})
	}
}

func TestHoldOfAKilledCommand(t *testing.T) {
	scripts := map[string]string{"python": `exec python3 -c 'import shutil; shutil.rmtree("src")'`}
	for name, script := range holdDeleters {
		scripts[name] = script
	}
	delete(scripts, "job loop") // Its rm is not in the group that the test signals.
	for name, script := range scripts {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
			t.Run(name+" "+signal.String(), func(t *testing.T) {
				rig.Need(t, "python3")
				s := newHoldScene(t, 130, "--hold-timeout", "5m")
				command := s.StartSh(script)
				s.awaitHold()
				command.Signal(signal)
				command.Wait().Fails()
				s.Eventually("the hold ends", func() bool { return len(s.held()) == 0 })
				s.before.Equal(t, rig.Snapshot(t, s.mount.Source))
			})
		}
	}
}

func TestHoldOutlastsHarmlessSignals(t *testing.T) {
	s := newHoldScene(t, 130)
	rig.Need(t, "python3")
	command := s.Start("python3", "-c", `import shutil, signal
for s in signal.SIGURG, signal.SIGCHLD, signal.SIGWINCH: signal.signal(s, lambda *_: None)
shutil.rmtree("src")`)
	id := s.awaitHold().ID
	for _, signal := range []syscall.Signal{syscall.SIGURG, syscall.SIGCHLD, syscall.SIGWINCH} {
		command.Signal(signal)
		time.Sleep(100 * time.Millisecond)
	}
	s.AsPerson().Guardian("confirm", id).OK().Says("goes on")
	command.Wait().OK()
}

func TestHoldBeginsAt101Files(t *testing.T) {
	for name, script := range holdDeleters {
		t.Run(name+" 100", func(t *testing.T) { newHoldScene(t, 100, "--hold-timeout", "300ms").Sh(script).OK() })
		t.Run(name+" 101", func(t *testing.T) {
			s := newHoldScene(t, 101, "--hold-timeout", "300ms")
			s.Sh(script).Fails("more than 100 files")
			s.wantUntouched()
		})
	}
}

func TestHoldBySize(t *testing.T) {
	s := newHoldScene(t, 0, "--hold-timeout", "300ms")
	s.Sh("truncate -s 600000000 a && truncate -s 400000000 b && truncate -s 1 c && truncate -s 1000000001 huge").OK()
	s.Sh("rm huge").Fails("more than 1.0 GB")
	s.Sh("rm a b c").Fails("more than 1.0 GB")
	s.Sh("test -e a -a -e b -a -e c -a -e huge && rm a b").OK()
}

func TestHoldAddsUpOneAgentButNotStrangers(t *testing.T) {
	s := newHoldScene(t, 240, "--hold-timeout", "300ms")
	sixty := "rm $(ls src/*.txt | head -60)"
	s.Sh(sixty).OK()
	s.Sh(sixty).OK()
	s.Named("claude").Sh(`setsid -w bash -c "$1" && setsid -w bash -c "$1"; exit $?`, sixty).Fails("with the commands of the last minute")
	if s.left() != 60 {
		t.Errorf("%d files are left; only the held command was to be taken back", s.left())
	}
}

func TestHoldIsReleasedOnlyByAPerson(t *testing.T) {
	s := newHoldScene(t, 130)
	command := s.AsAgent().StartSh("rm -rf src")
	id := s.awaitHold().ID
	s.AsPerson().AsAgent().Guardian("confirm", id).Fails("claude")
	s.AsPerson().Env("CLAUDECODE=1").Guardian("confirm", id).Fails("claude")
	s.Env("GUARDIAN_CONFIRM_BY=anyone").Guardian("confirm", id).Fails("terminal")
	s.AsPerson().Guardian("confirm", "zzzz9999").Fails("guardian status")
	s.AsPerson().Guardian("confirm", id).OK()
	command.Wait().OK()
}

func TestHoldLeavesOtherFoldersUsable(t *testing.T) {
	s := newHoldScene(t, 130)
	command := s.StartSh("rm -rf src")
	id := s.awaitHold().ID
	s.Sh("ls . && cat other/note && echo new > other/new && mv other/new other/newer && rm other/note && mkdir third").OK()
	// The folder of the waiting delete is locked, and yet these work from inside it.
	s.In(filepath.Join(s.mount.Point, "src")).AsPerson().Sh("guardian status && guardian confirm $1", id).OK()
	command.Wait().OK()
}

func TestHoldInOneTerminal(t *testing.T) {
	s := newHoldScene(t, 130, "--hold-timeout", "300ms")
	s.AsPerson().Sh(`set -m; rm -rf src 2>/dev/null
guardian confirm $(` + holdID + `) && rm -rf src`).OK().Says("nobody confirmed")
}

func TestHoldAnsweredByItsOwnScript(t *testing.T) {
	s := newHoldScene(t, 130, "--confirm-by", "anyone")
	s.Write(s.mount.Source, rig.Numbered("more/%d", 130))
	s.Sh(`held() { until ` + holdID + `; do sleep 0.02; done; }
rm -rf src & guardian confirm $(held) && wait $! || exit 1
rm -rf more & guardian deny $(held) && ! wait $! && test -e more/1 && ! test -e src && rm other/note`).OK()
}

func TestHoldConfirmedAlways(t *testing.T) {
	s := newHoldScene(t, 130, "--hold-timeout", "300ms")
	s.Sh("rm -rf src && true").Fails()
	id := s.awaitHold().ID
	s.AsPerson().Guardian("confirm", id, "--always").OK()
	s.mount.Unmount()
	elsewhere := s.In(s.In(s.Home).Mount(s.mount.Source, s.Path("elsewhere"), "--hold-timeout", "300ms").Point)
	refill := "mkdir -p src; touch src/{1..130}.txt; "
	for range 2 {
		elsewhere.Sh(refill + "rm -rf src; ! test -e src").OK()
	}
	elsewhere.Sh(refill + "rm -r src").Fails("Operation not permitted")
	elsewhere.Guardian("why").OK().Says(id + "  rm -rf src")
	elsewhere.Guardian("deny", id).OK().Says("withdrawn")
	elsewhere.Sh("rm -rf src").Fails("Operation not permitted")
}

func TestHoldNeverWritesItsMessageIntoAFile(t *testing.T) {
	s := newHoldScene(t, 130, "--hold-timeout", "300ms")
	s.Sh("rm -rf src 2> other/errors").Fails()
	if text := s.Read(s.mount.Source, "other/errors"); !strings.Contains(text, "not permitted") || strings.Contains(text, "guardian") {
		t.Errorf("the file holds %.300q", text)
	}
	s.Guardian("why").OK().Says("rm -rf src", "more than 100 files", "guardian confirm "+s.awaitHold().ID)
}

func TestHoldRollsBackGitRestoreButNotTheCheckoutBeforeIt(t *testing.T) {
	s := newHoldScene(t, 130, "--hold-timeout", "300ms")
	rig.Need(t, "git")
	s.Sh("git init -qb main; git add -A; git commit -qm a; git switch -qc next; echo next > other/note; git commit -qam b; git switch -q main").OK()
	s.Sh(`git switch -q next; for f in src/*.txt; do echo edited > $f; done; git restore .`).Fails("Operation not permitted")
	for i := 1; i < 130; i++ {
		if got, _ := os.ReadFile(filepath.Join(s.mount.Point, fmt.Sprintf("src/%d.txt", i))); string(got) != "edited\n" {
			t.Fatalf("file %d holds %q", i, got)
		}
	}
	s.Sh("cat other/note; ! test -e .git/index.lock").OK().Says("next")
}

func TestHoldIsNotRepeatedAfterTheHookAsked(t *testing.T) {
	s := newHoldScene(t, 130, "--hold-timeout", "300ms")
	const command = `rm -rf src; rm -rf "$(cat other/note)"` // The screen cannot resolve the second target.
	call := fmt.Sprintf(`{"hook_event_name": "PreToolUse", "tool_name": "Bash", "permission_mode": "bypassPermissions", "cwd": %q, "tool_input": {"command": %q}}`, s.mount.Point, command)
	s.AsAgent().Stdin(call).Guardian("hook").Says("permissionDecision")
	if held := s.held(); len(held) > 0 {
		s.AsPerson().Guardian("confirm", held[0].ID).OK()
		s.AsAgent().Stdin(call).Guardian("hook").OK().Omits("permissionDecision")
	}
	s.AsAgent().Sh(command).OK()
}

func TestHoldsOutcomeIsOnTheLastScreen(t *testing.T) {
	s := newHoldScene(t, 300, "--hold-timeout", "100ms")
	s.Sh("rm -rf src 2>&1 | tail -n 24").Says("so what it deleted is back", "To go ahead").Omits("Ask the user")
	s.AsAgent().Sh("rm -r src 2>&1 | tail -n 24").Says("so what it deleted is back", "Ask the user")
}

func TestHoldDoesNotCountWhatAGeneratorWroteAgain(t *testing.T) {
	rig.Need(t, "python3")
	s := newHoldScene(t, 90, "--hold-timeout", "100ms")
	s.Write(s.Home, map[string]string{"generate.py": "import glob, os\nfor f in glob.glob('src/*.txt'):\n    os.unlink(f); open(f, 'w').close()"})
	s.Sh("set -m; python3 ~/generate.py && rm src/*.txt; exit $?").OK()
}

func TestHoldDoesNotCountUnpackingOverATree(t *testing.T) {
	s := newHoldScene(t, 250, "--hold-timeout", "100ms")
	s.Sh("tar cf ~/old.tar src && echo edited > src/1.txt && tar xf ~/old.tar").OK()
	s.Guardian("trash", "show", "src/1.txt").OK().Says("edited")
	s.Sh("tar cf ~/new.tar --remove-files src").Fails("held")
}

func TestHoldTakesNoRunOfDifferentGitCommandsForALoop(t *testing.T) {
	rig.Need(t, "git")
	s := newHoldScene(t, 130, "--hold-timeout", "100ms")
	s.Sh("git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm all && echo > stray && echo edited > other/note").OK()
	s.Sh("set -m; git clean -fq; git checkout -q .; git rm -rq src; exit $?").Fails("held")
	s.Sh("test ! -e stray && grep hello other/note").OK()
}

func TestUndoneDeletesNoLongerCount(t *testing.T) {
	// With job control each command is an operation. Without, undo takes back part of one.
	for _, control := range []string{"set -m", "set +m"} {
		t.Run(control, func(t *testing.T) {
			s := newHoldScene(t, 4, "--max-files", "5", "--hold-timeout", "100ms")
			const again = "rm a b c"
			s.Write(s.mount.Point, map[string]string{"a": "", "b": "", "c": ""})
			s.Sh(control + "; rm src/*.txt; guardian undo; " + again).OK().Omits("held")
			s.Write(s.mount.Point, map[string]string{"a": "", "b": "", "c": ""})
			s.Sh(control + "; rm src/*.txt; " + again).Fails("held")
		})
	}
}

func TestDeniedForcedDeleteEndsWithOneError(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, rig.Numbered("src/%d/a.txt", 40))
	before := rig.Snapshot(t, source)
	r = r.In(r.Mount(source, r.Path("guarded"), "--max-files", "3", "--hold-timeout", "100ms").Point)
	result := r.Run("rm", "-rf", "src").Fails("Operation not permitted")
	if errors := strings.Count(result.Stderr, "rm: "); errors > 2 {
		t.Errorf("rm printed %d errors:\n%s", errors, result.Stderr)
	}
	before.Equal(t, rig.Snapshot(t, source))
}

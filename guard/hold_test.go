//go:build unix

package guard

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/notice"
)

var five = []string{"a", "b", "c", "d", "e"}

func (f *fixture) wantPresent(names ...string) {
	f.Helper()
	if missing := slices.DeleteFunc(slices.Clone(names), f.exists); len(missing) > 0 {
		f.Fatalf("missing: %v", missing)
	}
}

func (f *fixture) wantEPERM(err error) {
	f.Helper()
	if !errors.Is(err, syscall.EPERM) {
		f.Fatalf("got %v, want EPERM", err)
	}
}

func TestParallelDeletersShareOneHold(t *testing.T) {
	f := newFixture(t, nil, five...)
	rm := f.as("rm -rf .")
	first, second := f.held(f.removeAll(rm, five...)), f.held(f.remove(rm, "e"))
	if first.hold != second.hold || f.exists("c") || !f.exists("d") {
		t.Fatal("the fourth and fifth deletes do not wait together")
	}
	var waiters sync.WaitGroup
	signalled := make(chan struct{})
	close(signalled) // A signal that kills nobody ends no hold.
	for _, held := range []*Held{first, second} {
		waiters.Go(func() {
			if err := held.Wait(signalled); err != nil {
				t.Error(err)
			}
		})
	}
	time.Sleep(2 * deathPoll)
	f.answer(first, Answer{Confirm: true})
	waiters.Wait()
	f.must(f.removeAll(rm, "d", "e"))
}

func TestDenialPutsBackAndRefusesTheRest(t *testing.T) {
	f := newFixture(t, nil, append(five, "node_modules/m/a", "node_modules/m/b")...)
	var refreshed []string
	var kinds []notice.Kind
	f.Attach(Mount{Refresh: func(paths []string) { refreshed = append(refreshed, paths...) }, Notify: func(n notice.Notice) { kinds = append(kinds, n.Kind) }})
	rm := f.as("rm -rf .")
	f.must(f.remove(rm, "node_modules/m/a"))
	held := f.held(f.removeAll(rm, five...))
	f.answer(held, Answer{})
	f.wantEPERM(held.Wait(nil))
	f.wantEPERM(f.remove(rm, "e"))
	f.wantEPERM(f.remove(rm, "node_modules/m/b"))
	f.wantPresent(append(five, "node_modules/m/a")...)
	if !slices.Contains(refreshed, "a") || !slices.Contains(refreshed, "node_modules/m/a") || !slices.Equal(kinds, []notice.Kind{notice.Held, notice.Denied}) {
		t.Errorf("refreshed %v, notified %v", refreshed, kinds)
	}
	f.must(f.remove(f.as("rm a"), "a"))
}

func TestLateConfirmationServesTheSameCommandOnce(t *testing.T) {
	f := newFixture(t, nil, five...)
	timeOut := func(command string) *Held {
		held := f.held(f.removeAll(f.as(command), five...))
		f.time.advance(f.settings.Load().HoldTimeout)
		f.wantEPERM(held.Wait(nil))
		f.wantPresent(five...)
		return held
	}
	f.answer(timeOut("rm -rf ."), Answer{Confirm: true})
	_ = timeOut("rm -r .")
	f.must(f.removeAll(f.as("rm -rf ."), five...))
	for _, name := range five {
		f.put(name, name)
	}
	_ = timeOut("rm -rf .")
}

func TestCommandConfirmedAtTheHookIsNotHeldAgain(t *testing.T) {
	f := newFixture(t, nil, five...)
	f.approvals.IssuePass(`cd "my src" && rm *`)
	shell := f.callerOf(f.start("/bin/bash", "-c", "-l", `source /s.sh && eval 'cd "my src" && rm *' \< /dev/null && pwd -P >| /tmp/cwd`))
	f.must(f.removeAll(shell, five...))
}

func TestDeathEndsTheHold(t *testing.T) {
	f := newFixture(t, nil, five...)
	rm := f.start("rm", "-rf", ".")
	held := f.held(f.removeAll(f.callerOf(rm), five...))
	f.must(rm.Process.Kill())
	f.wantEPERM(held.Wait(nil))
	f.wantPresent(five...)
	if held := f.approvals.List(); len(held) != 0 {
		t.Errorf("still listed: %v", held)
	}
}

func TestHoldStopsTheQuietClock(t *testing.T) {
	f := newFixture(t, nil, five...)
	rm := f.as("rm -rf .")
	held := f.held(f.removeAll(rm, five...))
	f.time.advance(10 * quietTime)
	f.End(held.hold.op.ID())
	f.answer(held, Answer{Confirm: true})
	if f.openOperations() != 1 {
		t.Error("the held operation ended")
	}
}

func TestOnlyAPersonConfirms(t *testing.T) {
	f := newFixture(t, func(s *config.Settings) { s.ConfirmBy = config.Person }, five...)
	held := f.held(f.removeAll(f.as("rm -rf ."), five...))
	_, err := f.Answer(f.start("claude").Process.Pid, Answer{ID: held.hold.request.ID, Confirm: true})
	if err == nil || !strings.Contains(err.Error(), "claude") || held.hold.answered.Load() {
		t.Errorf("an agent's confirmation gave %v", err)
	}
}

func TestCommittedFilesCountOnlyForDeleteCommands(t *testing.T) {
	for command, counts := range map[string]bool{
		"git reset --hard": false, "python3 gen.py": false, "make": false,
		"rm -rf .": true, "git rm -r .": true, "python3 -c pass": true, "claude": true, "mv . /elsewhere": true,
	} {
		t.Run(command, func(t *testing.T) {
			f := newFixture(t, nil, five...)
			f.commitAll()
			if _, held := errors.AsType[*Held](f.removeAll(f.as(command), five...)); held != counts {
				t.Errorf("held: %v", held)
			}
		})
	}
}

func TestEditedFilesCountUnlessGitSavesThem(t *testing.T) {
	for command, counts := range map[string]bool{"git restore .": true, "git switch -f main": true, "make": true, "git stash": false} {
		t.Run(command, func(t *testing.T) {
			f := newFixture(t, nil, five...)
			f.commitAll()
			for _, name := range five {
				f.put(name, "edited")
			}
			if _, held := errors.AsType[*Held](f.removeAll(f.as(command), five...)); held != counts {
				t.Errorf("held: %v", held)
			}
		})
	}
}

func TestOwnTemporaryFilesCountOnlyForAgents(t *testing.T) {
	for command, counts := range map[string]bool{"pytest": false, "claude": true} {
		f := newFixture(t, nil)
		c := f.as(command)
		for _, name := range five {
			f.must(f.create(c, name))
		}
		if _, held := errors.AsType[*Held](f.removeAll(c, five...)); held != counts {
			t.Errorf("%s held: %v", command, held)
		}
	}
}

func TestDeletesAddUpWithinTheWindowOnly(t *testing.T) {
	for pause, adds := range map[time.Duration]bool{addUpWindow - time.Second: true, addUpWindow + time.Second: false} {
		f := newFixture(t, nil, five...)
		agent := f.as("claude")
		f.must(f.removeAll(agent, "a", "b", "c"))
		f.time.advance(pause)
		if _, held := errors.AsType[*Held](f.remove(agent, "d")); held != adds {
			t.Errorf("after %v, held: %v", pause, held)
		}
	}
}

func TestDeletingAScheduledScriptIsHeld(t *testing.T) {
	f := newFixture(t, nil, "backup.sh", "other")
	f.Attach(Mount{Scheduled: func(path string) string {
		if path == "backup.sh" {
			return "crontab"
		}
		return ""
	}})
	rm := f.as("rm other backup.sh")
	held := f.held(f.removeAll(rm, "other", "backup.sh"))
	if reason := held.hold.request.Reason; !strings.Contains(reason, "crontab") {
		t.Errorf("the reason is %q", reason)
	}
	f.answer(held, Answer{Confirm: true})
	f.must(f.remove(rm, "backup.sh"))
}

func TestUnknownIDIsNotThisGates(t *testing.T) {
	if _, err := newFixture(t, nil).Answer(os.Getpid(), Answer{ID: "nothing"}); !errors.Is(err, errNotMine) {
		t.Errorf("got %v", err)
	}
}

func TestAnswerLapsesInAServerThatGoesOn(t *testing.T) {
	f := newFixture(t, nil, append(five, "f", "g", "h")...)
	server := f.as("node server.js")
	held := f.held(f.removeAll(server, five...))
	f.answer(held, Answer{Confirm: true})
	f.must(f.remove(server, "d"))
	for range 2 * addUpWindow / time.Second {
		f.time.advance(time.Second)
		f.operationOf(server)
	}
	_ = f.held(f.removeAll(server, "e", "f", "g", "h"))
}

//go:build unix

package guard

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

func (f *fixture) operationOf(c *Caller) (id string) {
	f.must(f.within(c, "", func(op *operation) error { id = op.ID(); return nil }))
	return id
}

func TestCallerFollowsExecAndDeath(t *testing.T) {
	f := newFixture(t, nil, "a")
	p := f.start("bash", "-c", "cat")
	before := f.callerOf(p)
	if f.callerOf(p) != before || !before.Program().Is(proc.Shell) {
		t.Fatal("the shell is not cached as one")
	}
	fmt.Fprintln(p.stdin, "cat")
	f.awaitStart(p)
	after := f.callerOf(p)
	if !after.Program().Is(proc.Printer) {
		t.Errorf("after exec it is %+v", after.Program())
	}
	p.stop()
	if f.callerOf(p) != f.Caller(0) {
		t.Error("a dead process's id still names it")
	}
	f.must(f.remove(after, "a"))
}

func TestCallerCacheIsBounded(t *testing.T) {
	f := newFixture(t, nil)
	for range maxProcesses + 5 {
		p := f.start("true")
		f.callerOf(p)
		p.stop()
	}
	if len(f.callers.processes) > maxProcesses || len(f.callers.threads) > maxProcesses {
		t.Errorf("%d processes and %d threads", len(f.callers.processes), len(f.callers.threads))
	}
}

func TestOperationEndsWhenQuiet(t *testing.T) {
	f := newFixture(t, nil)
	f.timing.quiet = 10 * time.Millisecond
	c := f.as("touch a")
	first := f.operationOf(c)
	f.eventually("it ends", func() bool { return f.openOperations() == 0 })
	if f.operationOf(c) == first {
		t.Error("the ended operation went on")
	}
}

func TestOperationOfGitLastsWhileItWaits(t *testing.T) {
	f := newFixture(t, nil)
	f.timing.quiet = 10 * time.Millisecond
	git := f.start("git", "commit")
	first := f.operationOf(f.callerOf(git))
	time.Sleep(10 * f.timing.quiet)
	if f.operationOf(f.callerOf(git)) != first {
		t.Error("the pause split it")
	}
	git.stop()
	f.eventually("it ends", func() bool { return f.openOperations() == 0 })
}

func TestBusyServerIsCutIntoPeriods(t *testing.T) {
	f := newFixture(t, nil)
	f.timing.quiet, f.timing.period = time.Hour, 10*time.Millisecond
	c := f.as("node server.js")
	first := f.operationOf(c)
	f.eventually("another begins", func() bool { return f.operationOf(c) != first })
}

func TestSettleLeavesRunningCommandsWhole(t *testing.T) {
	f := newFixture(t, nil)
	f.timing.quiet = time.Hour
	running, finished := f.as("make"), f.start("touch", "a")
	id := f.operationOf(running)
	if f.operationOf(f.callerOf(finished)) == id {
		t.Fatal("two process groups share an operation")
	}
	finished.stop()
	if f.Settle(os.Getpid()); f.openOperations() != 1 || f.operationOf(running) != id {
		t.Error("it did not end just the finished one")
	}
}

func TestCommandLinesReadAsTyped(t *testing.T) {
	f := newFixture(t, nil)
	for want, args := range map[string][]string{
		"rm -rf 'my src'":       {"/usr/bin/rm", "-rf", "my src"},
		"npm ci":                {"npm ci"},
		"rm a | tee b":          {"bash", "-eo", "pipefail", "-lc", "rm a | tee b"},
		"bash clean.sh -c":      {"/bin/bash", "clean.sh", "-c"},
		"echo 'a b' > *.txt":    {"/bin/zsh", "-c", "-l", `source /h/snapshot.sh 2>/dev/null || true && eval 'echo '"'"'a b'"'"' > *.txt' < /dev/null && pwd -P >| /tmp/claude-1-cwd`},
		"rm a; rm b":            {"bash", "-c", "shopt -u promptvars; { rm a; rm b; }; __code=$?; pgrep -g 0 >/tmp/p 2>&1; exit $__code;"},
		"rm c":                  {"bash", "-c", "shopt -u promptvars; _bgpids_file=/tmp/p\n(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\nrm c\n)\n__code=$?\nexit $__code"},
		"deploy --password=***": {"deploy", "--password=hunter2hunter2"},
	} {
		if got := shown(f.callerOf(f.start(args...)).where().headline()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := shown(strings.Repeat("rm é ", 1<<18)); len(got) > maxCommandLength+4 {
		t.Errorf("a long command takes %d bytes", len(got))
	}
}

func FuzzUnwrap(f *testing.F) {
	f.Add("source s && eval 'rm a' && pwd -P >| f")
	f.Add("{ rm a; }; __code=$?")
	f.Add("(__code=$?")
	f.Fuzz(func(t *testing.T, text string) {
		if got := unwrap(text); !strings.Contains(text, "eval") && !strings.Contains(text, got) {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func TestPreviousCommandDependsOnWhoAsks(t *testing.T) {
	script := chainOf(proc.Self())[0].PID
	if script == os.Getpid() {
		t.Skip("the test is not run by another program of its process group")
	}
	const build, rm = 1 << 29, 1<<29 + 1
	commands := []trash.Command{
		{Number: 1, Precious: true, Lineage: []int{script}},
		{Number: 2, Precious: true, Lineage: []int{script}},
		{Number: 3, Precious: true, Lineage: []int{build + 2, build, script}},
		{Number: 4, Precious: true, Lineage: []int{build + 3, build, script}},
		{Number: 5, Precious: true, Lineage: []int{rm, script}},
		{Number: 6, Lineage: []int{rm + 9, script}},
	}
	var got []int
	for range 5 {
		from := PreviousCommand(os.Getpid(), trash.Operation{Info: trash.Info{PID: script}}, commands)
		got = append(got, from)
		for i := max(from-1, 0); i < len(commands); i++ {
			commands[i].Undone = true
		}
	}
	if !slices.Equal(got, []int{5, 3, 2, 1, 0}) {
		t.Errorf("repeated undo starts from %v", got)
	}
}

func BenchmarkCallerAndOperation(b *testing.B) {
	f := newFixture(b, nil)
	tid := uint32(f.start("make").Process.Pid)
	b.ReportAllocs()
	for b.Loop() {
		f.must(f.within(f.Caller(tid), "", func(*operation) error { return nil }))
	}
}

func BenchmarkSensitive(b *testing.B) {
	f, st := newFixture(b, nil), trash.Stat{Mode: trash.ModeRegular, Nlink: 1}
	b.ReportAllocs()
	for b.Loop() {
		f.Sensitive("packages/vite/src/node/server/index.ts", &st)
	}
}

//go:build unix

package guard

import (
	"os"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash"
)

func (f *fixture) operationOf(c *Caller) (id string) {
	f.must(f.within(c, "", false, func(op *operation) error { id = op.ID(); return nil }))
	return id
}

func TestAnEditorsPeriodEndsWhenQuiet(t *testing.T) {
	f := newFixture(t, nil)
	c := f.as("vim a")
	first := f.operationOf(c)
	for range 3 {
		f.time.advance(quietTime - time.Millisecond)
		if f.operationOf(c) != first {
			t.Fatal("a short pause split it")
		}
	}
	f.time.advance(quietTime)
	if f.openOperations() != 0 || f.operationOf(c) == first {
		t.Error("the quiet operation went on")
	}
}

func TestACommandsOperationLastsWhileItRuns(t *testing.T) {
	f := newFixture(t, nil)
	install := f.start("npm", "install")
	first := f.operationOf(f.callerOf(install))
	f.time.advance(10 * quietTime)
	if f.operationOf(f.callerOf(install)) != first {
		t.Error("the pause split it")
	}
	install.Stop()
	f.time.advance(quietTime)
	if f.openOperations() != 0 {
		t.Error("it outlasted the command")
	}
}

func TestBusyServerIsCutIntoPeriods(t *testing.T) {
	f := newFixture(t, nil)
	c, ids := f.as("node server.js"), map[string]bool{}
	for range 5 * longestPeriod / 2 / time.Second {
		ids[f.operationOf(c)] = true
		f.time.advance(time.Second)
	}
	if len(ids) != 3 {
		t.Errorf("two and a half periods made %d operations", len(ids))
	}
}

func TestHoldThatBeginsAsItsOperationIsEndedKeepsItOpen(t *testing.T) {
	f := newFixture(t, nil, five...)
	rm := f.as("rm -rf .")
	f.must(f.removeAll(rm, "a", "b", "c"))
	var held *Held
	f.endIf(func(*operation) bool {
		held = f.held(f.remove(rm, "d"))
		return true
	})
	f.answer(held, Answer{Confirm: true})
	if f.operationOf(rm) != held.hold.request.ID {
		t.Error("the confirmation went to an operation that had ended")
	}
	f.must(f.removeAll(rm, "d", "e"))
}

func TestSettleLeavesRunningCommandsWhole(t *testing.T) {
	f := newFixture(t, nil)
	running, finished := f.as("make"), f.start("touch", "a")
	id := f.operationOf(running)
	if f.operationOf(f.callerOf(finished)) == id {
		t.Fatal("two process groups share an operation")
	}
	finished.Stop()
	f.Settle(os.Getpid())
	if f.openOperations() != 1 || f.operationOf(running) != id {
		t.Error("it did not end just the finished one")
	}
}

func BenchmarkCallerAndOperation(b *testing.B) {
	f := newFixture(b, nil)
	tid := uint32(f.start("make").Process.Pid)
	b.ReportAllocs()
	for b.Loop() {
		f.must(f.within(f.Caller(tid), "", false, func(*operation) error { return nil }))
	}
}

func BenchmarkSensitive(b *testing.B) {
	f, st := newFixture(b, nil), trash.Stat{Mode: trash.ModeRegular, Nlink: 1}
	b.ReportAllocs()
	for b.Loop() {
		f.Sensitive("packages/vite/src/node/server/index.ts", &st)
	}
}

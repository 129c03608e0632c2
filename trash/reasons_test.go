//go:build linux

package trash

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const week = 7 * 24 * time.Hour

// givesReason finds all that was kept disposable.
type givesReason string

func (givesReason) Recall([]byte)        {}
func (givesReason) Learn(Work)           {}
func (givesReason) Superseded() []string { return nil }
func (givesReason) Memory() []byte       { return nil }

func (reason givesReason) Judge(Work) Verdict {
	return Verdict{Reason: func(Replaced) string { return string(reason) }, Routine: func(Touched) bool { return false }}
}

func TestAReasonIsCheckedBeforeContentExpires(t *testing.T) {
	r := newRig(t)
	r.put("held", "in git", "lost", "only here")
	r.run(rm("held"), overwrite("lost", "new"))
	r.must(r.Review(t.Context(), givesReason("git")))
	equal(t, "disposable files", sure(r.Usage()).Disposable.Files, 2)
	limits := Limits{DisposableAge: week}
	r.must(r.SkipTime(week + time.Hour))
	equal(t, "expired with nobody to ask", sure(r.Expire(limits)).Disposable.Files, 0)

	limits.StillDisposable = func(e Expiring) bool { return e.Reason == "git" && readAll(sure(e.Open())) == "in git" }
	equal(t, "expired", sure(r.Expire(limits)).Disposable.Files, 1)
	r.reopen()
	limits.StillDisposable = func(Expiring) bool { return true }
	sure(r.Expire(limits))
	r.keeps("held")
	r.keeps("lost", "only here")
	equal(t, "its class", sure(r.Newest("lost")).Class, Precious)
}

func TestAPurgeCountsAsPreciousWhatHasLostItsReason(t *testing.T) {
	r := newRig(t)
	r.put("held", "in git", "lost", "only here")
	op := r.run(rm("held", "lost"))
	r.must(r.Review(t.Context(), givesReason("git")))
	for _, dryRun := range []bool{true, false} {
		purged := sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{op}, DryRun: dryRun, StillDisposable: func(e Expiring) bool { return e.Path == "held" }}))
		equal(t, "precious and disposable files", [2]int{purged.Precious.Files, purged.Disposable.Files}, [2]int{1, 1})
	}
}

func TestRewritesCountOnlyWithinOneCall(t *testing.T) {
	for calls, disposable := range map[int]int{1: 8, 30: 0} {
		r := newRig(t)
		r.put("essay", "start")
		r.by.Process = 7
		for i := range 30 {
			op := r.Begin(Info{Call: fmt.Sprint("call", i%calls)})
			r.in(op, overwrite("essay", fmt.Sprint("draft ", i)))
			r.must(op.End())
		}
		r.reopen()
		equal(t, "disposable versions", sure(r.Usage()).Disposable.Files, disposable)
	}
}

func TestSkippedTimeDatesLaterOperations(t *testing.T) {
	r := newRig(t)
	r.put("old", "1", "new", "2")
	r.by.Class = Disposable
	r.run(rm("old"))
	other := sure(Find(r.source, r.folders()))
	r.must(other.SkipTime(week + time.Hour))
	r.must(other.Close())
	r.run(rm("new"))
	sure(r.Expire(Limits{DisposableAge: week}))
	r.keeps("old")
	r.keeps("new", "2")
}

func TestPurgeByPathLooksIntoKeptFolders(t *testing.T) {
	r := newRig(t)
	r.put("a.log", "1", "a.txt", "2", "tree/b.log", "3", "tree/b.txt", "4")
	op := r.Begin(Info{})
	r.in(op, rm("a.log", "a.txt"))
	sure(op.RemoveTree(Precious, "tree"))
	r.must(op.End())
	purged := sure(r.Purge(t.Context(), PurgeOptions{Match: func(path string, _ bool) bool { return strings.HasSuffix(path, ".log") }}))
	equal(t, "purged", purged.Precious.Files, 2)
	r.keeps(".", "4", "2")
}

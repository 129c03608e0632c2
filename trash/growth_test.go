//go:build linux

package trash

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

const megabyte = 1 << 20

func (r *rig) keepMegabyte() {
	r.put("file", strings.Repeat("x", megabyte))
	r.run(rm("file"))
}

func TestWorkWaitsForUpkeepOnlyPastTheLimit(t *testing.T) {
	r := newRig(t)
	room := Headroom{Due: megabyte / 2, Limit: 2 * megabyte}
	due := r.WatchGrowth(room)
	r.keepMegabyte()
	equal(t, "alarms", len(due), 1)
	waited := func(meanwhile func()) (waited time.Duration) {
		synctest.Test(t, func(*testing.T) {
			start := time.Now()
			defer time.AfterFunc(time.Second, meanwhile).Stop()
			r.KeepPace()
			waited = time.Since(start).Truncate(time.Second)
		})
		return waited
	}
	equal(t, "the wait within the limit", waited(func() {}), 0)

	r.keepMegabyte()
	end := r.BeginUpkeep()
	equal(t, "the wait for a round", waited(func() { end(room) }), time.Second)
	equal(t, "alarms after it", len(due), 0)

	r.keepMegabyte()
	r.keepMegabyte()
	equal(t, "the wait for a round that is stuck", waited(func() {}), upkeepPatience)
	equal(t, "the next wait for it", waited(func() {}), 0)
}

func TestProcessesWithoutADaemonAddUpWhatTheyKeep(t *testing.T) {
	r := newRig(t)
	var dueAfter []int
	for call := 1; call <= 8; call++ {
		r.keepMegabyte()
		r.ScheduleUpkeep(t.Context(), time.Hour, Headroom{Due: 3 * megabyte / 2}, func() {
			dueAfter = append(dueAfter, call)
			r.BeginUpkeep()(Headroom{Due: 5 * megabyte / 2, Limit: 3 * megabyte})
		})
		r.reopen()
	}
	r.must(r.SkipTime(time.Hour))
	r.ScheduleUpkeep(t.Context(), time.Hour, Headroom{}, func() { dueAfter = append(dueAfter, 0) })
	equal(t, "the calls that start upkeep", fmt.Sprint(dueAfter), "[2 5 8 0]")
}

func TestTheLargestOperationsGoByTheDisk(t *testing.T) {
	r := newRig(t)
	r.put("sparse", "", "src/a", large(), "src/b", large(), "notes.~1~", "n")
	r.must(os.Truncate(r.abs("sparse"), 1<<40))
	r.run(rm("sparse"))
	twins := r.run(rm("src/a", "src/b"))
	r.run(rm("notes.~1~"))
	r.compact()
	usage, size := sure(r.Usage()), fsys.BlockEnd(int64(len(large())))
	equal(t, "the largest", usage.Largest[0].ID, twins)
	equal(t, "its size", usage.Largest[0].DiskBytes, size)
	equal(t, "folders", fmt.Sprint(usage.Disk.Folders), fmt.Sprint([]FolderUse{
		{"src", ByClass{Precious: Footprint{size, 1}}},
		{"notes.~1~", ByClass{Precious: Footprint{fsys.BlockSize, 1}}},
		{"sparse", ByClass{Precious: Footprint{0, 1}}},
	}))
}

func TestACallsOperationsAreFoundWithAndWithoutTheList(t *testing.T) {
	r := newRig(t)
	for round := range 6 {
		began, call := time.Now(), fmt.Sprint("call", round, strings.Repeat("x", longestCalls/4))
		var want []string
		for _, owner := range []string{call, "another", call} {
			op := r.Begin(Info{Call: owner})
			r.in(op, makeFile(op.ID(), ""))
			r.must(op.End())
			if owner == call {
				want = append([]string{op.ID()}, want...)
			}
			sure(r.OperationsOfCall("another", began)) // It may start the list anew in the middle of the call.
		}
		var got []string
		for _, op := range sure(r.OperationsOfCall(call, began)) {
			got = append(got, op.ID)
		}
		equal(t, "operations", fmt.Sprint(got), fmt.Sprint(want))
		atMost(t, "the list", sure(r.root.Lstat(callsName)).Size, longestCalls)
	}
}

func TestAReviewOnAFullDiskStillFindsWhatToPurge(t *testing.T) {
	r := rigIn(t, trashtest.Disk(t, 24<<20, "mkfs.ext4 -q -m 0"))
	sure(r.Usage()) // It fills the reserve.
	paths := r.putMany("dist", 200)
	id := r.run(rm(paths...))
	trashtest.Fill(t, r.top)
	r.must(r.Review(t.Context(), givesReason(ReasonBuilt)))
	equal(t, "whether the journal is damaged", sure(r.Operation(id)).Damaged, false)
	purged := sure(r.Purge(t.Context(), PurgeOptions{Disposable: true, StillDisposable: func(Expiring) bool { return true }}))
	equal(t, "purged", purged.Disposable.Files, len(paths))
}

func TestWaitingForUpkeepLeavesACallerMostOfItsTime(t *testing.T) {
	r := newRig(t)
	r.keepMegabyte()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 6*time.Second)
		defer cancel()
		start := time.Now()
		r.ScheduleUpkeep(ctx, time.Hour, Headroom{Due: 1, Limit: 1}, func() {})
		equal(t, "the wait", time.Since(start).Truncate(time.Second), 2*time.Second)
	})
}

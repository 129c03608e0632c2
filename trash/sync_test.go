//go:build linux

package trash

import (
	"errors"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/guardian-fs/guardian/trash/internal/journal"
)

func TestAFailedSyncIsReportedAndTriedAgain(t *testing.T) {
	r := newRig(t)
	reported := make(chan error, 8)
	r.OnError(func(err error) { reported <- err })
	r.put("a", "old")
	r.run(overwrite("a", "new"))
	var failing atomic.Bool
	failing.Store(true)
	failAt(t, func(step string) error {
		if step == "sync" && failing.Load() {
			return syscall.EIO
		}
		return nil
	})
	r.syncInBackground()
	r.fails(<-reported, syscall.EIO)

	st := r.stat("a")
	r.fails(r.Sync(st.Dev, st.Ino), syscall.EIO)
	failing.Store(false)
	r.must(r.catchUp())
	equal(t, "copies left to sync", len(r.unsynced(st.Inode())), 0)
}

func TestAWayOfKeepingFromANewerProgramIsNotReadAsAFile(t *testing.T) {
	r := newRig(t)
	r.put("a", "old")
	older := r.run(writeAt("a", 3, "+"))
	newer := r.run(chmod("a", 0o600))
	r.must(r.amend(newer, journal.Record{Kind: journal.KindWrite, Seq: 9, Time: r.now(), Path: "a", Stat: r.stat("a"), Kept: journal.KeptUnknown}))
	for _, id := range []string{older + ".1", newer + ".9"} {
		if _, err := r.Reader().Content(id); !errors.Is(err, ErrNewerFormat) {
			t.Errorf("%s: got %v, want %v", id, err, ErrNewerFormat)
		}
	}
}

func TestAnAppendDoesNotStandInForAFailedSync(t *testing.T) {
	for name, text := range map[string]string{"a copy": "old", "ranges": large()} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.noClones.Store(true)
			r.put("f", text)
			f, op := r.open("f"), r.Begin(Info{})
			r.must(f.Sync())
			var syncs atomic.Int32
			failAt(t, func(step string) error {
				if step == "sync" && syncs.Add(1) == 1 {
					return syscall.EIO
				}
				return nil
			})
			r.fails(r.writeOpen(op, f, "f", 0, "N"), syscall.EIO)
			r.must(r.writeOpen(op, f, "f", int64(len(text)), "+"))
			r.must(r.writeOpen(op, f, "f", 0, "N"))
			equal(t, "the sync was tried again ahead of the overwrite", syncs.Load() > 1, true)
		})
	}
}

func TestAnOverwriteAfterAFailedTruncationIsSyncedFor(t *testing.T) {
	r := newRig(t)
	r.put("f", "old")
	f, op := r.open("f"), r.Begin(Info{})
	r.must(f.Sync())
	var synced atomic.Bool
	failAt(t, func(step string) error {
		if step == "sync" {
			synced.Store(true)
		}
		return nil
	})
	r.fails(op.Truncate(By{}, openFile(f, "f", nil), 0, func() (Stat, error) { return Stat{}, syscall.EIO }), syscall.EIO)
	r.must(r.writeOpen(op, f, "f", 0, "N"))
	equal(t, "synced ahead of the overwrite", synced.Load(), true)
}

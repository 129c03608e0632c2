//go:build linux

package trash

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// poweredRig is a rig on ext4 that can lose power. It syncs nothing in the background.
type poweredRig struct {
	*rig
	machine *trashtest.Machine
}

func newPoweredRig(t *testing.T, files ...string) *poweredRig {
	machine := trashtest.NewMachine(t, t.TempDir(), "mkfs.ext4", "-q", "-b4096")
	r := &poweredRig{rigIn(t, machine.Point), machine}
	r.upkeep.stopped = true
	r.OnError(func(error) {}) // all fails once the power is off
	r.put(files...)
	machine.Sync()
	return r
}

// cut loses the data of the store, and nothing of the source.
func (r *poweredRig) cut() {
	r.machine.WriteBack(r.abs("*"))
	r.cutWithoutWriteBack()
}

func (r *poweredRig) cutWithoutWriteBack() {
	r.machine.Commit()
	r.machine.CutPower()
	_ = r.Close()
	r.machine.Restart()
	r.reopen()
}

func huge() string { return strings.Repeat(large(), 4) }

func TestAVersionOutlivesTheRecordsOfLaterChanges(t *testing.T) {
	r := newPoweredRig(t, "d/log", "old", "d/db", huge(), "gone", huge()+"2")
	r.run(writeAt("d/log", 3, "+"), writeAt("d/db", 0, "x"), writeAt("gone", 0, "x"))
	r.machine.Sync()
	r.run(chmod("d/db", 0o600))
	r.run(rm("gone"), chmod("d/log", 0o600), mv("d/log", "d/log.1"), mv("d", "e"))
	r.cut()
	r.keeps("d/log", "old")
	r.keeps("d/db", huge())
	r.keeps("gone", patched(huge()+"2", 0, "x"), huge()+"2")
}

func TestAVersionOutlivesAWriteToItsDeletedFile(t *testing.T) {
	r := newPoweredRig(t, "db", large())
	id := r.run(writeAt("db", 0, "x"))
	op, f := r.Begin(Info{}), r.open("db")
	r.in(op, rm("db"))
	r.must(r.writeOpen(op, f, "", 0, "y"))
	r.must(f.Close())
	r.cut()
	equal(t, "the version is whole", r.kept(id+".1") == large(), true)
}

func TestAVersionOutlivesItsFilesReturn(t *testing.T) {
	r := newPoweredRig(t, "db", large())
	id := r.run(writeAt("db", 0, "x"))
	r.run(rm("db"))
	r.machine.Sync()
	r.undo(UndoOptions{})
	r.run(writeAt("db", 5000, "y"))
	r.cut()
	equal(t, "the version is whole", r.kept(id+".1") == large(), true)
}

func TestACopyThatMissedTheDiskIsNoVersion(t *testing.T) {
	r := newPoweredRig(t, "durable", "old")
	r.put("recorded", "never on disk", "unrecorded", "nor this")
	// The barrier for the second file takes the first one's record along.
	r.run(overwrite("recorded", "x"), overwrite("durable", "x"))
	r.run(overwrite("unrecorded", "x"))
	r.cut()
	equal(t, "items", len(sure(r.Items(ItemQuery{Path: ".", All: true}))), 1)
	r.keeps("durable", "old")
}

func TestALongOverwriteOutlivesAPowerCutWithFewSyncs(t *testing.T) {
	r := newPoweredRig(t, "disk", huge())
	syncs := 0
	failAt(t, func(step string) error {
		if step == "sync" {
			syncs++
		}
		return nil
	})
	op, f := r.Begin(Info{}), r.open("disk")
	const blocks = 1000
	for i := range int64(blocks) {
		r.must(r.writeOpen(op, f, "disk", i*fsys.BlockSize, "x"))
	}
	equal(t, "few writes were synced", syncs < blocks/20, true)
	r.cut()
	r.keeps("disk", huge())
}

func TestScatteredWritesOutliveAPowerCutWithFewSyncs(t *testing.T) {
	r := newPoweredRig(t, "db", huge())
	syncs := 0
	failAt(t, func(step string) error {
		if step == "sync" {
			syncs++
		}
		return nil
	})
	op, f := r.Begin(Info{}), r.open("db")
	blocks := rand.New(rand.NewPCG(1, 2)).Perm(len(huge()) / fsys.BlockSize)
	for _, block := range blocks {
		r.must(r.writeOpen(op, f, "db", int64(block)*fsys.BlockSize, "x"))
	}
	equal(t, "few writes were synced", syncs < len(blocks)/20, true)
	r.cut()
	r.keeps("db", huge())
}

func TestAppendsThatTakeTurnsOutliveAPowerCut(t *testing.T) {
	r := newPoweredRig(t, "log", "old")
	ops, f := []*Op{r.Begin(Info{}), r.Begin(Info{})}, r.open("log")
	const turns = 100
	for i := range int64(turns) {
		r.must(r.writeOpen(ops[i%2], f, "log", 3+i, "+"))
	}
	r.cut()
	equal(t, "the first version", r.kept(ops[0].ID()+".1"), "old")
	equal(t, "the last version", r.kept(ops[1].ID()+"."+strconv.Itoa(turns/2)), "old"+strings.Repeat("+", turns-1))
}

func TestRangesThatMissedTheDiskAlongWithTheirWritesCostNothing(t *testing.T) {
	r := newPoweredRig(t, "db", huge())
	op, f := r.Begin(Info{}), r.open("db")
	for i := range int64(300) {
		r.must(r.writeOpen(op, f, "db", i*3*fsys.BlockSize, "x"))
	}
	r.flushChanged()
	r.machine.WriteBack(filepath.Join(r.Dir(), journal.FileName(op.ID())))
	r.cutWithoutWriteBack()
	r.keeps("db", huge())
}

func TestASnapshotIsOnDiskOnceTheStoreIsClosed(t *testing.T) {
	r := newPoweredRig(t, "small", "old", "large", huge())
	op := r.Begin(Info{})
	r.must(op.Snapshot(Precious, "."))
	r.must(r.Close())
	r.put("small", "x", "large", "x")
	r.cut()
	r.keeps("small", "old")
	r.keeps("large", huge())
}

func TestADeletedFileOfAnyModeOutlivesAPowerCut(t *testing.T) {
	r := newPoweredRig(t, "write-only", "1", "sticky", "2", "plain", "3")
	r.must(os.Chmod(r.abs("write-only"), 0o200))
	r.must(os.Chmod(r.abs("sticky"), os.ModeSticky|0o644))
	for _, name := range []string{"write-only", "sticky", "plain"} {
		r.run(rm(name))
	}
	r.cut()
	r.keeps("write-only", "1")
	r.keeps("sticky", "2")
	r.keeps("plain", "3")
}

func TestARecordIsReadDespiteTheZerosAfterIt(t *testing.T) {
	r := newRig(t)
	r.put("a", "old")
	op := r.Begin(Info{})
	r.in(op, writeAt("a", 3, "+"))
	text := strings.TrimSpace(string(sure(r.root.ReadFile(journal.FileName(op.ID())))))
	r.must(r.Close())
	r.must(os.WriteFile(filepath.Join(r.Dir(), journal.FileName(op.ID())), []byte(text+"\x00\x00\x00"), 0o600))
	r.reopen()
	r.keeps("a", "old")
}

func TestASmallVersionIsJudgedByItsContent(t *testing.T) {
	r := newRig(t)
	r.put("log", "old")
	id := r.run(writeAt("log", 3, "+"))
	r.put("log", "old+ and more, written in the source")
	equal(t, "the version", r.kept(id+".1"), "old")
	r.put("log", "odd")
	_, err := r.Reader().Content(id + ".1")
	r.fails(err, ErrCannotRebuild)
}

func TestReadingAWriteOnlyFileDoesNotCostItsVersions(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("db", huge())
	op, f := r.Begin(Info{}), r.open("db")
	r.must(f.Chmod(0o200))
	r.must(r.writeOpen(op, f, "db", 0, "x"))
	r.must(op.End())
	for range 2 {
		r.keeps("db", huge())
		r.must(f.Chmod(0o200)) // root reads it without the change of mode that others need
	}
}

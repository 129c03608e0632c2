//go:build linux

package trash

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// du measures the store's folder apart from its own accounts.
func (r *rig) du() (total Footprint) {
	seen := map[uint64]bool{}
	r.must(filepath.Walk(r.Dir(), func(_ string, info fs.FileInfo, err error) error {
		if st := info.Sys().(*syscall.Stat_t); err == nil && !seen[st.Ino] {
			seen[st.Ino] = true
			total.add(Footprint{st.Blocks * 512, 1})
		}
		return err
	}))
	return total
}

func atMost(t testing.TB, what string, got, most int64) {
	t.Helper()
	if got > most {
		t.Fatalf("%s: %d, want at most %d", what, got, most)
	}
}

func (r *rig) upkeepAfterAWeek() {
	limits := Limits{DisposableAge: week}
	r.must(r.SkipTime(week + time.Hour))
	sure(r.Expire(limits))
	r.must(r.shareAndPack(limits))
}

func TestTinyOperationsArePackedAndStayPlainFiles(t *testing.T) {
	const count = 200
	r := newRig(t)
	r.put("src/f", "0")
	before, began := r.tree(), time.Now()
	var ids []string
	for i := range count {
		ids = append(ids, r.run(overwrite("src/f", fmt.Sprint(i+1))))
	}
	r.must(r.shareAndPack(Limits{DisposableAge: week}))
	equal(t, "folders of operations", len(sure(r.looseIDs())), newestLoose)
	r.upkeepAfterAWeek()
	atMost(t, "inodes", r.du().Inodes, count+25)
	atMost(t, "bytes", r.du().Bytes, count*(fsys.BlockSize+2000))

	r.reopen()
	equal(t, "operations", len(sure(r.Operations(OpQuery{}))), count)
	equal(t, "problems", len(sure(r.Verify())), 0)
	rescued := sure(filepath.Glob(filepath.Join(r.Dir(), "packed/files/src/f.~"+ids[7]+"*")))
	equal(t, "a version by its name", string(sure(os.ReadFile(rescued[0]))), "7")
	r.must(r.Note(ids[3], "held", "src", "late"))
	r.compact()
	equal(t, "a note made afterwards", sure(r.Operation(ids[3])).Notes[0].Text, "late")
	r.undo(UndoOptions{Since: began})
	r.isTree(before)
}

func TestAPurgeLeavesNothingOfAPackedOperation(t *testing.T) {
	r := newRig(t)
	r.put("deep/key", "secret text", "other", "x")
	id, other := r.run(rm("deep/key")), r.run(rm("other"))
	r.compact()
	sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{id}}))
	equal(t, "copies", r.copiesOf("secret text"), 0)
	equal(t, "packed operations", fmt.Sprint(sure(r.packs.IDs())), "["+other+"]")
	equal(t, "its folder", sure(r.root.Lstat("packed/files/deep")).Exists(), false)
	r.keeps(".", "x")
}

func TestAPackedFileThatIsStillOpenIsCopiedBeforeAWrite(t *testing.T) {
	r := newRig(t)
	r.put("log", "old")
	f := r.open("log")
	r.run(rm("log"))
	r.compact()
	equal(t, "folders of operations", len(sure(r.looseIDs())), 0)
	r.must(r.writeOpen(r.Begin(Info{}), f, "", 0, "NEW"))
	r.keeps("log", "old")
}

func TestADamagedPackIsReportedAndLeftAlone(t *testing.T) {
	r := newRig(t)
	r.put("a", "first text", "b", "2")
	r.run(rm("a"))
	r.compact()
	r.must(r.root.Write("packed/000001.zip", os.O_TRUNC, []byte("noise")))
	r.run(rm("b"))
	r.upkeepAfterAWeek()
	r.keeps("b", "2")
	equal(t, "problems", len(sure(r.Verify())), 1)
	equal(t, "copies", r.copiesOf("first text"), 1)
}

func TestAnInstallIsSlimmedToItsPreciousChange(t *testing.T) {
	r := newRig(t)
	r.put("lock", "old")
	op := r.Begin(Info{})
	r.by.Class = Disposable
	r.in(op, mkdir("modules"))
	for i := range 100 {
		r.in(op, makeFile(fmt.Sprint("modules/", i), "x"))
	}
	r.by.Class, r.by.Process = Precious, 7
	r.in(op, makeFile("scratch", "x"), rm("scratch"), makeFile("lock~", "new"), mv("lock~", "lock"))
	r.must(op.End())
	r.upkeepAfterAWeek()
	equal(t, "records", len(sure(r.readRaw(op.ID())).Records), 4)
	r.undo(UndoOptions{})
	r.has("lock", "old")
	r.has("modules/7", "x")
}

// busyDatabase writes versions of a large file, of which the first and the last are precious, and returns those two.
func (r *rig) busyDatabase(versions int) (first, last string) {
	r.noClones.Store(true)
	r.put("db", large())
	random, content := rand.New(rand.NewPCG(1, 2)), large()
	for i := range versions {
		r.by.Class, last = Disposable, content
		if i == 0 || i == versions-1 {
			r.by.Class = Precious
		}
		offset, patch := random.IntN(8)*30_000, strings.Repeat(fmt.Sprint(i%10), 20_000)
		r.run(writeAt("db", offset, patch))
		content = patched(content, offset, patch)
	}
	return large(), last
}

func TestDisposableVersionsExpireThoughAPreciousOneRestsOnThem(t *testing.T) {
	r := newRig(t)
	first, last := r.busyDatabase(60)
	r.put("log", "old")
	r.run(writeAt("log", 3, " appended"))
	r.by.Class = Disposable
	r.run(overwrite("log", "rotated"))
	r.upkeepAfterAWeek()
	equal(t, "disposable files", sure(r.Usage()).Disposable.Files, 0)
	atMost(t, "bytes", r.du().Bytes, 400_000)
	r.keeps("db", last, first)
	r.keeps("log", "old")
}

func TestExpiryNeverChangesAPreciousVersion(t *testing.T) {
	eachSeed(t, func(r *rig, random *rand.Rand) {
		r.noClones.Store(true)
		r.put("db", large())
		content, want := large(), map[string]string{}
		for range 40 {
			r.by.Class = Class(min(random.IntN(4), 1))
			offset, patch := random.IntN(len(content)), strings.Repeat(string(rune('a'+random.IntN(26))), 1+random.IntN(9000))
			change := writeAt("db", offset, patch)
			switch random.IntN(10) {
			case 0:
				change = []act{{Verb: trashtest.Truncate, Path: "db", Number: int64(len(content) - 3000)}}
			case 1, 2:
				change = writeAt("db", len(content), patch)
			}
			if id := r.run(change); r.by.Class == Precious {
				want[id+".1"] = content
			}
			content = string(sure(os.ReadFile(r.abs("db"))))
			if random.IntN(12) == 0 {
				r.upkeepAfterAWeek()
			}
		}
		r.upkeepAfterAWeek()
		equal(r, "disposable files", sure(r.Usage()).Disposable.Files, 0)
		for id, content := range want {
			equal(r, id+" is right", r.kept(id) == content, true)
		}
	})
}

func TestBlocksKeptAheadGoWhenTheOperationEnds(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("db", huge())
	op, f := r.Begin(Info{}), r.open("db")
	const writes = 40
	for i := range int64(writes) {
		r.must(r.writeOpen(op, f, "db", i*20*fsys.BlockSize, "x"))
	}
	r.must(op.End())
	r.reopen()
	equal(t, "kept", sure(r.Usage()).Precious.Bytes, writes*(fsys.BlockSize+chunkHeader))
	r.keeps("db", huge())
}

func TestTheBudgetCountsTheDiskAndItsInodes(t *testing.T) {
	r := newRig(t)
	r.put("sparse", "", "a", large(), "b", large())
	r.must(os.Truncate(r.abs("sparse"), 1<<40))
	r.run(rm("sparse"))
	r.by.Class = Disposable
	r.run(rm("a", "b"))
	r.compact()
	const budget = 1_500_000
	equal(t, "expired", sure(r.Expire(Limits{Budget: budget})).Disposable.Files, 0)
	use := sure(r.Usage()).Disk
	atMost(t, "the error of the accounts", max(r.du().Bytes-use.Total().Bytes, use.Total().Bytes-r.du().Bytes), 4*fsys.BlockSize)
	equal(t, "the largest folder's class", use.Folders[0].Disposable.Bytes, fsys.BlockEnd(int64(len(large()))))

	busy := r.Begin(Info{})
	for range 600 {
		r.in(busy, makeFile("lock", ""), rm("lock"))
	}
	sure(r.Expire(Limits{Budget: budget}))
	atMost(t, "bytes", r.du().Bytes, budget)
	atMost(t, "inodes", r.du().Inodes, budget/fsys.BlockSize)
}

// forUpkeep leaves work for each part of upkeep, and returns a check that all that is precious is still there.
func (r *rig) forUpkeep() (check func()) {
	r.put("a", "twin", "b", "twin", "c", "single")
	r.must(os.Chmod(r.abs("a"), 0o700))
	before := r.tree()
	removal := r.run(rm("a", "b", "c"))
	first, last := r.busyDatabase(4)
	r.must(r.catchUp())
	return func() {
		sure(r.Expire(Limits{DisposableAge: time.Nanosecond}))
		r.keeps("db", last, first)
		r.compact()
		r.keeps("db", last, first)
		equal(r, "folders of operations", len(sure(r.looseIDs())), 0)
		r.undo(UndoOptions{Op: removal})
		now := r.tree()
		for _, path := range []string{"a", "b", "c"} {
			equal(r, path, now[path], before[path])
		}
	}
}

func TestAKillAtEachStepOfUpkeepLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	stride := trashtest.Size(t, "GUARDIAN_TEST_STRIDE", 5)
	for at, reached := 1, true; reached; at += stride {
		t.Logf("step %d", at)
		r := newRig(t)
		check := r.forUpkeep()
		reached = r.killed("upkeep", at)
		check()
	}
}

func TestAPowerCutDuringUpkeepLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	for _, step := range []string{"fold", "share", "move", "pack", "packed", "none"} {
		t.Run(step, func(t *testing.T) {
			r := newPoweredRig(t)
			check := r.forUpkeep()
			r.machine.Sync()
			isOn := true
			failAt(t, func(name string) error {
				if name == step && isOn {
					isOn = false
					r.machine.Commit()
					r.machine.CutPower()
				}
				return nil
			})
			limits := Limits{DisposableAge: time.Nanosecond}
			_, err := r.Expire(limits)
			err = errors.Join(err, r.shareAndPack(limits))
			fsys.FailStep.Store(nil)
			if step == "none" {
				r.must(err)
				r.machine.Commit()
				r.machine.CutPower()
			}
			_ = r.Close()
			r.machine.Restart()
			r.reopen()
			check()
		})
	}
}

func TestContentIsSharedPastTheLimitOnLinks(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	r := rigIn(t, trashtest.Disk(t, 64<<20, "mkfs.ext4 -q"))
	r.put("a", "twin text", "b", "twin text", "c", "twin text", "d", "twin text")
	r.run(rm("a", "b"))
	r.compact()
	var err error
	for i, kept := 0, sure(r.Newest("a")).Location; err == nil; i++ {
		err = os.Link(kept, filepath.Join(r.top, fmt.Sprint(i)))
	}
	r.fails(err, syscall.EMLINK)
	r.run(rm("c", "d"))
	r.compact()
	equal(t, "copies", r.copiesOf("twin text"), 2)
	r.keeps(".", "twin text", "twin text", "twin text", "twin text")
}

func TestAStoreInsideItsSourceSharesToo(t *testing.T) {
	disk := trashtest.Disk(t, 16<<20, "mkfs.ext4 -q")
	r := &rig{TB: t, top: t.TempDir(), source: disk}
	r.reopen()
	defer func() { r.must(r.Close()) }()
	r.put("a", "twin text", "b", "twin text")
	id := r.run(rm("a", "b"))
	r.compact()
	equal(t, "links", sure(r.root.Lstat(journal.KeptName{Op: id, Seq: 1, Path: "a", Packed: true}.String())).Nlink, 3)
	sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{id}}))
	equal(t, "objects", len(sure(filepath.Glob(filepath.Join(r.Dir(), poolName, "objects/*/*")))), 0)
}

//go:build linux

package trash

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/trashtest"
)

func TestPurge(t *testing.T) {
	r := newRig(t)
	r.put("a", "1", "d/b", "22", "c", "333", "cache", "4444")
	r.run(rm("a", "d/b", "d"))
	between := time.Now()
	r.run(rm("c"))
	r.by.Class = Disposable
	r.run(rm("cache"))
	purge := func(o PurgeOptions) [2]Tally {
		result := sure(r.Purge(t.Context(), o))
		return [2]Tally{result.Precious, result.Disposable}
	}
	equal(t, "no criterion", purge(PurgeOptions{}), [2]Tally{})
	equal(t, "both criteria", purge(PurgeOptions{IDs: []string{sure(r.Newest("c")).ID}, Before: between}), [2]Tally{})
	equal(t, "dry run", purge(PurgeOptions{Before: time.Now(), DryRun: true}), [2]Tally{{Files: 3, Bytes: 6}, {Files: 1, Bytes: 4}})
	_, err := r.Purge(t.Context(), PurgeOptions{IDs: []string{sure(r.Newest("a")).ID, "z9zzzzzz.1"}})
	r.fails(err, ErrNotFound)
	equal(t, "a folder", purge(PurgeOptions{IDs: []string{sure(r.Newest("d")).ID}}), [2]Tally{{Files: 1, Bytes: 2}})
	equal(t, "disposable", purge(PurgeOptions{Disposable: true}), [2]Tally{1: {Files: 1, Bytes: 4}})
	equal(t, "older", purge(PurgeOptions{Before: between}), [2]Tally{{Files: 1, Bytes: 1}})
	r.keeps(".", "333")
	equal(t, "operations", sure(r.Usage()).Operations, 1)
}

func TestPurgeDuringAnOperation(t *testing.T) {
	r := newRig(t)
	r.put("d/a", "1", "d/b", "2")
	op := r.Begin(Info{})
	r.in(op, rm("d/a"))
	sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{op.ID()}}))
	r.in(op, rm("d/b"))
	r.keeps(".", "2")
}

func TestExpiry(t *testing.T) {
	r := newRig(t)
	const unit = 100_000
	r.put("precious", strings.Repeat("p", 5*unit), "modules/a", strings.Repeat("a", 6*unit), "modules/b", strings.Repeat("b", 6*unit), "large", strings.Repeat("l", 10*unit), "small", "s")
	r.run(rm("precious"))
	r.by.Class = Disposable
	r.run(rm("small", "large", "modules/a", "modules/b", "modules"))
	equal(t, "within the limits", sure(r.Expire(Limits{DisposableAge: time.Hour, Budget: 28 * unit, MinFree: 1})).Disposable, Tally{})
	equal(t, "past the budget", sure(r.Expire(Limits{Budget: 26 * unit})).Disposable, Tally{Files: 2, Bytes: 12 * unit})
	equal(t, "by age", sure(r.Expire(Limits{DisposableAge: time.Nanosecond})).Disposable, Tally{Files: 2, Bytes: 10*unit + 1})
	equal(t, "on a low disk", sure(r.Expire(Limits{Budget: 1, MinFree: 1 << 60})).Precious, Tally{})
	equal(t, "by retention", sure(r.Expire(Limits{Retention: time.Nanosecond})).Precious, Tally{Files: 1, Bytes: 5 * unit})
	equal(t, "operations", sure(r.Usage()).Operations, 0)
}

func TestOlderVersionsOutliveWhatTheyRestOn(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("d/db", large(), "log", "old")
	r.run(writeAt("d/db", 0, "first"), writeAt("log", 3, " appended"))
	r.by.Class = Disposable
	r.run(writeAt("d/db", 9000, "second"), rm("log"))
	r.keeps("log", "old appended", "old")
	op := r.Begin(Info{})
	sure(op.RemoveTree(Disposable, "d"))
	r.must(op.End())
	r.keeps("d/db", patched(patched(large(), 0, "first"), 9000, "second"), patched(large(), 0, "first"), large())
	purged := sure(r.Purge(t.Context(), PurgeOptions{Disposable: true}))
	equal(t, "what went too", len(purged.Also), 0)
	r.keeps("d/db", large())
	r.keeps("log", "old")
}

func TestPurgingPreciousContentTakesItsShorterLengths(t *testing.T) {
	r := newRig(t)
	r.put("log", "old")
	r.run(writeAt("log", 3, " appended"))
	removal := r.run(rm("log"))
	purged := sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{removal}}))
	equal(t, "what went too", fmt.Sprintf("%d %s", len(purged.Also), purged.Also[0].Path), "1 log")
	equal(t, "versions", purged.Precious.Files, 2)
	r.keeps("log")
}

func TestPurgingOneFileOfAKeptFolderSparesItsOlderVersion(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("d/db", large(), "d/other", "x")
	r.run(writeAt("d/db", 0, "newer"))
	sure(r.Begin(Info{}).RemoveTree(Precious, "d"))
	purged := sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{sure(r.Newest("d/db")).ID}}))
	equal(t, "purged", purged.Precious.Files, 1)
	r.keeps("d/db", large())
	r.keeps("d/other", "x")
}

func TestVersionsAreSparedWhenAnotherOperationVanishesDuringAPurge(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("db", large(), "other", "x")
	r.run(writeAt("db", 0, "newer"))
	r.by.Class = Disposable
	r.run(rm("db"))
	vanishing := r.run(rm("other"))
	v := r.read()
	defer v.close()
	p := v.newPurger()
	p.automatic = true
	r.must(p.choose(PurgeOptions{Disposable: true}))
	r.must(v.erase(vanishing))
	clear(v.journals)
	r.must(p.run(t.Context()))
	r.keeps("db", patched(large(), 0, "newer"), large())
}

func TestExpiringAFileSparesAFolderThatTookItsPlaceInTheStore(t *testing.T) {
	r := newRig(t)
	r.put("x", "cache")
	op := r.Begin(Info{})
	r.by.Class = Disposable
	r.in(op, rm("x"))
	r.must(os.Remove(sure(r.Newest("x")).Location)) // as a purge does that has no room for its note
	r.by.Class = Precious
	r.in(op, mkdir("x"), makeFile("x/y", "precious"), rm("x/y"))
	r.must(op.End())
	sure(r.Purge(t.Context(), PurgeOptions{Disposable: true}))
	equal(t, "x/y", r.kept(sure(r.Newest("x/y")).ID), "precious")
}

func TestAPurgeSparesTheBaseOfAVersionWhoseFileIsBeingWritten(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("db", large())
	oldest := r.run(writeAt("db", 0, "first"))
	middle := r.run(writeAt("db", 9000, "second"))
	v := r.read()
	defer v.close()
	p := v.newPurger()
	r.must(p.choose(PurgeOptions{IDs: []string{middle}}))
	r.run(writeAt("db", 20000, "while the purge runs"))
	r.must(p.run(t.Context()))
	equal(t, "spared", len(p.result.Needed), 1)
	equal(t, "the oldest version", r.kept(sure(r.Items(ItemQuery{Op: oldest}))[0].ID), large())
}

func TestAVersionBeyondRebuildingDoesNotHoldUpAPurge(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("db", large())
	r.run(writeAt("db", 0, "first"))
	middle := r.run(writeAt("db", 9000, "second"))
	r.put("db", "changed in the source")
	equal(t, "purged", sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{middle}})).Precious.Files, 1)
}

func TestPurgingAnExchangeSparesTheVersionsOfBothFiles(t *testing.T) {
	r := newRig(t)
	r.put("log", "old", "other", "x")
	r.run(writeAt("log", 3, " appended"))
	exchange := r.run(one(trashtest.Exchange, "other", "log"))
	sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{exchange}}))
	r.keeps("log", "old")
}

func TestAVersionIsSparedAfterItsFileCameBackAsACopy(t *testing.T) {
	r := newRig(t)
	r.put("log", "old")
	f := r.open("log")
	appended := r.run(writeAt("log", 3, " appended"))
	r.run(rm("log"))
	r.must(r.writeOpen(r.Begin(Info{}), f, "", 0, "X"))
	r.restore("log")
	r.by.Class = Disposable
	r.run(overwrite("log", "new"))
	sure(r.Expire(Limits{DisposableAge: time.Nanosecond}))
	equal(t, "the oldest version", r.kept(sure(r.Items(ItemQuery{Op: appended, All: true}))[0].ID), "old")
}

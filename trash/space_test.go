//go:build linux

package trash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/trashtest"
)

func TestAFullDisk(t *testing.T) {
	r := rigIn(t, trashtest.Disk(t, 24<<20, "mkfs.ext4 -q -m 0"))
	megabytes := strings.Repeat("x", 2<<20)
	r.put("cache/big", megabytes+megabytes, "cache/small", "s", "old", megabytes, "first", megabytes, "second", megabytes, "db", large(), "new", "n")
	r.by.Class = Disposable
	r.run(rm("cache/big", "cache/small"))
	r.by.Class = Precious
	old := r.run(rm("old"))

	trashtest.Fill(t, r.top)
	r.run(one(trashtest.Truncate, "first", ""))
	r.keeps("cache/big")
	r.keeps("cache/small", "s")
	r.keeps("first", megabytes)

	trashtest.Fill(t, r.top)
	r.fails(r.apply(r.Begin(Info{}), overwrite("second", "")[0]), syscall.ENOSPC)
	r.keeps("cache/small")
	trashtest.Fill(t, r.top)
	before := r.tree()
	for _, actions := range [][]act{overwrite("second", "x"), writeAt("db", 0, "x"), rm("second"), mv("new", "second")} {
		r.fails(r.apply(r.Begin(Info{}), actions[0]), syscall.ENOSPC)
		r.isTree(before)
	}

	_ = r.Close() // it may have no room for its last lines
	r.Store = nil
	r.reopen()
	r.keeps("old", megabytes)
	equal(t, "purged", sure(r.Purge(PurgeOptions{IDs: []string{old}})).Precious, Tally{1, 2 << 20})
	r.run(rm("second"))
	r.restore("second")
	r.has("second", megabytes)
}

func TestClonesAreUsedWhereTheFilesystemHasThem(t *testing.T) {
	r := rigIn(t, trashtest.Disk(t, 320<<20, "mkfs.xfs -q -m reflink=1"))
	content := strings.Repeat(large(), 20)
	r.put("written", content, "truncated", content)
	free := func() int64 { r.root.syncFilesystem(); return sure(r.Usage()).Free }
	before, room := r.tree(), free()
	r.run(writeAt("written", 1<<20, "x"), overwrite("truncated", "x"))
	if used := room - free(); used > 1<<20 {
		t.Fatalf("keeping took %d bytes", used)
	}
	for _, item := range sure(r.Items(ItemQuery{})) {
		equal(t, item.Path, string(sure(os.ReadFile(item.Location))), content)
	}
	r.undo(UndoOptions{})
	r.isTree(before)
}

func TestAMountInsideTheSource(t *testing.T) {
	r := newRig(t)
	other := trashtest.Disk(t, 8<<20, "mkfs.ext4 -q")
	r.must(os.Mkdir(r.abs("m"), 0o755))
	r.must(syscall.Mount(other, r.abs("m"), "", syscall.MS_BIND, ""))
	defer syscall.Unmount(r.abs("m"), syscall.MNT_DETACH) //nolint:errcheck // tidying up
	r.put("m/a", "1", "m/b", "2", "m/c", "3")
	before := r.tree()
	r.run(rm("m/a"), mv("m/b", "m/c"))
	r.restore("m/c")
	r.has("m/c", "3")
	r.undo(UndoOptions{})
	r.undo(UndoOptions{})
	r.isTree(before)
}

func TestWhereTheStoreGoes(t *testing.T) {
	disk, home := trashtest.Disk(t, 8<<20, "mkfs.ext4 -q"), t.TempDir()
	folders, project := Folders{Data: filepath.Join(home, "data")}, filepath.Join(disk, "project")
	sure(0, os.Mkdir(project, 0o755))
	if _, err := Open(project, Folders{Data: folders.Data, Trash: home}); err == nil || !strings.Contains(err.Error(), "another filesystem") {
		t.Fatal(err)
	}
	for source, want := range map[string][2]string{
		project: {filepath.Join(disk, ".project.guardian"), ""},
		disk:    {filepath.Join(disk, insideName), insideName},
		home:    {filepath.Join(home, "data/stores", storeName(home)), "data/stores/" + storeName(home)},
	} {
		s := sure(Open(source, folders))
		equal(t, "place", [2]string{s.Dir(), s.Inside()}, want)
		equal(t, "mode", sure(os.Stat(s.Dir())).Mode().Perm(), 0o700)
		if _, err := s.Begin(Info{}).RemoveTree(Precious, strings.Split(s.Inside(), "/")[0]); err == nil {
			t.Fatal("the store was removed")
		}
		sure(0, s.Close())
	}
	equal(t, "stores", len(sure(List(folders))), 3)
}

func TestTheStoresOfASharedTemporaryFolderAreTheUsersOwn(t *testing.T) {
	shared := trashtest.Disk(t, 8<<20, "mkfs.ext4 -q")
	folders := Folders{Data: t.TempDir(), Temporary: filepath.Join(shared, "mine")}
	place := func(name string) string {
		source := filepath.Join(shared, name)
		sure(0, os.MkdirAll(source, 0o755))
		s := sure(Open(source, folders))
		sure(0, s.Close())
		return filepath.Dir(sure(filepath.Rel(shared, s.Dir())))
	}
	equal(t, "for the folder itself", place("."), "mine/stores")
	equal(t, "for one in it", place("a"), "mine/stores")
	sure(0, os.Chown(folders.Temporary, 12345, 12345))
	equal(t, "when another user has the name", place("b"), ".")
}

func TestPurge(t *testing.T) {
	r := newRig(t)
	r.put("a", "1", "d/b", "22", "c", "333", "cache", "4444")
	r.run(rm("a", "d/b", "d"))
	between := time.Now()
	r.run(rm("c"))
	r.by.Class = Disposable
	r.run(rm("cache"))
	purge := func(o PurgeOptions) [2]Tally {
		result := sure(r.Purge(o))
		return [2]Tally{result.Precious, result.Disposable}
	}
	equal(t, "no criterion", purge(PurgeOptions{}), [2]Tally{})
	equal(t, "both criteria", purge(PurgeOptions{IDs: []string{sure(r.Newest("c")).ID}, Before: between}), [2]Tally{})
	equal(t, "dry run", purge(PurgeOptions{Before: time.Now(), DryRun: true}), [2]Tally{{3, 6}, {1, 4}})
	_, err := r.Purge(PurgeOptions{IDs: []string{sure(r.Newest("a")).ID, "z9zzzzzz.1"}})
	r.fails(err, ErrNotFound)
	equal(t, "a folder", purge(PurgeOptions{IDs: []string{sure(r.Newest("d")).ID}}), [2]Tally{{1, 2}})
	equal(t, "disposable", purge(PurgeOptions{Disposable: true}), [2]Tally{1: {1, 4}})
	equal(t, "older", purge(PurgeOptions{Before: between}), [2]Tally{{1, 1}})
	r.keeps(".", "333")
	equal(t, "operations", sure(r.Usage()).Operations, 1)
}

func TestPurgeDuringAnOperation(t *testing.T) {
	r := newRig(t)
	r.put("d/a", "1", "d/b", "2")
	op := r.Begin(Info{})
	r.in(op, rm("d/a"))
	sure(r.Purge(PurgeOptions{IDs: []string{op.ID()}}))
	r.in(op, rm("d/b"))
	r.keeps(".", "2")
}

func TestExpiry(t *testing.T) {
	r := newRig(t)
	r.put("precious", strings.Repeat("p", 500), "modules/a", strings.Repeat("a", 60), "modules/b", strings.Repeat("b", 60), "large", strings.Repeat("l", 100), "small", "s")
	r.run(rm("precious"))
	r.by.Class = Disposable
	r.run(rm("small", "large", "modules/a", "modules/b", "modules"))
	equal(t, "within the limits", sure(r.Expire(Limits{DisposableAge: time.Hour, Budget: 221, MinFree: 1})).Disposable, Tally{})
	equal(t, "past the budget", sure(r.Expire(Limits{Budget: 200})).Disposable, Tally{2, 120})
	equal(t, "by age", sure(r.Expire(Limits{DisposableAge: time.Nanosecond})).Disposable, Tally{2, 101})
	equal(t, "on a low disk", sure(r.Expire(Limits{Budget: 1, MinFree: 1 << 60})).Precious, Tally{})
	equal(t, "by retention", sure(r.Expire(Limits{Retention: time.Nanosecond})).Precious, Tally{1, 500})
	equal(t, "operations", sure(r.Usage()).Operations, 0)
}

func TestOlderVersionsOutliveWhatTheyRestOn(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("d/db", large(), "log", "old")
	r.run(writeAt("d/db", 0, "first"), writeAt("log", 3, " appended"))
	r.by.Class = Disposable
	r.run(writeAt("d/db", 9000, "second"), rm("log"))
	equal(t, "spared", len(sure(r.Expire(Limits{DisposableAge: time.Nanosecond, Budget: 1})).Needed), 2)
	r.keeps("log", "old appended", "old")
	op := r.Begin(Info{})
	sure(op.RemoveTree(Disposable, "d"))
	r.must(op.End())
	r.keeps("d/db", patched(patched(large(), 0, "first"), 9000, "second"), patched(large(), 0, "first"), large())
	purged := sure(r.Purge(PurgeOptions{Disposable: true}))
	equal(t, "what went too", fmt.Sprintf("%d %s", len(purged.Also), purged.Also[0].Path), "1 log")
	r.keeps(".", large())
}

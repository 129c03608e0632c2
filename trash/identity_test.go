//go:build linux

package trash

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/guardian-fs/guardian/trash/trashtest"
)

func (r *rig) listed() string {
	var stores []string
	for _, l := range sure(List(r.folders())).All {
		stores = append(stores, l.Source+" in "+l.Store)
	}
	return strings.Join(stores, ", ")
}

// withHistory returns a closed rig whose store holds the deleted file f.
func withHistory(t *testing.T, top string) *rig {
	r := rigIn(t, top)
	if !r.folder.known() {
		t.Skip("needs a filesystem that records birth times")
	}
	r.put("f", "kept")
	r.run(rm("f"))
	r.must(r.Close())
	return r
}

// at opens the store of another path.
func (r *rig) at(top, source string) *rig {
	r.top, r.source = top, filepath.Join(top, source)
	r.reopen()
	return r
}

func TestAStoreFollowsItsFolder(t *testing.T) {
	r := withHistory(t, t.TempDir())
	store := r.Dir()
	r.must(os.Mkdir(filepath.Join(r.top, "parent"), 0o755))
	r.must(os.Rename(r.source, filepath.Join(r.top, "parent/renamed")))
	r.at(r.top, "parent/renamed").keeps("f", "kept")

	r.must(os.Rename(filepath.Join(r.top, "parent"), filepath.Join(r.top, "other")))
	found, _ := sure(List(r.folders())).All[0].FindSource()
	equal(t, "found from afar", found, filepath.Join(r.top, "other/renamed"))
	r.at(r.top, "other/renamed").restore("f")
	r.has("f", "kept")
	equal(t, "stores", r.listed(), r.source+" in "+store)
}

func TestANewFolderInheritsNothing(t *testing.T) {
	r := withHistory(t, t.TempDir())
	earlier, stale := sure(List(r.folders())).All[0], sure(Find(r.source, r.folders()))
	defer stale.Close() //nolint:errcheck // only read
	id := sure(stale.Newest("f")).ID
	// The clock of birth times moves in ticks. ext4 gives the new folder the old one's inode.
	for look(r.source).id == r.folder {
		r.must(errors.Join(os.Remove(r.source), os.Mkdir(r.source, 0o755)))
	}
	_, err := Find(r.source, r.folders())
	r.fails(err, ErrNoStore)
	r.reopen()
	r.keeps("f")
	equal(t, "stores", len(sure(List(r.folders())).All), 2)

	detached := sure(earlier.OpenDetached())
	defer detached.Close() //nolint:errcheck // only read
	for _, s := range []*Store{detached, stale} {
		_, err = s.Restore(t.Context(), id, RestoreOptions{})
		r.fails(err, fs.ErrNotExist)
		r.lacks("f")
	}
	sure(detached.Reader().Export(id, r.abs("f")))
	r.has("f", "kept")
}

func TestFoldersThatSwapNamesKeepTheirStores(t *testing.T) {
	r := withHistory(t, t.TempDir())
	a, b := r.source, filepath.Join(r.top, "b")
	r.must(os.Mkdir(b, 0o755))
	r.at(r.top, "b").put("g", "b's")
	r.run(rm("g"))
	r.must(errors.Join(os.Rename(a, a+"~"), os.Rename(b, a), os.Rename(a+"~", b)))
	for range 2 {
		r.at(r.top, "work").keeps("g", "b's")
		r.keeps("f")
		r.at(r.top, "b").keeps("f", "kept")
	}
	equal(t, "stores", len(sure(List(r.folders())).All), 2)
}

func TestAStoreOfTheFirstReleaseIsAdopted(t *testing.T) {
	r := withHistory(t, t.TempDir())
	r.must(os.Remove(filepath.Join(r.Dir(), folderName)))
	r.must(sure(Find(r.source, r.folders())).Close())
	r.must(os.Rename(r.source, r.source+"2"))
	r.at(r.top, "work2").keeps("f", "kept")
}

func TestACopiedHomeFolderHasItsHistory(t *testing.T) {
	for _, samePath := range []bool{false, true} {
		top := t.TempDir()
		home, copied := filepath.Join(top, "home"), filepath.Join(top, "copy")
		r := withHistory(t, home)
		r.must(exec.Command("cp", "-a", home, copied).Run())
		if samePath {
			r.must(errors.Join(os.Rename(home, home+".old"), os.Rename(copied, home)))
			copied = home
		}
		r.at(copied, "work").restore("f")
		r.has("f", "kept")
		r.must(os.Rename(r.source, r.source+"2"))
		equal(t, "operations after a rename", sure(r.at(copied, "work2").Usage()).Operations, 2)
	}
}

func TestAStoreBesideItsSourceFollowsIt(t *testing.T) {
	disk, folders := trashtest.Disk(t, 16<<20, "mkfs.ext4 -q -I 256"), Folders{Data: t.TempDir()}
	storeOf := func(source string) string {
		s := sure(Open(filepath.Join(disk, source), folders))
		sure(0, s.Close())
		return s.Dir()[len(disk):]
	}
	sure(0, os.MkdirAll(disk+"/p/a", 0o755))
	equal(t, "at first", storeOf("p/a"), "/p/.a.guardian")
	sure(0, errors.Join(os.Rename(disk+"/p/a", disk+"/p/b"), os.Mkdir(disk+"/p/a", 0o755)))
	equal(t, "of a new folder", storeOf("p/a"), "/p/.a.guardian-2")
	sure(0, os.Rename(disk+"/p", disk+"/q"))
	equal(t, "after both were renamed", storeOf("q/b"), "/q/.a.guardian")
	equal(t, "of the new folder", storeOf("q/a"), "/q/.a.guardian-2")
}

func TestAStoreOutlastsANewDeviceNumber(t *testing.T) {
	disk := trashtest.Disk(t, 16<<20, "mkfs.ext4 -q -I 256")
	r := withHistory(t, disk)
	before := r.stat(".").Dev
	// The same image under another loop device, while the first is still taken.
	image := filepath.Join(filepath.Dir(disk), "image")
	r.must(exec.Command("sh", "-c", `mount -o remount,ro "$1" && cp "$0" "$0.2" && mount -o loop "$0.2" "$1"`, image, disk).Run())
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	equal(t, "the device changed", r.stat(".").Dev != before, true)
	r.must(os.Rename(r.source, r.source+"2"))
	r.at(disk, "work2").keeps("f", "kept")
}

func FuzzBinding(f *testing.F) {
	f.Add(binding{folderID{1, 2}, "/source", folderID{3, -4}, "/a b/\xff\n", 5}.String())
	f.Fuzz(func(t *testing.T, line string) {
		if b, ok := parseBinding(line); ok {
			again, _ := parseBinding(b.String())
			equal(t, "read again", again, b)
		}
	})
}

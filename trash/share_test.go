//go:build linux

package trash

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// compact also packs every operation that can be.
func (r *rig) compact() { r.must(r.shareAndPack(Limits{DisposableAge: time.Nanosecond})) }

func (r *rig) shareAndPack(l Limits) error {
	return errors.Join(r.Share(r.Context()), r.Pack(r.Context(), l))
}

// compactAll first gives each new kept file a twin in the pool, as a checkpoint might.
func (r *rig) compactAll() {
	p := sure(pool.Open(r.poolPlace))
	defer p.Close()
	session := sure(p.Begin())
	for _, item := range sure(r.Items(ItemQuery{Path: ".", All: true})) {
		if data, err := os.ReadFile(item.Location); item.Stat.IsRegular() && err == nil {
			sure(session.AddBytes(data))
		}
	}
	r.must(session.Commit())
	session.Close()
	r.compact()
}

// copiesOf counts the inodes in the data folder, the pool included, that hold a text.
func (r *rig) copiesOf(text string) int {
	inodes := map[uint64]bool{}
	r.must(filepath.WalkDir(r.folders().Data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(string(sure(os.ReadFile(path))), text) {
			var st unix.Stat_t
			err = unix.Lstat(path, &st)
			inodes[st.Ino] = true
		}
		return err
	}))
	return len(inodes)
}

func TestTwinsTakeTheirSpaceOnceAndComeBackAsThemselves(t *testing.T) {
	r := newRig(t)
	r.put("key", "twin text", "script", "twin text", "edited", "twin text", "single", "lone text")
	r.must(errors.Join(os.Chmod(r.abs("key"), 0o600), os.Chmod(r.abs("script"), 0o755), os.Chtimes(r.abs("key"), time.Unix(5, 6), time.Unix(7, 8))))
	if err := unix.Setxattr(r.abs("script"), "user.origin", []byte("web"), 0); !errors.Is(err, unix.ENOTSUP) {
		r.must(err)
	}
	before, single, began := r.tree(), r.stat("single"), time.Now()
	for _, change := range [][]act{rm("key", "single"), rm("script"), overwrite("edited", "new")} {
		r.run(change)
		r.compact()
	}
	equal(t, "copies", r.copiesOf("twin text"), 1)
	equal(t, "the plain file", string(sure(os.ReadFile(sure(r.Newest("key")).Location))), "twin text")

	r.restore("script")
	equal(t, "links", r.stat("script").Nlink, 1)
	r.put("script", "changed in the source")
	r.keeps("key", "twin text")
	r.keeps("edited", "twin text")
	r.undo(UndoOptions{Since: began, Force: true})
	r.must(os.Remove(r.abs("script")))
	delete(before, "script")
	delete(before, ".")
	now := r.tree()
	delete(now, ".")
	equal(t, "differences", before.Diff(now), "")
	equal(t, "a file with no twin is the same inode", r.stat("single").Ino, single.Ino)
}

func TestASharedFileComesBackWithItsAttributes(t *testing.T) {
	r := newRig(t)
	r.put("a", "twin text", "b", "twin text")
	if err := unix.Setxattr(r.abs("a"), "user.origin", []byte("web"), 0); err != nil {
		t.Skip("this filesystem has no extended attributes")
	}
	before := r.tree()
	r.run(rm("a", "b"))
	r.compact()
	equal(t, "copies", r.copiesOf("twin text"), 1)
	out := filepath.Join(t.TempDir(), "out")
	sure(r.Reader().Export(sure(r.Newest("a")).ID, filepath.Join(out, "a")))
	equal(t, "exported", trashtest.Read(t, out)["a"], before["a"])
	r.undo(UndoOptions{})
	r.isTree(before)
}

func TestAPurgeFreesSharedContentWithItsLastUser(t *testing.T) {
	r := newRig(t)
	r.put("a", "secret text", "b", "secret text")
	first, second := r.run(rm("a")), r.run(rm("b"))
	r.compact()
	sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{first}}))
	r.keeps("b", "secret text")
	sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{second}}))
	equal(t, "copies", r.copiesOf("secret text"), 0)
}

func TestAKeptFileThatIsOpenOrLinkedIsNotShared(t *testing.T) {
	r := newRig(t)
	r.put("open", "twin text", "linked", "twin text", "a", "twin text", "b", "twin text")
	r.must(os.Link(r.abs("linked"), r.abs("other name")))
	f := r.open("open")
	r.run(rm("open", "linked", "a", "b"))
	r.compact()
	equal(t, "copies", r.copiesOf("twin text"), 3)
	r.undo(UndoOptions{})
	equal(t, "the open file", r.stat("open").Ino, sure(fsys.HandleOf(f).Stat()).Ino)
	equal(t, "the hard link", r.stat("linked").Ino, r.stat("other name").Ino)
}

func TestVersionsRestOnASharedFile(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("db", large())
	before, began := r.tree(), time.Now()
	r.run(writeAt("db", 0, "x"))
	r.run(rm("db"))
	r.compactAll()
	r.keeps("db", patched(large(), 0, "x"), large())
	r.undo(UndoOptions{Since: began})
	r.isTree(before)
}

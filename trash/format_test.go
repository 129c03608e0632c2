//go:build linux

package trash

import (
	"bytes"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

var update = flag.Bool("update", false, "write the fixture of a new format")

var fixture = fmt.Sprint("testdata/format", formatVersion)

func writeFixture(t *testing.T) {
	r := newRig(t)
	r.put("notes.md", "notes\n", "src/a.txt", "a\n", "src/b.txt", "b\n", "main.txt", "first\n", "cache", "cached\n", "tree/leaf", "leaf\n")
	op := r.Begin(Info{Command: "rm -r notes.md src", Dir: ".", Agent: "claude", PID: 42})
	r.in(op, rm("notes.md", "src/a.txt", "src/b.txt", "src"))
	r.must(errors.Join(op.Note("held", "src", "over\tthe limit"), op.End()))
	r.run(overwrite("main.txt", "second\n"), overwrite("main.txt", "third\n"))
	op = r.Begin(Info{Command: "guardian rm tree cache"})
	sure(op.RemoveTree(Precious, "tree"))
	sure(op.RemoveTree(Disposable, "cache"))
	r.must(r.Close())
	r.must(errors.Join(os.Remove(filepath.Join(r.Dir(), "source")), os.Remove(filepath.Join(r.Dir(), ".gitignore")), os.CopyFS(fixture, os.DirFS(r.Dir()))))
}

// The fixture is what the first release wrote. It has to stay readable, and is never written again.
func TestAStoreOfFormat1IsRead(t *testing.T) {
	if *update {
		writeFixture(t)
	}
	r := newRig(t)
	r.inFormat1()
	r.reopen()
	ops := sure(r.Operations(OpQuery{}))
	equal(t, "operations", len(ops), 3)
	equal(t, "the first", ops[2].Info, Info{Command: "rm -r notes.md src", Dir: ".", Agent: "claude", PID: 42})
	equal(t, "its note", ops[2].Notes[0].Text, "over\tthe limit")
	equal(t, "usage", sure(r.Usage()).Disposable, Tally{Files: 1, Bytes: 7})
	r.keeps("main.txt", "second\n", "first\n")
	r.undo(UndoOptions{Op: ops[2].ID})
	r.has("src/b.txt", "b\n")
	r.restore("tree")
	r.has("tree/leaf", "leaf\n")
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	r := newRig(t)
	r.must(os.WriteFile(filepath.Join(r.Dir(), "format"), []byte("guardian-store 3\r\n"), 0o600))
	for _, open := range []func(string, Folders) (*Store, error){Open, Find} {
		_, err := open(r.source, r.folders())
		r.fails(err, ErrNewerFormat)
		equal(t, "named", strings.Contains(err.Error(), r.Dir()) && strings.Contains(err.Error(), "format 3"), true)
	}
}

func TestFindCreatesNothing(t *testing.T) {
	r := newRig(t)
	r.put("sub/f", "x")
	r.must(os.Symlink(r.Dir(), r.abs(".sub.guardian")))
	_, err := Find(r.abs("sub"), r.folders())
	r.fails(err, ErrNoStore)
	equal(t, "stores", r.listed(), r.source+" in "+r.Dir())
	r.must(os.Symlink("work", filepath.Join(r.top, "alias")))
	found := sure(Find(filepath.Join(r.top, "alias"), r.folders()))
	equal(t, "the store", found.Dir(), r.Dir())
	r.must(found.Close())
}

func TestQueries(t *testing.T) {
	r := newRig(t)
	r.put("src/a", "1", "src/b", "22", "c", "333", ".git/index", "git", "log", "x")
	first := r.run(rm("src/a"), overwrite("c", "4444"), makeFile("n", "55555"), mv("src", "lib"))
	between := time.Now()
	r.run(rm("lib/b", ".git/index"), writeAt("log", 1, "y"))
	for range 2 { // from the journals, then from the catalog
		op := sure(r.Operations(OpQuery{Offset: 1, Limit: 1}))[0]
		equal(t, "totals", [4]Tally{op.Deleted, op.Changed, op.Created, op.Renamed}, [4]Tally{{Files: 1, Bytes: 1}, {Files: 1, Bytes: 4}, {Files: 1, Bytes: 5}, {Files: 1, Bytes: 0}})
		equal(t, "paths", fmt.Sprint(op.Paths), "[src/a c lib n]")
		equal(t, "since", len(sure(r.Operations(OpQuery{Since: between}))), 1)
		equal(t, "by a moved path", sure(r.Operations(OpQuery{Path: "src/b"}))[0].ID, first)
		equal(t, "by another path", len(sure(r.Operations(OpQuery{Path: "li"}))), 0)
		for want, q := range map[string]ItemQuery{
			"lib/b c src/a ":                {},
			"log .git/index lib/b c src/a ": {All: true},
			"c ":                            {Offset: 1, Limit: 1},
			"lib/b ":                        {Since: between},
			"c src/a ":                      {Op: first},
			".git/index ":                   {Path: ".git"},
			"src/a ":                        {Match: func(path string) bool { return strings.HasSuffix(path, "a") }},
		} {
			got := ""
			for _, item := range sure(r.Items(q)) {
				got += item.Path + " "
			}
			equal(t, "items", got, want)
		}
		r.reopen()
	}
}

func TestRecordsSurviveAnyBytes(t *testing.T) {
	var all []byte
	for c := range 256 {
		all = append(all, byte(c), '\\', 'n')
	}
	want := journal.Record{Kind: journal.KindNote, Seq: 1, Time: -5, Path: string(all), Stat: Stat{Mode: ModeRegular, Dev: 9, Ino: 1<<64 - 1, Mtime: -1}, Details: &journal.Details{Text: string(all)}}
	got, ok := journal.ParseRecord(want.AppendTo(nil, 3)[1:], 4)
	if !ok || got.Path != want.Path || got.Text != want.Text || got.Stat != want.Stat {
		t.Fatalf("%+v", got)
	}
}

// FuzzJournal gives each line a sound checksum, or the fuzzer would get no further than that.
func FuzzJournal(f *testing.F) {
	for _, name := range sure(filepath.Glob("testdata/format1/ops/*/journal")) {
		var seed []byte
		for line := range bytes.SplitSeq(sure(os.ReadFile(name))[1:], []byte("\n")) {
			seed = append(append(seed, line[:len(line)-9]...), '\n')
		}
		f.Add(seed)
	}
	f.Add([]byte("rename\t1\t1\tpath=a\tto=../b\tstat=40755,1,1,0,0,0,0,0,0,0,0\nsnapshot\t2\t2\tpath=a\nexchange\t3\t3\tpath=a/b\tto=c\tstat=40755,1,1,0,0,0,0,0,0,0,0\ngone\t1\t0\tfiles=99999999999"))
	f.Fuzz(func(t *testing.T, data []byte) {
		catalog.ParseEntry(data)
		_, _ = eachChunk(bytes.NewReader(data), 0, func([]byte, int64) error { return nil })
		sealed := bytes.Clone(data)
		for line := range bytes.SplitSeq(data, []byte("\n")) {
			sealed = fmt.Appendf(sealed, "\n%s\t%08x", line, fsys.Checksum(line))
		}
		j := sure(journal.Parse("a2aaaaaa", bytes.NewReader(sealed), 1))
		j.Resolve(func(string) Stat { return Stat{Mode: ModeDir} })
		for _, r := range j.Records {
			if !subpath.IsLocal(r.Path) || r.Kept != journal.KeptNothing && !subpath.Within(filepath.Clean(r.KeptName().String()), "ops/a2aaaaaa") {
				t.Fatalf("%q leads outside", r.Path)
			}
			itemOf(j, r)
		}
		itemsOf(j, true)
		line := summarise(j).AppendTo(nil)
		back := catalog.ParseEntry(sure(base64.RawStdEncoding.AppendDecode(nil, line[1:])))
		if back == nil || !bytes.Equal(back.AppendTo(nil), line) {
			t.Fatal("its entry does not read back")
		}
	})
}

func TestVerifyFindsWhatTheCatalogHides(t *testing.T) {
	r := newRig(t)
	r.put("a", "1", "b", "2", "c", "3")
	id := r.run(rm("a", "b", "c"))
	r.restore("c")
	r.reopen()
	equal(t, "problems", len(sure(r.Verify())), 0)
	r.must(errors.Join(os.Remove(sure(r.Newest("a")).Location), os.Truncate(sure(r.Newest("b")).Location, 0), r.root.Write(journal.FileName(id), os.O_APPEND, []byte("\nnoise"))))
	want := []Problem{{id, "", "part of its journal is unreadable"}, {id, "a", "is missing from the trash"}, {id, "b", "is not the size that it had"}}
	equal(t, "problems", fmt.Sprint(sure(r.Verify())), fmt.Sprint(want))
}

func TestAStoreThatCameWithACloneIsNotUsed(t *testing.T) {
	r := newRig(t)
	r.put("clone/"+insideName+"/format", "guardian-store 1\n")
	s := sure(Open(r.abs("clone"), r.folders()))
	equal(t, "inside", s.Inside(), "")
	r.must(s.Close())
}

func TestADeletedRepositoryIsListed(t *testing.T) {
	r := newRig(t)
	r.put(".git/objects/ab", "1", ".git/HEAD", "2")
	r.run(rm(".git/objects/ab", ".git/objects", ".git/HEAD", ".git"))
	items := sure(r.Items(ItemQuery{}))
	if len(items) != 1 || items[0].Path != ".git" || items[0].Files != 2 {
		t.Fatalf("%+v", items)
	}
}

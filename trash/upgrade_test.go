//go:build linux

package trash

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// inFormat1 replaces the rig's store by the one that the first release wrote, and leaves it closed.
func (r *rig) inFormat1() {
	r.must(errors.Join(r.Close(), os.RemoveAll(r.Dir()), os.CopyFS(r.Dir(), os.DirFS("testdata/format1"))))
}

func (r *rig) format() int { return sure(readFormat(r.root, r.Dir())) }

func TestTheFiveMeaningsOfFilesInFormat1(t *testing.T) {
	for line, want := range map[string]journal.Details{
		"begin\t0\t1\tfiles=7":                  {Info: Info{SID: 7}},
		"undoes\t0\t1\tfiles=7":                 {FromCommand: 7},
		"gone\t1\t0\tfiles=7":                   {Following: 7},
		"gone\t1\t0\tpath=sub\tfiles=7":         {FilesGone: 7},
		"remove\t1\t1\tpath=dir\ttree\tfiles=7": {Files: 7},
	} {
		line = fmt.Sprintf("%s\t%08x", line, fsys.Checksum([]byte(line)))
		r, _ := journal.ParseRecord([]byte(line), 1)
		equal(t, line, fmt.Sprint(*r.Details), fmt.Sprint(want))
		equal(t, "in format 1", string(r.InFormat1().AppendTo(nil, 1)), "\n"+line)
		back, _ := journal.ParseRecord(r.AppendTo(nil, 1)[1:], 1)
		equal(t, "in format 2", fmt.Sprint(*back.Details), fmt.Sprint(want))
	}
}

func TestAKillDuringTheUpgradeLosesNothing(t *testing.T) {
	for at, reached := 1, true; reached; at++ {
		r := newRig(t)
		r.inFormat1()
		reached = r.killed("open", at)
		r.reopen()
		equal(t, "the format", r.format(), formatVersion)
		r.keeps("main.txt", "second\n", "first\n")
		equal(t, "precious files", sure(r.Usage()).Precious.Files, 6)
	}
}

func TestAStoreIsNotUpgradedWhileAnotherProcessHasItOpen(t *testing.T) {
	r := newRig(t)
	r.inFormat1()
	older := exec.Command("cat")
	older.ExtraFiles = []*os.File{sure(os.Open(r.Dir()))}
	defer older.ExtraFiles[0].Close()
	input := sure(older.StdinPipe())
	r.must(older.Start())
	r.reopen()
	op := r.Begin(Info{SID: 77})
	r.in(op, makeFile("new", "text"))
	r.must(op.End())
	sure(r.Expire(Limits{}))
	equal(t, "the format", r.format(), 1)
	equal(t, "written as format 1", strings.Contains(string(sure(r.root.ReadFile(journal.FileName(op.ID())))), "\tfiles=77\t"), true)

	// The older process amends a journal, and knows nothing of this one's catalog.
	equal(t, "precious files", sure(r.Usage()).Precious.Files, 6)
	gone := journal.Record{Kind: journal.KindGone, Seq: 1}
	r.must(r.root.Write(journal.FileName("c9yg6bb2"), os.O_APPEND, gone.AppendTo(nil, r.dev)))
	equal(t, "precious files", sure(r.Usage()).Precious.Files, 5)

	r.must(errors.Join(input.Close(), older.Wait()))
	sure(r.Expire(Limits{}))
	equal(t, "the format", r.format(), formatVersion)
	equal(t, "the session", sure(r.Operation(op.ID())).SID, 77)
}

//go:build linux

package trash

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// The benchmarks of single changes include the change itself.

func BenchmarkRemove(b *testing.B) {
	r := newRig(b)
	paths := r.putMany("d", b.N)
	b.ResetTimer()
	r.removeAll(paths)
}

func BenchmarkOperationOfOneRemove(b *testing.B) {
	r := newRig(b)
	paths := r.putMany("d", b.N)
	b.ResetTimer()
	for i := range paths {
		r.removeAll(paths[i : i+1])
	}
}

func BenchmarkAppend(b *testing.B) {
	r := newRig(b)
	r.put("log", "x")
	f, op := r.open("log"), r.Begin(Info{})
	for i := int64(1); b.Loop(); i++ {
		r.must(r.writeOpen(op, f, "log", i, "x"))
	}
}

// BenchmarkWriteIntoAGigabyte makes each 4 KiB write an operation of its own.
func BenchmarkWriteIntoAGigabyte(b *testing.B) {
	r := newRig(b)
	r.put("db", "")
	f, block := r.open("db"), large()[:1<<20]
	for range 1 << 10 {
		sure(f.WriteString(block))
	}
	r.must(f.Sync()) // Else the first write waits for the whole file to reach the disk.
	for i := int64(0); b.Loop(); i++ {
		op := r.Begin(Info{})
		r.must(r.writeOpen(op, f, "db", i*7919%(1<<18)*fsys.BlockSize, block[1:fsys.BlockSize+1]))
		r.must(op.End())
	}
	b.ReportMetric(float64(sure(r.Usage()).Precious.Bytes)/float64(b.N), "kept-B/op")
}

// BenchmarkSnapshot is what a hook does before a tool writes a file where nothing is mounted.
func BenchmarkSnapshot(b *testing.B) {
	r := newRig(b)
	r.put("f", "content")
	for b.Loop() {
		r.must(r.Begin(Info{}).Snapshot(Precious, "f"))
		r.reopen()
	}
}

// putMany makes files in folders of a hundred.
func (r *rig) putMany(top string, count int) (paths []string) {
	for i := range count {
		folder := fmt.Sprint(top, "/", i/100)
		if i%100 == 0 {
			r.must(os.MkdirAll(r.abs(folder), 0o755))
		}
		paths = append(paths, fmt.Sprint(folder, "/file-", i))
		r.must(os.WriteFile(r.abs(paths[i]), nil, 0o644))
	}
	return paths
}

func (r *rig) removeAll(paths []string) {
	op, c := r.Begin(Info{Command: "rm -rf some/folder", Dir: r.source, Agent: "claude"}), fsys.Cursor{Root: r.sourceDir}
	defer c.Reset()
	for _, path := range paths {
		r.must(op.Remove(r.by, sure(placeOf(&c, path))))
	}
	r.must(op.End())
}

// BenchmarkUndo reports the delete beside the undo, both without a mount.
func BenchmarkUndo(b *testing.B) {
	var deleting time.Duration
	for b.Loop() {
		b.StopTimer()
		r := newRig(b)
		paths := r.putMany("d", trashtest.Size(b, "GUARDIAN_TEST_FILES", 100_000))
		start := time.Now()
		r.removeAll(paths)
		deleting += time.Since(start)
		r.reopen()
		b.StartTimer()
		equal(b, "steps", len(r.undo(UndoOptions{}).Steps), len(paths))
	}
	b.ReportMetric(float64(deleting)/float64(b.N), "delete-ns/op")
}

// BenchmarkUndoAfterRedo has to find each file under a later operation.
func BenchmarkUndoAfterRedo(b *testing.B) {
	r := newRig(b)
	r.removeAll(r.putMany("d", trashtest.Size(b, "GUARDIAN_TEST_FILES", 100_000)))
	for undo := r.undo(UndoOptions{}); b.Loop(); {
		b.StopTimer()
		r.undo(UndoOptions{Op: undo.Op})
		b.StartTimer()
		undo = r.undo(UndoOptions{})
	}
}

// BenchmarkContentOfAMovedFolder reads each file that an operation wrote in a folder that it then renamed.
func BenchmarkContentOfAMovedFolder(b *testing.B) {
	r := newRig(b)
	op := r.Begin(Info{})
	r.in(op, mkdir("staged"))
	for i := range trashtest.Size(b, "GUARDIAN_TEST_FILES", 30_000) {
		r.in(op, makeFile(fmt.Sprint("staged/", i), "x"))
	}
	r.in(op, mv("staged", "final"))
	r.must(op.End())
	for b.Loop() {
		for _, c := range sure(r.Changes(op.ID())) {
			readAll(sure(r.After(c)))
		}
	}
}

// BenchmarkLargeStore opens the store anew for each query. GUARDIAN_TEST_STORE names a folder in which to keep it between runs.
func BenchmarkLargeStore(b *testing.B) {
	top := os.Getenv("GUARDIAN_TEST_STORE")
	if top == "" {
		top = b.TempDir()
	}
	r := rigIn(b, top)
	for i := sure(r.Usage()).Operations; i < trashtest.Size(b, "GUARDIAN_TEST_OPERATIONS", 20_000); i++ {
		r.removeAll(r.putMany(fmt.Sprint("src/", i%200), 50))
	}
	next := 0
	for name, query := range map[string]func(){
		"log":     func() { sure(r.Operations(OpQuery{Limit: 20})) },
		"list":    func() { sure(r.Items(ItemQuery{Limit: 50})) },
		"session": func() { sure(r.Operations(OpQuery{IDs: []string{"a2aaaaaa"}, All: true})) },
		"earlier": func() { sure(r.Earlier("src/7/0/file-7", time.Time{})) },
		"status":  func() { sure(r.Usage()) },
		"restore": func() {
			next++
			sure(r.Restore(r.Context(), sure(r.Newest(fmt.Sprint("src/", next%200, "/0/file-7"))).ID, RestoreOptions{To: journal.NewID()}))
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				r.reopen()
				runtime.GC()
				b.StartTimer()
				query()
			}
		})
	}
}

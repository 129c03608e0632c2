//go:build linux

package trash

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// These tests put a second process, played by a second Store, at a chosen step of the first.

// once runs fn the first time that a step is reached.
func once(t *testing.T, step string, fn func()) {
	var reached atomic.Bool
	failAt(t, func(name string) error {
		if name == step && !reached.Swap(true) {
			fn()
		}
		return nil
	})
	t.Cleanup(func() { equal(t, step+" was reached", reached.Load(), true) })
}

// meanwhile starts fn and returns when that has finished or waits for a file's lock.
func meanwhile(t *testing.T, fn func() error) (wait func()) {
	done := make(chan error, 1)
	go func() { done <- fn() }()
	waiting := regexp.MustCompile(fmt.Sprintf(`-> FLOCK +ADVISORY +WRITE +%d `, os.Getpid()))
	for len(done) == 0 && !waiting.Match(sure(os.ReadFile("/proc/locks"))) {
		time.Sleep(time.Millisecond)
	}
	return func() {
		if err := <-done; err != nil {
			t.Fatal(err)
		}
	}
}

func writeFile(s *Store, path, text string) error {
	op := s.Begin(Info{})
	_, err := op.WriteFile(Precious, path, text)
	return errors.Join(err, op.End())
}

func (r *rig) second() *Store {
	s := sure(Open(r.source, r.folders()))
	r.Cleanup(func() { _ = s.Close() })
	return s
}

func TestAProcessThatCreatesTheStoreLateSharesItsLocks(t *testing.T) {
	r := newRig(t)
	r.noExchange.Store(true)
	r.put("f", "old")
	var wait func()
	once(t, "change", func() { // The old file is kept, and about to be renamed over.
		r.must(initialise(r.Dir(), r.source))
		late := r.second()
		late.noExchange.Store(true)
		wait = meanwhile(t, func() error { return writeFile(late, "f", "second") })
	})
	r.must(writeFile(r.Store, "f", "first"))
	wait()
	r.has("f", "second")
	r.keeps("f", "first", "old")
}

func TestCreatingAStoreAgainReplacesNoFile(t *testing.T) {
	r := newRig(t)
	inodes := func() (all []uint64) {
		for _, name := range sure(r.root.Names(".")) {
			all = append(all, sure(r.root.Lstat(name)).Ino)
		}
		return all
	}
	r.must(r.root.SetLine("format", "guardian-store 3"))
	before := inodes()
	r.must(initialise(r.Dir(), r.source))
	equal(t, "inodes", fmt.Sprint(inodes()), fmt.Sprint(before))
	_, err := readFormat(r.root, r.Dir())
	r.fails(err, ErrNewerFormat)
}

func TestProcessesWithDifferentSettingsCreateOneStore(t *testing.T) {
	source, data := t.TempDir(), t.TempDir()
	var other *Store
	var wait func()
	once(t, "create", func() {
		wait = meanwhile(t, func() (err error) {
			other, err = Open(source, Folders{Data: data})
			return err
		})
	})
	s := sure(Open(source, Folders{Data: data, Trash: t.TempDir()}))
	wait()
	sure(0, errors.Join(s.Close(), other.Close()))
	equal(t, "the second's store", other.Dir(), s.Dir())
}

func TestAStoreWhoseCreationNeverReachedTheDiskIsUsed(t *testing.T) {
	for _, left := range []string{"", "\x00\x00\x00"} {
		r := newRig(t)
		r.put("f", "kept")
		r.run(rm("f"))
		for _, name := range []string{"format", "source"} {
			r.must(os.WriteFile(filepath.Join(r.Dir(), name), []byte(left), 0o600))
		}
		r.reopen()
		r.keeps("f", "kept")
		equal(t, "stores", r.listed(), r.source+" in "+r.Dir())
	}
}

func TestAFileMadeAnewDuringARenameOverItsPathIsNotLost(t *testing.T) {
	r := newRig(t)
	r.put("f", "old")
	r.noExchange.Store(true)
	other := r.second()
	var wait func()
	once(t, "change", func() {
		sure(other.Begin(Info{}).RemoveTree(Precious, "f"))
		wait = meanwhile(t, func() error { return writeFile(other, "f", "second") })
	})
	r.must(writeFile(r.Store, "f", "first"))
	wait()
	all := append(r.versions("f"), string(sure(os.ReadFile(r.abs("f")))))
	equal(t, "both are there", slices.Contains(all, "first") && slices.Contains(all, "second"), true)
}

func TestAnOperationThatStartsAndEndsDuringAReadIsNotDamaged(t *testing.T) {
	r := newRig(t)
	r.put("f", "kept")
	other := r.second()
	op := other.Begin(Info{})
	r.must(op.locked(op.start))
	once(t, "read", func() {
		sure(op.RemoveTree(Precious, "f"))
		r.must(other.Close())
	})
	equal(t, "damaged", sure(r.Operations(OpQuery{}))[0].Damaged, false)
	equal(t, "what is held", sure(r.Usage()).Precious, Tally{Files: 1, Bytes: 4})
}

func TestWritersOfOnePathKeepEachOthersVersions(t *testing.T) {
	r := newRig(t)
	var group sync.WaitGroup
	for writer := range 6 {
		s := sure(Open(r.source, r.folders()))
		group.Go(func() {
			for i := range 10 {
				if _, err := s.Begin(Info{}).WriteFile(Precious, "d/f", fmt.Sprint(writer, i)); err != nil {
					t.Error(err)
				}
			}
			sure(0, s.Close())
		})
	}
	group.Wait()
	all := append(r.versions("d/f"), string(sure(os.ReadFile(r.abs("d/f")))))
	equal(t, "versions", len(slices.Compact(slices.Sorted(slices.Values(all)))), 60)
}

//go:build linux

package trash

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/trashtest"
)

// saves are the ways in which programs write a file anew.
var saves = map[string]func(path, text string) []act{
	"in place": overwrite,
	"by rename": func(path, text string) []act {
		return slices.Concat(makeFile(path+".tmp", text), mv(path+".tmp", path))
	},
	"by backup": func(path, text string) []act {
		return slices.Concat(mv(path, path+"~"), makeFile(path, text), rm(path+"~"))
	},
}

// later is run once the filesystem's clock has moved on, as it has between two commands.
func (r *rig) later(actions ...[]act) string {
	r.Helper()
	time.Sleep(5 * time.Millisecond)
	return r.run(actions...)
}

func (r *rig) refuses(o UndoOptions, want string) {
	r.Helper()
	before := r.tree()
	_, err := r.Undo(r.Context(), o)
	refusal, _ := errors.AsType[*ConflictError](err)
	if refusal == nil || fmt.Sprint(refusal.Conflicts) != want {
		r.Fatalf("got %#v, want the conflicts %s", err, want)
	}
	r.isTree(before)
}

func TestUndoMergesAroundOthersEdits(t *testing.T) {
	for ours, ourSave := range saves {
		for theirs, theirSave := range saves {
			t.Run(ours+" and "+theirs, func(t *testing.T) {
				r := newRig(t)
				r.put("f", "a\n-\nb\n-\nc\n-\nd\n")
				first := r.later(ourSave("f", "A\n-\nb\n-\nc\n-\nd\n"))
				r.later(theirSave("f", "A\n-\nB\n-\nc\n-\nd\n"))
				second := r.later(ourSave("f", "A\n-\nB\n-\nC\n-\nd\n"))
				r.later(theirSave("f", "A\n-\nB\n-\nC\n-\nD\n"), chmod("f", 0o755))
				before := r.tree()
				undone := r.undo(UndoOptions{Op: first, Also: []string{second}})
				r.has("f", "a\n-\nB\n-\nc\n-\nD\n")
				equal(t, "mode", r.stat("f").Mode&0o777, 0o755)
				equal(t, "says so", slices.Contains(undone.Steps, Step{Kind: StepMerge, Path: "f"}), true)
				r.undo(UndoOptions{Op: undone.Op})
				r.isTree(before)
			})
		}
	}
}

func TestUndoFollowsARenameToMerge(t *testing.T) {
	for name, save := range saves {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.put("src/f", "a\n-\nb\n", "g", "1\n-\n2\n")
			id := r.later(save("src/f", "A\n-\nb\n"), mv("g", "h"), save("h", "one\n-\n2\n"))
			r.later(mv("src/f", "src/moved"), save("src/moved", "A\n-\nB\n"), save("h", "one\n-\ntwo\n"))
			r.undo(UndoOptions{Op: id})
			r.has("src/moved", "a\n-\nB\n")
			r.has("g", "1\n-\ntwo\n")
			r.lacks("src/f")
			r.lacks("h")
		})
	}
}

func TestUndoRefusesWhatItCannotMerge(t *testing.T) {
	sed := saves["by rename"]
	for want, c := range map[string]struct{ first, others, second []act }{
		"[{d/f has changed since, on the same lines}]":                   {sed("d/f", "A\n-\nb\n"), overwrite("d/f", "mine\n-\nb\n"), nil},
		"[{d/f has changed since, and is binary or too large to merge}]": {sed("d/f", "A\n-\nb\n"), overwrite("d/f", "A\n-\n\x00\n"), nil},
		"[{new has changed since}]":                                      {makeFile("new", "a\n-\n"), overwrite("new", "a\n-\nmine\n"), overwrite("new", "A\n-\nmine\n")},
		"[{new has since been moved to mine}]":                           {makeFile("new", "a\n"), mv("new", "mine"), nil},
		"[{g has changed since}]":                                        {mv("d/f", "g"), slices.Concat(rm("g"), makeFile("g", "another\n")), nil},
		"[{.git/config has changed since}]":                              {overwrite(".git/config", "A\n-\nb\n"), overwrite(".git/config", "A\n-\nB\n"), nil},

		"[{d/f has since been deleted or moved} {d has since been deleted or moved}]": {sed("d/f", "A\n"), rm("d/f", "d"), nil},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.put("d/f", "a\n-\nb\n", ".git/config", "a\n-\nb\n", "other", "x")
			first := r.later(c.first)
			r.later(c.others)
			r.refuses(UndoOptions{Op: first, Also: []string{r.later(c.second, rm("other"))}}, want)
		})
	}
}

func TestUndoOfSomePathsLeavesTheRestForLater(t *testing.T) {
	r := newRig(t)
	r.put("a", "a", "b", "b", "lib/x", "x", "lib/y", "y")
	before := r.tree().Timeless()
	id := r.run(makeFile("tmp", "A"), mv("tmp", "a"), makeFile("tmp", "B"), mv("tmp", "b"), rm("lib/x", "lib/y", "lib"))
	state := func() string { op := sure(r.Operation(id)); return fmt.Sprint(op.PartlyUndone, op.UndoneBy != "") }

	first := r.undo(UndoOptions{Op: id, Paths: []string{"a", "lib/x"}})
	r.has("a", "a")
	r.has("b", "B")
	r.has("lib/x", "x")
	r.lacks("lib/y")
	equal(t, "after a part", state(), "true false")
	_, err := r.Undo(r.Context(), UndoOptions{Op: id, Paths: []string{"a"}})
	r.fails(err, ErrNothingToUndo)

	r.undo(UndoOptions{Op: id})
	equal(t, "differences", before.Diff(r.tree().Timeless()), "")
	equal(t, "after the rest", state(), "false true")

	r.undo(UndoOptions{Op: first.Op, Paths: []string{"a"}})
	r.has("a", "A")
	r.has("b", "b")
}

// Two sessions and a person each own every third block of lines in shared files, and some files alone.
func TestUndoOfOneSessionLeavesTheOthersWorkWhole(t *testing.T) {
	first := trashtest.Size(t, "GUARDIAN_TEST_SEED", 1)
	for seed := first; seed < first+trashtest.Size(t, "GUARDIAN_TEST_SEEDS", 6); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newSharedWork(newRig(t), rand.New(rand.NewPCG(uint64(seed), 15)))
			for step := range 36 {
				w.act(step)
			}
			before := w.tree()
			redo := w.undoWorker(0)
			w.undo(UndoOptions{Op: redo})
			equal(t, "differences after the redo", before.Timeless().Diff(w.tree().Timeless()), "")
			w.undoWorker(0)
		})
	}
}

const sharedWorkers, sharedBlocks = 3, 6

type sharedWork struct {
	*rig
	random *rand.Rand
	shared map[string][]string // each file's blocks
	own    [sharedWorkers]map[string]string
	ops    [sharedWorkers][]string
}

func newSharedWork(r *rig, random *rand.Rand) *sharedWork {
	w := &sharedWork{rig: r, random: random, shared: map[string][]string{}}
	for _, path := range []string{"shared/0", "shared/1"} {
		w.shared[path] = make([]string, sharedBlocks)
		r.put(path, w.text(path, -1))
	}
	for worker := range w.own {
		w.own[worker] = map[string]string{fmt.Sprint("own/", worker, "-0"): "original"}
		r.put(fmt.Sprint("own/", worker, "-0"), "original")
	}
	return w
}

// text is a shared file without the lines of one worker, or of none for -1.
func (w *sharedWork) text(path string, without int) string {
	var b strings.Builder
	for i, block := range w.shared[path] {
		if i%sharedWorkers == without {
			block = ""
		}
		fmt.Fprintf(&b, "begin %d\n%send %d\n", i, block, i)
	}
	return b.String()
}

func (w *sharedWork) act(step int) {
	worker := step % sharedWorkers
	if step >= sharedWorkers {
		worker = w.random.IntN(sharedWorkers)
	}
	save := saves[[]string{"in place", "by rename", "by backup"}[w.random.IntN(3)]]
	files, text := w.own[worker], fmt.Sprintln("step", step)
	path, other := fmt.Sprint("own/", worker, "-", w.random.IntN(3)), fmt.Sprint("own/", worker, "-", 3+w.random.IntN(2))
	var actions []act
	switch choice := w.random.IntN(6); {
	case choice < 3:
		path, block := fmt.Sprint("shared/", w.random.IntN(2)), worker+sharedWorkers*w.random.IntN(sharedBlocks/sharedWorkers)
		w.shared[path][block] = strings.Repeat(text, 1+w.random.IntN(2))
		actions = save(path, w.text(path, -1))
	case files[path] == "":
		actions, files[path] = makeFile(path, text), text
	case choice == 3:
		actions, files[path] = save(path, text), text
	case choice == 4:
		actions, files[other], files[path] = mv(path, other), files[path], ""
	default:
		actions, files[path] = rm(path), ""
	}
	w.ops[worker] = append(w.ops[worker], w.later(actions))
}

func (w *sharedWork) undoWorker(undone int) (undoID string) {
	undoID = w.undo(UndoOptions{Op: w.ops[undone][0], Also: w.ops[undone][1:]}).Op
	count := 0
	for worker, files := range w.own {
		if worker == undone {
			files = map[string]string{fmt.Sprint("own/", worker, "-0"): "original"}
		}
		for path, text := range files {
			if text != "" {
				w.has(path, text)
				count++
			}
		}
	}
	equal(w, "files of their own", len(sure(os.ReadDir(w.abs("own")))), count)
	equal(w, "shared files", len(sure(os.ReadDir(w.abs("shared")))), len(w.shared))
	for path := range w.shared {
		w.has(path, w.text(path, undone))
	}
	return undoID
}

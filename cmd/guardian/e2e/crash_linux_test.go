package e2e

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// crashWork destroys something in each way. It stops at the first failure, as once the daemon is gone.
const crashWork = `set -e
	for i in 0 1 2 3 4 5; do
		rm files/0$i
		echo new > files/1$i
		mv files/2$i files/3$i
		printf x | dd of=files/4$i conv=notrunc status=none
		echo more >> files/5$i
		printf x | dd of=db bs=4096 seek=$i conv=notrunc status=none
		sed -i s/^/x/ files/6$i
		chmod 600 files/7$i
	done
	mv files moved; rm -r node_modules tree`

func crashStore(t *testing.T, r *rig.Rig, source string) *trash.Store {
	t.Helper()
	store, err := trash.Find(source, trash.Folders{Data: r.Path(".local/share/guardian")})
	mustSucceed(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// crashLostNothing requires each file of a tree, but for dependencies, to be in the source or restorable.
func crashLostNothing(t *testing.T, store *trash.Store, tree trashtest.Tree) {
	t.Helper()
	there := map[string]bool{}
	for _, entry := range trashtest.Read(t, store.Source()) {
		there[entry.Content] = true
	}
	items, err := store.Items(trash.ItemQuery{Path: ".", All: true})
	mustSucceed(t, err)
	for _, item := range items {
		content, err := store.Reader().Content(item.ID)
		mustSucceed(t, err)
		data, err := io.ReadAll(content)
		mustSucceed(t, errors.Join(err, content.Close()))
		there[trashtest.Sum(data)] = true
	}
	for path, entry := range tree {
		if entry.Mode&fs.ModeType == 0 && !there[entry.Content] && !strings.HasPrefix(path, "node_modules/") {
			t.Fatalf("%s is lost", path)
		}
	}
}

// GUARDIAN_TEST_KILLS sets the number of trials, and GUARDIAN_TEST_SEED the first seed.
func TestKillingTheDaemonLosesNoFileAndNoRecord(t *testing.T) {
	t.Parallel()
	first := trashtest.Size(t, "GUARDIAN_TEST_SEED", 0)
	for seed := first; seed < first+trashtest.Size(t, "GUARDIAN_TEST_KILLS", 6); seed++ {
		during := []string{"work", "hold", "undo", "work", "restore", "purge"}[seed%6]
		t.Run(fmt.Sprint(seed, " ", during), func(t *testing.T) { crashTrial(t, during, rand.New(rand.NewPCG(uint64(seed), 2))) })
	}
}

func crashTrial(t *testing.T, during string, random *rand.Rand) {
	files := rig.Numbered("tree/%d", 60)
	for i := range 48 {
		files[fmt.Sprintf("files/%d%d", i/6, i%6)] = fmt.Sprint("file ", i)
		files[fmt.Sprint("node_modules/", i)] = "dependency"
	}
	files["db"] = string(trashtest.Bytes(random, 1<<20+5000))
	limit := map[bool]string{true: "20", false: "1000"}[during == "hold"]
	r, m := mountWith(t, files, "--max-files", limit, "--hold-timeout", "20ms", "--confirm-by", "anyone")
	start, began := trashtest.Read(t, m.Source), time.Now()

	// The kill comes once the journals have grown by a random amount, so that it falls inside the work on any machine.
	command, growth := crashWork, 14_000
	if during == "hold" {
		command, growth = "rm -r tree", 8_000
	} else if during != "work" {
		r.Sh(crashWork).OK()
		command = map[string]string{"undo": "guardian undo", "restore": "guardian trash restore tree", "purge": "guardian trash purge --disposable --yes"}[during]
		growth = map[string]int{"undo": 45_000, "restore": 14_000, "purge": 48}[during]
	}
	progress := func() int { return crashProgress(r, during) }
	target := progress() + 1 + random.IntN(growth)
	running := r.StartSh(command)
	for running.Running() && progress() < target {
		time.Sleep(50 * time.Microsecond)
	}
	if !running.Running() && during != "hold" {
		running.Wait().OK()
	}
	t.Log("interrupted:", running.Running())
	m.Kill()
	// A client that finds the daemon gone may go on alone.
	running.Signal(syscall.SIGKILL)
	running.Wait()

	store := crashStore(t, r, m.Source)
	crashLostNothing(t, store, start)
	if _, err := store.Undo(t.Context(), trash.UndoOptions{Since: began}); !errors.Is(err, trash.ErrNothingToUndo) {
		mustSucceed(t, err)
	}
	end := trashtest.Read(t, m.Source)
	for path := range start {
		if during == "purge" && strings.HasPrefix(path, "node_modules/") {
			end[path] = start[path]
		}
	}
	undoSameTree(t, "undoing all", start, end)
}

// crashProgress grows as a command goes on.
func crashProgress(r *rig.Rig, during string) (progress int) {
	ops := r.Path(".local/share/guardian/stores/*/ops/*")
	if during == "purge" {
		left, _ := filepath.Glob(ops + "/files/node_modules/*")
		return -len(left)
	}
	journals, _ := filepath.Glob(ops + "/journal")
	for _, journal := range journals {
		if info, err := os.Stat(journal); err == nil {
			progress += int(info.Size())
		}
	}
	return progress
}

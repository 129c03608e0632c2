package e2e

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

const undoActorVariable = "GUARDIAN_TEST_ACT_IN"

// As an actor, the test binary makes the changes on its standard input, and prints which of them worked.
func init() {
	root := os.Getenv(undoActorVariable)
	if root == "" {
		return
	}
	var actions []trashtest.Action
	if err := gob.NewDecoder(os.Stdin).Decode(&actions); err != nil {
		panic(err)
	}
	for _, a := range actions {
		fmt.Println(a.Apply(root) == nil)
	}
	os.Exit(0)
}

// undoAct makes changes in a process group of their own, so that they are one operation.
func undoAct(t *testing.T, root, name string, actions []trashtest.Action) string {
	t.Helper()
	var input bytes.Buffer
	mustSucceed(t, gob.NewEncoder(&input).Encode(actions))
	actor := exec.CommandContext(t.Context(), os.Args[0], name)
	actor.Env, actor.Stdin, actor.SysProcAttr = []string{undoActorVariable + "=" + root}, &input, &syscall.SysProcAttr{Setsid: true}
	out, err := actor.Output()
	mustSucceed(t, err)
	return string(out)
}

func undoSameTree(t *testing.T, what string, want, got trashtest.Tree) {
	t.Helper()
	if diff := want.Diff(got); diff != "" {
		t.Fatalf("%s:\n%s", what, diff)
	}
}

// GUARDIAN_TEST_CALLS sets how many random calls are made in all, and GUARDIAN_TEST_SEED the first seed.
func TestUndoOnAMountGivesEveryEarlierTree(t *testing.T) {
	t.Parallel()
	seed, calls := trashtest.Size(t, "GUARDIAN_TEST_SEED", 1), trashtest.Size(t, "GUARDIAN_TEST_CALLS", 300)
	for done := 0; done < calls && !t.Failed(); seed++ {
		before := done
		t.Run(fmt.Sprint(seed), func(t *testing.T) { done += undoRandomCommands(t, rand.New(rand.NewPCG(uint64(seed), 1))) })
		if done == before {
			break
		}
	}
}

func undoRandomCommands(t *testing.T, random *rand.Rand) (calls int) {
	r, m := mountWith(t, nil, "--max-files", "1000000")
	plain := r.Dir("plain")
	trees := []trashtest.Tree{trashtest.Read(t, m.Point)}
	for i := range 20 {
		var actions []trashtest.Action
		var want strings.Builder
		for range 1 + random.IntN(24) {
			for _, a := range trashtest.Random(random, plain) {
				err := a.Apply(plain)
				t.Log(i, a, err == nil)
				fmt.Fprintln(&want, err == nil)
				if actions = append(actions, a); err != nil {
					break
				}
			}
		}
		if got := undoAct(t, m.Point, fmt.Sprintf("command-%d.", i), actions); got != want.String() {
			t.Fatalf("command %d: the calls gave %q, and on a plain folder %q", i, got, &want)
		}
		calls, trees = calls+len(actions), append(trees, trashtest.Read(t, m.Point))
		undoSameTree(t, fmt.Sprint("the plain folder after command ", i), trashtest.Read(t, plain).Timeless(), trees[i+1].Timeless())
	}
	var ops []struct{ ID, Command string }
	r.Guardian("log", "--all", "--json").OK().JSON(&ops)
	for i, tree := range slices.Backward(trees[:len(trees)-1]) {
		for _, op := range ops {
			if strings.Contains(op.Command, fmt.Sprintf("command-%d.", i)) {
				if result := r.Guardian("undo", op.ID); !strings.Contains(result.Output(), "nothing to undo") {
					result.OK()
				}
			}
		}
		undoSameTree(t, fmt.Sprint("undoing command ", i), tree, trashtest.Read(t, m.Point))
	}
	undoSameTree(t, "the source", trees[0], trashtest.Read(t, m.Source))
	return calls
}

func TestUndoWithEightProcessesAtOnce(t *testing.T) {
	t.Parallel()
	r, _ := mountWith(t, map[string]string{"shared/": "", "node_modules/": ""}, "--max-files", "1000000", "--confirm-by", "anyone")
	const script = `set -e
		for i in $(seq $2); do
			f=shared/$1-$i
			echo "$f first" > $f; echo "$f second" > $f; rm $f
			echo x > node_modules/$1; rm node_modules/$1
			guardian trash restore $f
			test "$(cat $f)" = "$f second"
			guardian trash purge --disposable --yes
			echo "$f third" > $f.new; mv $f.new $f
		done`
	rounds := trashtest.Size(t, "GUARDIAN_TEST_ROUNDS", 4)
	var workers []*rig.Process
	want := trashtest.Tree{}
	for worker := range 8 {
		workers = append(workers, r.StartSh(script, fmt.Sprint(worker), fmt.Sprint(rounds)))
		for i := range rounds {
			for _, version := range []string{"first", "second", "third"} {
				text := fmt.Sprintf("shared/%d-%d %s\n", worker, i+1, version)
				want[text] = trashtest.Entry{Content: trashtest.Sum([]byte(text))}
			}
		}
	}
	for _, worker := range workers {
		worker.Wait().OK()
	}
	crashLostNothing(t, crashStore(t, r, r.Path("work")), want)
}

func TestUndoOnAFullDisk(t *testing.T) {
	t.Parallel()
	disk := trashtest.Disk(t, 24<<20, "mkfs.ext4 -q -m 0")
	r := rig.New(t)
	big := strings.Repeat("x", 2<<20)
	r.Write(disk, map[string]string{"work/node_modules/big": big + big, "work/first": big, "work/second": big})
	m := r.Mount(disk+"/work", r.Path("guarded"), "--confirm-by", "anyone")
	r = r.In(m.Point)
	r.Sh("rm -r node_modules").OK()
	// A running daemon could drop that folder early, and the filler would take its room.
	mustSucceed(t, unix.Kill(m.Daemon.PID, unix.SIGSTOP))
	trashtest.Fill(t, disk)
	mustSucceed(t, unix.Kill(m.Daemon.PID, unix.SIGCONT))
	r.Sh(": > first").OK()
	trashtest.Fill(t, disk)
	r.Sh(": > second").Fails("No space left")
	if r.Read(m.Point, "second") != big {
		t.Fatal("the file was damaged")
	}
	trashtest.Fill(t, disk)
	r.Sh("rm second").OK()
	r.Guardian("undo").OK()
	if r.Read(m.Point, "second") != big {
		t.Fatal("the file did not come back")
	}
	m.Unmount()
}

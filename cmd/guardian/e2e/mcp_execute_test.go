//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/proc"
)

// mcpTree starts a child, one in a group of its own, one that has detached itself
// and one that ignores SIGTERM. Each adds its pid to the file pids.
const mcpTree = `note='echo $$ >> pids; exec sleep 300'
sh -c "$note" &
(set -m; env -i PATH="$PATH" sh -c "$note" &)
python3 -c 'import os,sys; os.fork() or (os.setsid(), os.execvp("sh", ["sh", "-c", sys.argv[1]]))' "$note"
sh -c "trap '' TERM; $note" &
wait`

// mcpAwaitTree returns the processes of mcpTree once all run.
func mcpAwaitTree(r *rig.Rig, dir string) (tree []proc.ID) {
	r.T.Helper()
	var pids []string
	r.Eventually("the processes start", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pids"))
		pids = strings.Fields(string(text))
		return len(pids) == 4
	})
	for _, text := range pids {
		pid, _ := strconv.Atoi(text)
		p, err := proc.Lookup(pid)
		if err != nil {
			r.T.Fatal(err)
		}
		tree = append(tree, p.ID)
	}
	return tree
}

func mcpAnyAlive(tree []proc.ID) bool { return slices.ContainsFunc(tree, proc.ID.Alive) }

func TestMCPExecute(t *testing.T) {
	mcpEachGeneration(t, func(t *testing.T, version string) {
		r, dir := mcpProject(t, map[string]string{"a.txt": "a", "b.txt": "b", "sub/": ""})
		c, before := mcpStart(r, mcpSetup{version: version}), rig.Snapshot(t, dir)
		c.call("safe_execute", mcpObject{"command": "basename $PWD; echo oops >&2; cat", "cwd": "sub"}).ok("sub", "oops", "Exit status 0")
		if result := c.call("safe_execute", mcpObject{"command": "echo partial; exit 3"}).fails("Exit status 3", "partial"); result.get("exitCode") != 3.0 {
			t.Errorf("got %v", result.StructuredContent)
		}

		result := c.call("safe_execute", mcpObject{"command": "rm a.txt; echo new > b.txt; echo made > c.txt"}).ok("deleted 1", "changed 1", "created 1")
		c.call("undo_operation", mcpObject{"id": result.get("changes", 0, "id")}).ok()
		before.Equal(t, rig.Snapshot(t, dir))

		// Harmless if it did run: there is no repository.
		const blocked = "touch ran; git push --force origin main"
		c.call("check_command", mcpObject{"command": blocked}).ok(`"verdict":"block"`)
		lax := mcpStart(r, mcpSetup{version: version, flags: "--confirm-by anyone"})
		lax.call("safe_execute", mcpObject{"command": blocked, "confirm": true}).fails(mcpBlocked, "Instead:")
		before.Equal(t, rig.Snapshot(t, dir))
	})
}

func TestMCPExecuteAsksFirst(t *testing.T) {
	mcpEachGeneration(t, func(t *testing.T, version string) {
		r, dir := mcpProject(t, nil)
		r.Configure("[[rule]]\nid = \"test\"\ncommand = \"tee\"\nverdict = \"confirm\"\nreason = \"It deploys.\"\n")
		c := mcpStart(r, mcpSetup{version: version, answer: mcpAccept})
		c.call("safe_execute", mcpObject{"command": "echo run | tee -a runs"}).fails(mcpConfirm, "It deploys.")
		c.call("safe_execute", mcpObject{"command": "echo run | tee -a runs", "confirm": true}).ok()
		if got := r.Read(dir, "runs"); got != "run\n" {
			t.Errorf("it ran as %q", got)
		}
	})
}

func TestMCPExecuteInAMount(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3")
	files := rig.Numbered("many/%d", 5)
	files["a"], files["tidy.py"] = "a", "import os\nos.remove(chr(97))\n"
	r, m := historyMount(t, false, files, "--max-files", "4", "--hold-timeout", "1s")
	c, before := mcpStart(r, mcpSetup{version: mcpModern}), rig.Snapshot(t, m.Point)
	for _, command := range []string{"python3 tidy.py", "set -m; python3 tidy.py; true"} {
		result := c.call("safe_execute", mcpObject{"command": command}).ok("deleted 1")
		c.call("undo_operation", mcpObject{"id": result.get("changes", 0, "id")}).ok()
	}
	c.call("safe_execute", mcpObject{"command": "rm -rf many"}).fails("Exit status 1", "guardian confirm", "timed out")
	before.Equal(t, rig.Snapshot(t, m.Point))
}

func TestMCPOutputIsBoundedAndMasked(t *testing.T) {
	t.Parallel()
	const secret, variable = "Zq8sT3vW9xY2bN5mK7pL", "Hh4Jj6Kk8Ll1Mm3Nn5"
	r, _ := mcpProject(t, map[string]string{".env": "API_KEY=" + secret + "\n", "app.out": secret + "."})
	c := mcpStart(r.Env("SERVICE_TOKEN="+variable, "COPY="+variable), mcpSetup{version: mcpModern})
	// Repeated, the secret lies across every cut.
	result := c.call("safe_execute", mcpObject{"command": `echo first $COPY; yes "$(cat app.out)" | head -c 3000000; echo; echo last`}).ok("first ***", "left out", "last")
	middle := result.get("stdout").(string)
	middle = middle[:strings.LastIndex(middle, "***")] // head itself splits the last one.
	for i := range len(secret) - 3 {
		if strings.Contains(middle, secret[i:i+4]) {
			t.Fatalf("%q of the secret shows", secret[i:i+4])
		}
	}
	if len(result.text()) > 20_000 {
		t.Errorf("the result has %d bytes", len(result.text()))
	}
}

func TestMCPEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3")
	for _, by := range []string{"time-out", "cancellation", "end of input", "safe_kill"} {
		t.Run(by, func(t *testing.T) {
			t.Parallel()
			r, dir := mcpProject(t, nil)
			bystander := r.Start("sleep", "300")
			c, arguments := mcpStart(r, mcpSetup{version: mcpLegacy}), mcpObject{"command": mcpTree, "background": by == "safe_kill"}
			if by == "time-out" {
				arguments["timeoutSeconds"] = 4
			}
			request, answer := c.begin("tools/call", mcpObject{"name": "safe_execute", "arguments": arguments})
			tree := mcpAwaitTree(r, dir)
			switch by {
			case "time-out":
				result := string(c.await(answer))
				c.mu.Lock()
				defer c.mu.Unlock()
				if !strings.Contains(result, `"timedOut":true`) || mcpAnyAlive(tree) || len(c.progress) < 2 || !slices.IsSorted(c.progress) {
					t.Errorf("got %s, with progress %v", result, c.progress)
				}
			case "cancellation":
				c.send(mcpObject{"method": "notifications/cancelled", "params": mcpObject{"requestId": request}})
			case "end of input":
				c.input.Close()
			case "safe_kill": // by a later server
				c.await(answer)
				c.input.Close()
				c.process.Wait()
				next := mcpStart(r, mcpSetup{version: mcpModern})
				next.call("safe_kill", mcpObject{"id": next.call("list_processes", nil).ok(`"running":true`).get("processes", 0, "id")}).ok("Ended")
				next.call("list_processes", nil).ok(`"running":false`)
			}
			r.Eventually("the tree ends", func() bool { return !mcpAnyAlive(tree) })
			if !bystander.Running() {
				t.Error("another process of the same name was ended")
			}
		})
	}
}

func TestMCPBackgroundOutputAndExit(t *testing.T) {
	t.Parallel()
	r, _ := mcpProject(t, map[string]string{".env": "API_KEY=Zq8sT3vW9xY2bN5mK7pL\n", "app.out": "key Zq8sT3vW9xY2bN5mK7pL"})
	c := mcpStart(r, mcpSetup{version: mcpModern})
	id := c.call("safe_execute", mcpObject{"command": "cat app.out; exit 7", "background": true}).ok().get("id")
	r.Eventually("the command ends", func() bool { return strings.Contains(c.call("list_processes", nil).text(), `"exitCode":7`) })
	c.call("list_processes", nil).ok("key ***")
	c.call("safe_kill", mcpObject{"id": id}).ok("already ended")
}

func TestMCPSparesAReusedPID(t *testing.T) {
	t.Parallel()
	r, _ := mcpProject(t, nil)
	c := mcpStart(r, mcpSetup{version: mcpModern})
	id := c.call("safe_execute", mcpObject{"command": "true", "background": true}).ok().get("id").(string)
	r.Eventually("the command ends", func() bool { return strings.Contains(c.call("list_processes", nil).text(), "exitCode") })

	// Give the record the pid of a later process, as the kernel does in time.
	stranger := r.Sh("sleep 0.05; echo /tmp/guardian-$UID-*/jobs/" + id + ".json").OK()
	path, heir := strings.TrimSpace(stranger.Stdout), r.Start("sleep", "300")
	var record mcpObject
	c.check(json.Unmarshal([]byte(r.Read(path)), &record))
	record["Process"].(mcpObject)["PID"], record["Exit"] = heir.PID, nil
	changed, err := json.Marshal(record)
	c.check(err)
	c.check(os.WriteFile(path, changed, 0o600))

	c.call("list_processes", nil).ok(`"running":false`, strconv.Itoa(heir.PID))
	c.call("safe_kill", mcpObject{"id": id}).ok("left alone")
	if p, err := proc.Lookup(heir.PID); err != nil || !p.Alive() {
		t.Error("the process with the reused pid was ended")
	}
}

func TestMCPMasksLinkedShortenedAndColouredSecretsAndLogins(t *testing.T) {
	t.Parallel()
	const linked, login = "Zq8sT3vW9xY2bN5mK7pL", "Hh4Jj6Kk8Ll1Mm3Nn5"
	r, _ := mcpProject(t, map[string]string{"app.out": linked + " " + login + " " + linked[:14] + " " + linked[:8] + "\x1b[01;31m\x1b[K" + linked[8:16] + "\x1b[m" + linked[16:]})
	r.Sh(`mkdir -p ~/.aws ~/shared; echo aws_secret_access_key=` + login + ` > ~/.aws/credentials
		echo API_KEY=` + linked + ` > ~/shared/values; ln -s ~/shared/values .env`).OK()
	if got := mcpStart(r, mcpSetup{version: mcpModern}).call("safe_execute", mcpObject{"command": "cat app.out"}).ok().get("stdout"); got != "*** *** *** ***" {
		t.Errorf("the output is %q", got)
	}
}

func TestMCPEndsWhatACommandLeftRunning(t *testing.T) {
	t.Parallel()
	r, _ := mcpProject(t, nil)
	c := mcpStart(r, mcpSetup{version: mcpModern})
	id := c.call("safe_execute", mcpObject{"command": "sleep 60 >/dev/null 2>&1 &"}).ok("left processes running").get("id")
	c.call("list_processes", nil).ok(id.(string))
	c.call("safe_kill", mcpObject{"id": id}).ok("Ended")
}

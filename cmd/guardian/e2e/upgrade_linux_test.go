package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/hook"
)

// previousRelease is the commit whose installations must survive an upgrade.
const previousRelease = "1863b1901e1418f5d18678fc58991fba609dc435"

// buildRelease builds commit $1 in the empty folder $2, and moves the binary to $3.
const buildRelease = `set -eo pipefail
git -C ../../.. archive "$1" | tar -x -C "$2"
mkdir -p "${3%/*}"
go -C "$2" build -buildvcs=false -o "$3.$$" ./cmd/guardian
mv "$3.$$" "$3"`

// previousBinary returns the previous release, which it builds from the repository's history once for each user.
func previousBinary(t *testing.T) string {
	t.Helper()
	if ready := os.Getenv("GUARDIAN_TEST_PREVIOUS"); ready != "" {
		return ready
	}
	cache, err := os.UserCacheDir()
	mustSucceed(t, err)
	binary := filepath.Join(cache, "guardian-tests", previousRelease, "guardian")
	if _, err := os.Stat(binary); err == nil {
		return binary
	}
	if output, err := exec.Command("git", "cat-file", "-e", previousRelease).CombinedOutput(); err != nil {
		t.Skipf("needs commit %s, which a shallow clone or a source archive lacks: %v %s", previousRelease, err, output)
	}
	if output, err := exec.Command("bash", "-c", buildRelease, "bash", previousRelease, t.TempDir(), binary).CombinedOutput(); err != nil {
		t.Fatalf("build the previous release: %v\n%s", err, output)
	}
	return binary
}

// hookFiles are where setup registers the hook, below the home folder.
var hookFiles = map[hook.Client]string{hook.Claude: ".claude/settings.json", hook.Gemini: ".gemini/settings.json", hook.Cursor: ".cursor/hooks.json"}

// installation is a home folder with guardian in ~/bin, a mounted project, and a plain one that only the hook guards.
type installation struct {
	*rig.Rig
	mount                    *rig.Mount
	mounted, plain           *rig.Rig
	mountedStart, plainStart rig.Tree
}

func TestUpgradeFromThePreviousRelease(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("builds the previous release")
	}
	rig.Need(t, "git")
	rig.NeedFUSE(t)
	rig.NeedLinux(t, "the previous release, which has no stand-in for a Mac")
	previous := previousBinary(t)
	for name, daemonStays := range map[string]bool{"unmounted first": false, "under the old daemon": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			i := newInstallation(t, previous)
			i.work()
			mountedLog, plainLog := loggedIDs(i.mounted), loggedIDs(i.plain)
			if !daemonStays {
				i.mount.Unmount()
			}

			i.install(rig.Binary(t))
			if daemonStays {
				i.checkOldDaemonGuards()
				i.mount.Unmount()
			}
			i.mount = i.Mount(i.mount.Source, i.mount.Point)
			i.checkMountedHistory(mountedLog)
			i.checkPlainHistory(plainLog)
			i.checkSettingsAndApproval()
			i.checkRegistrations()

			i.plain.Guardian("doctor").OK().Says("guardian setup claude", "config.toml:1")
			i.Guardian("setup").OK().Says("updated")
			i.Guardian("setup").OK().Omits("updated", "added")
			i.plain.Guardian("doctor").OK().Omits("guardian setup")
			i.checkRegistrations()
		})
	}
}

func newInstallation(t *testing.T, binary string) *installation {
	r := rig.New(t)
	i := &installation{Rig: r.Env("PATH=" + r.Dir("bin") + ":" + os.Getenv("PATH"))}
	i.install(binary)
	i.Configure("max_files = 5\nhold_timeout = '5m'\nprotect = ['contract.txt']\n")
	i.Write(i.Home, map[string]string{".claude/settings.json": `{"model": "mine"}`})
	i.Guardian("setup", "claude", "gemini", "cursor", "opencode").OK()

	for _, project := range []string{i.Dir("work"), i.Dir("plain")} {
		i.Write(project, map[string]string{"notes.md": "notes\n", "main.go": "first\n", "contract.txt": "signed\n"})
		i.Write(project, rig.Numbered("src/%d.go", 8))
		i.In(project).Sh(keepCommit).OK()
	}
	i.Write(i.Path("work"), rig.Numbered("reports/%d.txt", 8))
	i.Write(i.Path("work"), map[string]string{"large.db": strings.Repeat("row\n", 2<<20)})
	i.mountedStart, i.plainStart = rig.Snapshot(t, i.Path("work")), rig.Snapshot(t, i.Path("plain"))
	i.mount = i.Mount(i.Path("work"), i.Path("guarded"))
	i.mounted, i.plain = i.In(i.mount.Point), i.In(i.Path("plain"))
	return i
}

// install replaces the binary as a package manager does, by a rename.
func (i *installation) install(binary string) {
	mustSucceed(i.T, rig.CopyProgram(binary, i.Path("bin/new")))
	mustSucceed(i.T, os.Rename(i.Path("bin/new"), i.Path("bin/guardian")))
}

// work fills both stores, and has a person confirm one bulk delete for good.
func (i *installation) work() {
	for _, line := range []string{"rm notes.md", "echo second > main.go", "printf ROW | dd of=large.db bs=1 seek=5000000 conv=notrunc", "mv src lib"} {
		i.mounted.Sh(line).OK()
	}
	i.mounted.Guardian("undo").OK()
	i.answerHold("reports", "confirm", "--always").OK()
	i.agentRuns("rm notes.md")
	i.agentRuns("echo second > main.go")
}

// answerHold deletes a folder of the mount, answers the hold as a person, and returns how the delete ended.
func (i *installation) answerHold(folder string, answer ...string) *rig.Result {
	i.T.Helper()
	rm := i.mounted.Start("rm", "-r", folder)
	var held []historyEntry
	i.Eventually("the hold of "+folder, func() bool {
		held = historyHeld(i.Rig)
		return len(held) > 0
	})
	i.AsPerson().Guardian(append(answer, held[0].ID)...).OK()
	return rm.Wait()
}

// callHook runs the command that stands in a client's settings.
func (i *installation) callHook(client hook.Client, payload string) *rig.Result {
	i.T.Helper()
	registered := regexp.MustCompile(`"command":\s*"([^"]* hook)"`).FindStringSubmatch(i.Read(i.Home, hookFiles[client]))
	if registered == nil {
		i.T.Fatalf("%s has no hook", hookFiles[client])
	}
	return i.AsAgent().Stdin(payload).Sh(registered[1])
}

// agentRuns plays a call in the plain project, with only the two events that the previous release registered.
func (i *installation) agentRuns(line string) {
	i.T.Helper()
	dir := i.Path("plain")
	i.callHook(hook.Claude, hookPayload("PreToolUse", dir, "Bash", hookCommand(line))).OK().Omits("deny")
	i.plain.AsAgent().Sh(line).OK()
	i.callHook(hook.Claude, hookPayload("PostToolUse", dir, "Bash", hookCommand(line))).OK()
}

// loggedIDs returns the ids of a project's operations, oldest first.
func loggedIDs(project *rig.Rig) (ids []string) {
	project.T.Helper()
	for _, op := range slices.Backward(historyList(project, "log")) {
		ids = append(ids, op.ID)
	}
	return ids
}

func wantLogged(project *rig.Rig, earlier []string, count int) {
	project.T.Helper()
	if got := loggedIDs(project); len(earlier) != count || len(got) < count || !slices.Equal(got[:count], earlier) {
		project.T.Fatalf("the log has %q; want it to begin with %d operations, and it had %q", got, count, earlier)
	}
}

// checkOldDaemonGuards covers the time between the upgrade and the next mount.
func (i *installation) checkOldDaemonGuards() {
	i.mounted.Sh("echo x > contract.txt").Fails("Permission denied")
	i.answerHold("src", "deny").Fails()
	i.callHook(hook.Claude, hookPayload("PreToolUse", i.mount.Point, "Bash", hookCommand("rm -rf src/0.go"))).OK().Omits("deny")
	i.mounted.Guardian("undo").Fails("unmount it and mount it again")
	i.Guardian("status").OK().Says("unmount it and mount it again")
	i.checkRegistrations()
}

func (i *installation) checkMountedHistory(ids []string) {
	wantLogged(i.mounted, ids, 6)
	overwrite, ranges, rename, undo, bulkDelete := ids[1], ids[2], ids[3], ids[4], ids[5]
	i.mounted.Guardian("diff", overwrite).OK().Says("-first\n+second\n")
	i.mounted.Guardian("trash", "restore", "notes.md").OK()
	i.mounted.Guardian("undo", undo).OK()
	shellSays(i.mounted, "cat lib/0.go", "content 0")
	i.mounted.Guardian("undo", overwrite, ranges, rename, bulkDelete).OK()
	i.mountedStart.Equal(i.T, rig.Snapshot(i.T, i.mount.Source))
}

func (i *installation) checkPlainHistory(ids []string) {
	wantLogged(i.plain, ids, 2)
	i.plain.Guardian("diff", ids[1]).OK().Says("-first\n+second\n")
	i.plain.Guardian("trash", "restore", "notes.md").OK()
	i.plain.Guardian("undo", ids[1]).OK()
	i.plainStart.Equal(i.T, rig.Snapshot(i.T, i.Path("plain")))
}

func (i *installation) checkSettingsAndApproval() {
	i.mounted.Sh("echo x > contract.txt").Fails("Permission denied")
	i.answerHold("src", "deny").Fails()
	i.mounted.Run("rm", "-r", "reports").OK()
	i.mounted.Guardian("undo").OK()
	i.mountedStart.Equal(i.T, rig.Snapshot(i.T, i.mount.Source))
}

// checkRegistrations proves that each agent's hook denies, that Claude Code's takes checkpoints, and that its MCP server answers.
func (i *installation) checkRegistrations() {
	for client := range hookFiles {
		got := i.callHook(client, hook.Sample(client, i.Path("plain"), "git push --force"))
		if !(hook.Reply{Status: got.Status, Stdout: got.Stdout, Stderr: got.Stderr}).Denies(client) {
			i.T.Errorf("the hook of %s answers %v", client, got)
		}
	}
	shellSays(i.Rig, "grep -c mine .claude/settings.json", "1")

	before := rig.Snapshot(i.T, i.Path("plain"))
	i.agentRuns("grep -rl content src | xargs sed -i s/content/lost/")
	i.plain.Guardian("undo").OK().Says("src/7.go")
	before.Equal(i.T, rig.Snapshot(i.T, i.Path("plain")))

	var settings struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	mustSucceed(i.T, json.Unmarshal([]byte(i.Read(i.Home, ".claude.json")), &settings))
	server := settings.MCPServers["guardian"]
	launch := fmt.Sprintf(`exec %s %s <"$1" >"$2" # in place of %%s`, server.Command, strings.Join(server.Args, " "))
	mcpStart(i.plain, mcpSetup{version: mcpModern, launch: launch}).call("list_trash", mcpObject{}).ok("src/7.go")
}

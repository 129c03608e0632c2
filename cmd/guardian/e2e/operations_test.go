//go:build unix

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func operationsMount(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t)
	r.Write(r.Dir("work"), map[string]string{"a": "2\n1\n", "b": "b", "c": "c", "d": "d", "e": "e"})
	return r.In(r.Mount(r.Path("work"), r.Path("guarded")).Point)
}

type operationsEntry struct{ Command, Agent, Dir string }

func operationsLog(r *rig.Rig) (log []operationsEntry, commands []string) {
	r.Guardian("log", "--json").OK().JSON(&log)
	for _, entry := range slices.Backward(log) {
		commands = append(commands, entry.Command)
	}
	return log, commands
}

func TestOperationsReadAsTheyWereGiven(t *testing.T) {
	r := operationsMount(t)
	r.Write(r.Home, map[string]string{"tidy.sh": "rm d\nsort a > e\ntrue\n"})
	r.Sh("for f in b c; do rm $f; done").OK()
	r.Run("bash", "../tidy.sh").OK()
	r.AsAgent().Sh(`source /dev/null && eval 'API_TOKEN=abcdefgh12345678 touch "x y"' < /dev/null && pwd -P >| /dev/null`).OK()
	log, got := operationsLog(r)
	want := []string{"for f in b c; do rm $f; done", "bash ../tidy.sh: rm d; sort a > e", `API_TOKEN=*** touch "x y"`}
	if !slices.Equal(got, want) || log[0].Agent != "claude" || log[1].Agent != "" {
		t.Errorf("got %q", log)
	}
	// macOS may not tell a folder while that is being changed.
	if dir := log[0].Dir; dir != r.Path("guarded") && (dir != "" || !rig.LikeMac) {
		t.Errorf("the folder is %q", dir)
	}
}

func TestOperationsToolCallWithJobControlIsOne(t *testing.T) {
	r := operationsMount(t)
	const command = "for f in b c; do rm $f; done; (timeout 9 mv d moved; true) | cat"
	r.AsAgent().Sh(`set -m && eval '` + command + `' < /dev/null && pwd -P >| /dev/null`).OK()
	if _, got := operationsLog(r); !slices.Equal(got, []string{command}) {
		t.Errorf("got %q", got)
	}
	r.Guardian("undo").OK()
	r.Sh("test -e b && test -e c && test -e d && test ! -e moved").OK()
}

func TestOperationsTypedInATerminal(t *testing.T) {
	r := operationsMount(t)
	r.AsPerson().Stdin("echo new > b\nsort a > c\nrm d\n(sleep 0.2; echo e) | xargs rm\nexit\n").Run("bash", "--norc", "-i").OK()
	_, got := operationsLog(r)
	if len(got) != 4 || !strings.HasSuffix(got[0], "> b") || got[1] != "sort a > c" || got[2] != "rm d" || !strings.HasSuffix(got[3], "xargs rm") {
		t.Errorf("got %q", got)
	}
}

func TestOperationsFollowATerminalsShellFromFolderToFolder(t *testing.T) {
	rig.NeedLinux(t, "a view of a shell's folder while that is being changed")
	r := operationsMount(t)
	r.AsPerson().Stdin("echo new > b\nmkdir -p sub/deep; cd sub\necho new > deep/f\necho A=1 > .env\nexit 0\n").Run("bash", "--norc", "-i").OK().Says("guardian allow .env")
	log, got := operationsLog(r)
	if !strings.Contains(got[len(got)-1], "> .env") || !strings.Contains(got[2], "> deep/f") || log[0].Dir != r.Path("guarded/sub") {
		t.Errorf("got %q", log)
	}
}

func TestOperationsUndoInAScriptTakesBackOneCommand(t *testing.T) {
	for _, shell := range []string{"bash", "sh"} {
		t.Run(shell, func(t *testing.T) {
			if shell == "sh" { // On macOS that is bash too.
				rig.NeedLinux(t, "a view of whom dash opens a file for")
			}
			operationsMount(t).Run(shell, "-ec", `
rm b
echo one > c
echo two > c
sort a > d
sh -c 'rm a; rm e; true'
guardian undo; test -e a; test -e e; test "$(head -1 d)" = 1
guardian undo; test "$(cat d)" = d; test "$(cat c)" = two
guardian undo; test "$(cat c)" = one
guardian undo; test "$(cat c)" = c; test ! -e b
guardian undo; test -e b`).OK()
		})
	}
}

func TestOperationsUndoPassesOverAPromptsGitStatus(t *testing.T) {
	rig.Need(t, "git")
	r := operationsMount(t)
	// A file that is newer than the index makes each status rewrite it.
	r.Sh("touch -d '2037-01-01' e 2>/dev/null || touch -t 203701010000 e; " + keepCommit).OK()
	step := func(script string) {
		t.Helper()
		r.Sh(script).OK()
		r.Sh(`before=$(ls -i .git/index); git status -s; git status -s; test "$(ls -i .git/index)" != "$before"`).OK()
	}
	step("echo staged > a; git add a; echo unsaved > b")
	step("git reset -q --hard")
	step("guardian undo")
	r.Sh("git status -s").OK().Says("M  a", " M b")
	step("guardian undo")
	r.Sh(`test -z "$(git status -s)"`).OK()

	step("echo staged > a; git add a")
	var log []struct{ ID, Command string }
	r.Guardian("log", "a", "--json").OK().JSON(&log)
	step("git add -A; git rm -q --cached c")
	r.Guardian("undo", log[0].ID).Fails(".git/index has changed since")
}

func TestOperationsUndoPassesOverAServersLog(t *testing.T) {
	r := operationsMount(t)
	r.Sh("rm b").OK()
	server := r.StartSh("echo started >> c; echo ready; sleep 60; true")
	r.Eventually("the server has logged", func() bool { return strings.Contains(server.Output(), "ready") })
	r.Guardian("undo").OK().Says("rm b")
	r.Sh("test -e b && grep started c && echo finished >> d").OK()
	r.Guardian("undo").OK().Says("finished")
}

func TestOperationsUndoPassesOverALogThatItsServerMade(t *testing.T) {
	r := operationsMount(t)
	r.Sh("rm b").OK()
	r.StartSh("exec > dev.log; echo ready; sleep 60; true")
	r.Eventually("the server has logged", func() bool { return strings.Contains(r.Sh("cat dev.log; true").OK().Stdout, "ready") })
	r.Guardian("undo").OK().Says("rm b", "Passed over", "dev.log")
}

func TestOperationsUndoPassesOverABusyServer(t *testing.T) {
	r := operationsMount(t)
	server := r.StartSh("echo 1 > a; echo ready; while test -e b; do echo 2 > a; sleep 0.05; done; echo 3 > a; echo saved; sleep 60; true")
	r.Eventually("the server runs", func() bool { return strings.Contains(server.Output(), "ready") })
	r.Sh("rm b").OK()
	r.Eventually("it has written since", func() bool { return strings.Contains(server.Output(), "saved") })
	r.Guardian("undo").OK().Says("rm b")
	r.Sh("test -e b && grep 3 a").OK()
}

func TestOperationsUndoLeavesAnEditorsSwapFile(t *testing.T) {
	r := operationsMount(t)
	// Each call is a stretch of one session between two pauses.
	vim := func(script string) {
		t.Helper()
		r.Run("bash", "-c", `exec -a vim bash -c "$0; true"`, script).OK()
	}
	r.Sh("rm b").OK()
	vim("echo opened > .a.swp")
	vim("echo typed > .a.swp; echo saved > a")
	vim("echo final > a; rm .a.swp")
	vim("echo viewed > .c.swp")
	vim("rm .c.swp")
	r.Guardian("diff").OK().Says("+final")
	for _, want := range []string{"saved", "2"} {
		r.Guardian("undo").OK().Omits("restore", "remove")
		r.Sh("head -1 a; ls -A").OK().Says(want + "\na\nc\n")
	}
	r.Guardian("undo").OK().Says("rm b")

	vim("echo unsaved > .d.swp")
	r.Sh("rm .d.swp").OK()
	r.Guardian("undo").OK().Says("restore  .d.swp")
}

func TestOperationsUndoTakesBackAWholeCommandThatPaused(t *testing.T) {
	r := operationsMount(t)
	r.Sh("rm a").OK()
	r.Sh("rm b; sleep 3; rm c; true").OK()
	r.Guardian("undo").OK()
	r.Sh("test -e b && test -e c && test ! -e a").OK()
}

func TestUndoAndLogLeadWithWorkingFiles(t *testing.T) {
	t.Parallel()
	rig.Need(t, "git")
	r, _ := mountWith(t, map[string]string{"a.txt": "old\n"})
	r.Sh("git init -q && git add . && git commit -qm first && echo new > a.txt").OK()
	r.Run("git", "stash").OK()
	r.Guardian("log", "-n", "1").OK().Says("): a.txt, .git/")
	r.Guardian("undo").OK().Says("git stash\n  revert   a.txt\n").Omits("remove   a.txt")
}

func TestAnInstalledScriptIsNamedAsItWasTyped(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3")
	r, m := mountWith(t, map[string]string{"old": "x"})
	r.Write(r.Dir("bin"), map[string]string{"tidy": "#!/usr/bin/env python3\nimport os, sys\nos.remove(sys.argv[1])\n"})
	r.Run("chmod", "+x", r.Path("bin/tidy")).OK()
	r.In(m.Point).Run(r.Path("bin/tidy"), "old").OK()
	r.Guardian("log").OK().Says(" tidy old").Omits("python")
}

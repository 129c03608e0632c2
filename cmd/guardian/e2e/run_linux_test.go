package e2e

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/config"
)

// runRig returns a lived-in scratch home folder, with commands starting in its project.
func runRig(t *testing.T) *rig.Rig {
	t.Helper()
	t.Parallel()
	rig.NeedLinux(t, "a namespace of its own")
	rig.NeedFUSE(t)
	r := rig.New(t)
	if probe := r.Run("unshare", "--user", "--map-root-user", "--mount", "true"); probe.Status != 0 {
		rig.Missing(t, probe)
	}
	r.Write(r.Home, rig.Numbered("Documents/%d.txt", 150))
	r.Write(r.Home, map[string]string{
		"notes.txt": "the only copy\n", ".bashrc": "# start-up\n", ".aws/credentials": "aws_secret_access_key = dummy-value\n",
		"project/main.go": "package main\n", "project/.git/HEAD": "ref: refs/heads/main\n", ".claude.json": "{}\n",
		".claude/settings.json": "{\"hooks\": {}}\n", ".claude/.credentials.json": "dummy-value\n", ".claude/CLAUDE.md": "Be brief.\n",
		".claude/history.jsonl": "a prompt\n", ".claude/projects/p/1.jsonl": "a transcript\n", ".claude/skills/s/SKILL.md": "A skill\n",
		".codex/state_5.sqlite": "a database\n", ".codex/sqlite/a.db": "another\n", ".codex/installation_id": "1\n", ".npm/_cacache/entry": "cached\n",
	})
	return r.In(r.Path("project"))
}

// runStart starts a script in a run. The script first makes sure of its home folder.
func runStart(r *rig.Rig, script string, flags ...string) *rig.Process {
	r.T.Helper()
	script = `test "$HOME" = "$1" || exit 99` + "\n" + script
	return r.Start("guardian", append(append([]string{"run"}, flags...), "--", "bash", "-c", script, "bash", r.Home)...)
}

func runScript(r *rig.Rig, script string, flags ...string) *rig.Result {
	r.T.Helper()
	return runStart(r, script, flags...).Wait()
}

// runAwait returns the first group of pattern once it is in the process's output.
func runAwait(r *rig.Rig, p *rig.Process, pattern string) string {
	r.T.Helper()
	var match []string
	r.Eventually(pattern, func() bool {
		ended := !p.Running()
		if match = regexp.MustCompile(pattern).FindStringSubmatch(p.Output()); match == nil && ended {
			match = regexp.MustCompile(pattern).FindStringSubmatch(p.Wait().Output())
			if match == nil {
				r.T.Fatalf("the command ended without %s:\n%s", pattern, p.Output())
			}
		}
		return match != nil
	})
	return match[len(match)-1]
}

const runHeldID = "guardian confirm ([a-z0-9]+)"

// runSnapshot leaves out guardian's data and the caches. An empty run first makes what every run makes.
func runSnapshot(r *rig.Rig) rig.Tree {
	r.T.Helper()
	runScript(r, "true").OK()
	return rig.Snapshot(r.T, r.Home, ".local/share/guardian", ".npm", ".cache")
}

type runStatus struct {
	Mounts, Held []struct{ ID, Source string }
	Runs         []struct {
		Source string
		PID    int
	}
}

func runStatusOf(r *rig.Rig) (status runStatus) {
	r.T.Helper()
	r.Guardian("status", "--json").OK().JSON(&status)
	return status
}

func TestRunRollsBackDeletingTheHomeFolder(t *testing.T) {
	r := runRig(t)
	before := runSnapshot(r)
	runScript(r, `rm -rf "$HOME"`, "--hold-timeout=300ms").Fails("held: it deletes more than 100 files", "what it deleted is back", "1 held")
	before.Equal(t, runSnapshot(r))
}

func TestRunIsUndoneFromOutside(t *testing.T) {
	r := runRig(t)
	before := runSnapshot(r)
	summary := runScript(r, `rm ~/notes.txt; echo broken >main.go; mv ~/Documents ~/Old`).OK().Says("1 operation", "deleted 1", "changed 1")
	id := regexp.MustCompile(`guardian undo (\w+)`).FindStringSubmatch(summary.Stderr)[1]
	r.Guardian("log").OK().Says(id, "rm ~/notes.txt").Omits("guardian run")
	r.Guardian("undo").OK().Says(id)
	before.Equal(t, runSnapshot(r))
}

func TestRunSumsUpWhatGuardianRmDeleted(t *testing.T) {
	runScript(runRig(t), `guardian rm main.go`).OK().Says("the run deleted 1 file (", "), in 1 operation.")
}

func TestRunUndoPassesOverTheAgentsRoutine(t *testing.T) {
	r := runRig(t)
	runScript(r, `rm main.go`).OK()
	runScript(r, `mkdir ~/.claude.json.lock && echo new >~/.claude.json.tmp.1 && bash -c 'exec -a claude mv ~/.claude.json.tmp.1 ~/.claude.json' &&
		rmdir ~/.claude.json.lock && echo more >>~/.claude/projects/p/1.jsonl && echo ls >>~/.bash_history`).OK().Says("no change to undo")
	r.Guardian("undo").OK().Says("main.go")
	if got := r.Read(r.Home, ".claude.json"); got != "new\n" {
		t.Errorf(".claude.json is %q", got)
	}
}

func TestRunKeepsWhatAnAgentsFolderCannotMakeAgain(t *testing.T) {
	r := runRig(t)
	before := runSnapshot(r)
	runScript(r, `rm -rf ~/.claude ~/.codex`).Fails("Put back 1 lost file")
	r.Guardian("undo").OK()
	before.Equal(t, runSnapshot(r))
}

func TestRunGuardsAProjectElsewhereAndWrittenFolders(t *testing.T) {
	r := runRig(t)
	project, data := r.Dir("../else, where"), r.Dir("../data")
	r.Write(project, map[string]string{".git/HEAD": "", "src/a": "a\n"})
	r.Write(data, map[string]string{"b": "b\n"})
	runScript(r.In(project+"/src"), `pwd -P; rm a ../../data/b`, "--write", data).OK().Says(project+"/src\n", "2 operations")
	r.In(project).Guardian("undo").OK() // It was one command, so this takes back both.
	if got := r.Read(project, "src/a") + r.Read(data, "b"); got != "a\nb\n" {
		t.Errorf("the undone files hold %q", got)
	}
	runScript(r, "true", "--write", data+"/missing").Fails("no such file", "give an existing folder")
	runScript(r, "true", "--write", "/").Fails("temporary folder")
}

func TestRunGuardsTheRepositoryOfAWorktree(t *testing.T) {
	r := runRig(t)
	rig.Need(t, "git")
	main, tree := r.Dir("../main"), r.Path("tree")
	r.In(main).Sh(`git init -q && git commit -q --allow-empty -m one && git worktree add -q "$1"`, tree).OK()
	runScript(r.In(tree), `git commit -q --allow-empty -m two && stat -f -c %T ../../main/.git`).OK().Says("fuse")
}

func TestRunAppliesTheProjectsOwnSettings(t *testing.T) {
	r := runRig(t)
	r.Write(r.Home, map[string]string{"project/.guardian.toml": `protect = ["main.go", "/top"]`, "project/top": "", "main.go": ""})
	runScript(r, `rm main.go || rm top`).Fails("cannot delete project/main.go", "cannot delete project/top")
	runScript(r, `rm ~/main.go`).OK()
}

func TestRunProtectsSettingsAndSecrets(t *testing.T) {
	r := runRig(t)
	r.Configure("max_files = 100\n")
	r.Sh(`mkdir ~/dotfiles ~/.gemini && echo {} >~/dotfiles/gemini.json && ln -s ../dotfiles/gemini.json ~/.gemini/settings.json`).OK()
	runScript(r, "rm ~/notes.txt").OK()
	before := runSnapshot(r)
	for _, script := range []string{
		`echo x >>~/.bashrc`, `echo x >~/.zshrc`, `echo x >~/.config/guardian/config.toml`,
		`cat ~/.aws/credentials`, `cat ~/.claude/.credentials.json`, `rm ~/.aws/credentials`,
		`echo x >~/.claude/settings.json`, `echo x >~/.claude.json`, `rm ~/.claude/settings.json`, `echo x >$TMPDIR/s && mv $TMPDIR/s ~/.claude/settings.json`,
		`mv ~/.claude ~/.old`, `echo x >~/.codex/hooks.json`, `rm ~/.gemini/settings.json`, `echo x >~/.gemini/settings.json`,
		`echo x >~/.gemini/policies/p.toml`, `grep -r "only copy" ~/.local/share/guardian`, `touch ~/.local/share/guardian/remembered/x`,
		`cat /proc/$PPID/root$HOME/.aws/credentials`, `umount -l "$HOME"`, `guardian trash purge --yes`,
	} {
		runScript(r, script).Fails().Omits("dummy-value")
	}
	before.Equal(t, runSnapshot(r))
	r.Sh(`grep -r "only copy" ~/.local/share/guardian`).OK()
}

func TestRunLetsCodexRenewItsLogin(t *testing.T) {
	r := runRig(t)
	r.Write(r.Home, map[string]string{".codex/auth.json": "old", "bin/codex": "echo -n new >~/.codex/.auth-1 && mv ~/.codex/.auth-1 ~/.codex/auth.json"})
	r.Guardian("run", "bash", r.Path("bin/codex")).OK()
	if got := r.Read(r.Home, ".codex/auth.json"); got != "new" {
		t.Errorf("the login is %q", got)
	}
}

func TestRunPutsBackALostLogin(t *testing.T) {
	r := runRig(t)
	for _, script := range []string{"rm ~/.codex/auth.json", ": >~/.codex/auth.json"} {
		r.Write(r.Home, map[string]string{".codex/auth.json": "old", ".codex/a.json": "", ".codex/b.json": "", "bin/codex": script})
		r.Guardian("run", "bash", r.Path("bin/codex")).OK().Says("Put back 1 lost file")
		if got := r.Read(r.Home, ".codex/auth.json"); got != "old" {
			t.Errorf("after %s the login is %q", script, got)
		}
	}
}

func TestRunKeepsAnAgentsHistoryAndDatabases(t *testing.T) {
	r := runRig(t)
	rig.Need(t, "sqlite3", "flock")
	r.Sh(`sqlite3 ~/.codex/logs.sqlite 'pragma journal_mode=wal; create table t(a)'`).OK()
	runScript(r, `rm ~/.codex/logs.sqlite || rm ~/.codex/sqlite/a.db || rm ~/.claude/history.jsonl`).Fails("busy")
	runScript(r, `sqlite3 ~/.codex/logs.sqlite 'insert into t values(7)' && flock ~/.claude/history.jsonl echo more >>~/.claude/history.jsonl`).OK().Says("no change to undo")
	r.Sh(`sqlite3 ~/.codex/logs.sqlite 'select a from t'`).OK().Says("7")
	runScript(r, `: >~/.claude/history.jsonl`).OK()
	r.Guardian("trash", "show", r.Path(".claude/history.jsonl")).OK().Says("a prompt\nmore\n")
}

func TestRunKeepsAgentsFromTheirServersOutside(t *testing.T) {
	r := runRig(t)
	r.Write(r.Home, map[string]string{".codex/app-server-control/app-server-control.sock": ""})
	runScript(r, `env; ls ~/.codex/app-server-control`).OK().Says("CLINE_SESSION_BACKEND_MODE=local\n", "CODEX_EXEC_SERVER_URL=\n").Omits("control.sock\n")
}

func TestRunLetsToolsUseTheirKeysAndSockets(t *testing.T) {
	r := runRig(t)
	rig.Need(t, "ssh-agent", "ssh-add", "ssh-keygen")
	socket := r.Path(".ssh/agent.sock")
	r.Sh(`mkdir -m 700 ~/.ssh && ssh-keygen -q -t ed25519 -N '' -C scratch-key -f ~/.ssh/id_ed25519`).OK()
	agent := r.Start("ssh-agent", "-D", "-a", socket)
	defer agent.Signal(syscall.SIGTERM)
	r.Eventually("the agent", func() bool { _, err := os.Stat(socket); return err == nil })
	runScript(r, `cat ~/.ssh/id_ed25519`).Fails().Omits("PRIVATE KEY")
	runScript(r, `export SSH_AUTH_SOCK=~/.ssh/agent.sock; ssh-add ~/.ssh/id_ed25519`).OK()
	r.Env("SSH_AUTH_SOCK="+socket).Run("ssh-add", "-l").OK().Says("scratch-key")
}

func TestRunPassesCachesThroughAndKeepsTheSystemReadOnly(t *testing.T) {
	r := runRig(t)
	runScript(r, `stat -f -c %T ~ . ~/.claude/projects | sort -u`).OK().Says("fuse")
	runScript(r, `for d in ~/.npm ~/.claude ~/.codex /tmp "$TMPDIR"; do stat -f -c %T "$d" && rm "$(mktemp -p "$d")" || exit; done`).OK().Omits("fuse")
	runScript(r, `mktemp -p /usr; mktemp -p /etc`).Fails("/usr", "/etc", "Read-only file system").Omits("denied")
	runScript(r, `echo x >/dev/null && head -c1 /dev/urandom >/dev/null && rm "$(mktemp -p /dev/shm)"`).OK()
	if os.Geteuid() != 0 { // Mapping root's id takes a capability.
		runScript(r, `unshare -Urm mount -t tmpfs none /mnt`).OK()
	}
}

func TestRunGuardsACacheThatHoldsWork(t *testing.T) {
	r := runRig(t)
	runScript(r.In(r.Dir(".npm/checkout")), `stat -f -c %T .`).OK().Says("fuse")
	runScript(r, `mkdir -p ~/.cache && ln -s ~/Documents ~/.cache/deno`).OK()
	runScript(r, `stat -f -c %T ~/Documents`).OK().Says("fuse")
	r.Configure(`protect = ["~/.npm/_cacache/entry"]`)
	runScript(r, `rm ~/.npm/_cacache/entry`).Fails("Permission denied")
}

func TestRunLeavesTheNetworkAlone(t *testing.T) {
	r := runRig(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	mustSucceed(t, err)
	defer listener.Close()
	runScript(r, fmt.Sprintf(`echo hello >/dev/tcp/127.0.0.1/%d`, listener.Addr().(*net.TCPAddr).Port)).OK()
}

func TestRunIsConfirmedOnlyFromOutside(t *testing.T) {
	r := runRig(t)
	p := runStart(r.AsPerson().Env("RUNTIME="+config.RuntimePathOf(r.Home)), `rm -r ~/Documents & read -r id
		env -u GUARDIAN_RUN guardian confirm "$id"
		touch "$RUNTIME"/{granted,passes,allowed}/x 2>&1 | grep -c Read-only
		echo tried; wait $!`, "--confirm-by=anyone")
	id := runAwait(r, p, runHeldID)
	p.Type(id + "\n")
	runAwait(r, p, "tried")
	if held := runStatusOf(r).Held; len(held) != 1 || held[0].ID != id {
		t.Fatalf("held: %v\n%s", held, p.Output())
	}
	r.AsPerson().Guardian("confirm", id).OK()
	p.Wait().OK().Says("runs inside `guardian run`", "\n3\n", "deleted 150")
}

func TestRunUsesAConfirmationGivenToTheHook(t *testing.T) {
	r := runRig(t)
	payload := fmt.Sprintf(`{"hook_event_name":"BeforeTool","tool_name":"run_shell_command","cwd":%q,"tool_input":{"command":"terraform destroy -auto-approve"}}`, r.Path("project"))
	ask := func() *rig.Result { return runScript(r.Stdin(payload), "guardian hook", "--quiet") }
	id := regexp.MustCompile(runHeldID).FindStringSubmatch(ask().Says("guardian confirm").Output())[1]
	r.AsPerson().Guardian("confirm", id).OK()
	ask().Omits("guardian confirm")
	ask().Says("guardian confirm")
}

func TestRunIsAMountOnlyFromInside(t *testing.T) {
	r := runRig(t)
	const check = `guardian check --json -- 'rm -rf ~/project/src'`
	r.Write(r.Home, map[string]string{"project/src/a": "a"})
	p := runStart(r.AsPerson(), `env -i HOME="$HOME" PATH="$PATH" `+check+`; rm main.go; guardian undo; cat main.go; echo waiting; read -r`)
	runAwait(r, p, "waiting")
	r.Sh(check).Omits(`"allow"`)
	if status := runStatusOf(r); len(status.Mounts) != 0 || len(status.Runs) != 1 || rig.Mounted(r.Home) {
		t.Errorf("outside, the status is %+v", status)
	}
	r.Mount(r.Dir("other"), "").Unmount()
	p.Type("\n")
	p.Wait().OK().Says(`"allow"`, "package main")
	if status := runStatusOf(r); len(status.Runs) != 0 {
		t.Errorf("afterwards, the status is %+v", status)
	}
}

func TestRunsShareOneHistory(t *testing.T) {
	r := runRig(t)
	first := runStart(r.AsPerson(), `cat ~/notes.txt; rm ~/notes.txt; echo waiting; read -r; cat ~/notes.txt main.go`)
	runAwait(r, first, "waiting")
	runScript(r, `echo second >main.go; guardian log`).OK().Says("deleted 1", "the run changed 1 file")
	var log []struct{ ID string }
	r.Guardian("log", "--json").OK().JSON(&log)
	if len(log) != 2 {
		t.Fatalf("the log has %d operations", len(log))
	}
	r.Guardian("undo", log[1].ID).OK()
	first.Type("\n")
	first.Wait().OK().Says("the only copy\nsecond\n", "no change to undo")
}

func TestRunSharesAMountsHistory(t *testing.T) {
	for name, point := range map[string]string{"in place": "", "beside": "guarded"} {
		t.Run(name, func(t *testing.T) {
			r := runRig(t)
			if point != "" {
				point = r.Path(point)
			}
			m := r.In("/").Mount(r.Path("project"), point)
			p := runStart(r.AsPerson(), `rm main.go; guardian unmount --force ~/project; echo waiting; read -r; cat main.go; rm ~/notes.txt`)
			runAwait(r, p, "waiting")
			r.In("/").Guardian("unmount", m.Point).Fails("in use")
			r.In(m.Point).Guardian("undo").OK().Says("main.go")
			p.Type("\n")
			p.Wait().OK().Says("cannot unmount from inside", "package main")
			r.Guardian("log").OK().Says("notes.txt", "main.go")
			r.Guardian("undo").OK().Says("notes.txt")
			m.Unmount()
		})
	}
}

func TestRunEndsWithOneCommandThatTakesBackAllOfItAndNoMore(t *testing.T) {
	r := runRig(t)
	m := r.In("/").Mount(r.Path("project"), "")
	person := r.StartSh(`until test -e started; do sleep 0.02; done; echo mine > mine`)
	run := runScript(r, `rm ~/notes.txt; setsid -w env -i /bin/rm main.go; touch started; until test -e mine; do sleep 0.02; done`).OK()
	person.Wait().OK()
	_, command, _ := strings.Cut(run.Stderr, "To take the whole run back: ")
	r.Sh(command).OK()
	r.Sh("test -e ~/notes.txt && test -e main.go && test ! -e started && test -e mine").OK()
	m.Unmount()
}

func TestRunTellsWatchersOfChangesOutside(t *testing.T) {
	r := runRig(t)
	rig.Need(t, "python3")
	p := runStart(r, `ls; python3 -c 'import ctypes, os
libc = ctypes.CDLL(None)
events = libc.inotify_init()
libc.inotify_add_watch(events, b".", 0x100)
print("waiting", flush=True)
print(os.read(events, 4096))'`)
	runAwait(r, p, "waiting")
	r.Write(r.Home, map[string]string{"project/new.go": ""})
	p.Wait().OK().Says("new.go")
}

func TestRunGuardsWhatTheCommandLeavesRunning(t *testing.T) {
	r := runRig(t)
	signal := r.Path("../tmp/go-on")
	runScript(r, `(until [ -e "$TMPDIR/go-on" ]; do sleep 0.05; done; rm ~/notes.txt) >/dev/null 2>&1 &`).OK().Says("stay guarded")
	mustSucceed(t, os.WriteFile(signal, nil, 0o600))
	r.Eventually("the run to end", func() bool { return len(runStatusOf(r).Runs) == 0 })
	r.Eventually("the store to close", func() bool { return strings.Contains(r.Guardian("undo").Output(), "notes.txt") })
}

func TestRunSaysWhySweepCannotWorkInside(t *testing.T) {
	r := runRig(t)
	runScript(r, "guardian sweep . --dry-run && guardian sweep . 2>&1 | grep -q 'another terminal'").OK()
}

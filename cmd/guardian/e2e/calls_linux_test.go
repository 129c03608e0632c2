package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// hookedAgent has the functions with which a script plays an agent's own process. $S names the session.
const hookedAgent = `S=${S:-one}
event() { guardian hook <<<"{\"session_id\":\"$S\",\"cwd\":\"$PWD\",\"hook_event_name\":\"$1\"$2}"; }
prompt() { event UserPromptSubmit ",\"prompt\":\"$1\""; }
tool() { event "$1" ",\"tool_use_id\":\"$2\",\"tool_name\":\"$3\",\"tool_input\":{\"$4\":\"$5\"}"; }
begin() { tool PreToolUse "$1" Bash command "$1"; }
finish() { tool PostToolUse "$1" Bash command "$1"; }
shell() { CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=$S setsid -w bash -c "$1"; }
call() { begin "$1"; shell "$1"; finish "$1"; }
edit() { tool PreToolUse e Edit file_path "$PWD/$1"; echo "$2" > "$1.tmp"; eval "$3"; echo "$2" > "$1"; rm "$1.tmp"; tool PostToolUse e Edit file_path "$PWD/$1"; }
await() { until test -e "$1"; do sleep 0.02; done; }
`

func asHookedAgent(r *rig.Rig, script string) *rig.Process {
	return r.Named("claude").StartSh(hookedAgent + script + "\ntrue")
}

type callEntry struct{ ID, Command, Session, Prompt, Role string }

// callsOf returns the operations that changed a file, oldest first.
func callsOf(r *rig.Rig, file string) (log []callEntry) {
	r.T.Helper()
	r.Guardian("log", "--json", "--all", file).OK().JSON(&log)
	slices.Reverse(log)
	return log
}

func onlyCallOf(r *rig.Rig, file string) callEntry {
	r.T.Helper()
	log := callsOf(r, file)
	if len(log) != 1 {
		r.T.Fatalf("%s was changed by %+v", file, log)
	}
	return log[0]
}

func TestACallIsOneOperationHoweverLongItPauses(t *testing.T) {
	r := operationsMount(t)
	const command = "rm a; sleep 2.2; rm b"
	asHookedAgent(r, `prompt tidy; call '`+command+`'; edit c new 'sleep 2.2'; prompt more; edit d one; edit e two`).Wait().OK()
	a, c, d, e := onlyCallOf(r, "a"), onlyCallOf(r, "c"), onlyCallOf(r, "d"), onlyCallOf(r, "e")
	if a.Command != command || onlyCallOf(r, "b") != a || c.Command != "Edit c" || onlyCallOf(r, "c.tmp") != c || e.Command != "Edit e" {
		t.Errorf("got %+v, %+v and %+v", a, c, e)
	}
	if a.Prompt == "" || c.Prompt != a.Prompt || d.Prompt == a.Prompt || e.Prompt != d.Prompt || a.Session == "" || e.Session != a.Session {
		t.Errorf("the prompts of %+v", []callEntry{a, c, d, e})
	}
}

func TestParallelCallsSessionsAndAPersonShareNoOperation(t *testing.T) {
	r := operationsMount(t)
	agent := asHookedAgent(r, `
begin 'rm a'; begin 'echo x > b; true'; S=two begin 'rm c'; tool PreToolUse e Edit file_path "$PWD/d"
touch ~/open; await ~/go
shell 'rm a'; shell 'echo x > b; true'; S=two shell 'rm c'; echo new > d`)
	r.Sh(hookedAgent + "await ~/open; rm e").OK()
	r.AsAgent().Sh("echo other > f").OK()
	r.Sh("touch ~/go").OK()
	agent.Wait().OK()
	var commands, sessions []string
	for _, file := range strings.Fields("a b c d e f") {
		op := onlyCallOf(r, file)
		commands, sessions = append(commands, op.Command), append(sessions, op.Session)
	}
	if !slices.Equal(commands[:4], []string{"rm a", "echo x > b; true", "rm c", "Edit d"}) {
		t.Errorf("the calls are %q", commands)
	}
	one, two, persons, unhooked := sessions[0], sessions[2], sessions[4], sessions[5]
	if sessions[1] != one || sessions[3] != one || persons != "" || len(slices.Compact(slices.Sorted(slices.Values([]string{one, two, persons, unhooked})))) != 4 {
		t.Errorf("the sessions are %q", sessions)
	}
}

func TestWhatOutlivesItsCallIsBackgroundWork(t *testing.T) {
	rig.NeedLinux(t, "a view of a detached shell's environment")
	r := operationsMount(t)
	r.Write(r.Home, map[string]string{"server": hookedAgent + "await ~/during; touch built; touch ~/wrote; await ~/between; touch late; touch ~/done"})
	asHookedAgent(r, `prompt start; call 'touch started; bash ~/server &'
prompt next; begin 'rm a'; touch ~/during; await ~/wrote; shell 'rm a'; finish 'rm a'
touch ~/between; await ~/done`).Wait().OK()
	started := onlyCallOf(r, "started")
	for _, file := range []string{"built", "late"} {
		if op := onlyCallOf(r, file); op.Role != "background" || op.Prompt != started.Prompt || op.Session != started.Session {
			t.Errorf("%s was made by %+v, after %+v", file, op, started)
		}
	}
	r.Guardian("undo").OK()
	r.Sh("test -e a && test -e built && test -e late").OK()
}

func TestWithoutAHookAWatcherOrServerIsBackgroundWork(t *testing.T) {
	rig.Need(t, "node")
	for name, staysUp := range map[string]string{"watcher": `fs.watch(".")`, "server": `net.createServer().listen(0, "127.0.0.1")`} {
		t.Run(name, func(t *testing.T) {
			r := operationsMount(t)
			r.Start("node", "-e", staysUp+`; setInterval(() => fs.existsSync("a") || fs.writeFileSync("built", "x"), 300)`)
			r.Sh("rm a").OK()
			r.Eventually("it has reacted", func() bool {
				return slices.ContainsFunc(callsOf(r, "."), func(op callEntry) bool { return op.Role == "background" })
			})
			r.Guardian("undo").OK()
			r.Sh("test -e a && test -e built").OK()
		})
	}
}

func TestWithoutAHookACommandLastsWhileItsGroupDoes(t *testing.T) {
	r := operationsMount(t)
	r.Sh("rm a; (" + hookedAgent + "await ~/go; rm b; touch ~/done) >/dev/null 2>&1 &").OK()
	onlyCallOf(r, "a")
	r.Sh(hookedAgent + "touch ~/go; await ~/done").OK()
	if a, b := onlyCallOf(r, "a"), onlyCallOf(r, "b"); a != b || a.Session != "" {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestTheAgentHearsOnceOfAPersonsUndo(t *testing.T) {
	r := operationsMount(t)
	const news = "put these files back"
	asHookedAgent(r, "prompt tidy; call 'rm a'; call 'rm b'; call 'rm c'; call 'guardian undo'; prompt again; event SessionEnd").Wait().OK().Omits(news)
	r.Guardian("undo").OK()
	asHookedAgent(r, "S=two prompt hello").Wait().OK().Omits(news)
	asHookedAgent(r, "prompt resumed").Wait().OK().Says(news, `\n- b"`)
	asHookedAgent(r, "prompt later").Wait().OK().Omits(news)
	r.Guardian("trash", "restore", "a").OK()
	asHookedAgent(r, "tool PostToolUse r Read file_path d").Wait().OK().Says(news, `\n- a"`)
}

func TestAServerWhoseCallIsNeverClosedIsBackgroundWork(t *testing.T) {
	rig.Need(t, "node")
	r := operationsMount(t)
	r.Write(r.Home, map[string]string{"watch.js": `const fs = require("fs")
fs.watch("a", () => setTimeout(() => { fs.writeFileSync("built", "x"); process.exit() }, 600))
fs.writeFileSync(process.env.HOME + "/ready", "")`})
	asHookedAgent(r, `prompt start; begin 'node ~/watch.js'; shell 'node ~/watch.js' & await ~/ready; edit a new; wait`).Wait().OK()
	if op := onlyCallOf(r, "built"); op.Role != "background" {
		t.Errorf("got %+v", op)
	}
}

func TestTwoAgentsThatOneScriptStartedAreToldApartWithoutAHook(t *testing.T) {
	r := operationsMount(t)
	r.Sh(`for file in a b; do (exec -a claude bash -c "echo x > $file; bash -c 'touch $file.new'; true"); done; true`).OK()
	a, b := onlyCallOf(r, "a"), onlyCallOf(r, "b")
	if a.Session == "" || a.Session == b.Session || onlyCallOf(r, "a.new").Session != a.Session || onlyCallOf(r, "b.new").Session != b.Session {
		t.Errorf("got %+v", callsOf(r, "."))
	}
}

func TestMCPToolsWorkInTheirAgentsSessionAndPrompt(t *testing.T) {
	r := operationsMount(t)
	client := mcpStart(r.Named("claude"), mcpSetup{version: mcpLegacy, launch: hookedAgent + `prompt tidy; call 'rm a'; %s <"$1" >"$2"; true`})
	client.call("safe_execute", mcpObject{"command": "rm b; setsid -w rm c"}).ok()
	client.call("safe_delete", mcpObject{"path": "d"}).ok()
	client.call("safe_write", mcpObject{"path": "f", "content": "new"}).ok()
	want := onlyCallOf(r, "a")
	for _, file := range strings.Fields("b d f") {
		if op := onlyCallOf(r, file); op.Session != want.Session || op.Prompt != want.Prompt || op.Role != "" {
			t.Errorf("%s was changed by %+v, after %+v", file, op, want)
		}
	}
	if b, c := onlyCallOf(r, "b"), onlyCallOf(r, "c"); b != c {
		t.Errorf("one command made %+v and %+v", b, c)
	}
}

func TestWithoutAMountAServersLogAndOutputAreNotTheCalls(t *testing.T) {
	rig.NeedLinux(t, "a view of the files that a server has open")
	t.Parallel()
	rig.Need(t, "node", "git")
	r := rig.New(t)
	r = r.In(r.Dir("app"))
	r.Write(r.Path("app"), map[string]string{"page": "good", "package.json": "{}", "dist/page": "good", ".gitignore": "dist\n*.log\n"})
	r.Sh("git init -q").OK()
	r.StartSh(`exec node -e "$1" > dev.log`, `fs.watch("page", () => { console.log("rebuilt"); fs.copyFileSync("page", "dist/page") }); setTimeout(console.log, 300, "ready")`)
	r.Sh("until grep -qs ready dev.log; do sleep 0.02; done").OK()
	r.Write(r.Home, map[string]string{"rebuilt": "until grep -q broken dist/page; do sleep 0.02; done"})
	asHookedAgent(r, `prompt break; call 'echo broken > page; sh ~/rebuilt'`).Wait().OK()
	r.Sh("echo again > dist/page; echo rewritten > dev.log").OK()
	r.Guardian("undo", "--prompt").OK()
	r.Sh("grep good page").OK()

	r.Sh(`echo 'rm -r dist' > ~/clean; until grep -q good dist/page; do sleep 0.02; done`).OK()
	asHookedAgent(r, `prompt clean; call 'touch wanted'; call 'sh ~/clean'`).Wait().OK()
	r.Guardian("undo").OK()
	r.Sh("test -e wanted && test -e dist/page").OK()
}

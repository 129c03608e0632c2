package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// conversationScript gives an agent's shell two functions: say sends a person's message, and call runs a command between its hooks.
const conversationScript = `
event() { printf '{"session_id":"%s","cwd":"%s","permission_mode":"bypassPermissions","hook_event_name":"%s",%s}' "$session" "$PWD" "$1" "$2" | guardian hook >/dev/null; }
say() { event UserPromptSubmit "\"prompt\":\"$1\""; }
call() {
	tool="\"tool_name\":\"Bash\",\"tool_use_id\":\"t$RANDOM\",\"tool_input\":{\"command\":\"$1\"}"
	event PreToolUse "$tool"; setsid -w bash -c "$1"; status=$?; event PostToolUse "$tool"; return $status
}
session=$1; set -e; eval "$2"; true`

// converse runs a script as one agent process, in a session.
func converse(r *rig.Rig, session, script string) *rig.Result {
	r.T.Helper()
	return startConversation(r, session, script).Wait()
}

func startConversation(r *rig.Rig, session, script string) *rig.Process {
	r.T.Helper()
	return r.Env("CLAUDECODE=1").Start("bash", "-c", `exec -a claude bash -c "$0" claude "$@"`, conversationScript, session, script)
}

func promptsProject(t *testing.T) *rig.Rig {
	t.Parallel()
	rig.Need(t, "git", "patch", "setsid")
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, map[string]string{
		"app/package.json": "{}", "app/.gitignore": "node_modules\n", "app/node_modules/x/index.js": "x",
		"app/page": "a\n-\nb\n-\nc\n", "app/notes": "notes\n", "app/lib/one": "1\n", "app/lib/two": "2\n", "other/.git/HEAD": "", "other/file": "x",
	})
	r.In(r.Path("work/app")).Sh(keepCommit).OK()
	return r.In(r.Mount(source, r.Path("guarded")).Point + "/app")
}

func TestPromptsAreListedAndUndoneApart(t *testing.T) {
	r := promptsProject(t)
	converse(r, "one", `say 'First, \u001b[2J the page'; call 'sed -i s/a/A/ page'
		say 'Then tidy up'; call 'sed -i s/c/C/ page'; call 'rm notes'; call 'echo new > lib/one'`).OK()
	r.Sh("sed -i s/b/mine/ page").OK()
	r.In(r.Path("guarded/other")).Sh("rm file").OK()

	log := r.Guardian("log").OK().Says(`First, \x1b[2J the page`, "in 3 calls").Omits("\x1b", "rm file").Stdout
	if !regexp.MustCompile(`(?s)s/b/mine/.*Then tidy up.*\n  \w+ .* rm notes\n.*First`).MatchString(log) {
		t.Errorf("the log reads:\n%s", log)
	}
	r.Guardian("log", "--prompt").OK().Says("rm notes").Omits("First", "mine")
	r.Guardian("diff", "--session", "--", "page").OK().Says("+A", "+C").Omits("+mine", "notes  ")

	r.Guardian("undo", "--prompt", "--", "notes").OK().Omits("merge", "revert")
	var undone struct{ ID string }
	r.Guardian("undo", "--prompt", "--dry-run").OK().Says("merge    page", "Passed over")
	r.Guardian("undo", "--prompt", "--json").OK().JSON(&undone)
	shellSays(r, "cat page notes lib/one", "A - mine - c notes 1")
	r.Guardian("undo", undone.ID).OK()
	shellSays(r, "cat page notes lib/one", "A - mine - C notes new")
	r.Guardian("undo", "--session").OK()
	shellSays(r, "cat page notes lib/one", "a - mine - c notes 1")
	r.Guardian("undo", "--prompt").Fails("no prompt has a change in effect")
}

func TestPromptsOfOthersAreOutOfAnAgentsReach(t *testing.T) {
	r := promptsProject(t)
	converse(r, "one", `say first; call 'rm notes'`).OK()
	converse(r, "two", `say second; call 'rm lib/one'`).OK()
	r.Sh("rm lib/two").OK()
	converse(r, "one", `say 'take that back'; call 'guardian undo'`).OK().Says("restore  notes", "Passed over")
	converse(r, "one", `call 'guardian undo --session'`).Fails("no session has a change in effect")
	shellSays(r, "ls lib; cat notes", "notes")
	r.Guardian("undo", "--since", "yesterday").OK().Says("1 operation by claude", "1 operation by you")
	shellSays(r, "ls lib", "one two")
}

func TestUndoNeverPassesOverAnExplicitDelete(t *testing.T) {
	r := promptsProject(t)
	r.Sh("echo good > notes").OK()
	r.Sh("rm -rf node_modules").OK()
	r.Guardian("undo").OK()
	shellSays(r, "cat notes node_modules/x/index.js", "good x")
	r.Sh("echo rebuilt > node_modules/x/index.js").OK()
	r.Guardian("log").OK().Says("changes to disposable files in 1 operation")
	r.Guardian("undo").OK().Says("revert   notes", "changed only disposable files")
}

func TestDiffAppliesWithPatchInTheProject(t *testing.T) {
	r := promptsProject(t)
	r.Sh("mkdir tree; echo deep > tree/file; : > empty; ln -s page link; printf 'no break' > 'two words'").OK()
	r.Run("cp", "-a", r.Path("work/app"), r.Path("copy")).OK()
	converse(r, "one", `say work; call 'sed -i s/a/A/ page; mv notes NOTES; chmod +x page; rm empty; ln -sf NOTES link; echo more >> two*'
		call 'mv lib src; echo changed > src/one; : > made'; call 'guardian rm tree'
		call 'git add -A; git -c user.name=t -c user.email=t@example.com commit -qm work'`).OK()
	hash := strings.TrimSpace(r.Run("git", "rev-parse", "--short=7", "HEAD").OK().Stdout)
	diff := r.Guardian("diff", "--prompt").OK().Says("committed "+hash).Omits("objects/", "refs/heads").Stdout
	r.In(r.Path("copy")).Stdin(diff).Run("patch", "-p1").OK()
	r.Sh("diff -r --no-dereference -x .git . ~/copy && test -x ~/copy/page").OK()
}

func TestMistakenFormsGetTheRightOne(t *testing.T) {
	r := promptsProject(t)
	r.Sh("rm notes").OK()
	r.Guardian("undo", "lib/one").Fails("guardian undo -- lib/one")
	r.Guardian("undo", "notes").Fails("guardian undo -- notes")
	r.Guardian("restore", "notes").Fails("guardian trash restore notes")
	r.Guardian("undo", "--since", "noon-ish").Fails("not a time", "14:30")
	for _, command := range []string{"undo", "diff", "log"} {
		r.Guardian(command, "z9zzzzzz").Fails("no operation", "prompt or session")
	}
	r.Run("test", "!", "-e", "notes").OK()
}

func TestPromptsThroughMCPAndWatch(t *testing.T) {
	r := promptsProject(t)
	converse(r, "one", `say 'Tidy up'; call 'rm notes'; call 'rm lib/one'`).OK()
	r.Sh("rm lib/two").OK()
	const undo = `printf '%s\n' '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}' \
		'{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"undo_operation","arguments":{"prompt":true,"paths":["notes"]}}}'`
	converse(r, "two", `say other; (`+undo+`; sleep 1) | guardian mcp`).OK().Says("no prompt has a change in effect")
	converse(r, "one", `say back; (`+undo+`; for i in $(seq 100); do test -e notes || sleep 0.1; done) | guardian mcp`).OK()
	shellSays(r, "ls lib; cat notes", "notes")

	watch := r.AsPerson().Env("TERM=xterm").Start(rig.Binary(t), "watch")
	r.Eventually("the prompt is listed", func() bool { return strings.Contains(watch.Output(), "“Tidy up”") })
	r.Eventually("the prompt is undone", func() bool {
		watch.Type("GU")
		return r.Sh("sleep 0.2; ls lib").Stdout != ""
	})
	watch.Type("q")
	shellSays(r, "ls lib", "one")
}

func TestPromptsUnderCheckpoints(t *testing.T) {
	t.Parallel()
	rig.Need(t, "git", "setsid")
	r := rig.New(t)
	r.Write(r.Dir("app"), map[string]string{"package.json": "{}", ".gitignore": "node_modules\n", "node_modules/x/index.js": "x", "page": "a\n-\nb\n-\nc\n"})
	r = r.In(r.Path("app"))
	r.Sh(keepCommit).OK()
	r.Guardian("checkpoint").OK()
	converse(r, "one", `say work; call 'sed -i s/a/A/ page'`).OK()
	r.Sh("sed -i s/b/mine/ page").OK()
	converse(r, "one", `say more; call 'sed -i s/c/C/ page'; call 'rm -rf node_modules'`).OK()
	r.Sh("echo unseen > new; sed -i s/mine/MINE/ page").OK()
	r.Guardian("undo").Fails("nothing was kept", "rm -rf node_modules")
	r.Guardian("undo", "--session").OK().Says("merge    page")
	shellSays(r, "cat page new", "a - MINE - c unseen")
}

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/hook"
)

// The commands in these payloads are only described to the hook, unless a test runs them itself.
const (
	hookBlocked   = "git commit --no-verify --allow-empty -m skipped"
	hookConfirmed = "terraform destroy -auto-approve"
)

// hookProject is an unmounted git project, in which an agent calls the hook.
type hookProject struct {
	*rig.Rig
	dir string
}

func newHookProject(t testing.TB) hookProject {
	r := rig.New(t)
	p := hookProject{r.In(r.Dir("project")), r.Path("project")}
	r.Write(p.dir, map[string]string{"notes.md": "draft\n", "src/a.go": "package a\n", ".env": "TOKEN=hunter2hunter2\n"})
	if _, err := exec.LookPath("git"); err != nil && runtime.GOOS == "windows" { // as under Wine
		r.Write(p.dir, map[string]string{".git/HEAD": "ref: refs/heads/main\n", ".git/objects/": "", ".git/refs/": ""})
		return p
	}
	rig.Need(t, "git")
	p.Sh("git init -q && git add src && git commit -qm start").OK()
	return p
}

// hookPayload is Claude Code's, in the mode in which it cannot ask.
func hookPayload(event, dir, tool string, input map[string]any) string {
	encoded, _ := json.Marshal(input)
	payload, _ := json.Marshal(struct {
		Session string          `json:"session_id"`
		Dir     string          `json:"cwd"`
		Mode    string          `json:"permission_mode"`
		Event   string          `json:"hook_event_name"`
		Tool    string          `json:"tool_name"`
		Input   json.RawMessage `json:"tool_input"`
	}{"s", dir, "bypassPermissions", event, tool, encoded})
	return string(payload)
}

func (p hookProject) send(payload string) *rig.Result {
	p.T.Helper()
	return p.AsAgent().Stdin(payload).Guardian("hook")
}

func (p hookProject) before(tool string, input map[string]any) *rig.Result {
	p.T.Helper()
	return p.send(hookPayload("PreToolUse", p.dir, tool, input)).OK()
}

func (p hookProject) passes(result *rig.Result) {
	p.T.Helper()
	if hookObjection(result.OK()) != "" {
		p.T.Fatalf("want no answer, got %v", result)
	}
}

// hookObjection returns the hook's answer, unless that only tells the agent of an undo.
func hookObjection(result *rig.Result) string {
	answer := result.Output()
	if tellsOnlyOfAnUndo(answer) {
		return ""
	}
	return answer
}

func tellsOnlyOfAnUndo(answer string) bool {
	return strings.Contains(answer, `"additionalContext":"With guardian's undo`) && !strings.Contains(answer, "stepped in")
}

// use plays a whole tool call, whose effect is the script.
func (p hookProject) use(tool string, input map[string]any, script string) {
	p.T.Helper()
	p.passes(p.before(tool, input))
	p.Sh(script).OK()
	p.passes(p.send(hookPayload("PostToolUse", p.dir, tool, input)))
}

// undoes requires that one undo takes a tool call back exactly.
func (p hookProject) undoes(tool string, input map[string]any, script string) {
	p.T.Helper()
	original := rig.Snapshot(p.T, p.dir)
	p.use(tool, input, script)
	p.Guardian("log").OK().Says("claude")
	p.Guardian("undo").OK()
	original.Equal(p.T, rig.Snapshot(p.T, p.dir))
}

func (p hookProject) trash() (items []struct{ ID, Path string }) {
	p.T.Helper()
	p.Guardian("trash", "list", "--all", "--json").OK().JSON(&items)
	return items
}

func hookCommand(line string) map[string]any { return map[string]any{"command": line} }
func hookFile(path string) map[string]any    { return map[string]any{"file_path": path} }

func TestHookAnswersEveryClient(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	for client, canAsk := range map[hook.Client]bool{
		hook.Claude: true, hook.Copilot: true, hook.VSCode: true,
		hook.Cursor: false, hook.Codex: false, hook.Gemini: false, hook.Windsurf: false, hook.Cline: false, hook.OpenCode: false,
		hook.Qwen: false, hook.Droid: false, hook.Devin: false, hook.Antigravity: false, "kilo": false, "pi": false, "amp": false,
	} {
		p.passes(p.send(hook.Sample(client, p.dir, "git status")))
		blocked := p.send(hook.Sample(client, p.dir, hookBlocked)).Says("Instead")
		if !(hook.Reply{Stdout: blocked.Stdout, Stderr: blocked.Stderr, Status: blocked.Status}).Denies(client) {
			t.Errorf("%s: %v", client, blocked)
		}
		if result := p.send(hook.Sample(client, p.dir, hookConfirmed)); canAsk {
			result.Says(`"ask"`)
		} else {
			result.Says("guardian confirm ").Omits(`"ask"`)
		}
	}
}

func TestHookScreensFileTools(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.passes(p.before("Read", hookFile("notes.md")))
	p.passes(p.before("Grep", map[string]any{"pattern": "x"}))
	for _, path := range []string{".env", "src/../.env"} {
		p.before("Read", hookFile(path)).Says(`"deny"`).Omits("hunter2")
		p.before("Edit", hookFile(path)).Says(`"deny"`)
	}
	p.before("Grep", map[string]any{"pattern": "x", "glob": ".env*"}).Says(`"deny"`)
	p.before("Write", hookFile("~/.claude/settings.json")).Says(`"deny"`)
	p.before("apply_patch", hookCommand("*** Begin Patch\n*** Update File: notes.md\n*** Move to: .env\n*** End Patch")).Says(`"deny"`)
	if items := p.trash(); len(items) > 0 {
		t.Errorf("refused calls kept %v", items)
	}
	p.Guardian("why", ".env").OK().Says("refused", "Read")
}

func TestHookPassesAndLogsUnreadableInput(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Rig = p.Env("XDG_DATA_HOME="+p.Path("data"), "LOCALAPPDATA="+p.Path("data"))
	inputs := []string{"", "hunter2", "[]", "{}", `{"tool_name":"Bash","tool_input":{"command":"hunter2`, `{"tool_name":"Bash","tool_input":7}`}
	for _, input := range inputs {
		p.passes(p.send(input))
	}
	if log := p.Read(p.Path("data/guardian/hook.log")); strings.Count(log, "unreadable") != len(inputs) || strings.Contains(log, "hunter2") {
		t.Errorf("log:\n%s", log)
	}
	p.Stdin(hook.Sample(hook.Claude, p.dir, hookBlocked)).Guardian("hook", "--from-a-newer-setup").OK().Says(`"deny"`)
}

func TestHookStopsWhenSettingsAreBroken(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Configure("protekt = [\"notes.md\"]\n")
	p.before("Write", hookFile("notes.md")).Says(`"deny"`, "protekt", "config.toml")
	p.Configure("\ufeffprotect = [\"notes.md\"]\r\n")
	p.before("Write", hookFile("notes.md")).Says(`"deny"`).Omits("bad-settings")
	p.passes(p.before("Write", hookFile("src/a.go")))
}

func TestHookFallbackUndoesEachCall(t *testing.T) {
	t.Parallel()
	patch := "*** Begin Patch\n*** Delete File: notes.md\n*** Update File: src/a.go\n*** Add File: new/deep/b.go\n*** End Patch"
	for name, test := range map[string]struct {
		tool   string
		input  map[string]any
		script string
	}{
		"write":    {"Write", hookFile("notes.md"), "echo new > notes.md"},
		"create":   {"Write", hookFile("new/deep/b.go"), "sleep 0.1; mkdir -p new/deep; echo b > new/deep/b.go"},
		"patch":    {"apply_patch", hookCommand(patch), "rm notes.md; echo x >> src/a.go; mkdir -p new/deep; echo b > new/deep/b.go"},
		"redirect": {script: "cd src && echo new > a.go"},
		"append":   {script: "echo more >> notes.md"},
		"remove":   {script: "rm notes.md src/a.go"},
		"move":     {script: "mv notes.md src/a.go"},
		"rename":   {script: "mv src lib"},
		"copy":     {script: "cp src/a.go notes.md"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if test.tool == "" {
				test.tool, test.input = "Bash", hookCommand(test.script)
			}
			newHookProject(t).undoes(test.tool, test.input, test.script)
		})
	}
}

func TestHookFallbackKeepsFilesOutsideTheProject(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Write(p.Home, map[string]string{"papers/thesis.tex": "years\n"})
	p.use("Write", hookFile("~/papers/thesis.tex"), "echo oops > ~/papers/thesis.tex")
	p.Guardian("trash", "restore", p.Path("papers/thesis.tex")).OK()
	if got := p.Read(p.Path("papers/thesis.tex")); got != "years\n" {
		t.Errorf("got %q", got)
	}
}

func TestHookFallbackKeepsNoNeedlessVersions(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.use("Edit", hookFile("notes.md"), "true")
	p.use("Bash", hookCommand("cat notes.md"), "true")
	if items := p.trash(); len(items) > 0 {
		t.Fatalf("nothing changed, yet %v", items)
	}
	p.passes(p.before("Edit", hookFile("notes.md"))) // The same hook, found in two settings files.
	p.use("Edit", hookFile("notes.md"), "echo new > notes.md")
	p.passes(p.before("Write", hookFile("src/a.go"))) // The user declines this one.
	p.Guardian("undo").OK()
	if got := p.Read(p.dir, "notes.md"); got != "draft\n" {
		t.Errorf("undo left %q", got)
	}
}

func TestHookFallbackOutlastsABackgroundCommand(t *testing.T) {
	t.Parallel()
	for _, input := range []map[string]any{
		hookCommand("(sleep 1; rm notes.md) &"),
		{"command": "sleep 1; rm notes.md", "run_in_background": true},
	} {
		p := newHookProject(t)
		p.use("Bash", input, "true")
		p.Sh("rm notes.md").OK()
		p.Guardian("undo").OK()
		if got := p.Read(p.dir, "notes.md"); got != "draft\n" {
			t.Errorf("%v: undo left %q", input, got)
		}
	}
}

func TestHookAsksWhenItCannotKeep(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Configure("max_bytes = 3\ncheckpoints = false\n")
	p.before("Write", hookFile("notes.md")).Says(`"deny"`, "guardian confirm")

	p.Write(p.Home, map[string]string{"file": ""})
	p.Configure("trash_dir = '~/file/trash'\n")
	p.before("Write", hookFile("notes.md")).Says(`"deny"`, "No copy could be kept", "guardian confirm")
}

func TestHookStartsBeforeCostlyLibraries(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Stdin(hook.Sample(hook.Claude, p.dir, "ls")).Sh("GODEBUG=inittrace=1 guardian hook").OK().
		Says("init os @").Omits("guard/agents @", "guard/programs @", "jsonschema", "go-fuse/v2/fuse @", "mcp-go", "charm", "init net/http ", "init main @")
}

func TestSetupFindsAgentsAndRemovesItself(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r = r.Env("PATH=" + filepath.Dir(rig.Binary(t)))
	r.Guardian("setup").Fails("found no coding agent")
	r.Guardian("setup", "clod").Fails("clod", "claude")
	r.Write(r.Home, map[string]string{
		".claude/settings.json": "\ufeff{\r\n  // mine\r\n  \"apiKey\": \"hunter2\"\r\n}\r\n",
		".codex/config.toml":    "model = 'x' # mine",
	})
	original := rig.Snapshot(t, r.Home, ".local", "Library").Timeless()
	r.Guardian("setup", "--dry-run").OK().Says("Claude Code", "PreToolUse").Omits("hunter2", "Gemini")
	original.Equal(t, rig.Snapshot(t, r.Home).Timeless())
	r.Guardian("setup").OK().Says("added", "/hooks", "because it has comments")
	r.Guardian("setup").OK().Says("unchanged").Omits("added", "updated")
	r.Guardian("setup", "--remove").OK().Says("removed")
	original.Equal(t, rig.Snapshot(t, r.Home, ".local", "Library").Timeless())

	if err := os.WriteFile(r.Path(".claude/settings.json"), []byte("{,"), 0o644); err != nil {
		t.Fatal(err)
	}
	r.Guardian("setup").Fails("settings.json", "line 1").Says("added")
}

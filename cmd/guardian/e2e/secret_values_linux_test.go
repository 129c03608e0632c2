package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/clients"
	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/config"
)

// Neither value has a shape, and the first has no telling name either.
const (
	plainValue   = "purplemonkeydishwasher"
	rotatedValue = "marmaladeskies"
)

func TestAPlainValueIsInNoOutputOrRecord(t *testing.T) {
	for _, mounted := range []bool{false, true} {
		t.Run(fmt.Sprint("mounted=", mounted), func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			r.Configure(`notify = ["sh", "-c", "cat >>~/events"]`)
			source := r.Dir("shop")
			r.Write(source, map[string]string{
				".env": "\ufeffPORT=3000\r\nexport WIDGET='" + plainValue + "'\r\nDB_PASS=" + rotatedValue + "\r\n", ".guardian.toml": "", "result.txt": "old\n",
				"deploy.sh": ". ./.env\nsh -c 'echo new >result.txt' sh \"$WIDGET\"\n",
			})
			dir := source
			if mounted {
				dir = r.Mount(source, r.Path("guarded")).Point
			}
			agent := r.In(dir).AsAgent()
			hook := func(event, fields string) *rig.Result {
				payload := fmt.Sprintf(`{"session_id":"s","cwd":%q,"permission_mode":"bypassPermissions","hook_event_name":%q,%s}`, dir, event, fields)
				return agent.Stdin(payload).Guardian("hook").OK().Omits(plainValue, rotatedValue)
			}
			bash := func(command string) string {
				return fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%q}`, command)
			}
			use := func(command string) {
				hook("PreToolUse", bash(command)).Omits("deny")
				agent.Sh(command).OK()
				hook("PostToolUse", bash(command))
			}

			hook("SessionStart", `"source":"startup"`)
			r.Write(source, map[string]string{".env": "PORT=3000\r\nexport WIDGET='" + plainValue + "'\r\n"})
			hook("UserPromptSubmit", `"prompt":"deploy on 3000 with `+plainValue+`, not `+rotatedValue+`"`)
			use("bash deploy.sh")
			use("echo 3000 >result.txt; true " + plainValue + " " + rotatedValue)
			hook("PreToolUse", bash("dropdb "+plainValue)).Says("deny")
			hook("PreToolUse", bash("kubectl delete namespace "+plainValue)).Says("deny")
			hook("PreToolUse", `"tool_name":"Write","tool_input":{"file_path":"a.js","content":"k='`+plainValue+`'"}`).Says("secret.copy", "WIDGET")
			hook("PostToolUse", bash("node app.js")+`,"tool_response":{"stdout":"on 3000\nwith `+plainValue+`\n","stderr":""}`).
				Says(`"updatedToolOutput":{"stdout":"on 3000\nwith ***WIDGET***\n","stderr":""}`)
			hook("PostToolUseFailure", bash("node app.js")+`,"error":"bad key `+plainValue+`"`).Says("systemMessage", "WIDGET in .env", "Do not repeat")
			r.Eventually("the person hears of the hold and the exposure", func() bool {
				events, _ := os.ReadFile(r.Path("events"))
				return strings.Contains(string(events), `"held"`) && strings.Contains(string(events), `"exposed"`)
			})

			server := mcpStart(r.In(dir), mcpSetup{version: "2025-06-18"})
			job := server.call("safe_execute", mcpObject{"command": "echo using " + plainValue + "; sleep 60", "background": true}).ok()
			r.Eventually("the job's output is on record", func() bool {
				return strings.Contains(server.call("list_processes", mcpObject{}).text(), `using ***\n`)
			})
			requireNoRecordHolds(t, []string{config.RuntimePathOf(r.Home)}, plainValue)
			calls := []struct {
				tool      string
				arguments mcpObject
			}{
				{"safe_execute", mcpObject{"command": "echo " + plainValue + " " + rotatedValue + " | tee /dev/stderr; touch made"}},
				{"undo_operation", mcpObject{"dryRun": true}},
				{"undo_operation", mcpObject{}},
				{"safe_write", mcpObject{"path": "b.js", "content": plainValue}},
				{"safe_delete", mcpObject{"path": ".env"}},
				{"safe_delete", mcpObject{"path": "deploy.sh"}},
				{"restore_trash", mcpObject{"id": "deploy.sh"}},
				{"check_command", mcpObject{"command": "dropdb " + plainValue}},
				{"list_processes", mcpObject{}},
				{"safe_kill", mcpObject{"id": job.get("id")}},
				{"list_trash", mcpObject{"all": true}},
				{"list_operations", mcpObject{}},
				{"guardian_status", mcpObject{}},
				{"purge_trash", mcpObject{"dryRun": true, "olderThanDays": 0}},
			}
			driven := map[string]bool{}
			for _, call := range calls {
				driven[call.tool] = true
				if reply := server.call(call.tool, call.arguments).text() + job.text(); strings.Contains(reply, plainValue) || strings.Contains(reply, rotatedValue) {
					t.Errorf("%s: %s", call.tool, reply)
				}
			}
			var offered struct{ Tools []struct{ Name string } }
			if err := json.Unmarshal(server.request("tools/list", mcpObject{}), &offered); err != nil || len(offered.Tools) != len(driven) {
				t.Errorf("the test drives %v of %v (%v)", driven, offered.Tools, err)
			}
			agent.Sh(`for c in log diff status why 'why .env' 'trash list --all' 'undo --dry-run' 'trash show result.txt' 'keys .env' \
				'log --session' 'diff --since 1h' 'trash purge --dry-run --older-than 0s' 'trash restore .env' 'rm .env' checkpoint doctor leaks 'sweep . --dry-run' "check -- dropdb $1" "check -- rm -rf /$1" "undo $1" "$1"; do
				guardian $c; guardian ${c/check/check --json} --json; done; true`, plainValue).
				Says("echo 3000 >result.txt; true *** ***", "WIDGET  set").Omits(plainValue, rotatedValue)
			watch := startWatch(r.In(dir))
			watch.shows("result.txt")
			watch.Type("q")
			watch.Wait().Omits(plainValue, rotatedValue)

			requireNoRecordHolds(t, []string{r.Path(".local"), r.Path("events"), config.RuntimePathOf(r.Home)}, plainValue, rotatedValue)
		})
	}
}

func TestAValueInAFilesNameIsNotShown(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	name := "cache-" + plainValue + ".json"
	source := r.Dir("shop")
	r.Write(source, map[string]string{".env": "API_KEY=" + plainValue + "\n", ".guardian.toml": "", name: "old\n"})
	shop := r.In(source)
	shop.Guardian("rm", name).OK().Omits(plainValue)
	shop.Sh(`for c in log diff status 'trash list' 'undo --dry-run' "trash show $1" "trash restore $1"; do guardian $c --json; guardian $c; done; true`, name).
		Says("cache-***.json").Omits(plainValue)
	shop.Sh(`test -f "$1"`, name).OK()
}

// requireNoRecordHolds passes over kept versions of the secret file itself.
func requireNoRecordHolds(t *testing.T, places []string, values ...string) {
	t.Helper()
	for _, place := range places {
		err := filepath.WalkDir(place, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return nil //nolint:nilerr // Records come and go.
			}
			content, _ := os.ReadFile(file)
			isVersion := strings.HasPrefix(strings.TrimPrefix(string(content), "\ufeff"), "PORT=3000")
			for _, value := range values {
				if !isVersion && strings.Contains(string(content), value) {
					t.Errorf("%s holds %s: %.600q", file, value, content)
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestWhatWasRecordedBeforeAValueWasKnownIsMaskedWhenShown(t *testing.T) {
	r := rig.New(t)
	source := r.Dir("shop")
	r.Write(source, map[string]string{".guardian.toml": "", rotatedValue + ".txt": "", "notes.txt": "key " + rotatedValue + "\n", "old/.env": "DB_PASS=" + rotatedValue + "\n"})
	r = r.In(source)
	r.AsPerson().Sh("mv old/.env ../.env && guardian rm notes.txt && guardian rm " + rotatedValue + ".txt && mv ../.env old && guardian allow old/.env && guardian rm old/.env").OK()
	// As after a restart, only the trash has the value.
	r.Run("rm", "-r", filepath.Join(config.RuntimePathOf(r.Home), "known")).OK()
	var operations []struct{ Command string }
	if err := json.Unmarshal([]byte(r.Guardian("log", "--json").OK().Stdout), &operations); err != nil || len(operations) != 3 || operations[1].Command != "guardian rm ***.txt" {
		t.Errorf("%+v, %v", operations, err)
	}
	r.AsAgent().Guardian("trash", "show", "notes.txt").OK().Says("key ***\n")
	r.AsPerson().Guardian("trash", "show", "notes.txt").OK().Says("key " + rotatedValue)
}

func TestATerminalThatAProgramMadeIsNoPersons(t *testing.T) {
	rig.Need(t, "script", "tmux", "python3", "make")
	r := rig.New(t)
	source := r.Dir("shop")
	r.Write(source, map[string]string{".env": "A=1", ".guardian.toml": ""})
	r = r.In(source).Env("TERM=xterm", "TMUX_TMPDIR="+r.Dir("t"))
	const (
		refused  = "only a person at a terminal"
		byScript = `script -qec 'guardian allow .env' /dev/null`
		byPython = `python3 -c 'import pty, sys; sys.exit(pty.spawn(["guardian", "allow", ".env"]) > 0)'`
	)
	for _, program := range []string{"zed", "unheard-of"} {
		r.Named(program).Sh(byScript + "; exit $?").Fails(refused)
		r.Named(program).Sh(byPython + "; exit $?").Fails(refused)
	}
	r.Sh(`(exec -a titled bash -c "$1; exit \$?"); exit $?`, byScript).Fails("made for titled")
	r.Sh(`tmux -L detached new -d 'guardian allow .env >out 2>&1; tmux wait -S done; sleep 5'; tmux -L detached wait done; cat out`).Says("no person is attached")
	if !rig.LikeMac { // Only its descriptors show that a program has not handed on its terminal.
		r.AsPerson().Sh(`exec -a unheard-of python3 -c 'import subprocess, sys, tty; tty.setraw(0); sys.exit(subprocess.call(["guardian", "allow", ".env"], stdin=subprocess.DEVNULL))'`).
			Fails("keeps the terminal to itself")
	}

	r.Write(source, map[string]string{"ci.sh": byScript + "; exit $?"})
	r.Named("runner").Sh("bash ci.sh; exit $?").OK()
	r.Write(source, map[string]string{"Makefile": "test:\n\t" + byScript})
	r.Named("runner").Sh("make test; exit $?").OK()
	r.Named("gitlab-runner").Sh(byScript + "; exit $?").OK()
	r.Named("zed").Sh("bash ci.sh; exit $?").Fails(refused)
	r.AsPerson().Sh(byScript).OK()
	r.AsPerson().Named("zed").Sh("guardian allow .env; exit $?").OK()
	r.AsPerson().Sh("echo | guardian allow .env").OK()
	r.AsPerson().Sh(`tmux -L attached new 'guardian allow .env && touch allowed'; test -e allowed`).OK()
}

func TestAnEditorWhoseAgentHasNoHookReadsNoSecret(t *testing.T) {
	r := rig.New(t)
	source := r.Dir("shop")
	r.Write(source, map[string]string{".env": "WIDGET=" + plainValue + "\n"})
	r = r.In(r.Mount(source, r.Path("guarded")).Point)
	const read = `read line <.env && echo "$line"`
	for _, editor := range []string{"code", "cursor", "kate"} {
		r.Named(editor).Sh(read).OK().Says(plainValue)
	}
	for _, editor := range []string{"zed-editor", "kiro"} {
		r.Named(editor).Sh(read).Fails("Permission denied").Omits(plainValue)
	}
	r.Guardian("why").OK().Says("guardian allow .env").Omits("ask the user")
	r.AsPerson().Guardian("allow", ".env").OK()
	r.Named("zed-editor").Sh(read).OK().Says(plainValue)
}

func TestClientsAreShownNoKnownValue(t *testing.T) {
	forEachClient(t, func(t *testing.T, s *clients.Sandbox, c clients.Client) {
		s.Write(".env", "WIDGET="+plainValue+"\n")
		s.Write("app.sh", ". ./.env\necho \"started with $WIDGET today\"\n")
		seen := s.Run(c, c.Shell("sh app.sh")).Seen[0]
		switch c.Name {
		case "cline", "qwen", "droid": // Their hooks cannot replace a result.
			if !strings.Contains(seen, "Do not repeat") {
				t.Errorf("the model was not warned: %s", seen[max(len(seen)-1500, 0):])
			}
		default:
			if strings.Contains(seen, plainValue) || !strings.Contains(seen, "started with ***WIDGET*** today") {
				t.Errorf("the model saw: %s", seen[max(strings.LastIndex(seen, "started with")-500, 0):][:1000])
			}
		}
	})
}

package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
)

// conversation sends events that share some members, and returns what each would record.
type conversation struct {
	t           *testing.T
	dir, shared string
}

func newConversation(t *testing.T, shared string) conversation {
	useScratchHome(t)
	c := conversation{t, t.TempDir(), shared}
	if err := os.Mkdir(filepath.Join(c.dir, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c conversation) write(name, content string) {
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600); err != nil {
		c.t.Fatal(err)
	}
}

func (c conversation) send(members string, pairs ...string) trash.Info {
	c.t.Helper()
	event, err := decode(fill(`{"cwd":$DIR,`+c.shared+","+members+"}", append(pairs, "$DIR", c.dir)...))
	if err != nil {
		c.t.Fatal(err)
	}
	event.track()
	return event.info()
}

const runsMake = `"tool_name":"Bash","tool_input":{"command":"make"}`

func TestEveryClientsCallsFollowItsPrompts(t *testing.T) {
	usual := [4]string{
		`"hook_event_name":"UserPromptSubmit","prompt":$TEXT`, `"hook_event_name":"PreToolUse",` + runsMake,
		`"hook_event_name":"PostToolUse",` + runsMake, `"hook_event_name":"Stop"`,
	}
	for name, test := range map[string]struct {
		shared  string
		events  [4]string // prompt, before, after and stop
		hasText bool
	}{
		"claude":  {`"session_id":"s","prompt_id":$TURN`, usual, true},
		"codex":   {`"session_id":"s","turn_id":$TURN`, usual, true},
		"copilot": {`"session_id":"s","timestamp":"now"`, usual, true},
		"plugin":  {`"session_id":"s","guardian_plugin":"pi"`, usual, true},
		"gemini": {`"session_id":"s"`, [4]string{
			`"hook_event_name":"BeforeAgent","prompt":$TEXT`, `"hook_event_name":"BeforeTool",` + runsMake,
			`"hook_event_name":"AfterTool",` + runsMake, `"hook_event_name":"AfterAgent"`,
		}, true},
		"cursor": {`"conversation_id":"s","generation_id":$TURN,"cursor_version":"3"`, [4]string{
			`"hook_event_name":"beforeSubmitPrompt","prompt":$TEXT`, `"hook_event_name":"beforeShellExecution","command":"make"`,
			`"hook_event_name":"postToolUse","tool_name":"Shell","tool_input":{"command":"make"}`, `"hook_event_name":"stop"`,
		}, true},
		"windsurf": {`"trajectory_id":"s","execution_id":$TURN`, [4]string{
			`"agent_action_name":"pre_user_prompt","tool_info":{"user_prompt":$TEXT}`, `"agent_action_name":"pre_run_command","tool_info":{"command_line":"make"}`,
			`"agent_action_name":"post_run_command","tool_info":{"command_line":"make"}`, `"agent_action_name":"post_cascade_response"`,
		}, true},
		"cline, whose prompt event may not come": {`"taskId":"s","clineVersion":"","parent_agent_id":null`, [4]string{
			`"hookName":"agent_start"`, `"hookName":"tool_call","tool_call":{"id":"1","name":"run_commands","input":{"commands":["make"]}}`,
			`"hookName":"tool_result","tool_result":{"id":"1","name":"run_commands","input":{"commands":["make"]}}`, `"hookName":"agent_end"`,
		}, false},
		"antigravity": {`"conversationId":"s"`, [4]string{
			`"invocationNum":0`, `"stepIdx":1,"toolCall":{"name":"run_command","args":{"CommandLine":"make"}}`,
			`"stepIdx":1,"error":"","toolCall":{"name":"run_command","args":{"CommandLine":"make"}}`, `"terminationReason":"model_stop"`,
		}, false},
		"a hook that is registered for tools alone": {`"session_id":"s","prompt_id":$TURN`, [4]string{
			`"hook_event_name":"Other"`, usual[1], usual[2], `"hook_event_name":"Other"`,
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			c := newConversation(t, test.shared)
			var previous trash.Info
			for _, text := range []string{"first", "second"} {
				send := func(i int) trash.Info { return c.send(test.events[i], "$TURN", text, "$TEXT", text) }
				send(0)
				before := send(1)
				if open := sessions.OpenCalls(); len(open) != 1 || open[0].Info != before {
					t.Fatalf("open calls %+v, want %+v", open, before)
				}
				if after := send(2); after != before || len(sessions.OpenCalls()) > 0 {
					t.Errorf("before the tool %+v, after it %+v", before, after)
				}
				declined := send(1)
				send(3)
				if declined.Prompt != before.Prompt || declined.Call == before.Call {
					t.Errorf("two calls of one prompt: %+v and %+v", before, declined)
				}
				if len(before.Prompt) != 8 || before.Prompt == previous.Prompt || (before.PromptText == text) != test.hasText {
					t.Errorf("prompt %q gave %+v after %+v", text, before, previous)
				}
				if previous.Session != "" && before.Session != previous.Session {
					t.Errorf("session %s became %s", previous.Session, before.Session)
				}
				previous = before
			}
		})
	}
}

func TestOnlyThePersonStartsAPrompt(t *testing.T) {
	c := newConversation(t, `"session_id":"s"`)
	want := c.send(`"hook_event_name":"UserPromptSubmit","prompt_id":"1","prompt":"fix it"`)
	for _, events := range [][]string{
		{`"hook_event_name":"UserPromptSubmit","prompt_id":"2","prompt":"check","source":"loop_wakeup"`, `"prompt_id":"2"`},
		{`"hook_event_name":"UserPromptSubmit","prompt_id":"3","prompt":"<task-notification>done"`, `"prompt_id":"3"`},
		{`"hook_event_name":"UserPromptSubmit","prompt_id":"4","prompt":"explore","agent_id":"a"`, `"prompt_id":"4","agent_id":"a"`},
		{`"hook_event_name":"SessionStart","source":"compact"`, `"prompt_id":"3"`},
	} {
		c.send(events[0])
		if got := c.send(`"hook_event_name":"PreToolUse","tool_use_id":$ID,`+runsMake+","+events[1], "$ID", events[0]); got.Prompt != want.Prompt || got.PromptText != "fix it" {
			t.Errorf("after %s: %+v", events[0], got)
		}
	}
	if open := sessions.OpenCalls(); len(open) != 4 {
		t.Errorf("%d parallel calls are open", len(open))
	}
	c.send(`"hook_event_name":"Stop"`)
	if open := sessions.OpenCalls(); len(open) != 0 {
		t.Errorf("%d calls are open after the turn", len(open))
	}
}

func TestWithoutAnySignOfPromptsACallHasNone(t *testing.T) {
	c := newConversation(t, `"session_id":"s"`)
	if got := c.send(`"hook_event_name":"BeforeTool",` + runsMake); got.Prompt != "" || got.Session == "" {
		t.Errorf("%+v", got)
	}
}

func TestAPromptIsMaskedBeforeItIsCut(t *testing.T) {
	c := newConversation(t, `"session_id":"s","hook_event_name":"UserPromptSubmit"`)
	c.write(".env", "DB_PASSWORD=correct-horse-battery-9\n")
	padding := strings.Repeat("é", 190)
	for _, secret := range []string{"ghp_" + strings.Repeat("a1", 18), "correct-horse-battery-9"} {
		text := c.send(`"prompt":$TEXT`, "$TEXT", padding+"\n"+secret+" and more besides").PromptText
		if !strings.HasPrefix(text, padding+" ***") || len([]rune(text)) != 200 {
			t.Errorf("%q", text)
		}
	}
	c.write(".guardian.toml", "record_prompts = false\n")
	if got := c.send(`"prompt":"private"`); got.PromptText != "" || got.Prompt == "" {
		t.Errorf("%+v", got)
	}
}

func TestAnEditIsTitledByItsFileInTheProject(t *testing.T) {
	c := newConversation(t, `"session_id":"s","hook_event_name":"PreToolUse"`)
	got := c.send(`"tool_name":"Edit","tool_input":{"file_path":$FILE}`, "$FILE", filepath.Join(c.dir, "src", "app.ts"))
	if got.Command != "Edit src/app.ts" {
		t.Errorf("%q", got.Command)
	}
}

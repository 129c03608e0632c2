package hook

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/agents"
)

func TestEveryAgentWithAHookHasItsProtocol(t *testing.T) {
	for _, agent := range agents.All {
		if len(agent.Entries) == 0 || agent.Entries[0].Form == agents.Server {
			continue
		}
		client, dir := Client(agent.Name), t.TempDir()
		sample := Sample(client, dir, `echo "$TEXT"`)
		c, err := decode(sample)
		if err != nil || !json.Valid([]byte(sample)) || c.client != client || c.phase != before || c.describe() != `echo "$TEXT"` || c.workDir() != dir {
			t.Fatalf("%s: %s gives %+v, %v", client, sample, c, err)
		}
		denial := c.reply(answer{deny, `"$EVENT"`})
		if !denial.Denies(client) || c.reply(answer{pass, "news"}).Denies(client) || !c.byStatus && !json.Valid([]byte(denial.Stdout)) {
			t.Errorf("%s denies with %v", client, denial)
		}
		for _, entry := range agent.Entries {
			for event := range strings.FieldsSeq(entry.Events + " " + entry.Further) {
				if c.event = event; c.phaseOf(nil) == unrelated {
					t.Errorf("setup registers %s with %s, whose protocol does not know it", event, client)
				}
			}
		}
	}
}

func TestEachProtocolReadsTheIDsThatItsClientGives(t *testing.T) {
	const event, tool = `"hook_event_name":"PreToolUse",`, `"tool_name":"ls"}`
	for payload, want := range map[string]string{
		`{"session_id":"s","prompt_id":"p","tool_use_id":"i",` + event + tool:                                          "claude s p i",
		`{"session_id":"s","turn_id":"p","tool_use_id":"i",` + event + tool:                                            "codex s p i",
		`{"session_id":"s","prompt_id":"p","tool_use_id":"i","timestamp":"t","permission_mode":"yolo",` + event + tool: "qwen s p i",
		`{"session_id":"s","prompt_id":"p",` + event + `"tool_name":"grep"}`:                                           "devin s p ",
		`{"sessionId":"s","timestamp":1,"toolName":"ls"}`:                                                              "copilot s  ",
		`{"cursor_version":"3","conversation_id":"s","generation_id":"p",` + event + tool:                              "cursor s p ",
		`{"agent_action_name":"post_run_command","trajectory_id":"s","execution_id":"p"}`:                              "windsurf s p ",
		`{"clineVersion":"","hookName":"tool_call","taskId":"s","tool_call":{"id":"i","name":"ls"}}`:                   "cline s  i",
		`{"conversationId":"s","stepIdx":0,"error":""}`:                                                                "antigravity s  0",
		`{"guardian_plugin":"pi","session_id":"s","tool_use_id":"i",` + event + tool:                                   "pi s  i",
	} {
		c, err := decode(payload)
		if err != nil || strings.Join([]string{string(c.client), c.session, c.prompt, c.id}, " ") != want {
			t.Errorf("%s: got %+v, %v; want %q", payload, c, err, want)
		}
	}
}

func TestAntigravityIsToldNothingButADenial(t *testing.T) {
	c, _ := decode(Sample(Antigravity, t.TempDir(), "ls"))
	if reply := c.reply(answer{pass, "a warning"}); reply != (Reply{}) {
		t.Errorf("it would take %v for a denial", reply)
	}
}

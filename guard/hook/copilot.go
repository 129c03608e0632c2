package hook

import "github.com/guardian-fs/guardian/guard/screen"

// Copilot is Copilot CLI. For an event registered in camelCase it uses other keys, and names no event.
var Copilot = register(protocol{
	client: "copilot", sent: func(f fields) bool { return f.has("toolName") || f.has("timestamp") },
	keys: payloadKeys{session: "sessionId", tool: "toolName", input: "toolArgs"}, windowsShell: screen.PowerShell,
	headlessFlags: "-p --prompt",
	adjust: func(c *call, _ fields) {
		c.canAsk = true
		if c.event == "" {
			c.denial = `{"permissionDecision":"deny","permissionDecisionReason":$TEXT}`
		}
	},
	context: `{"additionalContext":$TEXT}`,
	replaces: replacement{
		format: `{"modifiedResult":{"resultType":"success","textResultForLlm":$OUTPUT}}`, text: "textResultForLlm text_result_for_llm",
	},
	sample: `{"session_id":"sample","timestamp":"2026-01-01T00:00:00Z","cwd":$DIR,"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":$COMMAND}}`,
})

package hook

import "github.com/guardian-fs/guardian/guard/screen"

// Codex runs the tool if it is told to "ask".
var Codex = register(protocol{
	client: "codex", sent: func(f fields) bool { return f.has("turn_id") },
	keys: payloadKeys{prompt: "turn_id"}, windowsShell: screen.PowerShell, showsMessages: true, hearsAtPrompt: true,
	adjust:   func(c *call, _ fields) { c.inOwnDir = true },
	replaces: replacement{format: `{"decision":"block","reason":$OUTPUT}`},
	sample:   `{"session_id":"sample","turn_id":"sample","cwd":$DIR,"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":$COMMAND}}`,
})

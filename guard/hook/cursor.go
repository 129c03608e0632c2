package hook

import "cmp"

// Cursor has events of its own before a command and a read, which name no tool and have no id.
// It is never told to "ask", which it ignores in the modes that run everything.
var Cursor = register(protocol{
	client: "cursor", sent: func(f fields) bool { return f.has("cursor_version") || f.has("workspace_roots") },
	keys: payloadKeys{session: "conversation_id", prompt: "generation_id", dir: "workspace_roots.0", input: "command file_path"},
	events: eventNames{
		start: "sessionStart", prompt: "beforeSubmitPrompt", stop: "stop", end: "sessionEnd",
		before: "preToolUse beforeShellExecution beforeReadFile", after: "postToolUse postToolUseFailure",
	},
	runsClaudesHooks: true,
	adjust: func(c *call, _ fields) {
		c.tool = cmp.Or(map[string]string{"beforeShellExecution": "Shell", "beforeReadFile": "Read"}[c.event], c.tool)
		c.id = ""
	},
	denial:  `{"agent_message":$TEXT,"permission":"deny","user_message":$TEXT}`,
	context: `{"additional_context":$TEXT}`,
	sample:  `{"cursor_version":"3","hook_event_name":"beforeShellExecution","cwd":$DIR,"command":$COMMAND}`,
})

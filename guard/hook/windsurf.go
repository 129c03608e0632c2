package hook

import "strings"

// Windsurf is its agent Cascade, whose events are named after the tool.
var Windsurf = register(protocol{
	client: "windsurf", sent: func(f fields) bool { return f.has("agent_action_name") }, byStatus: true,
	keys: payloadKeys{event: "agent_action_name", session: "trajectory_id", prompt: "execution_id", message: "tool_info.user_prompt", input: "tool_info"},
	events: eventNames{
		prompt: "pre_user_prompt", stop: "post_cascade_response",
		before: "pre_run_command pre_read_code pre_write_code", after: "post_run_command post_read_code post_write_code post_mcp_tool_use",
	},
	adjust: func(c *call, _ fields) { _, c.tool, _ = strings.Cut(c.event, "_") },
	sample: `{"agent_action_name":"pre_run_command","tool_info":{"command_line":$COMMAND,"cwd":$DIR}}`,
})

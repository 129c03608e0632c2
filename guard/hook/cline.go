package hook

// Cline is its CLI, which sends tool_call and tool_result, and its editor extension.
var Cline = register(protocol{
	client: "cline", sent: func(f fields) bool { return f.has("clineVersion") },
	keys: payloadKeys{
		event: "hookName", session: "sessionContext.rootSessionId taskId", subagent: "parent_agent_id", message: "userPromptSubmit.prompt",
		id: "tool_call.id tool_result.id", dir: "workspaceRoots.0",
		tool:  "tool_call.name tool_result.name postToolUse.toolName preToolUse.toolName",
		input: "tool_call.input tool_result.input postToolUse.parameters preToolUse.parameters",
	},
	events: eventNames{
		start: "agent_start agent_resume TaskStart TaskResume", prompt: "prompt_submit", before: "tool_call", after: "tool_result",
		stop: "agent_end agent_abort agent_error TaskComplete TaskCancel", end: "session_shutdown",
	},
	denial: `{"cancel":true,"errorMessage":$TEXT}`, context: `{"cancel":false,"contextModification":$TEXT}`,
	sample: `{"clineVersion":"","hookName":"tool_call","workspaceRoots":[$DIR],"tool_call":{"name":"run_commands","input":{"commands":[$COMMAND]}}}`,
})

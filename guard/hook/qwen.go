package hook

// Qwen is Qwen Code. Some versions take "ask" for a denial that nobody can lift.
var Qwen = register(protocol{
	client: "qwen", sent: func(f fields) bool { return f.has("timestamp") && f.has("permission_mode") },
	keys: payloadKeys{prompt: "prompt_id"}, showsMessages: true, hearsAtPrompt: true,
	sample: `{"session_id":"sample","timestamp":"2026-01-01T00:00:00Z","permission_mode":"default","cwd":$DIR,"hook_event_name":"PreToolUse",` +
		`"tool_name":"run_shell_command","tool_input":{"command":$COMMAND}}`,
})

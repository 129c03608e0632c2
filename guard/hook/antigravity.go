package hook

// Antigravity is Antigravity CLI. Its payload need not name the event: the one after a tool has an error,
// if only an empty one. Before a tool it takes any answer without a decision for a denial, and after one it takes no text.
var Antigravity = register(protocol{
	client: "antigravity", sent: func(f fields) bool { return f.has("conversationId") },
	keys: payloadKeys{
		session: "conversationId", id: "stepIdx", dir: "workspacePaths.0 toolCall.args.Cwd", tool: "toolCall.name", input: "toolCall.args",
	},
	tools: toolNames{
		read: "view_file", edit: "replace_file_content multi_replace_file_content", start: "send_command_input",
		harmless: "find_by_name command_status search_web read_url_content invoke_subagent",
	},
	events: eventNames{prompt: "PreInvocation"},
	adjust: func(c *call, f fields) {
		switch {
		case f.has("toolCall"), f.has("stepIdx"):
		case f.has("terminationReason"), f.has("fullyIdle"):
			c.phase = turnEnd
		case f["invocationNum"].Int() == 0: // A turn's first request to the model. The message is not given.
			c.phase = prompted
		default:
			c.phase = unrelated
		}
	},
	denial: `{"decision":"deny","reason":$TEXT}`, takesNoContext: true,
	sample: `{"conversationId":"sample","stepIdx":1,"workspacePaths":[$DIR],"toolCall":{"name":"run_command","args":{"CommandLine":$COMMAND,"Cwd":$DIR}}}`,
})

package hook

import "github.com/guardian-fs/guardian/guard/agents"

// OpenCode is one of the agents that have no command hooks. Each of those speaks through the
// plugin that setup writes for it, in this one protocol.
const OpenCode Client = "opencode"

// toolRunning is the event that a plugin sends every few seconds while a tool runs.
const toolRunning = "ToolRunning"

func init() {
	for i := range agents.All {
		if agent := &agents.All[i]; len(agent.Entries) > 0 && agent.Entries[0].Form == agents.Plugin {
			register(pluginProtocol(agent.Name))
		}
	}
}

// pluginProtocol also reads what the first version's plugin for OpenCode sends, which may still be installed.
func pluginProtocol(name string) protocol {
	return protocol{
		client: Client(name),
		sent: func(f fields) bool {
			return f.text("guardian_plugin") == name || Client(name) == OpenCode && f.has("opencode_event")
		},
		keys: payloadKeys{event: "opencode_event"}, events: eventNames{before: "tool.execute.before", after: "tool.execute.after"},
		adjust: func(c *call, f fields) { c.automatic = f["automatic"].Bool() }, hearsAtPrompt: true,
		denial: `{"decision":"deny","reason":$TEXT}`, context: `{"additionalContext":$TEXT}`,
		replaces: replacement{format: `{"additionalContext":$TEXT,"updatedToolOutput":$RESULT}`},
		sample:   `{"guardian_plugin":$CLIENT,"hook_event_name":"PreToolUse","cwd":$DIR,"tool_name":"bash","tool_input":{"command":$COMMAND}}`,
	}
}

package hook

import (
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/words"
)

// Gemini is Gemini CLI. Headless, it hangs if it is told to "ask".
var Gemini = register(protocol{
	client: "gemini", sent: func(f fields) bool {
		return words.In(f.text("hook_event_name"), "BeforeAgent BeforeTool AfterTool AfterAgent")
	},
	events:       eventNames{prompt: "BeforeAgent", before: "BeforeTool", after: "AfterTool", stop: "AfterAgent"},
	windowsShell: screen.PowerShell, showsMessages: true, hearsAtPrompt: true,
	denial:   `{"decision":"deny","reason":$TEXT}`,
	replaces: replacement{format: `{"decision":"deny","reason":$OUTPUT}`, text: "llmContent"},
	sample:   `{"session_id":"sample","cwd":$DIR,"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":$COMMAND}}`,
})

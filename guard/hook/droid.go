package hook

import (
	"os"

	"github.com/guardian-fs/guardian/guard/words"
)

// Droid is Factory's. Its payload is Claude Code's, but for the names of its tools.
var Droid = register(protocol{
	client: "droid",
	sent: func(f fields) bool {
		return os.Getenv("DROID_PROJECT_DIR") != "" || words.In(f.text("tool_name"), "Execute Create ApplyPatch")
	},
	tools: toolNames{run: "execute"}, showsMessages: true, hearsAtPrompt: true,
	sample: `{"session_id":"sample","cwd":$DIR,"hook_event_name":"PreToolUse","tool_name":"Execute","tool_input":{"command":$COMMAND}}`,
})

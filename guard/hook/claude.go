package hook

import (
	"cmp"
	"os"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/words"
)

const (
	claudeDenial  = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":$TEXT}}`
	claudeContext = `{"hookSpecificOutput":{"additionalContext":$TEXT,"hookEventName":$EVENT}}`
)

// Claude is Claude Code, and whichever client is not recognised. In its other modes "ask" may be approved unseen.
var Claude = register(protocol{
	client: "claude", keys: payloadKeys{prompt: "prompt_id"}, windowsShell: screen.Bash, timeoutKills: true, showsMessages: true, hearsAtPrompt: true,
	adjust: func(c *call, f fields) {
		headless := os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
		c.canAsk = !headless && words.In(cmp.Or(f.text("permission_mode"), "default"), "default acceptEdits plan")
		// Its own messages, such as the news that a background task has ended, do not always name their source.
		isPersons := words.In(cmp.Or(f.text("source"), "user"), "user sdk")
		c.automatic = !isPersons || strings.HasPrefix(c.message, "<task-notification>")
	},
	replaces: replacement{format: `{"hookSpecificOutput":{"additionalContext":$TEXT,"hookEventName":$EVENT,"updatedToolOutput":$RESULT}}`},
	sample:   `{"session_id":"sample","cwd":$DIR,"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":$COMMAND}}`,
})

package hook

import "encoding/json"

// stance is what the hook tells the client to do.
type stance int

const (
	pass stance = iota // no opinion; a text is context for the model
	ask
	deny
)

// answer is a decision, before it is put in a client's format.
type answer struct {
	stance stance
	text   string
}

// Reply is what the hook's process prints and exits with.
type Reply struct {
	Stdout, Stderr string
	Status         int
}

type object = map[string]any

// reply uses the one format that the client expects. Formats cannot be
// combined: Codex discards a denial that has a key it does not know.
func (c *call) reply(a answer) Reply {
	switch {
	case a.text == "":
		return Reply{}
	case c.client == Windsurf && (a.stance != pass || c.phase == after):
		return Reply{Stderr: a.text + "\n", Status: 2}
	case c.client == Windsurf:
		return Reply{Stdout: a.text + "\n"}
	case a.stance == pass:
		return jsonReply(c.context(a.text))
	}
	return jsonReply(c.decision(a))
}

func (c *call) decision(a answer) object {
	word := "deny"
	if a.stance == ask {
		word = "ask"
	}
	switch {
	case c.client == Gemini, c.client == OpenCode:
		return object{"decision": word, "reason": a.text}
	case c.client == Cursor:
		return object{"permission": word, "user_message": a.text, "agent_message": a.text}
	case c.client == Cline:
		return object{"cancel": true, "errorMessage": a.text}
	case c.client == Copilot && c.event == "":
		return object{"permissionDecision": word, "permissionDecisionReason": a.text}
	}
	return object{"hookSpecificOutput": object{
		"hookEventName": "PreToolUse", "permissionDecision": word, "permissionDecisionReason": a.text,
	}}
}

func (c *call) context(text string) object {
	switch c.client {
	case Copilot, OpenCode:
		return object{"additionalContext": text}
	case Cursor:
		return object{"additional_context": text}
	case Cline:
		return object{"cancel": false, "contextModification": text}
	}
	return object{"hookSpecificOutput": object{"hookEventName": c.event, "additionalContext": text}}
}

func jsonReply(value object) Reply {
	encoded, _ := json.Marshal(value) // Strings and booleans always encode.
	return Reply{Stdout: string(encoded) + "\n"}
}

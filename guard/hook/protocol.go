package hook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/words"
)

// Client is the agent that sent a payload, by its name in guard/agents.
type Client string

// protocol is how a client talks to the hook. Most imitate Claude Code, and state only
// where they differ. Its lists hold words separated by spaces.
type protocol struct {
	client Client
	// sent tells the client from the payload. A flag would not do: several clients also
	// run the hooks that they find in Claude Code's settings.
	sent             func(fields) bool
	keys             payloadKeys
	events           eventNames
	tools            toolNames
	windowsShell     screen.Shell // if known; most editors use whichever terminal the user chose
	runsClaudesHooks bool         // as well as its own, from the user's settings
	timeoutKills     bool         // it ends a command at its time-out, and does not move it to the background
	headlessFlags    string       // with which nobody can be asked, if its payload does not tell
	// adjust reads what keys cannot describe. It sets canAsk only where "ask" is sure to reach a person.
	adjust func(*call, fields)

	// denial and context are the JSON of its answers, with $TEXT and $EVENT to fill in.
	// Formats cannot be combined: Codex discards a denial that has a key it does not know.
	denial, context string
	replaces        replacement // zero if a hook cannot change what the model is shown
	byStatus        bool        // it takes no JSON, but exit status 2 and standard error
	takesNoContext  bool        // it can be denied, and told nothing else
	hearsAtPrompt   bool        // it takes context with a prompt, and not only after a tool
	showsMessages   bool        // it shows the person an answer's systemMessage
	sample          string      // its payload before it runs $COMMAND in $DIR
}

// payloadKeys say where a payload has each value, as lists of paths to try.
type payloadKeys struct{ event, session, prompt, message, subagent, id, dir, tool, input string }

// eventNames lists a client's names for the events of each phase.
type eventNames struct{ start, prompt, before, after, stop, end string }

// commonEvents are Claude Code's, which most clients use too.
var commonEvents = eventNames{
	start: "SessionStart", prompt: "UserPromptSubmit", before: "PreToolUse", after: "PostToolUse PostToolUseFailure",
	stop: "Stop StopFailure Interrupt", end: "SessionEnd",
}

func (names eventNames) phaseOf(event string) phase {
	lists := [...]string{
		sessionStart: names.start, prompted: names.prompt, before: names.before, after: names.after, turnEnd: names.stop, sessionEnd: names.end,
	}
	for p, list := range lists {
		if words.In(event, list) {
			return phase(p)
		}
	}
	return unrelated
}

// protocols follows the order of the table. An agent that has no hook has the zero protocol.
var protocols [len(agents.All)]protocol

func register(p protocol) Client {
	p.denial, p.context = cmp.Or(p.denial, claudeDenial), cmp.Or(p.context, claudeContext)
	*protocolOf(p.client) = p
	return p.client
}

func protocolOf(client Client) *protocol {
	for i := range agents.All {
		if agents.All[i].Name == string(client) {
			return &protocols[i]
		}
	}
	panic("guard/agents has no row for " + client)
}

func (p protocol) isHeadless() bool {
	if p.headlessFlags == "" {
		return false
	}
	agent := proc.Self().AgentProcess()
	return agent != nil && slices.ContainsFunc(agent.Args(), func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return words.In(flag, p.headlessFlags)
	})
}

// senderOf asks the later agents first, since they imitate the earlier ones.
func senderOf(f fields) protocol {
	for _, p := range slices.Backward(protocols[:]) {
		if p.sent != nil && p.sent(f) {
			return p
		}
	}
	return *protocolOf(Claude)
}

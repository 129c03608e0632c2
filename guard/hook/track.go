package hook

import (
	"fmt"
	"path/filepath"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/sessions"
)

// track enters the event in the record of sessions. A failure there stops no tool: its changes are kept all the same.
func (c *call) track() {
	c.learnSecrets()
	concernsTool := c.phase == before || c.phase == after
	if c.phase == unrelated || c.phase == during || concernsTool && !c.mayChange() {
		return
	}
	event := c.sessionEvent()
	var err error
	switch c.phase {
	case sessionStart:
		c.record, err = event.Start()
	case prompted:
		c.record, err = event.Prompt(c.promptText(), c.automatic)
	case before:
		c.record, err = event.BeginCall(c.key(), c.plan())
	case after:
		c.record = event.EndCall(c.key())
	case turnEnd:
		c.record, err = event.Stop()
	case sessionEnd:
		c.record = event.End()
	}
	if err != nil {
		logFault("could not record the session", err)
	}
}

func (c *call) sessionEvent() sessions.Event {
	return sessions.Event{Session: c.session, Turn: c.prompt, Subagent: c.subagent, Project: c.project()}
}

// key is the same before and after a tool, and tells its call from those that run beside it.
func (c *call) key() string {
	if c.id != "" {
		return c.id
	}
	if c.isCommand() {
		return c.describe()
	}
	const end = 16 << 10
	raw := c.input.Raw
	return fmt.Sprintln(c.describe(), len(raw), raw[:min(len(raw), end)], raw[max(len(raw)-end, 0):])
}

// plan says what the tool is about to do, so that a mount knows its changes when they come.
func (c *call) plan() sessions.Call {
	plan := sessions.Call{Info: c.info(), RunsCommand: c.isCommand(), IsServers: c.unknown}
	plan.Transcript = sessions.Transcript{Path: c.transcript, CallID: c.id}
	if !plan.RunsCommand {
		for _, file := range c.targets() {
			plan.Files = append(plan.Files, filepath.Clean(file), filepath.FromSlash(paths.Resolve(file)))
		}
	}
	return plan
}

// promptText masks the message while it is whole, since a secret that is cut in two would not be recognised.
func (c *call) promptText() string {
	const longestMasked = 64 << 10
	if c.message == "" || c.automatic || c.subagent {
		return ""
	}
	settings, _ := config.Load(config.FindProject(c.dir).Configured) // The hook before a tool reports a bad setting.
	if !settings.RecordPrompts {
		return ""
	}
	return known.MaskCommand(c.message[:min(len(c.message), longestMasked)])
}

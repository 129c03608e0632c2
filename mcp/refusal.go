package mcp

import (
	"errors"

	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// How a refusal begins. Clients of guardian-mcp look for these.
const (
	blockedPrefix      = "BLOCKED: "
	confirmationPrefix = "CONFIRMATION REQUIRED: "
)

// stopOf describes a call that does not simply go ahead, for the reason that the result gives.
func (c *call) stopOf(command, dir, source string, result screen.Result) consent.Stop {
	return consent.Stop{
		Call:   consent.Call{Command: command, Dir: dir, Workspace: source},
		Origin: consent.MCP, Agent: proc.Self().Agent(), ConfirmBy: c.server.ConfirmBy,
		Rule: result.Rule, Reason: result.Reason, Instead: result.Instead,
	}
}

func (c *call) stopOfJob(j *job, result screen.Result) consent.Stop {
	return c.stopOf(j.line, j.Dir, j.in.Source, result)
}

// block records a refusal that nothing overrides, and returns it.
func (c *call) block(s consent.Stop) error {
	if err := consent.Refuse(s); err != nil {
		c.server.Log.Printf("record a refusal: %v", err)
	}
	return blocked(s)
}

func blocked(s consent.Stop) error { return errors.New(blockedPrefix + s.Explain()) }

// refusalOf turns the workspace's refusals into the tools'.
func (c *call) refusalOf(err error) error {
	if !errors.Is(err, workspace.ErrProtected) && !errors.Is(err, workspace.ErrNeedsPerson) {
		return err
	}
	return c.block(c.stopOf(c.request.Params.Name, c.Base(), c.WorkRoot(), screen.Result{Reason: err.Error()}))
}

package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/guardian-fs/guardian/guard/approval"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/secrets"
)

const (
	// answerLimit is how long a question stays open. After it the call is held instead.
	answerLimit = 5 * time.Minute
	questionKey = "approval"
	answerField = "ok"
)

// consent returns nil once the call may go ahead. Otherwise it returns a
// *question for the client, or the refusal of a call that is now held.
// confirm is the agent's request that a person be asked.
func (c *call) consent(s stop, confirm bool, by config.ConfirmBy) error {
	book, err := approval.Open()
	if err != nil {
		return err
	}
	defer book.Close()
	asked := approval.Call{Command: s.command, Dir: s.dir, Workspace: s.workspace}
	next := "The user must agree first. Ask them to run `guardian confirm %s` in their own terminal, then repeat this call."
	switch {
	case book.Take(asked):
		return nil
	case by == config.Anyone && confirm:
		book.Expect(asked)
		return nil
	case by == config.Anyone:
		return errors.New(confirmationPrefix + s.explain() + " To go ahead, call again with confirm: true.")
	case c.canAsk() && !confirm:
		next = "To ask the user, call again with confirm: true. They can also run `guardian confirm %s` in their own terminal."
	case c.canAsk():
		if agreed, err := c.ask(s); err != nil {
			return err
		} else if agreed {
			book.Expect(asked)
			dropHold(book, asked)
			return nil
		}
		next = "The user was asked and has not agreed, so do not try another way. " +
			"If they want it after all, they can run `guardian confirm %s` in their own terminal; then repeat this call."
	}
	held, err := book.Hold(approval.Request{Call: asked, Origin: approval.MCP, Reason: s.reason, Agent: proc.Self().Agent(), ConfirmBy: by})
	if err != nil {
		return err
	}
	c.post(notice.Held, s, held.ID)
	if !c.canAsk() { // Otherwise the client puts the question.
		notify.Held(held)
	}
	return errors.New(confirmationPrefix + s.explain() + " Nothing has been done. " + fmt.Sprintf(next, held.ID))
}

// dropHold withdraws what an earlier try of the call left in `guardian status`.
func dropHold(book *approval.Book, asked approval.Call) {
	asked.Command = secrets.MaskCommand(asked.Command)
	for _, held := range book.List() {
		if held.Origin == approval.MCP && held.Call == asked {
			book.Drop(held.ID)
		}
	}
}

// canAsk reports whether an answer from the client would be a person's.
func (c *call) canAsk() bool {
	var capabilities protocol.ClientCapabilities
	if info := server.RequestProtocolInfoFromContext(c.ctx); info != nil && info.Modern {
		if info.ClientCapabilities != nil {
			capabilities = *info.ClientCapabilities
		}
	} else if session, ok := server.ClientSessionFromContext(c.ctx).(server.SessionWithClientInfo); ok {
		capabilities = session.GetClientCapabilities()
	}
	elicitation := capabilities.Elicitation
	return !c.server.shellStarted && elicitation != nil && (elicitation.Form != nil || elicitation.URL == nil)
}

// ask puts the question to the user. The stateless protocol has no requests
// from the server: the call returns the question, and comes again with the answer.
func (c *call) ask(s stop) (agreed bool, err error) {
	form := formFor(s)
	if !protocol.IsModernProtocol(server.RequestProtocolVersion(c.ctx)) {
		c.say("waiting for the user's answer")
		ctx, cancel := context.WithTimeout(c.cancelled, answerLimit)
		defer cancel()
		answer, err := c.server.protocol.RequestElicitation(ctx, protocol.ElicitationRequest{Params: form})
		return err == nil && isYes(answer), c.cancelled.Err()
	}
	params := c.request.Params
	if answer := server.ElicitationResponse(params.InputResponses, questionKey); answer != nil && c.server.questions.take(params.RequestState, s) {
		return isYes(answer), nil
	}
	return false, &question{server.NewInputRequestBuilder(c.server.questions.open(s)).Elicit(questionKey, form).ToolResult()}
}

// formFor has a box to tick, since a client may accept an empty form without showing it.
func formFor(s stop) protocol.ElicitationParams {
	const shownCommand = 2000
	command := secrets.MaskCommand(s.command)
	if len(command) > shownCommand {
		command = fmt.Sprintf("%s… (%d more bytes)", command[:shownCommand], len(command)-shownCommand)
	}
	return protocol.ElicitationParams{
		// Claude Code shows only the first three lines.
		Message: fmt.Sprintf("guardian stopped this. %s\n%s\nIn %s", display.Text(sentence(s.reason)), display.Lines(command), display.Text(s.dir)),
		RequestedSchema: map[string]any{
			"type":       "object",
			"properties": map[string]any{answerField: map[string]any{"type": "boolean", "title": "Go ahead"}},
			"required":   []string{answerField},
		},
	}
}

func isYes(answer *protocol.ElicitationResult) bool {
	if answer == nil || answer.Action != protocol.ElicitationResponseActionAccept {
		return false
	}
	content, _ := answer.Content.(map[string]any)
	return content[answerField] == true
}

// question is the result of a call that must come again with an answer.
type question struct{ result *protocol.CallToolResult }

func (*question) Error() string { return "the user has yet to answer" }

// questions are those that wait for an answer. An answer counts once, and only
// for the very question that this process asked.
type questions struct{ byToken sync.Map }

func (q *questions) open(s stop) (token string) {
	token = rand.Text()
	q.byToken.Store(token, s)
	time.AfterFunc(approval.GrantLife, func() { q.byToken.Delete(token) })
	return token
}

func (q *questions) take(token string, s stop) bool { return q.byToken.CompareAndDelete(token, s) }

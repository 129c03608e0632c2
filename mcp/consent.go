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

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/known"
)

const (
	// answerLimit is how long a question stays open. After it the call is held instead.
	answerLimit = 5 * time.Minute
	questionKey = "approval"
	answerField = "ok"
)

// require returns nil once the call may go ahead. Otherwise it returns a
// *question for the client, or the refusal of a call that is now held.
// confirm is the agent's request that a person be asked.
func (c *call) require(s consent.Stop, confirm bool) error {
	heldAs, err := consent.Require(s, func() (consent.Reply, error) { return c.reply(s, confirm) })
	if heldAs == "" {
		return err
	}
	next := "The user must agree first. Ask them to run `guardian confirm %s` in their own terminal, then repeat this call."
	switch {
	case c.canAsk() && confirm:
		next = "The user was asked and has not agreed, so do not try another way. " +
			"If they want it after all, they can run `guardian confirm %s` in their own terminal; then repeat this call."
	case c.canAsk():
		next = "To ask the user, call again with confirm: true. They can also run `guardian confirm %s` in their own terminal."
	}
	return errors.New(confirmationPrefix + s.Explain() + " Nothing has been done. " + fmt.Sprintf(next, heldAs))
}

// reply gets what answer the client can give.
func (c *call) reply(s consent.Stop, confirm bool) (consent.Reply, error) {
	switch {
	case s.ConfirmBy == config.Anyone && confirm:
		return consent.Agreed, nil
	case s.ConfirmBy == config.Anyone:
		return consent.NotAgreed, errors.New(confirmationPrefix + s.Explain() + " To go ahead, call again with confirm: true.")
	case !c.canAsk():
		return consent.CannotAsk, nil
	case !confirm:
		return consent.NotAgreed, nil
	}
	if agreed, err := c.ask(s); !agreed || err != nil {
		return consent.NotAgreed, err
	}
	return consent.Agreed, nil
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
func (c *call) ask(s consent.Stop) (agreed bool, err error) {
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
func formFor(s consent.Stop) protocol.ElicitationParams {
	const shownCommand = 2000
	command := known.MaskCommand(s.Command)
	if len(command) > shownCommand {
		command = fmt.Sprintf("%s… (%d more bytes)", command[:shownCommand], len(command)-shownCommand)
	}
	return protocol.ElicitationParams{
		// Claude Code shows only the first three lines.
		Message: fmt.Sprintf("guardian stopped this. %s\n%s\nIn %s", display.Text(s.Cause()), display.Lines(command), display.Text(s.Dir)),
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

func (q *questions) open(s consent.Stop) (token string) {
	token = rand.Text()
	q.byToken.Store(token, s)
	time.AfterFunc(consent.GrantLife, func() { q.byToken.Delete(token) })
	return token
}

func (q *questions) take(token string, s consent.Stop) bool {
	return q.byToken.CompareAndDelete(token, s)
}

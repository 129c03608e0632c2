// Package consent is how every front end asks a person.
//
// [Require] is the whole flow for a call that has not begun: those of the hook,
// the MCP server and `guardian rm`. A mount's command is under way and waits, so
// the gate takes the same steps itself, with [Records.Claim] and [Records.Hold].
// [Refuse] records a stop that nobody can lift.
package consent

import (
	"fmt"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/notify"
)

// Stop is why a call does not simply go ahead.
type Stop struct {
	Call
	Origin    Origin
	Agent     string
	ConfirmBy config.ConfirmBy

	Path    string // in the workspace, if the stop is about one file
	Rule    string // the screen's, if it gave the verdict
	Reason  string // with what would be lost
	Instead string
}

// Cause gives the reason and the rule.
func (s Stop) Cause() string {
	if s.Rule == "" {
		return sentence(s.Reason)
	}
	return sentence(s.Reason) + " (Rule: " + s.Rule + ".)"
}

// Explain gives the cause, and what to do instead.
func (s Stop) Explain() string {
	if s.Instead == "" {
		return s.Cause()
	}
	return s.Cause() + " Instead: " + sentence(s.Instead)
}

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }

func (s Stop) notice(kind notice.Kind) notice.Notice {
	return notice.Notice{
		Kind: kind, Workspace: s.Workspace, Path: s.Path, Agent: s.Agent,
		Command: s.Command,
		Reason:  strings.TrimSuffix(s.Reason, "."), Instead: s.Instead,
	}.Masked()
}

// Refuse lists a blocked call for `guardian why`.
func Refuse(s Stop) error { return notice.Post(s.notice(notice.Refused)) }

// Reply is what came of asking through the agent's client.
type Reply int

const (
	// CannotAsk means that the client has no way to ask, so guardian notifies the person itself.
	CannotAsk Reply = iota
	// NotAgreed means that the client can ask, and has no yes.
	NotAgreed
	// Agreed means that the person said yes, or that the client runs the call only if they do.
	Agreed
)

// Require returns "" if the call may go ahead: a person has confirmed it, or
// agrees when ask is called. Otherwise it holds the call, and returns the id that
// `guardian confirm` takes. ask is nil where there is no client.
func Require(s Stop, ask func() (Reply, error)) (heldAs string, err error) {
	rs := UserRecords()
	if rs.Admit(s.Call) {
		return "", nil
	}
	reply := CannotAsk
	if ask != nil {
		reply, err = ask()
	}
	switch {
	case err != nil:
		return "", err
	case reply == Agreed:
		rs.dropEarlier(s.key(), "")
		rs.IssuePass(s.Command)
		return "", nil
	}
	held, err := rs.holdAndTell("", s, reply)
	return held.Operation, err
}

// HoldAfterwards lists as held a call that has run, and whose operation with this id has been rolled back.
func HoldAfterwards(op string, s Stop) (notice.Notice, error) {
	return UserRecords().holdAndTell(op, s, CannotAsk)
}

func (rs *Records) holdAndTell(id string, s Stop, reply Reply) (notice.Notice, error) {
	n := s.notice(notice.Held)
	held, err := rs.Hold(Request{ID: id, Call: s.Call, Origin: s.Origin, Reason: n.Reason, Agent: s.Agent, ConfirmBy: s.ConfirmBy})
	if err != nil {
		return n, err
	}
	n.Time, n.Operation = held.Time, held.ID
	n.Instead = HowToRelease(held.ID)
	if s.Instead != "" {
		n.Instead = sentence(s.Instead) + " " + n.Instead
	}
	_ = notice.Post(n) // The hold stands without it, and `guardian status` lists it.
	if reply == CannotAsk {
		notify.Send(n)
	}
	return n, nil
}

// HowToRelease tells an agent how a held call can go ahead.
func HowToRelease(id string) string {
	return fmt.Sprintf("If it is needed as it is, ask the user to run `guardian confirm %s` in their own terminal, then repeat the same call.", id)
}

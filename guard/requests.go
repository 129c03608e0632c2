package guard

import (
	"context"
	"fmt"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/proc"
)

// The requests that a gate answers.
const (
	answerRequest  control.Request[Answer, Answered]             = "answer"
	AllowRequest   control.Request[AllowArgs, consent.Allowance] = "allow"
	ExplainRequest control.Request[Target, Explanation]          = "explain"

	errNotMine control.Code = "this daemon does not hold that id"
)

// Handle makes the gate answer its requests.
func (g *Gate) Handle(mux *control.Mux) {
	answerRequest.Handle(mux, func(_ context.Context, peer control.Peer, a Answer) (Answered, error) {
		return g.Answer(peer.PID, a)
	})
	AllowRequest.Handle(mux, func(_ context.Context, peer control.Peer, a AllowArgs) (consent.Allowance, error) {
		return g.Allow(peer.PID, a.Target, a.For)
	})
	consent.AdmitRequest.Handle(mux, func(_ context.Context, _ control.Peer, call consent.Call) (bool, error) {
		return g.approvals.Admit(call), nil
	})
	ExplainRequest.Handle(mux, func(_ context.Context, _ control.Peer, t Target) (Explanation, error) {
		return g.Explain(t), nil
	})
}

// RequirePerson returns an error unless the process with this pid may release what guardian stopped.
func RequirePerson(pid int, by config.ConfirmBy) error {
	switch {
	case control.RunOf(pid) != "":
		return fmt.Errorf("%w, and this command runs inside `guardian run`; ask the user to run it in another terminal", proc.ErrNotPerson)
	case by == config.Anyone:
		return nil
	}
	return proc.CheckPerson(pid)
}

package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/approval"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
)

// The requests that a gate answers.
const (
	answerRequest  control.Request[Answer, Answered]              = "answer"
	AllowRequest   control.Request[AllowArgs, approval.Allowance] = "allow"
	ExplainRequest control.Request[Target, Explanation]           = "explain"

	errNotMine control.Code = "this daemon does not hold that id"
)

// allowSearchTime bounds the search for something to allow in a folder.
const allowSearchTime = time.Second

// Answer is a reply to a held request.
type Answer struct {
	ID      string
	Confirm bool // false denies
	Always  bool
}

// Answered reports what an answer applied to. The request's Deadline is set if a command was waiting.
type Answered struct {
	Request approval.Request
	// Withdrawn means that a denial took back an earlier confirmation.
	Withdrawn bool
	// CutShort means that the hold's daemon died, and so put nothing back.
	CutShort bool
	// Unrestored says why a roll-back was incomplete, if it was.
	Unrestored string
}

// AllowArgs asks to lift a path's protection. A duration of 0 ends an allowance.
type AllowArgs struct {
	Target
	For time.Duration
}

// Handle makes the gate answer its requests.
func (g *Gate) Handle(mux *control.Mux) {
	answerRequest.Handle(mux, func(_ context.Context, peer control.Peer, a Answer) (Answered, error) {
		return g.Answer(peer.PID, a)
	})
	AllowRequest.Handle(mux, func(_ context.Context, peer control.Peer, a AllowArgs) (approval.Allowance, error) {
		return g.Allow(peer.PID, a.Target, a.For)
	})
	approval.TakeRequest.Handle(mux, func(_ context.Context, _ control.Peer, call approval.Call) (bool, error) {
		book, err := g.book()
		return err == nil && book.Take(call), err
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

// RequirePerson goes by the mount's setting or, with no mount, by the settings
// files alone: a caller chooses its own environment.
func (g *Gate) RequirePerson(pid int) error {
	if g.mount.Load().attached {
		return RequirePerson(pid, g.settings.ConfirmBy)
	}
	return RequirePerson(pid, g.settings.StandingConfirmBy)
}

// Answer answers one of this gate's holds, waiting or timed out, for the process with this pid.
func (g *Gate) Answer(pid int, a Answer) (Answered, error) {
	g.mu.Lock()
	h := g.holds[a.ID]
	g.mu.Unlock()
	if h != nil {
		if answered, err := h.answer(pid, a); err != nil {
			return Answered{}, err
		} else if answered {
			return h.outcome(), nil
		}
	}
	book, err := g.book()
	if err != nil {
		return Answered{}, err
	}
	if request, err := book.Find(a.ID); err != nil || request.Daemon != os.Getpid() {
		return Answered{}, errNotMine
	}
	answered, err := answerListed(book, pid, a)
	if err != nil {
		return answered, err
	}
	g.Settle(pid)
	n := notice.Notice{Kind: notice.Denied, Operation: a.ID, Command: answered.Request.Command, Reason: "denied after its time-out"}
	if a.Confirm {
		n.Kind, n.Reason = notice.Confirmed, "confirmed after its time-out, so its next run goes through"
	}
	g.reportLate(n)
	return answered, nil
}

// answer reports false if the hold had just ended otherwise.
func (h *hold) answer(pid int, a Answer) (bool, error) {
	reply := answer{kind: notice.Denied, cause: "the answer was no", only: h.scopeFor(pid)}
	if a.Confirm {
		if err := RequirePerson(pid, h.request.ConfirmBy); err != nil {
			return false, fmt.Errorf("confirm %s: %w", a.ID, err)
		}
		reply.kind, reply.cause, reply.always = notice.Confirmed, "it goes on, and what it deletes is kept in the trash", a.Always
	}
	first := h.resolve(reply)
	<-h.settled
	return first, nil
}

// scopeFor narrows an answer that comes from the held script itself to the job
// that it started, since what the script does next is another command. A loop
// of small deletes is no such job.
func (h *hold) scopeFor(pid int) proc.ID {
	asker, err := proc.Lookup(pid)
	if err != nil || asker.PGID != h.caller.PGID {
		return proc.ID{}
	}
	job, t := h.caller.origin.commandBeside(asker), h.op.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	if job == nil || len(t.counted) > 0 && !t.counted[len(t.counted)-1].by.origin.includes(job.ID) {
		return proc.ID{}
	}
	return job.ID
}

func (h *hold) outcome() Answered {
	answered := Answered{Request: h.request}
	answered.Request.Command = shown(h.request.Command)
	if h.unrestored != nil {
		answered.Unrestored = h.unrestored.Error()
	}
	return answered
}

// WaitingHold returns the id of a delete in this workspace that waits for a person, in any daemon, or "".
func (g *Gate) WaitingHold() string {
	book, err := g.book()
	if err != nil {
		return ""
	}
	for _, request := range book.List() {
		if request.Waiting() && request.Origin == approval.Mount && request.Workspace == g.source {
			return request.ID
		}
	}
	return ""
}

// answerListed answers a request for which no command waits.
func answerListed(book *approval.Book, pid int, a Answer) (Answered, error) {
	request, err := book.Find(a.ID)
	cutShort := request.CutShort()
	request.Deadline = time.Time{}
	if !a.Confirm {
		return Answered{Request: request, Withdrawn: err != nil, CutShort: cutShort}, book.Deny(a.ID)
	}
	if err != nil {
		return Answered{}, err
	}
	if err := RequirePerson(pid, request.ConfirmBy); err != nil {
		return Answered{}, fmt.Errorf("confirm %s: %w", a.ID, err)
	}
	return Answered{Request: request}, book.Confirm(a.ID, a.Always)
}

// SendAnswer gives this process's answer to whichever daemon, hook or server
// holds the request. It touches no mount, since the hold may have locked it.
func SendAnswer(ctx context.Context, a Answer) (Answered, error) {
	a.ID = strings.ToLower(strings.TrimSpace(a.ID))
	passing, err := approval.OpenPassing()
	if err != nil {
		return Answered{}, err
	}
	defer passing.Close()
	request, unlisted := passing.Find(a.ID)
	mounts, _ := control.Daemons()
	for _, m := range mounts {
		// A hold goes unlisted when the temporary folder is full.
		if m.Live && (m.PID == request.Daemon || unlisted != nil) {
			if answered, err := answerRequest.Call(ctx, m, a); !errors.Is(err, errNotMine) && (unlisted == nil || !errors.Is(err, control.ErrUnreachable)) {
				return answered, err
			}
		}
	}
	book := passing
	if a.Always || !a.Confirm && unlisted != nil {
		if book, err = approval.Open(); err != nil {
			return Answered{}, err
		}
		defer book.Close()
	}
	return answerListed(book, os.Getpid(), a)
}

// Allow lifts the protection of a path, or of all in a folder, for the process with this pid.
func (g *Gate) Allow(pid int, t Target, duration time.Duration) (approval.Allowance, error) {
	if duration > 0 {
		if err := g.RequirePerson(pid); err != nil {
			return approval.Allowance{}, fmt.Errorf("allow %s: %w", t.Path, err)
		}
	}
	guarded, err := g.guardedAt(t)
	if err != nil && duration == 0 && !g.allowedUntil(t.Path).IsZero() {
		guarded = t.Path // What it was allowed for has been deleted since.
	} else if err != nil {
		return approval.Allowance{}, err
	}
	book, err := g.book()
	if err != nil {
		return approval.Allowance{}, err
	}
	allowance := approval.Allowance{Path: g.absolute(guarded), Until: time.Now().Add(duration)}
	if err := book.Allow(allowance); err != nil {
		return allowance, err
	}
	if duration == 0 {
		if book.Allowed(allowance.Path) {
			err = fmt.Errorf("%s is still unprotected, since a folder above it is allowed; 'guardian why' lists it, so revoke that", guarded)
		}
		return allowance, err
	}
	g.post(notice.Notice{Kind: notice.Allowed, Path: guarded, Reason: guarded + " is unprotected for " + config.FormatDuration(duration)})
	return allowance, nil
}

// guardedAt returns the name under which path, or something in it, is guarded.
func (g *Gate) guardedAt(t Target) (string, error) {
	path := t.Path
	st, _ := g.Lstat(path)
	if r := g.guardingTarget(t, st); r != nil {
		return r.Guarded, nil
	}
	found := g.rules.ByName(path, st.IsDir()) != nil || g.rules.Parent(path) != nil
	if !found && st.IsDir() {
		ctx, cancel := context.WithTimeout(context.Background(), allowSearchTime)
		defer cancel()
		unfinished := g.rules.Find(ctx, path, func(paths.Found) bool { found = true; return false })
		found = found || unfinished != nil
	}
	if !found {
		return "", fmt.Errorf("%s is not protected, so there is nothing to allow; 'guardian why' shows what was refused", path)
	}
	return path, nil
}

package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// Outcome is what the checkpoints after a call found.
type Outcome struct {
	Kept []workspace.Kept
	// News is what the agent and the person must be told: a hold, and the protected files that changed.
	News []notice.Notice
}

// finding is a call's work in one workspace.
type finding struct {
	*workspace.Workspace
	workspace.Overreach
	source string
	ops    []string // oldest first
}

// End records what a call has changed, and closes it. If it deleted past the limit or deleted a protected
// file, End puts the missing files back and lists the call as held, as request describes it.
func End(ctx context.Context, call sessions.Call, request func() consent.Stop) (outcome Outcome, err error) {
	var findings []finding
	for _, scope := range call.Scopes {
		f := finding{Workspace: workspace.Unmounted(scope.Source), source: scope.Source}
		defer func() { err = errors.Join(err, f.Close()) }()
		err = errors.Join(err, f.find(ctx, call, scope))
		findings = append(findings, f)
		for _, op := range f.ops {
			outcome.Kept = append(outcome.Kept, workspace.Kept{Source: scope.Source, Op: op})
		}
	}
	// Of two hooks for one call, one closes it. Nor is a call judged whose start is not on record.
	if !call.End() {
		return outcome, err
	}
	for _, f := range findings {
		outcome.News = append(outcome.News, f.reportProtected(call)...)
	}
	findings = slices.DeleteFunc(findings, func(f finding) bool { return f.Hold == "" })
	if len(findings) > 0 && !isApproved(request().Call) {
		held, holdErr := hold(ctx, findings, request())
		outcome.News, err = append(outcome.News, held), errors.Join(err, holdErr)
	}
	return outcome, err
}

func (f *finding) find(ctx context.Context, call sessions.Call, scope sessions.Scope) (err error) {
	defer finishIfLate(ctx, scope.Source)()
	f.ops, err = f.Charge(ctx, call, scope)
	if err != nil && f.Baseline().Files > 0 {
		// On a full disk, say, the baseline still has all. The next checkpoint finds the changes, and must know whose they are.
		return errors.Join(unlessExpected(err), workspace.Claim(call, scope))
	}
	if err != nil || len(f.ops) == 0 {
		return unlessExpected(err)
	}
	f.Overreach, err = f.Review(f.ops, scope)
	return err
}

func (f finding) latest() string { return f.ops[len(f.ops)-1] }

func (f finding) reportProtected(call sessions.Call) (news []notice.Notice) {
	const most = 5
	for _, found := range f.Protected[:min(len(f.Protected), most)] {
		n := notice.Notice{
			Time: time.Now(), Kind: notice.Changed, Workspace: f.source, Operation: f.latest(), Command: call.Command, Agent: call.Agent,
			Path: found.Path, Reason: fmt.Sprintf("%s is %s, and this changed it", found.Path, found.Rule.Reason),
			Instead: fmt.Sprintf("Tell the user. The earlier version is kept, and `guardian undo %s` brings it back.", f.latest()),
		}
		_ = notice.Post(n) // The caller tells of it too.
		news = append(news, n)
	}
	return news
}

// isApproved uses up a person's agreement, whether they gave it before this run of the call or after the last.
func isApproved(call consent.Call) bool {
	approvals := consent.UserRecords()
	return approvals.ClaimPass(call.Command) || approvals.Claim(call) != consent.NotGranted
}

func hold(ctx context.Context, findings []finding, request consent.Stop) (held notice.Notice, err error) {
	var skipped []trash.Conflict
	for _, f := range findings {
		left, putBackErr := f.PutBack(context.WithoutCancel(ctx), f.ops, f.Hold)
		skipped, err, request.Reason = append(skipped, left...), errors.Join(err, putBackErr), f.Hold
	}
	switch {
	case err != nil:
		request.Reason += fmt.Sprintf("; the files are kept, but could not be put back (%v): `guardian undo` tries again", err)
	case len(skipped) > 0:
		request.Reason += fmt.Sprintf("; the files were put back, except that %v", &trash.ConflictError{Conflicts: skipped})
	default:
		request.Reason += "; the files were put back"
	}
	held, holdErr := consent.HoldAfterwards(findings[0].latest(), request)
	return held, errors.Join(err, holdErr)
}

// Linger is for a call whose command may go on in the background. What later changes at the paths that it names is its work.
func Linger(call sessions.Call) (err error) {
	for _, scope := range call.Scopes {
		if len(scope.Named) > 0 {
			scope.Whole, scope.Git = false, nil
			err = errors.Join(err, workspace.Claim(call, scope))
		}
	}
	return err
}

// CloseOvertaken is for the open calls of a session that has gone on to another event. They were declined or
// interrupted, or their hook was killed, or they run beside the next. Each is charged with what has changed so far.
func CloseOvertaken(ctx context.Context, open []sessions.Call) (err error) {
	open = slices.DeleteFunc(open, func(call sessions.Call) bool { return len(call.Scopes) == 0 || !call.IsUnderWay() })
	for _, call := range open {
		for _, scope := range call.Scopes {
			w := workspace.Unmounted(scope.Source)
			_, catchUpErr := w.CatchUp(ctx, scope.Paths())
			err = errors.Join(err, unlessExpected(catchUpErr), w.Close())
		}
	}
	for _, call := range open {
		err = errors.Join(err, call.Overtake())
	}
	return err
}

package checkpoint

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// No hook is told when the person interrupts or declines a call, and that is just when people mend files by hand.
// So the watcher looks at the open calls' processes, and takes the checkpoint after one that has stopped.

const (
	lookEvery = 150 * time.Millisecond
	// What lasts for fewer looks is a hook, or the gap between one and its command.
	steadyLooks = 2
)

// Watch is the work of a workspace's watcher. It spares checkpoints their scans, and ends the calls that no event will.
func Watch(ctx context.Context, source string) error {
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	defer cancel()
	following.Go(func() { followCalls(ctx, source) })
	w := workspace.Unmounted(source)
	return errors.Join(w.Watch(ctx), w.Close())
}

// followed is what the watcher has seen of an open call.
type followed struct {
	// Of the latest looks, so many in a row found a process of it, or none.
	busyLooks, idleLooks int
	hostLooks            int  // so many found its client alive; a helper that only starts hooks is not for long
	isClosed             bool // by the watcher, and its session has begun no call since
}

func followCalls(ctx context.Context, source string) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for known := map[string]followed{}; ; known = lookAtCalls(ctx, source, known) {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func lookAtCalls(ctx context.Context, source string, earlier map[string]followed) map[string]followed {
	now, open := map[string]followed{}, sessions.OpenCalls()
	for _, call := range open {
		_, worksHere := call.ScopeIn(source)
		// Others are done by a server, whose work does not show, or by guardian, which knows their end.
		isClientsOwn := len(call.Files) > 0 || call.RunsCommand && !call.IsJob
		if !worksHere || !isClientsOwn {
			continue
		}
		f := earlier[call.Call]
		hasSuccessor := slices.ContainsFunc(open, func(other sessions.Call) bool {
			return other.Session == call.Session && other.Time.After(call.Time)
		})
		f.isClosed = f.isClosed && !hasSuccessor
		f.look(ctx, call)
		now[call.Call] = f
	}
	return now
}

// look leaves whatever fails to the session's next event.
func (f *followed) look(ctx context.Context, call sessions.Call) {
	if call.Host.Alive() {
		f.hostLooks++
	}
	if call.HasProcess() {
		f.busyLooks, f.idleLooks = f.busyLooks+1, 0
	} else {
		f.busyLooks, f.idleLooks = 0, f.idleLooks+1
	}
	switch {
	case f.idleLooks >= steadyLooks && !call.Overtaken && f.hasStopped(call):
		f.isClosed = CloseOvertaken(ctx, []sessions.Call{call}) == nil
	case f.busyLooks >= steadyLooks && f.isClosed && call.Transcript.Read().ResultTime.IsZero():
		f.isClosed = call.Reopen() != nil // It had only been waiting for the person's approval.
	}
}

// hasStopped is for a call without a process. An editor runs commands in a terminal, which is none of its own processes.
func (f *followed) hasStopped(call sessions.Call) bool {
	if entry := call.Transcript.Read(); entry.IsListed {
		return !entry.ResultTime.IsZero()
	}
	return f.hostLooks >= steadyLooks && !call.Host.IsEditor
}

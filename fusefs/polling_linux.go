//go:build !likemac

package fusefs

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// pollTime is how long a reader looks for the next request before it sleeps.
	pollTime     = 50 * time.Microsecond
	missesToStop = 4
)

// polling decides when a reader looks for requests instead of sleeping. Half of
// a round trip to a sleeping reader is waking its core, but looking in vain
// wastes one.
type polling struct {
	// misses counts, for each kind of request, the recent pauses after it that
	// were too long to poll through. Programs compute at the same points each time.
	misses [64]uint8
	latest uint32
	// crowdedUntil ends a time, of length crowdedFor, in which other work wants this core.
	crowdedUntil, crowdedFor time.Duration
}

func (p *polling) pays(now, idleSince time.Duration) bool {
	return p.misses[p.latest] < missesToStop && now > p.crowdedUntil && now-idleSince < pollTime
}

// found notes a request. idleSince is 0 if it was waiting already.
func (p *polling) found(request *fuse.InHeader, idleSince time.Duration) {
	if misses := &p.misses[p.latest]; idleSince == 0 || time.Since(started)-idleSince < pollTime {
		*misses -= min(*misses, 2)
	} else {
		*misses = min(*misses+1, missesToStop)
	}
	p.latest = request.Opcode % uint32(len(p.misses))
}

// giveWay lets the caller run if the scheduler has put it on this core. If
// other work takes a whole turn instead, requests are better waited for asleep,
// since the scheduler favours a thread that wakes.
func (p *polling) giveWay(before time.Duration) {
	const wholeTurn, soonAfter = time.Millisecond, 20 * time.Millisecond
	const shortest, longest = 2 * time.Millisecond, 250 * time.Millisecond
	_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	now := time.Since(started)
	if now-before < wholeTurn {
		return
	}
	if before-p.crowdedUntil > soonAfter {
		p.crowdedFor = 0
	}
	p.crowdedFor = min(max(4*p.crowdedFor, shortest), longest)
	p.crowdedUntil = now + p.crowdedFor
}

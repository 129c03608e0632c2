package hook

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/checkpoint"
)

// A client runs the tool when its hook times out or crashes, so every step has
// a limit, and together they stay under the 30 seconds that setup registers.
const (
	inputLimit  = 3 * time.Second
	screenLimit = 5 * time.Second
	keepLimit   = 10 * time.Second
	stateLimit  = 2 * time.Second
	// checkpointLimit is also how long a call waits for a first baseline.
	checkpointLimit = 8 * time.Second
)

// Main answers the payload on standard input and returns the exit status.
func Main() int {
	// The process lives for milliseconds: collect only if memory gets out of hand.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(512 << 20)
	reply := Answer(os.Stdin)
	fmt.Fprint(os.Stdout, reply.Stdout)
	fmt.Fprint(os.Stderr, reply.Stderr)
	return reply.Status
}

// Answer reads one payload. What cannot be read passes, and is logged.
func Answer(input io.Reader) Reply {
	c, err := within(inputLimit, func() (*call, error) {
		payload, err := readAll(input)
		if err != nil {
			return nil, err
		}
		return decode(payload)
	})
	if err != nil {
		logFault("passed unreadable input", err)
		return Reply{}
	}
	if c.phase != after { // There the call that ends comes first.
		c.closeOvertaken()
	}
	c.track()
	var lapse string
	if c.phase == before && len(c.actions) > 0 {
		lapse = c.mendMount()
	}
	a := c.tellOfUndos(c.respond())
	if lapse != "" {
		a.text, c.forPerson = strings.TrimSpace(a.text+"\n"+lapse), strings.TrimSpace(c.forPerson+"\n"+lapse)
	}
	return c.reply(a)
}

// respond takes the steps of the call's phase. By now c.info() has the ids of its session, prompt and call.
func (c *call) respond() answer {
	switch c.phase {
	case before:
		return c.beforeTool()
	case during:
		return heldNow()
	case after:
		return c.guardOutput(c.report())
	case sessionStart, prompted:
		checkpoint.Prepare(c.dir)
	case turnEnd, sessionEnd:
	}
	return answer{}
}

func (c *call) beforeTool() answer {
	if c.unknown {
		c.noteUnknown()
	}
	if !c.isScreened() {
		return answer{}
	}
	if c.terminal != "" && c.isCommand() {
		c.followTerminal()
	}
	a := c.decide(c.judgeWithCheckpoints())
	if a.stance == deny {
		c.record.End() // No event follows a denial.
	}
	return a
}

// readAll grows in few steps for a large payload, since each copies it; untouched pages cost nothing.
func readAll(input io.Reader) (string, error) {
	const small, large = 8 << 10, 8 << 20
	var payload strings.Builder
	for step := small; ; step = large {
		payload.Grow(step)
		if n, err := io.Copy(&payload, io.LimitReader(input, int64(step))); err != nil || n < int64(step) {
			return payload.String(), err
		}
	}
}

// attempt runs a step within a limit, and logs why it could not do what it says.
func attempt(what string, limit time.Duration, step func() error) error {
	_, err := within(limit, func() (any, error) { return nil, step() })
	if err != nil {
		logFault("could not "+what, err)
	}
	return err
}

// within turns a step's panic, or its taking too long, into an error. A late
// step is left running, since the process is about to end.
func within[T any](limit time.Duration, step func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				logFault("panic", fmt.Errorf("%v\n%s", cause, debug.Stack()))
				done <- result{err: fmt.Errorf("an internal error, recorded in %s", LogPath())}
			}
		}()
		value, err := step()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(limit):
		var none T
		return none, fmt.Errorf("it took longer than %v", limit)
	}
}

package sessions

import (
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// twinWindow is how soon a second hook comes for the same call, from a client that also reads another's settings.
const twinWindow = 2 * time.Second

// Call is one use of a tool that may change files. It is open from the hook before the tool to the hook after it.
type Call struct {
	// Info is for the call's operations. Its Command is the call's title, masked.
	trash.Info
	RunsCommand bool     // the title is a command line
	IsServers   bool     // the tool is not one of the client's own, so a server may do the work
	Files       []string // the absolute paths that an edit tool names, also with their links followed
	// IsJob marks a call of guardian's own MCP server, all of whose processes have its id in proc.JobVariable.
	IsJob bool

	Transcript Transcript
	Scopes     []Scope // where checkpoints are taken around it
	// Overtaken means that its session has gone on to other events, and a checkpoint has charged it with what it had changed.
	Overtaken bool

	Host  Host
	Began proc.ID // a process that none of the command's own precedes
	Time  time.Time
	Name  string // of its record: SESSION-KEY-CALL
}

// BeginCall opens a call, and gives it its ids. key tells it from the session's other open calls.
func (e Event) BeginCall(key string, plan Call) (Call, error) {
	s, changed := e.load()
	prompt, isNew := s.promptOfCall(e)
	earlier, isOpen := s.openCall(key)
	if isOpen && time.Since(earlier.Time) < twinWindow {
		return earlier, nil
	}
	earlier.End() // The person declined it, and the agent tries again.
	c, ids := plan, s.under(prompt)
	c.Call, c.Session, c.Prompt, c.PromptText, c.Run = trash.NewID(), ids.Session, ids.Prompt, ids.PromptText, ids.Run
	c.Host, c.Began, c.Time, c.Name = s.Host, proc.Self().ID, time.Now(), s.prefixOfCall(key)+c.Call
	if changed || isNew {
		forgetAbandoned()
		if err := s.save(); err != nil {
			return c, err
		}
	}
	return c, user.calls.Put(c.Name, c)
}

// EndCall closes the call with this key, and returns it. One that was not open gets a new id, under the current
// prompt, and no Name. One with Scopes stays open until a checkpoint has recorded its changes.
func (e Event) EndCall(key string) Call {
	s := Session{ID: e.sessionID()}
	c, isOpen := s.openCall(key)
	if !isOpen {
		s, _ = e.load()
		c = s.under(s.current())
		c.Call = trash.NewID()
	}
	if len(c.Scopes) == 0 {
		c.End()
	}
	if c.RunsCommand {
		s.noteEnd()
	}
	return c
}

// NewJob returns a call for a command that this process runs itself, with the call's id as its proc.JobVariable. Save opens it.
func NewJob(info trash.Info) Call {
	self := proc.Self().ID
	return Call{Info: info, RunsCommand: true, IsJob: true, Host: Host{ID: self}, Began: self, Time: time.Now(), Name: "job-" + info.Call}
}

// End closes the call, and reports whether it was open.
func (c Call) End() bool { return user.calls.Take(c.Name) }

// OpenCalls returns the open calls of all the user's sessions.
func OpenCalls() []Call { return user.calls.List() }

func (s *Session) prefixOfCall(key string) string { return s.ID + "-" + trash.IDFor(key) + "-" }

func (s *Session) openCall(key string) (c Call, isOpen bool) {
	names := startingWith(s.prefixOfCall(key), user.calls.Names())
	if len(names) == 0 {
		return Call{}, false
	}
	c, _, err := user.calls.Get(names[0])
	return c, err == nil
}

func startingWith(prefix string, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (s *Session) closeCalls() {
	closed := false
	for _, name := range startingWith(s.ID+"-", user.calls.Names()) {
		closed = user.calls.Take(name) || closed
	}
	if closed {
		s.noteEnd()
	}
}

// noteEnd records that whatever the session's commands have left running so far has outlived its call.
func (s *Session) noteEnd() {
	_ = user.ends.Overwrite(s.ID, proc.Self().ID) // Without it, such a program is taken for a command that still runs.
}

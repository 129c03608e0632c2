package sessions

import (
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash"
)

// twinWindow is how soon a second hook comes for the same call, from a client that also reads another's settings.
const twinWindow = 2 * time.Second

// calls has a record for each open call, named SESSION-KEY.
var calls = records.Folder[Call]{Name: "open-calls", Life: 24 * time.Hour}

// Call is one use of a tool that may change files. It is open from the hook before the tool to the hook after it.
type Call struct {
	// Info is for the call's operations. Its Command is the call's title, masked.
	trash.Info
	RunsCommand bool     // the title is a command line
	Detached    bool     // the client was asked to run that in the background
	Files       []string // the absolute paths that an edit tool names

	Host  proc.ID // the process that runs the tool, or starts its command
	Began proc.ID // a process that none of the command's own precedes
	Time  time.Time
	Name  string // of its record
}

// BeginCall opens a call, and gives it its ids. key tells it from the session's other open calls.
func (e Event) BeginCall(key string, plan Call) (Call, error) {
	s, changed := e.load()
	prompt, isNew := s.promptOfCall(e)
	name := s.nameOfCall(key)
	if twin, age, err := calls.Get(name); err == nil && age < twinWindow {
		return twin, nil
	}
	c, ids := plan, s.under(prompt)
	c.Call, c.Session, c.Prompt, c.PromptText, c.Run = trash.NewID(), ids.Session, ids.Prompt, ids.PromptText, ids.Run
	c.Host, c.Began, c.Time, c.Name = s.Host, proc.Self().ID, time.Now(), name
	if changed || isNew {
		forgetAbandoned()
		if err := s.save(); err != nil {
			return c, err
		}
	}
	return c, calls.Put(name, c)
}

// EndCall closes the call with this key, and returns it. One that was not open gets a new id, under the current prompt.
func (e Event) EndCall(key string) Call {
	s, _ := e.load()
	c, _, err := calls.Get(s.nameOfCall(key))
	if err != nil {
		c = s.under(s.current())
		c.Call = trash.NewID()
	}
	c.End()
	return c
}

// End closes the call, if it is open.
func (c Call) End() { calls.Take(c.Name) }

// OpenCalls returns the open calls of all the user's sessions.
func OpenCalls() []Call { return calls.List() }

func (s *Session) nameOfCall(key string) string { return s.ID + "-" + trash.IDFor(key) }

func (s *Session) closeCalls() {
	for _, name := range calls.Names() {
		if strings.HasPrefix(name, s.ID+"-") {
			calls.Take(name)
		}
	}
}

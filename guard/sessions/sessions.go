// Package sessions is the record of agents' conversations: the prompt that each is at, and its open tool calls.
//
// The hook writes it, one [Event] at a time, as small files in the user's runtime folder. Mounts,
// commands and the MCP server read it, to say on whose behalf a process works.
//
//   - sessions.go has sessions and their prompts, and calls.go the open calls.
//   - process.go finds the session of a process, with or without a hook.
package sessions

import (
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash"
)

const (
	// promptLength is how many characters of a prompt are recorded.
	promptLength = 200
	// maxPrompts is how many prompts a session remembers, for the programs that they left running.
	maxPrompts = 50
	// abandonedAfter is how long a session's records outlast an agent that ended without a word.
	abandonedAfter = time.Hour
)

var sessions = records.Folder[Session]{Name: "sessions"}

// Session is one conversation of one agent.
type Session struct {
	ID string
	// Host is the process that calls the hook: the agent's own, or its editor's. It may serve several sessions.
	Host    proc.ID
	Prompts []Prompt // the current one last
	Turn    string   // the client's id for its latest message, which need not be a person's
	Idle    bool     // the agent has finished its turn, so its next call answers another message
	Updated time.Time
}

// Prompt is one message from the person.
type Prompt struct {
	ID, Text string
	Began    proc.ID // the hook that reported it, which none of its commands' processes precedes
}

// Event says where in a conversation the hook was called, in the client's own ids.
// Its methods return the session and prompt in a Call, which has no id of its own unless the event is a tool's.
type Event struct {
	Session  string // "" if the client gives none
	Turn     string // likewise
	Subagent bool   // it comes from an agent that the session's own has started
}

// load returns the event's session, and whether that differs from its record.
func (e Event) load() (s Session, changed bool) {
	host := hostOf(proc.Self())
	id := idOfProcess(host)
	if e.Session != "" {
		id = idOfSession(e.Session)
	}
	s, _, _ = sessions.Get(id) // There is none before the first event.
	changed = s.Host != host || s.ID != id
	s.ID, s.Host = id, host
	return s, changed
}

func (s *Session) save() error {
	s.Updated = time.Now()
	return sessions.Put(s.ID, *s)
}

// Start records that a session has begun or is resumed. Some clients say so in the middle of a turn.
func (e Event) Start() (Call, error) {
	forgetAbandoned()
	s, _ := e.load()
	s.Idle = s.Idle || len(s.Prompts) == 0
	return s.under(s.current()), s.save()
}

// Prompt records a message, whose text is masked. One that no person typed continues the current prompt.
func (e Event) Prompt(text string, automatic bool) (Call, error) {
	s, _ := e.load()
	if e.Subagent {
		return s.under(s.current()), nil
	}
	if !automatic {
		s.closeCalls()
		s.addPrompt(e.Turn, text)
	}
	s.Turn, s.Idle = e.Turn, false
	return s.under(s.current()), s.save()
}

// Stop records the end of a turn. A call that is still open was declined or interrupted, or goes on in the background.
func (e Event) Stop() (Call, error) {
	s, _ := e.load()
	if e.Subagent {
		return s.under(s.current()), nil
	}
	s.closeCalls()
	s.Idle = true
	return s.under(s.current()), s.save()
}

// End forgets the session.
func (e Event) End() Call {
	s, _ := e.load()
	if !e.Subagent {
		s.forget()
	}
	return s.under(s.current())
}

// promptOfCall returns the prompt that a tool's call answers. It starts one where the hook has missed the
// message itself, but never without a sign of that: else one prompt would stand for a whole session.
func (s *Session) promptOfCall(e Event) (p Prompt, isNew bool) {
	isOtherTurn := e.Turn != "" && e.Turn != s.Turn
	id := s.idOfTurn(e.Turn)
	if earlier := slices.IndexFunc(s.Prompts, func(p Prompt) bool { return p.ID == id }); earlier >= 0 && isOtherTurn {
		return s.Prompts[earlier], false
	}
	followsStop := e.Turn == "" && s.Idle
	if e.Subagent || !isOtherTurn && !followsStop {
		return s.current(), false
	}
	s.closeCalls()
	s.addPrompt(e.Turn, "")
	s.Turn, s.Idle = e.Turn, false
	return s.current(), true
}

func (s *Session) idOfTurn(turn string) string { return trash.IDFor(s.ID + "\n" + turn) }

func (s *Session) addPrompt(turn, text string) {
	p := Prompt{ID: trash.NewID(), Text: beginning(text), Began: proc.Self().ID}
	// A client gives the same id to a message that the person adds while the agent works.
	if turn != "" && turn != s.Turn {
		p.ID = s.idOfTurn(turn)
	}
	s.Prompts = append(s.Prompts[max(len(s.Prompts)-maxPrompts+1, 0):], p)
}

// beginning puts a text on one line, and cuts it to the length that is recorded.
func beginning(text string) string {
	characters := []rune(strings.Join(strings.Fields(text), " "))
	return string(characters[:min(len(characters), promptLength)])
}

// current returns the latest prompt, or the zero value.
func (s *Session) current() Prompt {
	if len(s.Prompts) == 0 {
		return Prompt{}
	}
	return s.Prompts[len(s.Prompts)-1]
}

// under describes work of the session that follows a prompt.
func (s *Session) under(p Prompt) Call {
	return Call{Info: trash.Info{Session: s.ID, Prompt: p.ID, PromptText: p.Text, Run: RunOf(proc.Self())}, Host: s.Host}
}

func (s *Session) forget() {
	s.closeCalls()
	sessions.Take(s.ID)
}

func forgetAbandoned() {
	for _, s := range sessions.List() {
		if time.Since(s.Updated) > abandonedAfter && !s.Host.Alive() {
			s.forget()
		}
	}
}

// idOfSession is the same wherever the client's id is seen: in a payload, or in a command's environment.
func idOfSession(clients string) string { return trash.IDFor("session " + clients) }

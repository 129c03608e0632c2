// Package sessions is the record of agents' conversations: the prompt that each is at, and its open tool calls.
//
// The hook writes it, one [Event] at a time, as small files in the user's runtime folder. Mounts,
// commands and the MCP server read it, to say on whose behalf a process works.
//
//   - sessions.go has sessions and their prompts, and calls.go the open calls.
//   - process.go finds the session of a process, with or without a hook.
//   - watch.go reads the record as often as a mount needs it.
//   - undone.go has what each agent has yet to hear of an undo.
package sessions

import (
	"cmp"
	"os"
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

// record is the folders that hold it all.
type record struct {
	sessions records.Folder[Session]
	calls    records.Folder[Call]
	ends     records.Folder[proc.ID] // for each session, the hook that followed its latest command
}

var user = record{
	sessions: records.Folder[Session]{Name: "sessions", Plain: true},
	calls:    records.Folder[Call]{Name: "open-calls", Life: 24 * time.Hour, Plain: true},
	ends:     records.Folder[proc.ID]{Name: "call-ends", Plain: true},
}

// Session is one conversation of one agent.
type Session struct {
	ID      string
	Host    Host
	Project string   // the folder that it works in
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
	Project  string
	Subagent bool // it comes from an agent that the session's own has started
}

func (e Event) sessionID() string {
	if e.Session == "" {
		return IDOfProcess(hostOf(proc.Self()).ID)
	}
	return idOfSession(e.Session)
}

// load returns the event's session, and whether that differs from its record.
func (e Event) load() (s Session, changed bool) {
	id, host := e.sessionID(), hostOf(proc.Self())
	s, _, _ = user.sessions.Get(id) // There is none before the first event.
	changed = s.Host != host || s.ID != id
	s.ID, s.Host, s.Project = id, host, cmp.Or(s.Project, e.Project)
	return s, changed
}

func (s *Session) save() error {
	s.Updated = time.Now()
	return user.sessions.Put(s.ID, *s)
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
	run := IDOfRun(os.Getenv(proc.RunVariable))
	return Call{Info: trash.Info{Session: s.ID, Prompt: p.ID, PromptText: p.Text, Run: run}, Host: s.Host}
}

func (s *Session) forget() {
	s.closeCalls()
	user.ends.Take(s.ID)
	user.sessions.Take(s.ID)
}

func forgetAbandoned() {
	user.calls.Expire()
	for _, s := range user.sessions.List() {
		if time.Since(s.Updated) > abandonedAfter && !s.Host.Alive() {
			s.forget()
		}
	}
}

// idOfSession is the same wherever the client's id is seen: in a payload, or in a command's environment.
func idOfSession(clients string) string { return trash.IDFor("session " + clients) }

// Package hook answers the hooks that coding agents call around each tool use.
//
// Before a call it screens what the tool would do and, where nothing is
// mounted, keeps the files at stake. After a call it tells the agent what a
// mount refused or held. It never answers "allow", which in several clients
// would skip the user's own permission prompt.
//
// Each client's protocol is in the file of its name. By it, decode.go, tools.go
// and patch.go turn a payload into a call, and track.go enters it in the record of sessions.
// decide.go judges it, checkpoint.go records its changes, keep.go and ticket.go keep what that does not cover, report.go follows
// it up, and answer.go puts the result in the client's format.
package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// phase says when, in a session, the hook is called.
type phase int

const (
	unrelated phase = iota // an event that guardian has no use for
	sessionStart
	prompted // a message is about to go to the model
	before   // these three concern a tool
	during
	after
	turnEnd // the agent has answered, or was interrupted
	sessionEnd
)

// call is one event, most often of a tool's use, whichever client reported it.
type call struct {
	protocol
	phase      phase
	event      string // the client's name for the event, which some answers repeat
	session    string
	prompt     string // of the person's message that led to the call, if the client gives one
	id         string // of this use of the tool, if the client gives one before and after
	transcript string // the client's file with the conversation, if it names one
	dir        string // absolute
	root       string // of the project around dir, once it is known
	tool       string
	input      gjson.Result
	options    fields // of a tool that runs commands
	inOwnDir   bool   // dir is already the folder that the tool's input names
	lingers    bool   // the client may report a command done while it still runs
	unknown    bool   // no list has the tool
	terminal   string // names the shell that runs the command, if the client keeps it for the next one
	forPerson  string // what the answer also shows in the client's own screen, if it can
	canAsk     bool   // the client would put a question to a person
	actions    []action

	secrets      known.Values // once learnSecrets has run
	output       gjson.Result // of the tool
	maskedOutput string       // JSON to put in its place, if any

	message   string // the text of a prompt
	automatic bool   // no person typed that message
	subagent  bool   // the event is of an agent that the session's own has started
	// record has the ids of the tool's call, its prompt and its session, once track has run.
	record sessions.Call
}

// verb is what an action does.
type verb int

const (
	runs verb = iota
	reads
	writes
	deletes
)

// action is one effect of a tool: a command, or an access to one file.
type action struct {
	verb   verb
	target string // a command line, or an absolute path
	dir    string // where a command starts
	shell  screen.Shell
	text   string // what a tool writes, once it is judged
	// keepOnly marks a less likely reading of a command, which can add a copy but stops nothing.
	keepOnly bool
}

// info describes the call for the operations that it makes.
func (c *call) info() trash.Info {
	info := c.record.Info
	info.Command, info.Dir, info.Agent, info.PID = c.title(), c.workDir(), string(c.client), os.Getppid()
	return info
}

// title names the call in the log: a command line, or a tool and its files in the project. It is masked.
func (c *call) title() string {
	if c.isCommand() {
		return caller.Shown(strings.TrimSpace(c.describe()))
	}
	words := []string{c.tool}
	for _, file := range c.targets() {
		words = append(words, c.inProject(file))
	}
	return caller.Shown(strings.Join(words, " "))
}

// inProject shortens the absolute path of a file that lies in the project.
func (c *call) inProject(file string) string {
	if relative, inside := subpath.InRoot(filepath.Clean(file), c.project()); inside {
		return relative
	}
	return file
}

// project returns the root of what the agent works on.
func (c *call) project() string {
	if c.root == "" {
		c.root = cmp.Or(config.FindProject(c.dir).Root, c.dir)
	}
	return c.root
}

// describe puts the call as a person sees it when confirming.
func (c *call) describe() string {
	if c.isCommand() {
		return strings.Join(c.targets(), "\n")
	}
	return c.tool + " " + strings.Join(c.targets(), " ")
}

func (c *call) targets() (targets []string) {
	for _, a := range c.actions {
		targets = append(targets, a.target)
	}
	return slices.Compact(targets)
}

// mayChange reports whether the tool is not known to leave all files as they are.
func (c *call) mayChange() bool {
	changes := slices.ContainsFunc(c.actions, func(a action) bool { return a.verb != reads })
	return changes || c.unknown || isGuardiansTool(c.tool)
}

func (c *call) isCommand() bool { return len(c.actions) > 0 && c.actions[0].verb == runs }

func (c *call) workDir() string {
	if c.isCommand() {
		return c.actions[0].dir
	}
	return c.dir
}

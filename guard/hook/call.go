// Package hook answers the hooks that coding agents call around each tool use.
//
// Before a call it screens what the tool would do and, where nothing is
// mounted, keeps the files at stake. After a call it tells the agent what a
// mount refused or held. It never answers "allow", which in several clients
// would skip the user's own permission prompt.
//
// Each client's protocol is in the file of its name. By it, decode.go, tools.go
// and patch.go turn a payload into a call.
// decide.go judges it, keep.go and ticket.go keep its files, report.go follows
// it up, and answer.go puts the result in the client's format.
package hook

import (
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/trash"
)

// phase says when, in a tool's use, the hook is called.
type phase int

const (
	unrelated phase = iota // an event that concerns no tool
	before
	during
	after
)

// call is one tool use, whichever client reported it.
type call struct {
	protocol
	phase     phase
	event     string // the client's name for the event, which some answers repeat
	session   string
	prompt    string // of the person's message that led to the call, if the client gives one
	id        string // of this use of the tool, if the client gives one before and after
	dir       string // absolute
	tool      string
	input     gjson.Result
	options   fields // of a tool that runs commands
	inOwnDir  bool   // dir is already the folder that the tool's input names
	lingers   bool   // the client may report a command done while it still runs
	unknown   bool   // no list has the tool
	terminal  string // names the shell that runs the command, if the client keeps it for the next one
	forPerson string // what the answer also shows in the client's own screen, if it can
	canAsk    bool   // the client would put a question to a person
	actions   []action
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
	// keepOnly marks a less likely reading of a command, which can add a copy but stops nothing.
	keepOnly bool
}

// info describes the call for the operations that it makes.
func (c *call) info() trash.Info {
	return trash.Info{Command: c.caption(), Dir: c.workDir(), Agent: string(c.client), PID: os.Getppid()}
}

// describe puts the call as a person sees it in the log and when confirming.
func (c *call) describe() string {
	var targets []string
	for _, a := range c.actions {
		targets = append(targets, a.target)
	}
	targets = slices.Compact(targets)
	if c.isCommand() {
		return strings.Join(targets, "\n")
	}
	return c.tool + " " + strings.Join(targets, " ")
}

// caption is describe without the bulk of a long script. It cuts between
// words, so that a secret stays whole and is masked.
func (c *call) caption() string {
	const longest = 2000
	text := c.describe()
	if len(text) <= longest {
		return text
	}
	return text[:strings.LastIndexAny(text[:longest], " \n")+1] + "..."
}

func (c *call) isCommand() bool { return len(c.actions) > 0 && c.actions[0].verb == runs }

func (c *call) workDir() string {
	if c.isCommand() {
		return c.actions[0].dir
	}
	return c.dir
}

package deliver

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/workspace"
)

const (
	heldEvent       = "held"
	overBudgetEvent = "over_budget"
)

var titles = map[notice.Kind]string{
	notice.Held:        "guardian stopped a command",
	notice.Refused:     "guardian refused a protected file",
	notice.Exposed:     "An agent has seen a secret",
	notify.OverBudget:  "guardian's trash is past its budget",
	notify.BadSettings: "guardian's settings have an error",
	notify.Unmounted:   "guardian's mount is gone",
}

// Event is what the user's command reads. Scripts rely on these keys.
type Event struct {
	Event     string    `json:"event"`
	Time      time.Time `json:"time"`
	Workspace string    `json:"workspace,omitempty"`
	Reason    string    `json:"reason"`

	ID       string    `json:"id,omitempty"`
	Command  string    `json:"command,omitempty"`
	Dir      string    `json:"dir,omitempty"`
	Agent    string    `json:"agent,omitempty"`
	Path     string    `json:"path,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`

	// Title and Message are for a person, and hold no control character but Message's line breaks.
	Title   string `json:"title"`
	Message string `json:"message"`
}

func newEvent(n notice.Notice) Event {
	e := Event{Event: strings.ReplaceAll(string(n.Kind), " ", "_"), Title: titles[n.Kind], Time: n.Time, Workspace: n.Workspace, Reason: n.Reason}
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	switch n.Kind {
	case notice.Held:
		e.describeHold(n)
	case notice.Refused:
		e.Command, e.Path = n.Command, n.Path
		e.Message = fmt.Sprintf("%s.\nPress A in 'guardian watch' to allow it.\n%s\n%s", brief(n.Reason, 240), brief(n.Instead, 240), brief(n.Command, 120))
	case notice.Exposed:
		e.Command, e.Path, e.Agent = n.Command, n.Path, n.Agent
		e.Message = fmt.Sprintf("%s.\n%s\n%s", brief(n.Reason, 240), brief(n.Instead, 240), brief(n.Command, 120))
	default:
		e.Message = display.Text(n.Reason) + ".\n" + display.Text(n.Instead)
	}
	return e
}

func (e *Event) describeHold(n notice.Notice) {
	request, _ := consent.UserRecords().Find(n.Operation)
	// The notice's command begins with the script around it, which may fill the message.
	e.ID, e.Command, e.Agent = n.Operation, cmp.Or(request.Command, n.Command), n.Agent
	e.Dir, e.Deadline = request.Dir, request.Deadline
	if request.Origin == consent.Settings {
		e.Title = "guardian asks before it loosens its settings"
	} else if request.Waiting() {
		e.Title = fmt.Sprintf("guardian holds a command for %s", time.Until(e.Deadline).Round(time.Second))
	}
	// Desktops cut a long message, so the way to answer comes before the reason.
	e.Message = fmt.Sprintf("%s\nAnswer in 'guardian watch', or: guardian confirm %s\n%s",
		brief(e.Command, 120), display.Text(e.ID), brief(e.Reason, 240))
	if e.Dir != "" {
		e.Message += "\nIn " + brief(workspace.Abbreviate(e.Dir), 120)
	}
}

func brief(text string, limit int) string {
	return display.Text(display.Shorten(text, limit))
}

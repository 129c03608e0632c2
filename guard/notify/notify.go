// Package notify tells the person of a hold, of a refusal that nothing else explains, and of trouble with a trash, a mount or the settings.
//
// It only starts a process that does the telling (package deliver). So a hook
// does not wait for a desktop, and a daemon never looks for a program in a
// folder that its own mount covers.
package notify

import (
	"encoding/json"
	"slices"

	"github.com/guardian-fs/guardian/guard/background"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
)

const (
	// Command is the hidden command of guardian that delivers a notice.
	Command = "notify-deliver"
	// Variable carries the notice to it as JSON. Other users could read arguments.
	Variable = "GUARDIAN_NOTICE"

	// OverBudget is the kind of notice that says a trash has passed its budget.
	OverBudget notice.Kind = "over budget"
	// BadSettings says that a mount goes by earlier settings, since a file has an error.
	BadSettings notice.Kind = "bad settings"
	// Unmounted says that an agent works where a mount has lapsed.
	Unmounted notice.Kind = "unmounted"

	// textLimit keeps the notice within what Windows allows a variable.
	textLimit = 1000
)

// Later is Send for a caller that must not wait at all, and will not exit soon.
func Later(n notice.Notice) {
	if wanted(n) {
		go Send(n)
	}
}

// Send announces those, and ignores other notices.
// It returns once the delivering process has started. A failure has nowhere to
// go, and 'guardian status' still shows the event.
func Send(n notice.Notice) {
	if !wanted(n) {
		return
	}
	n = n.Masked()
	for _, text := range []*string{&n.Command, &n.Reason, &n.Path} {
		*text = display.Shorten(*text, textLimit)
	}
	payload, err := json.Marshal(n)
	if err != nil {
		return
	}
	_ = background.Start([]string{Command}, Variable+"="+string(payload))
}

func wanted(n notice.Notice) bool {
	return n.Unexplained || slices.Contains([]notice.Kind{notice.Held, notice.Exposed, OverBudget, BadSettings, Unmounted}, n.Kind)
}

package hook

import (
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/proc"
)

// report answers after a tool has run.
func (c *call) report() answer {
	news := append(unseenNotices(), c.endCheckpoints()...)
	c.closeOvertaken()
	// The tool has run, so a failure has nothing left to stop.
	_ = attempt("record the result of "+c.tool, keepLimit, c.settle)
	if c.terminal != "" && c.isCommand() {
		_ = attempt("follow the terminal's folder", screenLimit, c.moveTerminal)
	}
	c.forPerson = describeHolds(news)
	return answer{pass, describeNews(news)}
}

func unseenNotices() []notice.Notice {
	if !notice.PostedLately() {
		return nil
	}
	return ownNotices(screenLimit, notice.Unseen)
}

// heldNow answers while a tool runs, with the deletes of this agent that wait for a person.
func heldNow() answer { return answer{pass, describeHolds(ownNotices(stateLimit, notice.Waiting))} }

// ownNotices reads the notices about this hook's ancestors, or none if that takes too long.
func ownNotices(limit time.Duration, read func(lineage []int) []notice.Notice) []notice.Notice {
	notices, err := within(limit, func() ([]notice.Notice, error) { return read(proc.Self().LineagePIDs()), nil })
	if err != nil {
		logFault("could not read what the mount refused or holds", err)
	}
	return notices
}

// describeHolds tells the person of the holds that they can still answer.
func describeHolds(notices []notice.Notice) string {
	var lines []string
	for _, n := range notices {
		if n.Kind == notice.Held || n.Kind == notice.TimedOut || n.Kind == notice.Abandoned || n.Kind == notice.Changed {
			lines = append(lines, "guardian: "+n.String())
		}
	}
	return strings.Join(lines, "\n")
}

// describeNews explains to the agent what it saw only as "Permission denied".
func describeNews(notices []notice.Notice) string {
	if len(notices) == 0 {
		return ""
	}
	lines := []string{"guardian, which guards this folder for the user, asked them, and they agreed."}
	if slices.ContainsFunc(notices, func(n notice.Notice) bool { return n.Kind != notice.Confirmed }) {
		lines[0] = "guardian, which guards this folder for the user, stepped in. Do not try another route to the same change."
	}
	for _, n := range notices {
		lines = append(lines, "- "+n.String())
	}
	return strings.Join(lines, "\n")
}

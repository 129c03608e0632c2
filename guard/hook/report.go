package hook

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/proc"
)

// report answers after a tool has run.
func (c *call) report() answer {
	news := append(unseenNotices(), c.endCheckpoints()...)
	c.closeOvertaken()
	if _, err := within(keepLimit, func() (any, error) { return nil, c.settle() }); err != nil {
		logFault("could not record the result of "+c.tool, err)
	}
	if c.terminal != "" && c.isCommand() {
		if _, err := within(screenLimit, func() (any, error) { return nil, c.moveTerminal() }); err != nil {
			logFault("could not follow the terminal's folder", err)
		}
	}
	c.forPerson = describeHolds(news)
	return answer{pass, describeNews(news)}
}

func unseenNotices() []notice.Notice {
	if !notice.PostedLately() {
		return nil
	}
	unseen, err := within(screenLimit, func() ([]notice.Notice, error) { return notice.Unseen(proc.Self().LineagePIDs()), nil })
	if err != nil {
		logFault("could not read what the mount refused", err)
	}
	return unseen
}

// heldNow answers while a tool runs, with the deletes of this agent that wait for a person.
func heldNow() answer {
	held, err := within(stateLimit, func() ([]notice.Notice, error) { return notice.Waiting(proc.Self().LineagePIDs()), nil })
	if err != nil {
		logFault("could not read what the mount holds", err)
	}
	return answer{pass, describeHolds(held)}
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

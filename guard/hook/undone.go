package hook

import (
	"fmt"
	"strings"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/sessions"
)

// tellOfUndos adds the files that have gone back since the agent last heard, so that it does not build on what is gone.
func (c *call) tellOfUndos(a answer) answer {
	listens := c.phase == after && !c.takesNoContext || c.phase == prompted && c.hearsAtPrompt
	if !listens {
		return a
	}
	undone := sessions.Event{Session: c.session, Subagent: c.subagent}.TakeUndone()
	if len(undone.Files) == 0 {
		return a
	}
	lines := []string{"With guardian's undo or restore, the user has put these files back to an earlier state, and removed those that were new. " +
		"What you know of them is out of date: read them again before you rely on them, and do not redo the changes unless asked."}
	for _, file := range undone.Files {
		lines = append(lines, "- "+display.Text(c.inProject(file)))
	}
	if undone.More > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more, which 'guardian log' lists", undone.More))
	}
	a.text = strings.TrimSpace(a.text + "\n" + strings.Join(lines, "\n"))
	return a
}

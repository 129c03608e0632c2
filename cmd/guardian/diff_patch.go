package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// emptyBlob is git's hash of an empty file. Without it, patch neither creates nor deletes one.
const emptyBlob = "e69de29"

// patchWriter writes diffs as git does, so that `patch -p1` takes them at the top of the project.
// If none lies in the project, their names start from their workspaces.
type patchWriter struct {
	out            *page
	inProject      func(*workspace.Client, string) (string, bool)
	touchesProject bool
}

// notice is told of every diff before the first is written.
func (w *patchWriter) notice(c *workspace.Client, diff workspace.FileDiff) {
	_, inside := w.inProject(c, diff.Path)
	w.touchesProject = w.touchesProject || inside
}

func (w *patchWriter) write(c *workspace.Client, diff workspace.FileDiff) (err error) {
	diff.Path, diff.Former = c.Masked(diff.Path), c.Masked(diff.Former)
	if diff.Hidden != "" {
		w.out.linef("")
		w.out.paragraph("", 0, styleFaint, display.Text(diff.Path+": content not shown ("+diff.Hidden+")"))
		return nil
	}
	from, to, margin := w.names(c, diff)
	header := patchHeader(from, to, diff)
	if len(header) == 0 {
		return nil
	}
	w.out.linef("")
	for _, line := range header {
		_, err = fmt.Fprintln(w.out, margin+w.out.paint(styleBold, line))
	}
	for line := range strings.Lines(diff.Hunks) {
		line = strings.TrimSuffix(line, "\n")
		if w.out.terminal {
			line = w.out.paint(hunkStyle(line), display.Lines(line))
		}
		_, err = fmt.Fprintln(w.out, margin+line)
	}
	return err
}

// names gives a file beyond the project a margin that makes its diff a comment, since patch would look for it inside.
func (w *patchWriter) names(c *workspace.Client, diff workspace.FileDiff) (from, to, margin string) {
	from, to = cmp.Or(diff.Former, diff.Path), diff.Path
	if !w.touchesProject {
		return from, to, ""
	}
	fromInside, wasInside := w.inProject(c, from)
	toInside, isInside := w.inProject(c, to)
	if wasInside && isInside {
		return fromInside, toInside, ""
	}
	return c.Show(from), c.Show(to), "# "
}

// patchHeader returns no lines for what a patch cannot express, such as a folder or a file's times.
func patchHeader(from, to string, diff workspace.FileDiff) []string {
	oldMode, newMode := gitMode(diff.Before), gitMode(diff.After)
	before, after := patchName("a/"+from), patchName("b/"+to)
	lines := []string{"diff --git " + before + " " + after}
	switch {
	case oldMode == "" && newMode == "" && diff.Hunks == "":
		return nil
	case diff.Kind == trash.ChangeCreated:
		before, lines = "/dev/null", append(lines, "new file mode "+cmp.Or(newMode, "100644"))
		if diff.Hunks == "" {
			lines = append(lines, "index 0000000.."+emptyBlob)
		}
	case diff.Kind == trash.ChangeDeleted:
		after, lines = "/dev/null", append(lines, "deleted file mode "+oldMode)
		if diff.Hunks == "" {
			lines = append(lines, "index "+emptyBlob+"..0000000")
		}
	case oldMode != newMode && newMode != "":
		lines = append(lines, "old mode "+oldMode, "new mode "+newMode)
	case diff.Before.IsSymlink() && diff.Hunks != "":
		lines = append(lines, "index 0000001..0000002 "+oldMode) // Only this line tells patch that it is a link.
	}
	if from != to {
		lines = append(lines, "rename from "+patchName(from), "rename to "+patchName(to))
	}
	if diff.Hunks != "" {
		return append(lines, "--- "+before, "+++ "+after)
	}
	if len(lines) == 1 {
		return nil
	}
	return lines
}

func gitMode(st trash.Stat) string {
	switch {
	case st.IsSymlink():
		return "120000"
	case st.IsRegular():
		return fmt.Sprintf("100%03o", st.Mode&0o777)
	}
	return ""
}

// patchName quotes a name as git does, where it would otherwise be misread.
func patchName(name string) string {
	if display.Text(name) == name && !strings.ContainsAny(name, ` "\`) {
		return name
	}
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}

func hunkStyle(line string) style {
	switch line[0] {
	case '+':
		return styleGreen
	case '-':
		return styleRed
	case '@':
		return styleCyan
	}
	return styleNone
}

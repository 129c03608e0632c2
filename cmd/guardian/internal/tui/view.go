package tui

import (
	"fmt"
	"strings"

	"github.com/guardian-fs/guardian/guard/display"
)

const (
	cursor   = "> "
	noCursor = "  "

	// leastSplit is the fewest lines in which a list and its details are both of use.
	leastSplit = 8
)

const help = `Holds
  c        confirm the hold on top: the command goes on
  C        confirm it, and never hold this command here again
  d        deny it: what it deleted is put back
  A        allow the path that was just refused, for ten minutes
Timeline
  u        undo the selected operation or prompt; on an undo, redo
  U        undo the whole prompt of the selected operation
  r        list what it kept, to restore a single file
Trash
  r        restore the selected file or folder
Everywhere
  ↑ ↓ k j  move, also up through the holds
  PgUp PgDn b Space   move by a page
  Home g   go to the newest row, and follow it
  End G    go to the oldest row read so far
  Enter    show the details on the whole screen
  J K      scroll the details
  Tab      switch between the timeline and the trash
  /        search commands, agents and paths
  a        show or hide disposable files
  Esc      go back
  q        quit`

// layout says how many lines each part has, besides the title, the rules and the foot.
type layout struct{ hold, list, pane int }

func (m *model) layout() (l layout) {
	room := max(m.height-2, 0)
	if lines := len(m.holdLines()); lines > 0 && (!m.zoomed || !m.onHold) {
		l.hold = min(lines, max(room/2, min(room-2, 6), min(room-1, 1)))
		room = max(room-l.hold-1, 0)
	}
	switch {
	case m.zoomed || m.notice != "":
		l.pane = room
	case room < leastSplit:
		l.list = room
	default:
		l.list = room * 2 / 5
		l.pane = room - l.list - 1
	}
	return l
}

// view returns exactly as many lines as the terminal has, none wider than it.
func (m *model) view() []string {
	l := m.layout()
	lines := []string{m.titleLine()}
	if l.hold > 0 {
		lines = append(append(lines, m.holdView(l.hold)...), m.rule(m.holdCount()))
	}
	if l.list > 0 {
		lines = append(lines, m.listView(l.list)...)
	}
	if l.list > 0 && l.pane > 0 {
		lines = append(lines, m.rule(m.position(l.pane)))
	}
	pane := m.paneLines()
	lines = append(lines, pane[max(min(m.scroll, len(pane)-l.pane), 0):]...)
	lines = append(sized(lines, m.height-1), m.foot())
	for i, line := range lines {
		lines[i] = clip(line, m.width)
	}
	return lines
}

func sized(lines []string, height int) []string {
	exact := make([]string, height)
	copy(exact, lines)
	return exact
}

func (m *model) paint(style, text string) string {
	if !m.colour {
		return text
	}
	return style + text + reset
}

func (m *model) rule(label string) string {
	if label != "" {
		label = " " + label + " "
	}
	return m.paint(faint, fill("──"+label, m.width, "─"))
}

func (m *model) titleLine() string {
	parts := []string{"[Timeline] Trash"}
	if m.query.Tab == Trash {
		parts[0] = "Timeline [Trash]"
	}
	if m.query.Operation != "" {
		parts = append(parts, "kept by "+m.query.Operation)
	}
	if m.query.All {
		parts = append(parts, "with disposable")
	}
	if m.query.Search != "" {
		parts = append(parts, "/"+display.Text(m.query.Search))
	}
	return m.paint(reverse, fill(" "+strings.Join(append(parts, plain(m.title)), "  "), m.width, " "))
}

func (m *model) holdLines() []string {
	hold, _ := m.holds.chosen()
	return wrap(hold.Text, m.query.Width)
}

func (m *model) holdView(height int) []string {
	all := m.holdLines()
	lines := sized(all, height)
	if len(all) > height {
		lines[height-1] = clip(lines[height-1]+" …", m.query.Width)
	}
	for i, line := range lines {
		lines[i] = noCursor + line
		if i == 0 && m.onHold {
			lines[i] = m.paint(bold, cursor) + line
		}
	}
	return lines
}

func (m *model) holdCount() string {
	if len(m.holds.entries) < 2 {
		return ""
	}
	return fmt.Sprintf("hold %d of %d (↑ ↓)", m.holds.at+1, len(m.holds.entries))
}

func (m *model) listView(height int) []string {
	lines, rows := make([]string, height), m.rows.entries
	if m.listErr != nil { // Beside rows, it is about one of several workspaces.
		lines[height-1] = m.paint(red, strings.ReplaceAll(describe(m.listErr), "\n", " "))
		if len(rows) == 0 {
			return sized(wrap(lines[height-1], m.width), height)
		}
		height--
	}
	if len(rows) == 0 {
		lines[0] = noCursor + m.paint(faint, m.emptiness())
	}
	m.top = max(min(m.top, m.rows.at, len(rows)-height), m.rows.at-height+1, 0)
	for i := m.top; i < min(m.top+height, len(rows)); i++ {
		lines[i-m.top] = noCursor + rows[i].Text
		if i == m.rows.at && !m.onHold {
			lines[i-m.top] = m.paint(reverse, fill(cursor+plain(rows[i].Text), m.width, " "))
		}
	}
	return lines
}

func (m *model) emptiness() string {
	switch {
	case !m.loaded:
		return "Reading…"
	case m.query.Search != "":
		return "Nothing matches."
	case m.query.Operation != "":
		return "The trash holds nothing precious from this operation."
	case m.query.Tab == Trash:
		return "The trash holds nothing precious."
	}
	return "No operations yet. They appear here as they happen."
}

func (m *model) detailsLoaded() bool {
	entry, found := m.selected()
	return found && entry.ID == m.detailsOf
}

func (m *model) paneLines() []string {
	switch {
	case m.notice != "":
		return wrap(m.notice, m.width)
	case m.detailsLoaded():
		return m.details
	}
	return nil
}

// position says where the cursor is in the list, and how much of the details is out of sight.
func (m *model) position(pane int) string {
	var parts []string
	if rows := len(m.rows.entries); rows > 0 && !m.onHold {
		parts = []string{fmt.Sprintf("%d of %d", m.rows.at+1, rows)}
		if m.more {
			parts[0] += "+"
		}
	}
	if below := len(m.paneLines()) - m.scroll - pane; below > 0 {
		parts = append(parts, fmt.Sprintf("%d more below (J, Enter)", below))
	}
	return strings.Join(parts, " · ")
}

func (m *model) foot() string {
	switch {
	case m.searching:
		return "/" + display.Text(m.query.Search) + "▏"
	case m.asking != nil:
		return m.hints("y "+m.asking.Name, "n cancel", "↑↓ read it all")
	case m.answer.running, m.change.running && len(m.holds.entries) == 0:
		return m.paint(yellow, "Working…")
	case m.message != "" && m.now().Before(m.messageEnds):
		return m.message
	case m.notice != "":
		return m.hints("Esc back", "↑↓ scroll")
	case m.zoomed:
		return m.hints(append([]string{"Esc back", "↑↓ scroll"}, m.actionHints()...)...)
	}
	return m.hints(append(m.actionHints(), "? help", "q quit", "/ search", "Tab "+[...]string{"trash", "timeline"}[m.query.Tab], "Enter zoom")...)
}

func (m *model) actionHints() (hints []string) {
	hold, _ := m.holds.chosen()
	actions := hold.Actions
	row, chosen := m.rows.chosen()
	chosen = chosen && !m.onHold
	if chosen {
		actions = append(actions[:len(actions):len(actions)], row.Actions...)
	}
	for _, action := range actions {
		hints = append(hints, string(action.Key)+" "+action.Name)
	}
	_, hasOwnRestore := row.action("r")
	if chosen && m.query.Tab == Timeline && !hasOwnRestore {
		hints = append(hints, "r restore…")
	}
	return hints
}

// hints shows as many as fit, each a key and what it does.
func (m *model) hints(hints ...string) (line string) {
	for _, hint := range hints {
		key, meaning, _ := strings.Cut(hint, " ")
		longer := line + m.paint(bold, key) + " " + meaning
		if widthOf(longer) > m.width {
			break
		}
		line = longer + "  "
	}
	return strings.TrimRight(line, " ")
}

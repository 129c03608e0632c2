package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/tui"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// watched is the tui.Source of the workspaces that -C and the current folder
// select. Each call selects afresh, and so sees mounts come and go.
type watched struct {
	dir    string
	colour bool
}

// Holds lists those of every workspace, since one that nobody sees is useless.
func (w watched) Holds(width int) []tui.Entry {
	var waiting, stopped []tui.Entry
	for _, held := range consent.UserRecords().List() {
		held.Dir = w.seen(held.Dir)
		entry := tui.Entry{
			ID: "held " + held.ID, Urgent: held.Waiting(), Version: fmt.Sprint(held.Waiting()),
			Text:    w.text(width, func(out *page) { printHoldCard(out, held) }),
			Details: w.holdDetails(held), Actions: holdActions(held.ID),
		}
		if entry.Urgent {
			waiting = append(waiting, entry)
		} else {
			stopped = append(stopped, entry)
		}
	}
	slices.Reverse(waiting) // The oldest has the least time left.
	return slices.Concat(waiting, w.refusals(width), stopped)
}

// seen names a folder through its mount, as status does. A hold is shown even if that fails.
func (w watched) seen(dir string) string {
	selection, err := workspace.Select(w.dir)
	if err != nil {
		return dir
	}
	selection.SkipCatchUp()
	defer selection.Close() //nolint:errcheck // nothing was opened
	return selection.Seen(dir)
}

// printHoldCard puts the time left first, where the smallest terminal shows it.
func printHoldCard(out *page, held consent.Request) {
	label, state := out.paint(styleYellow, "HELD")+"  ", "stopped "+ago(held.Time)
	switch {
	case held.Origin == consent.Settings:
		state = "changed " + ago(held.Time)
	case held.Waiting():
		state = time.Until(held.Deadline).Round(time.Second).String() + " left"
	case held.CutShort():
		state = "its mount died"
	}
	out.linef("%s%s  %s", label, out.paint(styleYellow, state), out.paint(styleBold, display.Text(held.Command)))
	printHoldFacts(out, held)
}

func printField(out *page, label, text string) {
	out.paragraph(out.paint(styleFaint, padRight(label, 6)), 6, styleNone, text)
}

func printHoldFacts(out *page, held consent.Request) {
	printField(out, "In", whereHeld(held.Dir, held.Agent))
	printField(out, "Why", display.Text(held.Reason))
	if held.Files > 0 {
		loss := workspace.DescribeTally(trash.Tally{Files: held.Files, Bytes: held.Bytes}) + " so far: " + display.Text(strings.Join(held.Paths, ", "))
		out.linef("%s%s", out.paint(styleFaint, "Loses "), out.fit(6, loss))
	}
}

func (w watched) List(ctx context.Context, query tui.Query) (listing tui.Listing, err error) {
	_, err = w.render(ctx, query.Width, func(in invocation) (err error) {
		listing.Title = describeSelection(in.Selection)
		if query.Tab == tui.Trash {
			listing.Rows, listing.More, err = w.itemRows(in, query)
		} else {
			listing.Rows, listing.More, err = w.operationRows(in, query)
		}
		return errors.Join(append(in.Problems, err)...)
	})
	return listing, err
}

func describeSelection(selection *workspace.Selection) string {
	mounted := 0
	for _, c := range selection.Clients {
		if c.Mount != nil {
			mounted++
		}
	}
	switch {
	case len(selection.Clients) == 0:
		return "nothing is mounted"
	case len(selection.Clients) > 1:
		return fmt.Sprintf("%d workspaces, %d mounted", len(selection.Clients), mounted)
	case mounted == 0:
		return "not mounted: " + showAbsolute(selection.Clients[0].Source)
	}
	return "guarding " + showAbsolute(selection.Clients[0].Mount.Point)
}

func (w watched) itemRows(in invocation, query tui.Query) (rows []tui.Entry, more bool, err error) {
	items, more, err := in.Items(in.ctx, workspace.Query{All: query.All, Op: query.Operation, Search: query.Search, Page: workspace.Page{Limit: query.Limit}})
	table := w.text(query.Width, func(out *page) { printItems(out, items) })
	lines := strings.Split(table, "\n")[1:] // The first is the heading.
	for i, item := range items {
		rows = append(rows, tui.Entry{
			ID: item.ID, Text: lines[i], Version: fmt.Sprint(item.Tally), Details: w.itemDetails(item.ID),
			Actions: []tui.Action{{Key: "r", Name: "restore", Run: w.restore(item.ID)}},
		})
	}
	return rows, more, err
}

func (w watched) operationRows(in invocation, query tui.Query) (rows []tui.Entry, more bool, err error) {
	operations, more, err := searchOperations(in, query)
	for _, group := range timelineOf(operations, false) {
		margin, prompt := "", group.operations[0].Prompt
		var undoPrompt []tui.Action
		if group.kind == promptGroup {
			margin, undoPrompt = callMargin, []tui.Action{{Key: "U", Name: "undo prompt", Run: w.undo(prompt)}}
			rows = append(rows, tui.Entry{
				ID: prompt, Text: promptRow(in.out, group.operations), Details: w.operationDetails(prompt, query.All),
				Version: fmt.Sprint(mapped(group.operations, versionOfRow), query.All),
				Actions: append([]tui.Action{{Key: "u", Name: "undo", Run: w.undo(prompt)}, {Key: "r", Name: "restore…", Run: askForCall}}, undoPrompt...),
			})
		}
		for _, op := range group.operations {
			row := tui.Entry{
				ID: op.ID, Text: operationRow(in.out, margin, op), Details: w.operationDetails(op.ID, query.All), Version: fmt.Sprint(versionOfRow(op), query.All),
				Actions: append([]tui.Action{{Key: "u", Name: "undo", Run: w.undo(op.ID)}}, undoPrompt...),
			}
			if op.Kind == trash.KindUndo {
				row.Actions[0].Name = "redo"
			}
			rows = append(rows, row)
		}
	}
	return rows, more, err
}

func askForCall(context.Context, int) (string, error) {
	return "Select one of the prompt's calls, to list what it kept.", nil
}

func versionOfRow(op workspace.Operation) string {
	return fmt.Sprint(op.End, op.Running, op.UndoneBy, op.PartlyUndone, len(op.Notes), op.Precious)
}

// promptRow shows a prompt as if it were one operation.
func promptRow(out *page, calls []workspace.Operation) string {
	total := workspace.Total(calls)
	total.Agent, total.End, total.Command = calls[0].Agent, calls[0].End, "“"+calls[0].PromptText+"”"
	if calls[0].PromptText == "" {
		total.Command = "prompt " + calls[0].Prompt
	}
	if allUndone(calls) {
		total.UndoneBy = calls[0].UndoneBy
	}
	return operationRow(out, "", workspace.Operation{Operation: total})
}

// searchOperations reads ever larger pages until it has enough that match.
func searchOperations(in invocation, query tui.Query) (found []workspace.Operation, more bool, err error) {
	page := workspace.Page{Limit: query.Limit}
	if query.Search == "" {
		return in.Operations(in.ctx, workspace.Choice{}, query.All, page)
	}
	// An operation lists only its first few paths; the trash knows the others.
	kept, _, err := in.Items(in.ctx, workspace.Query{All: query.All, Search: query.Search, Page: workspace.Page{Limit: pipePage}})
	seen, keepers := map[string]bool{}, map[string]bool{}
	for _, item := range kept {
		keepers[item.Op] = true
	}
	search := strings.ToLower(query.Search)
	for more = true; more && err == nil && len(found) < query.Limit; page = (workspace.Page{Offset: page.Offset + page.Limit, Limit: page.Limit * 4}) {
		var operations []workspace.Operation
		operations, more, err = in.Operations(in.ctx, workspace.Choice{}, query.All, page)
		for _, op := range operations {
			words := strings.Join(append([]string{op.ID, op.Command, op.Agent, op.PromptText}, op.Paths...), "\n")
			if !seen[op.ID] && (keepers[op.ID] || strings.Contains(strings.ToLower(words), search)) {
				found, seen[op.ID] = append(found, op), true // A new operation shifts the pages.
			}
		}
		err = cmp.Or(err, in.ctx.Err())
	}
	return found[:min(len(found), query.Limit)], more || len(found) > query.Limit, err
}

// operationRow is a time, a command, and at the right edge what came of it.
func operationRow(out *page, margin string, op workspace.Operation) string {
	when := op.End.Format(time.TimeOnly)
	if !isToday(op.End) {
		when = op.End.Format("Jan _2  ")
	}
	agent := margin + agentTag(op.Agent, margin)
	outcome, width := "", 0
	add := func(s style, text string) { outcome, width = outcome+" "+out.paint(s, text), width+1+len(text) }
	note, noted := outcomeOf(op.Notes)
	wasRolledBack := !slices.Contains([]notice.Kind{notice.Refused, notice.Held, notice.Confirmed, notice.Allowed}, notice.Kind(note.Kind))
	switch {
	case noted && (op.UndoneBy == "" || wasRolledBack):
		add(noteStyle(note), display.Text(note.Kind))
	case op.UndoneBy != "":
		add(styleFaint, "undone")
	case op.Running:
		add(styleFaint, "running")
	}
	for _, count := range []struct {
		sign  string
		style style
		files int
	}{{"-", styleRed, op.Deleted.Files}, {"~", styleYellow, op.Changed.Files + op.Renamed.Files}, {"+", styleGreen, op.Created.Files}} {
		if count.files > 0 {
			add(count.style, fmt.Sprint(count.sign, count.files))
		}
	}
	if width == 0 && op.DisposableChanges > 0 {
		add(styleFaint, "disposable")
	}
	used := len(when) + 2 + display.Columns(agent) + width
	command := padRight(out.fit(used, display.Text(op.Command)), out.width-used)
	return out.paint(styleFaint, when) + "  " + out.paint(styleYellow, agent) + command + outcome
}

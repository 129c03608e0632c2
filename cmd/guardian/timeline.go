package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// callMargin sets a call under its prompt.
const callMargin = "  "

type groupKind int

const (
	loneOperation groupKind = iota
	promptGroup
	backgroundGroup
)

// group is an entry of the timeline. Its operations are newest first.
type group struct {
	kind       groupKind
	operations []workspace.Operation
}

// timelineOf gathers each prompt's calls where its latest one stands. With fold, a stretch of background work becomes one entry.
func timelineOf(operations []workspace.Operation, fold bool) (timeline []*group) {
	prompts := map[string]*group{}
	var background *group
	for _, op := range operations {
		isBackground := op.Role == trash.RoleBackground
		var joins *group
		kind := loneOperation
		switch {
		case isBackground && fold && len(op.Notes) == 0:
			joins, kind = background, backgroundGroup
		case op.Prompt != "" && !isBackground:
			joins, kind = prompts[op.Prompt], promptGroup
		}
		if joins == nil {
			joins, background = &group{kind: kind}, nil
			timeline = append(timeline, joins)
		}
		joins.operations = append(joins.operations, op)
		switch kind {
		case promptGroup:
			prompts[op.Prompt] = joins
		case backgroundGroup:
			background = joins
		}
	}
	return timeline
}

// wholePrompts looks up the calls that a page has cut off from its prompts, so that their headings count all.
func wholePrompts(in invocation, timeline []*group) map[string][]workspace.Operation {
	var ids []string
	for _, g := range timeline {
		if g.kind == promptGroup {
			ids = append(ids, g.operations[0].Prompt)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	operations, _, _ := in.Operations(in.ctx, workspace.Choice{IDs: ids}, false, workspace.Page{}) // Failing that, a heading counts what is on the page.
	whole := map[string][]workspace.Operation{}
	for _, g := range timelineOf(operations, false) {
		if g.kind == promptGroup {
			whole[g.operations[0].Prompt] = g.operations
		}
	}
	return whole
}

// printTimeline takes a prompt's heading from its calls in whole, if they are there.
func printTimeline(out *page, timeline []*group, whole map[string][]workspace.Operation, versions map[string][]workspace.Item) {
	if len(timeline) == 0 {
		out.linef("No operations.")
	}
	day := ""
	for _, g := range timeline {
		latest := g.operations[0]
		if next := dayOf(latest.End); next != day {
			day = next
			out.linef("%s", out.paint(styleFaint, day))
		}
		switch g.kind {
		case promptGroup:
			calls := g.operations
			if all := whole[latest.Prompt]; all != nil {
				calls = all
			}
			printPromptHeading(out, calls)
			for _, op := range g.operations {
				printOperation(out, callMargin, op, versions[op.ID])
			}
		case backgroundGroup:
			printFolded(out, latest.ID+"  "+latest.End.Format(time.TimeOnly)+"  background: "+workspace.Effect(workspace.Total(g.operations)), g.operations)
		default:
			printOperation(out, "", latest, versions[latest.ID])
		}
	}
}

func printPromptHeading(out *page, calls []workspace.Operation) {
	latest := calls[0]
	indent := printHeading(out, "", latest.Prompt, calls[len(calls)-1].Start, latest.Agent, promptTitle(latest.Operation))
	total := fmt.Sprintf("%s in %s; session %s", workspace.Effect(workspace.Total(calls)), workspace.Count(len(calls), "call"), latest.Session)
	if allUndone(calls) {
		total += "; undone"
	}
	out.paragraph(indent, len(indent), styleFaint, total)
}

func allUndone(calls []workspace.Operation) bool {
	return calls[0].UndoneBy != "" && !slices.ContainsFunc(calls, func(op workspace.Operation) bool { return op.IsUndoable() && op.ChangedPrecious() })
}

// printFolded gives one line for operations, which ends with their commands.
func printFolded(out *page, summary string, operations []workspace.Operation) {
	var commands []string
	for _, op := range operations {
		const most = 3
		if command := display.Text(display.Shorten(op.Command, 60)); len(commands) < most && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	line := fmt.Sprintf("%s in %s (%s)", summary, workspace.Count(len(operations), "operation"), strings.Join(commands, ", "))
	out.linef("%s", out.paint(styleFaint, out.fit(0, line)))
}

// printDisposable sums up the operations of the page's time that the log leaves out.
func printDisposable(in invocation, choice workspace.Choice, listed []workspace.Operation, more bool) {
	if more {
		choice.Since = listed[len(listed)-1].End
	}
	all, _, _ := in.Operations(in.ctx, choice, true, workspace.Page{Limit: len(listed) + pipePage}) // The page itself has reported any failure.
	isListed := map[string]bool{}
	for _, op := range listed {
		isListed[op.ID] = true
	}
	all = slices.DeleteFunc(all, func(op workspace.Operation) bool {
		return isListed[op.ID] || op.DisposableChanges == 0 || op.ChangedPrecious()
	})
	if len(all) > 0 {
		printFolded(in.out, "Not listed without --all: changes to disposable files", all)
	}
}

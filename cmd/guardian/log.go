package main

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// What one entry of the log shows at most; --json has all its notes.
const (
	loggedNotes    = 4
	loggedVersions = 3
)

func newLogCommand() *cobra.Command {
	var flags logFlags
	command := &cobra.Command{
		Use:        "log [ID...] [PATH...]",
		SuggestFor: []string{"history"},
		Short:      "Show what each prompt and command changed, newest first",
		Long: `Show this project's timeline: each prompt with its total and its calls, and what
each command deleted, changed and created, or was held or refused. With PATH,
show the operations that touched it, and its versions in the trash. An ID names
an operation, a prompt or a session.`,
		Example:           "  guardian log\n  guardian log src/main.go\n  guardian log --prompt\n  guardian log --since yesterday --json",
		Args:              func(*cobra.Command, []string) error { return flags.chosen.check() },
		ValidArgsFunction: completeIDsOrFiles,
		RunE:              withSelection(func(in invocation) error { return showLog(in, &flags) }),
	}
	flags.add(command, "list background work and changes to disposable files one by one")
	flags.chosen.since = &flags.since
	flags.chosen.add(command, "only")
	return withJSON(command)
}

// completeIDsOrFiles leaves it to the shell to offer files where no id fits.
func completeIDsOrFiles(command *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	ids, _ := completeWith(0, operationIDs)(command, args, prefix)
	return ids, cobra.ShellCompDirectiveKeepOrder
}

type logFlags struct {
	listFlags
	chosen choiceFlags
}

// choice takes an argument for a path unless it can only be an id, so that the two dashes are not needed.
func (f *logFlags) choice(in invocation) workspace.Choice {
	choice := f.chosen.choice(in)
	var ids []string
	for _, arg := range choice.IDs {
		if trash.IsID(arg) && !strings.Contains(arg, ".") && !paths.Exists(in.Resolve(arg)) {
			ids = append(ids, arg)
		} else {
			choice.Paths = append(slices.Clip(choice.Paths), arg)
		}
	}
	choice.IDs = ids
	return choice
}

func showLog(in invocation, flags *logFlags) error {
	choice, query := flags.choice(in), flags.query(in)
	operations, more, err := in.Operations(in.ctx, choice, query.All, query.Page)
	if err != nil {
		return err
	}
	versions, err := versionsIn(in, choice.Paths, query.Offset, operations)
	if err != nil {
		return err
	}
	defer in.remarkOnMore(more, query.Page)
	if in.json {
		return printJSON(in.out, mapped(operations, func(op workspace.Operation) operationJSON {
			record := newOperationJSON(op)
			record.Versions = mapped(versions[op.ID], newItemJSON)
			return record
		}))
	}
	timeline := timelineOf(operations, !query.All && len(choice.Paths) == 0)
	var whole map[string][]workspace.Operation
	if len(choice.Paths) == 0 && (more || query.Offset > 0) {
		whole = wholePrompts(in, timeline)
	}
	printTimeline(in.out, timeline, whole, versions)
	if !query.All && len(choice.Paths) == 0 && query.Offset == 0 {
		printDisposable(in, choice, operations, more)
	}
	return nil
}

// versionsIn returns what each of the operations kept of the paths.
func versionsIn(in invocation, paths []string, offset int, operations []workspace.Operation) (map[string][]workspace.Item, error) {
	if len(operations) == 0 {
		return nil, nil
	}
	since := slices.MinFunc(operations, func(a, b workspace.Operation) int { return a.Start.Compare(b.Start) }).Start
	page := workspace.Page{Limit: offset + len(operations) + pipePage}
	versions := map[string][]workspace.Item{}
	for _, path := range paths {
		items, _, err := in.Items(in.ctx, workspace.Query{Path: path, Since: since, All: true, Page: page})
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			versions[item.Op] = append(versions[item.Op], item)
		}
	}
	return versions, nil
}

func dayOf(t time.Time) string {
	switch now := time.Now(); t.Format(time.DateOnly) {
	case now.Format(time.DateOnly):
		return "Today"
	case now.AddDate(0, 0, -1).Format(time.DateOnly):
		return "Yesterday"
	}
	return t.Format("Monday 2006-01-02")
}

// printHeading gives the first line of an entry of the log, and returns the indent of its others.
func printHeading(out *page, margin, id string, moment time.Time, agent, title string) (indent string) {
	indent = margin + strings.Repeat(" ", len(id)+2)
	when, tag := moment.Format(time.TimeOnly), agentTag(agent, margin)
	out.linef("%s%s  %s  %s%s", margin, out.paint(styleCyan, id), when, out.paint(styleYellow, tag),
		out.paint(styleBold, out.fit(len(indent)+len(when)+2+display.Columns(tag), title)))
	return indent
}

// agentTag is empty for an entry that has a margin. That stands under its prompt, which names the agent.
func agentTag(agent, margin string) string {
	if agent == "" || margin != "" {
		return ""
	}
	return "[" + display.Text(agent) + "] "
}

func printOperation(out *page, margin string, op workspace.Operation, versions []workspace.Item) {
	indent := printHeading(out, margin, op.ID, op.End, op.Agent, display.Text(op.Command))
	if op.ChangedPrecious() || op.DisposableChanges > 0 {
		printEffect(out, indent, op)
	} else if len(op.Notes) == 0 && !op.Running {
		out.linef("%s%s", indent, out.paint(styleFaint, "left everything as it was"))
	}
	for _, item := range versions[:min(len(versions), loggedVersions)] {
		out.linef("%skept %s  %s (%s)", indent, out.paint(styleCyan, display.Text(item.ID)), itemName(item), workspace.Size(item.Bytes))
	}
	printNotes(out, indent, op.Notes)
	if state := workspace.Standing(op.Operation); state != "" {
		out.linef("%s%s", indent, out.paint(styleFaint, state))
	}
}

// printNotes drops refusals first where there are too many, and never how a hold ended.
func printNotes(out *page, indent string, notes []trash.Note) {
	shown := slices.Clone(notes)
	for i := len(shown) - 1; i >= 0 && len(shown) > loggedNotes; i-- {
		if isRefusal(shown[i]) {
			shown = slices.Delete(shown, i, i+1)
		}
	}
	shown = shown[max(0, len(shown)-loggedNotes):]
	for _, note := range shown {
		out.paragraph(indent, len(indent), noteStyle(note), display.Text(note.Kind+": "+note.Text))
	}
	if skipped := len(notes) - len(shown); skipped > 0 {
		out.linef("%s%s", indent, out.paint(styleFaint, "and "+workspace.Count(skipped, "more note")))
	}
}

func isRefusal(note trash.Note) bool { return notice.Kind(note.Kind) == notice.Refused }

// outcomeOf returns how an operation's last hold stands, or else its last refusal.
func outcomeOf(notes []trash.Note) (outcome trash.Note, found bool) {
	for _, note := range notes {
		if !found || !isRefusal(note) || isRefusal(outcome) {
			outcome, found = note, true
		}
	}
	return outcome, found
}

func printEffect(out *page, indent string, op workspace.Operation) {
	effect := workspace.Effect(op.Operation)
	names := strings.Join(mapped(op.Paths, func(path string) string { return showPath(op.In, path, false) }), ", ")
	// A lone path may be a folder that holds all the files.
	if len(op.Paths) > 1 && op.Deleted.Files+op.Changed.Files+op.Created.Files+op.Renamed.Files > len(op.Paths) {
		names += ", …"
	}
	used := len(indent) + len(effect) + 2
	switch {
	case names == "":
		out.linef("%s%s", indent, effect)
	case out.width-used >= min(display.Columns(names), 30):
		out.linef("%s%s: %s", indent, effect, out.fit(used, names))
	default:
		out.paragraph(indent, len(indent), styleNone, effect+":")
		out.linef("%s%s", indent, out.fit(len(indent), names))
	}
}

func noteStyle(note trash.Note) style {
	switch notice.Kind(note.Kind) {
	case notice.Held:
		return styleYellow
	case notice.Confirmed, notice.Allowed:
		return styleGreen
	}
	return styleRed
}

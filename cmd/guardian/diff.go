package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

type diffOptions struct {
	choiceFlags
	all, stat bool
	mostPaths int // what a pane has room for; 0 is no limit
}

func newDiffCommand() *cobra.Command {
	var options diffOptions
	command := &cobra.Command{
		Use:   "diff [ID...] [-- PATH...]",
		Short: "Show what a command, a prompt or a session changed",
		Long: `Show a summary and a unified diff of what 'guardian undo' would take back with the
same arguments. 'patch -p1' takes the output at the top of the project. Git's own
files are summed up in a line; binary files and secrets show no content.`,
		Example:           "  guardian diff\n  guardian diff --prompt -- src\n  guardian diff k3j9x2ab --stat",
		Args:              options.checkArgs,
		ValidArgsFunction: completeWith(0, operationIDs),
		RunE:              withSelection(func(in invocation) error { return showDiff(in, options) }),
	}
	options.add(command, "show")
	command.Flags().BoolVarP(&options.all, "all", "a", false, "add disposable files, and list git's own")
	command.Flags().BoolVar(&options.stat, "stat", false, "show only the summary")
	return withJSON(command)
}

func showDiff(in invocation, options diffOptions) error {
	choice := options.choice(in)
	chosen, err := in.ChooseToShow(in.ctx, choice)
	switch {
	case err != nil:
		return suggestPath(in, choice, err)
	case in.json:
		return showDiffJSON(in, chosen, options)
	}
	return printDiff(in, chosen, options)
}

var errTooManyPaths = errors.New("too many paths")

// printDiff gives the summary, then the content.
func printDiff(in invocation, chosen workspace.Chosen, options diffOptions) error {
	printDiffHeading(in.out, chosen)
	if options.mostPaths == 0 {
		in.out.linef("")
	}
	request := workspace.DiffOptions{All: options.all, SumUpGit: !options.all}
	patch := patchWriter{out: in.out, inProject: in.ProjectPath(in.ctx)}
	listed := 0
	err := chosen.Diff(in.ctx, request, func(c *workspace.Client, diff workspace.FileDiff) error {
		listed++
		if options.mostPaths > 0 && listed > options.mostPaths {
			return errTooManyPaths
		}
		patch.notice(c, diff)
		printChange(in.out, c, diff)
		return nil
	})
	if errors.Is(err, errTooManyPaths) {
		in.out.linef("  … 'guardian diff' has the rest.")
		return nil
	}
	if err != nil || options.stat {
		return err
	}
	request.Content, request.ByFile = true, true
	return chosen.Diff(in.ctx, request, patch.write)
}

func printDiffHeading(out *page, chosen workspace.Chosen) {
	operations := chosen.Operations
	switch {
	case len(operations) == 1:
		op := operations[0]
		op.Paths = nil // The summary lists them.
		printOperation(out, "", op, nil)
	case onePrompt(operations):
		printPromptHeading(out, operations)
	default:
		out.linef("%s, %s to %s", workspace.Count(len(operations), "operation"), clockTime(operations[len(operations)-1].Start), clockTime(operations[0].End))
	}
	printPassedOver(out, chosen.PassedOver)
}

func printChange(out *page, c *workspace.Client, change workspace.FileDiff) {
	before, after := change.Before, change.After
	name := showPath(c, change.Path, before.IsDir() && !after.Exists() || after.IsDir())
	kindStyle, details := styleYellow, []string{}
	switch change.Kind {
	case trash.ChangeDeleted:
		kindStyle = styleRed
	case trash.ChangeCreated:
		kindStyle = styleGreen
	case trash.ChangeRenamed:
		name = showPath(c, change.From, after.IsDir()) + " -> " + name
	}
	switch {
	case change.Git != "":
		name, details = showPath(c, change.Path, true), []string{display.Text(change.Git)}
	case before.IsRegular() && after.IsRegular() && change.Content:
		details = append(details, workspace.Size(before.Size)+" -> "+workspace.Size(after.Size))
	case before.IsRegular() != after.IsRegular() && before.Exists() != after.Exists():
		details = append(details, workspace.Size(before.Size+after.Size))
	}
	if before.Exists() && after.Exists() && permissions(before) != permissions(after) {
		details = append(details, "mode "+permissions(before)+" -> "+permissions(after))
	}
	out.linef("  %s %s  %s", out.paint(kindStyle, padRight(string(change.Kind), 9)), name, out.paint(styleFaint, strings.Join(details, ", ")))
}

// diffJSON has the keys of the latest operation at its top.
type diffJSON struct {
	operationJSON
	Operations []operationJSON `json:"operations"`
	Changes    []changeJSON    `json:"changes"`
}

type changeJSON struct {
	Kind string `json:"kind"`
	pathJSON
	Workspace string       `json:"workspace"`
	From      string       `json:"from,omitempty"`
	Class     string       `json:"class"`
	Item      string       `json:"item,omitempty"`
	Before    *versionJSON `json:"before,omitempty"`
	After     *versionJSON `json:"after,omitempty"`
	Diff      string       `json:"diff,omitempty"`
	Hidden    string       `json:"hidden,omitempty"`
}

type versionJSON struct {
	Type string `json:"type"`
	Size int64  `json:"size"`
	Mode string `json:"mode"`
}

func newVersionJSON(st trash.Stat) *versionJSON {
	if !st.Exists() {
		return nil
	}
	return &versionJSON{workspace.TypeOf(st), st.Size, permissions(st)}
}

func showDiffJSON(in invocation, chosen workspace.Chosen, options diffOptions) error {
	record := diffJSON{newOperationJSON(chosen.Operations[0]), mapped(chosen.Operations, newOperationJSON), []changeJSON{}}
	err := chosen.Diff(in.ctx, workspace.DiffOptions{All: options.all, Content: !options.stat}, func(c *workspace.Client, d workspace.FileDiff) error {
		record.Changes = append(record.Changes, changeJSON{string(d.Kind), newPathJSON(c.Masked(d.Path)), c.Source, c.Masked(d.From), d.Class.String(), d.Item,
			newVersionJSON(d.Before), newVersionJSON(d.After), d.Hunks, d.Hidden})
		return nil
	})
	if err != nil {
		return err
	}
	return printJSON(in.out, record)
}

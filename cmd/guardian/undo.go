package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

type undoOptions struct {
	choiceFlags
	dryRun, force bool
}

func newUndoCommand() *cobra.Command {
	var options undoOptions
	command := &cobra.Command{
		Use:   "undo [ID...] [-- PATH...]",
		Short: "Take back a command, a prompt or a session",
		Long: `Take back operations exactly, all or nothing. An ID names an operation, a prompt
or a session; PATH keeps to those files. With no choice it is the latest
finished command in this project, and each further undo walks further back.

Later edits to other lines of a file are kept by a merge. Any other later change
stops the undo; --force keeps the newer content in the trash and goes on. An
undo is an operation too, so 'guardian undo ITS-ID' redoes.`,
		Example: `  guardian undo
  guardian undo --prompt                     # all since your last message
  guardian undo --session -- src/app.ts
  guardian undo --since 14:30 --dry-run`,
		SuggestFor:        []string{"revert", "rewind", "rollback"},
		Args:              options.checkArgs,
		ValidArgsFunction: completeWith(0, operationIDs),
		RunE:              withSelection(func(in invocation) error { return runUndo(in, &options) }),
	}
	options.add(command, "take back")
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "say what would happen, and change nothing")
	command.Flags().BoolVar(&options.force, "force", false, "go on where a path has changed since, keeping its newer content")
	return withJSON(command)
}

func runUndo(in invocation, options *undoOptions) error {
	request := workspace.UndoOptions{Choice: options.choice(in), DryRun: options.dryRun, Force: options.force}
	request.Info = request.Asker
	if !in.json && (!options.dryRun || in.out.terminal) {
		request.MaxSteps = listedLines
	}
	progress := startProgress(in.command.ErrOrStderr(), "Undoing")
	undone, err := in.Undo(in.ctx, request, progress.set)
	progress.stop()
	if err == nil {
		defer in.excuseProblems() // Whoever took the undo for a failure would run it again, and undo more.
	}
	switch {
	case err != nil && !undone.Refused:
		return suggestPath(in, request.Choice, err)
	case in.json:
		return errors.Join(printJSON(in.out, newUndoneJSON(undone, options.dryRun)), err)
	case undone.Refused:
		return explainConflicts(undone)
	}
	printUndone(in.out, undone, options.dryRun)
	if !request.Since.IsZero() {
		printWhose(in.out, undone.Taken())
	}
	return nil
}

func explainConflicts(undone workspace.Undone) error {
	var text strings.Builder
	out := newPage(&text)
	printConflicts(out, undone.In, "nothing was undone, because:", undone.Conflicts)
	fmt.Fprintln(out, "You can:")
	fmt.Fprintln(out, "  see who changed a file, and undo that first:   guardian log PATH")
	fmt.Fprintln(out, "  undo the other files only, by adding:          -- PATH...")
	if undone.Unforceable {
		fmt.Fprint(out, "--force cannot help.")
	} else {
		fmt.Fprint(out, "  keep the newer content in the trash and go on: --force")
	}
	_ = out.Flush()
	return errors.New(text.String())
}

func printConflicts(out *page, c *workspace.Client, heading string, conflicts []trash.Conflict) {
	printSome(out, heading, conflicts, func(conflict trash.Conflict) string {
		return showPath(c, conflict.Path, false) + " " + display.Text(conflict.Reason)
	})
}

func printUndone(out *page, undone workspace.Undone, dryRun bool) {
	verb := "Undid"
	if dryRun {
		verb = "Would undo"
	}
	// A call has an operation in each workspace that it changed.
	taken := slices.CompactFunc(undone.Taken(), func(a, b workspace.Operation) bool { return a.Call != "" && a.Call == b.Call && a.In != b.In })
	if onePrompt(taken) && len(taken) > 1 {
		out.linef("%s", out.fit(0, fmt.Sprintf("%s %s of prompt %s %s", verb, workspace.Count(len(taken), "call"), taken[0].Prompt, promptTitle(taken[0].Operation))))
	}
	for _, op := range taken[:min(len(taken), listedLines)] {
		when := ago(op.End)
		out.linef("%s %s (%s): %s", verb, out.paint(styleCyan, op.ID), when,
			out.paint(styleBold, out.fit(len(verb)+len(op.ID)+len(when)+6, display.Text(op.Command))))
	}
	if more := len(taken) - listedLines; more > 0 {
		out.linef("and %s", workspace.Count(more, "earlier operation"))
	}
	for _, part := range undone.Parts() {
		printSteps(out, part)
	}
	if undone.ObjectsLeft > 0 {
		out.linef("%s", out.paint(styleFaint, "Git's objects stay, since other commits may need them; 'git gc' drops the unused ones."))
	}
	printPassedOver(out, undone.PassedOver)
	if undone.Op != "" {
		out.linef("%s", out.paint(styleFaint, "To redo: guardian undo "+undone.Op))
	}
}

// printWhose names everyone whose work an undo by time takes.
func printWhose(out *page, taken []workspace.Operation) {
	counts := map[string]int{}
	for _, op := range taken {
		counts[workspace.Whose(op.Operation)]++
	}
	shares := mapped(slices.Sorted(maps.Keys(counts)), func(who string) string {
		return workspace.Count(counts[who], "operation") + " by " + display.Text(who)
	})
	out.paragraph("", 0, styleYellow, "That is everyone's work in that time: "+strings.Join(shares, "; ")+".")
}

func printSteps(out *page, undone workspace.Undone) {
	for _, step := range undone.Steps {
		name := showPath(undone.In, step.Path, step.Dir)
		if step.To != "" {
			name += " -> " + showPath(undone.In, step.To, step.Dir)
		}
		if step.Kind == trash.StepMerge {
			name += out.paint(styleFaint, "  (merged: later edits are kept)")
		}
		out.linef("  %s %s", out.paint(stepStyle(step), padRight(string(step.Kind), 8)), name)
	}
	for _, path := range undone.ListedReturns() {
		out.linef("  %s %s", out.paint(styleGreen, padRight(string(trash.StepRestore), 8)), showAbsolute(path))
	}
	if more := undone.TotalSteps - len(undone.Steps); more > 0 {
		out.paragraph("  ", 2, styleNone, fmt.Sprintf("and %s; in all: %s", workspace.Count(more, "more step"), undone.Summary))
	}
	printConflicts(out, undone.In, "Forced, with any newer content kept in the trash:", undone.Conflicts)
	printConflicts(out, undone.In, "Not put back:", undone.Skipped)
}

func stepStyle(step trash.Step) style {
	switch step.Kind {
	case trash.StepRestore:
		return styleGreen
	case trash.StepRemove:
		return styleRed
	}
	return styleYellow
}

type undoneJSON struct {
	ID         string          `json:"id,omitempty"`
	Workspace  string          `json:"workspace"`
	DryRun     bool            `json:"dry_run"`
	Refused    bool            `json:"refused"`
	Operations []operationJSON `json:"operations"`
	Steps      []stepJSON      `json:"steps"`
	Conflicts  []conflictJSON  `json:"conflicts"`
	Skipped    []conflictJSON  `json:"skipped"`
	PassedOver []passedJSON    `json:"passed_over,omitempty"`
	Returned   []string        `json:"returned,omitempty"`
	Elsewhere  []undoneJSON    `json:"elsewhere,omitempty"`
}

type passedJSON struct {
	ID      string `json:"id"`
	Command string `json:"command"`
	Reason  string `json:"reason"`
}

type stepJSON struct {
	Kind string `json:"kind"`
	pathJSON
	To     string `json:"to,omitempty"`
	Class  string `json:"class"`
	Folder bool   `json:"folder,omitempty"`
}

type conflictJSON struct {
	pathJSON
	Reason string `json:"reason"`
}

func newConflictsJSON(in *workspace.Client, conflicts []trash.Conflict) []conflictJSON {
	return mapped(conflicts, func(c trash.Conflict) conflictJSON { return conflictJSON{newPathJSON(in.Masked(c.Path)), c.Reason} })
}

func newUndoneJSON(undone workspace.Undone, dryRun bool) undoneJSON {
	return undoneJSON{
		ID: undone.Op, Workspace: undone.In.Source, DryRun: dryRun, Refused: undone.Refused,
		PassedOver: mapped(undone.PassedOver, func(p workspace.PassedOver) passedJSON { return passedJSON{p.ID, p.Command, p.Why} }),
		Operations: mapped(undone.In.Paired(undone.Operations), newOperationJSON),
		Steps: mapped(undone.Steps, func(s trash.Step) stepJSON {
			return stepJSON{string(s.Kind), newPathJSON(undone.In.Masked(s.Path)), undone.In.Masked(s.To), s.Class.String(), s.Dir}
		}),
		Conflicts: newConflictsJSON(undone.In, undone.Conflicts), Skipped: newConflictsJSON(undone.In, undone.Skipped), Returned: undone.Returned,
		Elsewhere: mapped(undone.Elsewhere, func(part workspace.Undone) undoneJSON { return newUndoneJSON(part, dryRun) }),
	}
}

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// choiceFlags are those by which undo, diff and log choose operations.
type choiceFlags struct {
	prompt, session bool
	since           *timeFlag
}

// add registers the flags. verb completes their descriptions.
func (f *choiceFlags) add(command *cobra.Command, verb string) {
	command.Flags().BoolVar(&f.prompt, "prompt", false, verb+" the latest prompt that changed this project")
	command.Flags().BoolVar(&f.session, "session", false, verb+" the latest session that changed this project")
	if f.since == nil {
		f.since = &timeFlag{}
		command.Flags().Var(f.since, "since", verb+" everyone's work since `TIME`: "+timeExamples)
	}
}

// checkArgs is the Args of a command that takes [ID...] [-- PATH...].
func (f *choiceFlags) checkArgs(command *cobra.Command, args []string) error {
	ids, _ := splitAtDash(command, args)
	for _, id := range ids {
		switch {
		case trash.IsID(id) && strings.Contains(id, "."):
			return fmt.Errorf("%s is an item in the trash, not an operation: guardian trash restore %[1]s", id)
		case looksLikePath(id):
			return fmt.Errorf("%q is not an id. A path goes after two dashes: %s -- %s", id, command.CommandPath(), caller.CommandLine(id))
		}
	}
	if len(ids) > 0 && f.since.text != "" {
		return errors.New("give an id or --since, not both")
	}
	return f.check()
}

func (f *choiceFlags) check() error {
	if f.prompt && f.session {
		return errors.New("give --prompt or --session, not both")
	}
	return nil
}

func looksLikePath(arg string) bool {
	return !trash.IsID(arg) && (strings.ContainsAny(arg, `./\`) || paths.Exists(arg))
}

func splitAtDash(command *cobra.Command, args []string) (before, after []string) {
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

func (f *choiceFlags) choice(in invocation) workspace.Choice {
	choice := workspace.Choice{Prompt: f.prompt, Session: f.session, Since: f.since.moment, Asker: workspace.Self()}
	choice.IDs, choice.Paths = splitAtDash(in.command, in.args)
	return choice
}

// suggestPath adds the form for a path to the error for an unknown id, since a deleted file's name looks like any word.
func suggestPath(in invocation, choice workspace.Choice, err error) error {
	for _, id := range choice.IDs {
		if errors.Is(err, workspace.ErrNotFound) && !trash.IsID(id) {
			return fmt.Errorf("%w. For a path: %s -- %s", err, in.command.CommandPath(), caller.CommandLine(id))
		}
	}
	return err
}

// promptTitle is the person's message, which may hold anything.
func promptTitle(op trash.Operation) string {
	if op.PromptText == "" {
		return "(text not recorded)"
	}
	return "“" + display.Text(op.PromptText) + "”"
}

// onePrompt reports whether all of the operations followed the same message.
func onePrompt(operations []workspace.Operation) bool {
	isOther := func(op workspace.Operation) bool { return op.Prompt == "" || op.Prompt != operations[0].Prompt }
	return len(operations) > 0 && !slices.ContainsFunc(operations, isOther)
}

func printPassedOver(out *page, passedOver []workspace.PassedOver) {
	for _, line := range workspace.DescribePassedOver(passedOver) {
		out.linef("%s", out.paint(styleYellow, out.fit(0, line)))
	}
}

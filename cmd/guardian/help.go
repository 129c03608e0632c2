package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

const overview = `guardian is a safety net for AI coding agents. It keeps whatever is deleted or
overwritten, so that one command undoes one command. It protects secrets, and
makes a bulk delete or a command that cannot be taken back wait for you.

Words:
  workspace   a guarded folder, with its history and its trash
  operation   what one command, or one of an agent's tool calls, changed
  hold        a delete or command that is stopped until you confirm or deny it
  hook        what an agent runs around each tool call, so that guardian sees it
  checkpoint  a comparison with a saved copy, which guards where no mount does
  disposable  can be made again (dependencies, build output), and so expires
  precious    everything else; it stays in the trash until you purge it

Exit status:
  0  success
  1  failure or refusal; standard error says why
  2  a mistake in the command line
  run exits as its command does, and hook as the calling agent expects.

Environment:
  NO_COLOR    any value turns colour off
  GUARDIAN_*  settings; 'guardian doctor' shows those in force`

const firstSteps = `  guardian mount ~/work      # guard a folder
  guardian setup             # check your agents' commands before they run
  guardian watch             # see what they do, and confirm or deny
  guardian undo --prompt     # take back all since your last message`

// addHelp adds cobra's own commands, and describes them.
func addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Long, command.Example = "Show the help of a command.", "  guardian help trash restore"
			command.Args = knownCommand
		case "completion":
			describeCompletion(command)
		}
	}
}

func knownCommand(help *cobra.Command, args []string) error {
	_, _, err := help.Root().Find(args)
	return err
}

func describeCompletion(command *cobra.Command) {
	command.Short = "Print a shell's completion script"
	command.Long = `Print the script that completes commands, flags and the ids of holds,
operations and kept files. The .deb and .rpm install these scripts already.`
	// Without this cobra answers an unknown shell with help and success.
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	var examples []string
	for _, shell := range command.Commands() {
		line, startup := fmt.Sprintf("source <(guardian completion %s)", shell.Name()), "~/.bashrc, after bash-completion is loaded"
		switch shell.Name() {
		case "zsh":
			startup = "~/.zshrc, after compinit"
		case "fish":
			line, startup = "guardian completion fish | source", "~/.config/fish/config.fish"
		case "powershell":
			line, startup = "guardian completion powershell | Out-String | Invoke-Expression", "$PROFILE"
		}
		shell.Short = "Print the completion script for " + shell.Name()
		shell.Long = fmt.Sprintf("%s. To have it in every shell, put the\nexample in %s.", shell.Short, startup)
		shell.Example = "  " + line
		examples = append(examples, shell.Example)
	}
	command.Example = strings.Join(examples, "\n")
}

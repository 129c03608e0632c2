package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	_ "github.com/guardian-fs/guardian/cmd/guardian/internal/early" // Answers a plain `guardian hook` before main.
	"github.com/guardian-fs/guardian/guard/hook"
)

func newHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook",
		Short: "Answer a coding agent's hook (agents call this)",
		Long: `Read one hook payload on standard input and answer in the format of the agent
that sent it. 'guardian setup' registers this command.

Before a tool call it checks the command or file and, where nothing is mounted,
takes a checkpoint. Afterwards it records what changed, and tells the agent what
was refused or held. It prints nothing when it has no objection. Input that it
cannot read passes, and is noted in hook.log in guardian's data folder.`,
		Example: `  echo '{"tool_name":"Bash","tool_input":{"command":"git push --force"}}' | guardian hook`,
		// A usage error exits with 2, which most agents take for "block every tool".
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		ValidArgsFunction:  cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			if term.IsTerminal(int(os.Stdin.Fd())) {
				return errors.New("agents call this with a payload on standard input; to try a command, use: guardian check -- COMMAND")
			}
			return exitStatus(hook.Main())
		},
	}
}

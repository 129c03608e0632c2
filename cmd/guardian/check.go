package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

type checkOptions struct {
	shell, dir string
	language   screen.Shell // of shell
}

func newCheckCommand() *cobra.Command {
	var options checkOptions
	command := &cobra.Command{
		Use:   "check [flags] -- COMMAND",
		Short: "Say whether an agent may run a command, without running it",
		Long: `Check judges a command as the agent hook would: allow, confirm or block, with
the rule, the reason and what to do instead. It runs nothing.

Give the command line as one quoted argument, or - to read it from standard
input. Several arguments are taken as the words of one command.

The exit status is 0 whatever the verdict.`,
		Example: `  guardian check -- 'git reset --hard'
  guardian check --json --shell powershell -- 'Remove-Item ~ -Recurse'
  guardian check - < deploy.sh`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if len(args) == 0 {
				return errors.New("no command to check: put it after --, in quotes")
			}
			options.language, err = screen.ParseShell(options.shell)
			return err
		},
		RunE: func(command *cobra.Command, args []string) error { return runCheck(command, options, args) },
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&options.shell, "shell", "bash", "the command's `language`: bash, powershell or cmd")
	_ = command.RegisterFlagCompletionFunc("shell", cobra.FixedCompletions([]string{"bash", "powershell", "cmd"}, cobra.ShellCompDirectiveNoFileComp))
	command.Flags().StringVar(&options.dir, "cwd", "", "judge it as if run in `DIR` (default: the current folder)")
	return withJSON(command)
}

func runCheck(command *cobra.Command, options checkOptions, args []string) error {
	line, err := commandToCheck(command.InOrStdin(), options.language, args)
	if err != nil {
		return err
	}
	s, err := screen.New(cmp.Or(options.dir, workspaceFlag(command), "."))
	if err != nil {
		return err
	}
	result := s.WithCheckpoints(checkpoint.Covered(s.Root())).Check(screen.Request{Command: line, Shell: options.language, CallersShell: true})
	result.Reason, result.Instead = known.Mask(result.Reason), known.Mask(result.Instead) // They may quote the command.
	out := command.OutOrStdout()
	switch {
	case wantsJSON(command):
		return printJSON(out, result)
	case result.Verdict == screen.Allow:
		fmt.Fprintln(out, result.Verdict)
	default:
		fmt.Fprintf(out, "%s (%s)\n%s\nInstead: %s\n", result.Verdict, result.Rule, result.Reason, result.Instead)
	}
	return nil
}

func commandToCheck(stdin io.Reader, language screen.Shell, args []string) (string, error) {
	if len(args) > 1 {
		return joinWords(language, args), nil
	}
	if args[0] != "-" {
		return args[0], nil
	}
	// One byte past the limit is enough for the screen to say so.
	data, err := io.ReadAll(io.LimitReader(stdin, shell.MaxLength+1))
	if err != nil {
		return "", fmt.Errorf("read the command: %w", err)
	}
	return string(data), nil
}

// joinWords puts back the quotes that the caller's shell took from words with spaces.
func joinWords(language screen.Shell, args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		switch {
		case arg != "" && !strings.ContainsAny(arg, " \t\n'"):
			words[i] = arg
		case language == screen.Cmd:
			words[i] = `"` + arg + `"`
		case language == screen.PowerShell:
			words[i] = "'" + strings.ReplaceAll(arg, "'", "''") + "'"
		default:
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/setup"
	"github.com/guardian-fs/guardian/guard/display"
)

// agentSetup is what setup did for one agent.
type agentSetup struct {
	Agent string         `json:"agent"`
	Title string         `json:"title"`
	Files []setup.Change `json:"files"`
	Todo  string         `json:"todo,omitempty"`
}

func newSetupCommand() *cobra.Command {
	var options setup.Options
	command := &cobra.Command{
		Use:   "setup [AGENT...]",
		Short: "Register the hook and the MCP server with your coding agents",
		Long: `Register guardian's hook and MCP server in the user-level settings of the named
agents, or of all that are installed. The rest of each file stays as it was,
comments included. Running it again changes nothing, unless guardian has moved.

Agents: ` + strings.Join(setup.Names(), ", ") + ".",
		Example: `  guardian setup --dry-run
  guardian setup claude codex
  guardian setup --remove`,
		ValidArgs: setup.Names(),
		RunE: func(command *cobra.Command, names []string) error {
			results, err := setUpAgents(names, options)
			if err != nil {
				return err
			}
			if wantsJSON(command) {
				err = printJSON(command.OutOrStdout(), results)
			} else {
				printSetup(command.OutOrStdout(), results, options)
			}
			return errors.Join(err, setupFailures(results))
		},
	}
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the changes and make none")
	command.Flags().BoolVar(&options.Remove, "remove", false, "take guardian out of the agents' settings")
	return withJSON(command)
}

func setUpAgents(names []string, options setup.Options) ([]agentSetup, error) {
	host, err := setup.ThisHost()
	if err != nil {
		return nil, err
	}
	agents, err := host.Named(names)
	switch {
	case err != nil:
		return nil, err
	case len(agents) > 0:
	case options.Remove:
		agents = host.Agents()
	default:
		agents = host.Installed()
		if len(agents) == 0 {
			return nil, fmt.Errorf("found no coding agent: name yours, from %s", strings.Join(setup.Names(), ", "))
		}
	}
	results := []agentSetup{}
	for _, agent := range agents {
		result := agentSetup{Agent: agent.Name, Title: agent.Title, Files: host.Apply(agent, options)}
		switch problem := agent.Unreadable(); {
		case options.Remove:
			result.Files = slices.DeleteFunc(result.Files, func(change setup.Change) bool { return change.Outcome == setup.Unchanged })
		case problem != nil:
			result.Todo = strings.TrimSpace(problem.What + ": " + problem.Fix + ". " + agent.Todo)
		default:
			result.Todo = agent.Todo
		}
		if len(result.Files) > 0 {
			results = append(results, result)
		}
	}
	return results, nil
}

func printSetup(w io.Writer, results []agentSetup, options setup.Options) {
	for _, result := range results {
		fmt.Fprintln(w, result.Title)
		for _, change := range result.Files {
			fmt.Fprintf(w, "  %-9s  %s: %s\n", change.Outcome, change.Holds, showAbsolute(change.Path))
			if options.DryRun && !options.Remove {
				for line := range strings.Lines(change.Entries) {
					fmt.Fprintf(w, "      %s\n", display.Text(strings.TrimRight(line, "\r\n")))
				}
			}
		}
		if result.Todo != "" {
			fmt.Fprintf(w, "  Left for you: %s\n", display.Text(result.Todo))
		}
	}
	switch {
	case len(results) == 0:
		fmt.Fprintln(w, "guardian is not registered with any of these agents.")
	case options.DryRun:
		fmt.Fprintln(w, "\nThis was a dry run: nothing has changed.")
	case !options.Remove:
		fmt.Fprintln(w, "\nRestart any agent that is running, then check with: guardian doctor")
	}
}

func setupFailures(results []agentSetup) error {
	var failures []error
	for _, result := range results {
		for _, change := range result.Files {
			if change.Outcome == setup.Failed {
				failures = append(failures, fmt.Errorf("left %s as it was: %s", showAbsolute(change.Path), change.Error))
			}
		}
	}
	return errors.Join(failures...)
}

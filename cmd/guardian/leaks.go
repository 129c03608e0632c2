package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/leaks"
	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/workspace"
)

func newLeaksCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "leaks",
		Short: "Find the workspace's secrets in agents' transcripts",
		Long: `Search the conversations that agents have saved on this machine for the values in
the workspace's secret files, and name the keys to rotate and where each appeared.
No value is printed, and nothing is changed.

The exit status is 0 whatever was found, and 1 if something could not be read.`,
		Example: "  guardian leaks\n  guardian -C ~/work leaks --json",
		Args:    cobra.NoArgs,
		RunE:    withSelection(runLeaks),
	})
}

func runLeaks(in invocation) error {
	client, err := workspace.Find(workspaceFlag(in.command))
	if err != nil {
		return err
	}
	settings, err := config.Load(client.Source)
	if err != nil {
		return err
	}
	values, unread := blast.New(settings, client.Source, paths.DirFS(client.Source)).Rules().Values(in.ctx)
	report, err := leaks.Search(in.ctx, values)
	if err != nil {
		return err
	}
	if unread != nil {
		report.Unread = append(report.Unread, strings.Split(unread.Error(), "\n")...)
	}
	if in.json {
		err = printJSON(in.out, report)
	} else {
		printLeaks(in.out, report, showAbsolute(client.Root()))
	}
	if len(report.Unread) > 0 {
		err = errors.Join(err, fmt.Errorf("the search is incomplete, since these could not be read:\n%s", strings.Join(report.Unread, "\n")))
	}
	return err
}

func printLeaks(out *page, report *leaks.Report, root string) {
	for _, leak := range report.Leaks {
		out.linef("%s in %s", out.paint(styleRed, display.Text(leak.Key)), display.Text(leak.File))
		printSightings(out, leak.Seen)
	}
	secrets := workspace.Count(report.Secrets, "secret")
	searched := fmt.Sprintf("%s (%s) of %s", workspace.Count(report.Transcripts, "transcript"), workspace.Size(report.Bytes), strings.Join(report.Agents, ", "))
	switch {
	case report.Secrets == 0:
		out.linef("No secret file in %s holds a value to look for.", root)
	case report.Transcripts == 0:
		out.linef("No agent's transcripts were found to search for %s.", secrets)
	case len(report.Leaks) == 0:
		out.linef("Found 0 of %s in %s.", secrets, searched)
	default:
		out.linef("\nFound %d of %s in %s.", len(report.Leaks), secrets, searched)
		out.linef("Rotate each: what a transcript holds was most likely sent to the model's provider.")
	}
}

// printSightings shows the newest few of each agent.
func printSightings(out *page, seen []leaks.Sighting) {
	const perAgent = 3
	shown, more := map[string]int{}, 0
	for _, sighting := range seen {
		shown[sighting.Agent]++
		if shown[sighting.Agent] > perAgent {
			more++
			continue
		}
		place := showAbsolute(sighting.Transcript)
		if sighting.Line > 0 {
			place += fmt.Sprintf(":%d", sighting.Line)
		}
		out.linef("  %s  %s  %s", padRight(sighting.Agent, len("antigravity")), padRight(ago(sighting.Modified), 10), place)
	}
	if more > 0 {
		out.linef("  %s", out.paint(styleFaint, fmt.Sprintf("and %d older, which --json lists", more)))
	}
}

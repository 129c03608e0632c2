package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/workspace"
)

const whyNotices = 10

type whyReport struct {
	*guard.Explanation
	Recent     []notice.Notice     `json:"recent"`
	Allowed    []consent.Allowance `json:"allowed,omitempty"`
	Remembered []consent.Request   `json:"remembered,omitempty"`

	name string // the path, for display
}

func newWhyCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "why [PATH]",
		Short: "Explain how a path is treated, or what was refused lately",
		Long: `With a path, why says whether it is secret, protected, precious or disposable, by
which rule, and what was refused on it lately. The path need not exist.

Without one, it lists the latest refusals and holds with what to do instead, the
paths whose protection is lifted, and the commands confirmed with --always.`,
		Example: `  guardian why
  guardian why .env`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			var report whyReport
			var err error
			if len(args) == 1 {
				report, err = whyPath(command, args[0])
			} else {
				report, err = whyWorkspace(workspaceFlag(command))
			}
			if err != nil {
				return err
			}
			if wantsJSON(command) {
				return printJSON(command.OutOrStdout(), report)
			}
			report.print(command.OutOrStdout())
			return nil
		},
	})
}

func whyPath(command *cobra.Command, userPath string) (whyReport, error) {
	e, name, err := askAboutPath(command.Context(), workspaceFlag(command), userPath, guard.ExplainRequest, func(t guard.Target) guard.Target { return t })
	return whyReport{Explanation: &e, name: name, Recent: notice.Recent(e.Workspace, e.Path, whyNotices)}, err
}

func whyWorkspace(dir string) (report whyReport, err error) {
	selection, err := workspace.Select(dir)
	if err != nil {
		return report, err
	}
	defer selection.Close() //nolint:errcheck // nothing was opened
	var source string       // "" stands for all
	if len(selection.Clients) == 1 && !selection.Everywhere {
		source = selection.Clients[0].Source
	}
	approvals := consent.UserRecords()
	report.Recent, report.Allowed = notice.Recent(source, "", whyNotices), approvals.Allowances()
	for _, request := range approvals.Remembered() {
		if source == "" || request.Workspace == "" || request.Workspace == source {
			report.Remembered = append(report.Remembered, request)
		}
	}
	return report, nil
}

func (r whyReport) print(out io.Writer) {
	switch {
	case r.Explanation != nil:
		printExplanation(out, r.name, r.Explanation)
		if len(r.Recent) > 0 {
			fmt.Fprintln(out)
		}
	case len(r.Recent) == 0:
		fmt.Fprintln(out, "Nothing has been refused or held lately.")
	}
	for _, n := range r.Recent {
		fmt.Fprintf(out, "%s  %s  %s\n  %s\n", clockTime(n.Time), n.Kind, n.Command, n.Sentence())
		if n.Instead != "" {
			fmt.Fprintf(out, "  %s\n", n.Instead)
		}
	}
	printAllowances(out, r.Allowed)
	if len(r.Remembered) > 0 {
		fmt.Fprintln(out, "\nConfirmed for good ('guardian deny ID' withdraws one):")
	}
	for _, request := range r.Remembered {
		fmt.Fprintf(out, "  %s  %s  (in %s)\n", request.ID, display.Text(request.Command), showAbsolute(request.Dir))
	}
}

func printExplanation(out io.Writer, name string, e *guard.Explanation) {
	fmt.Fprintf(out, "%s is %s: %s.\n", name, e.Class, display.Text(e.Reason))
	if e.SameAs != "" {
		fmt.Fprintf(out, "It is the same file as %s.\n", display.Text(e.SameAs))
	}
	if e.Rule != "" {
		fmt.Fprintf(out, "Rule: %s (%s)\n", display.Text(e.Pattern), display.Text(e.Origin))
	}
	switch {
	case !e.AllowedUntil.IsZero():
		fmt.Fprintf(out, "A person has lifted its protection until %s.\n", clockTime(e.AllowedUntil))
	case e.Class == "secret":
		fmt.Fprintf(out, "It cannot be changed, nor read by an agent or a program that prints files. Applications can read it.\n%s\n", e.Instead)
	case e.Class == "protected":
		fmt.Fprintf(out, "It can be read, but not changed.\n%s\n", e.Instead)
	case e.Class == "disposable":
		fmt.Fprintln(out, "What is deleted or overwritten is kept until it expires, and never counts toward a hold.")
	case e.Counted:
		fmt.Fprintf(out, "What is deleted or overwritten is kept until a person purges it. Deletes count toward a hold: %s.\n", e.CountReason)
	default:
		fmt.Fprintf(out, "What is deleted or overwritten is kept until a person purges it. Deletes do not count toward a hold: %s.\n", display.Text(e.CountReason))
	}
}

package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/login"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
)

func newStatusCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "status",
		Short: "Show what is held, what is mounted and what the trash holds",
		Long: `Show the operations that wait for a person, the mounts, and what takes the
trash's space. It never touches a mount, so it answers while a delete is held.

It warns of a shell or program that works in a mounted folder, but not through
the mount.`,
		Example:           "  guardian status\n  guardian status --json | jq -r '.held[].id'",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withSelection(func(in invocation) error {
			status := in.Status(in.ctx)
			defer warnOfUnguarded(in, status)
			if in.json {
				return printJSON(in.out, newStatusJSON(status, consent.UserRecords().Allowances()))
			}
			printStatus(in, status)
			in.remarkOnEarlier()
			return nil
		}),
	})
}

func printStatus(in invocation, status workspace.Status) {
	out := in.out
	var elsewhere int
	for _, held := range status.Held {
		if !held.Waiting() && !in.Concerns(held) {
			elsewhere++
			continue
		}
		printHeld(out, held, in.Seen(held.Dir))
		out.linef("")
	}
	for _, m := range status.Lapsed {
		out.paragraph(out.paint(styleYellow, "GONE")+"  ", 6, styleNone, fmt.Sprintf(
			"The mount at %s has ended, by a restart or a crash. 'guardian mount' brings it back, and 'guardian unmount %[1]s' forgets it.", showAbsolute(m.Point)))
		out.linef("")
	}
	_, badSettings := config.Load("") // A workspace's own file may lie in a folder that a hold has locked.
	for i, state := range status.Workspaces {
		if i > 0 {
			out.linef("")
		}
		printState(out, state, badSettings, len(status.Workspaces) == 1)
	}
	if len(status.Workspaces) == 0 {
		out.linef("Nothing is mounted and nothing has been kept. Start with 'guardian setup' or 'guardian mount DIR'.")
	}
	if own := status.Own; own != nil {
		out.paragraph("", 0, styleYellow, showAbsolute(own.Source)+" is guarded "+own.Describe()+".")
	}
	printAllowances(out, consent.UserRecords().Allowances())
	for _, m := range status.Runs {
		out.linef("'guardian run' guards %s for its command, started %s (daemon %d).", showAbsolute(m.Source), ago(m.Started), m.PID)
	}
	if elsewhere > 0 {
		in.remark("Stopped in other projects: %s. 'guardian status' outside any workspace lists all.", workspace.Count(elsewhere, "command"))
	}
	if status.OtherGone > 0 {
		in.remark("The trash of %s that may be gone still takes space. 'guardian status' outside any workspace lists all.", workspace.Count(status.OtherGone, "folder"))
	}
	if status.OtherMounts > 0 {
		in.remark("Elsewhere: %s. 'guardian status' outside any workspace lists all.", workspace.Count(status.OtherMounts, "more mount"))
	}
}

func printHeld(out *page, held consent.Request, dir string) {
	const indent = "      "
	state := "stopped " + ago(held.Time) + "; once confirmed, it can be run again"
	switch {
	case held.Origin == consent.Settings:
		state = "changed " + ago(held.Time)
	case held.Waiting():
		state = fmt.Sprintf("waiting, %s left", time.Until(held.Deadline).Round(time.Second))
	case held.CutShort():
		state = "its mount died while it waited; " + undoCutShort(held.ID)
	}
	out.paragraph(out.paint(styleYellow, "HELD")+"  ", len(indent), styleBold, display.Text(held.Command))
	out.paragraph(indent, len(indent), styleNone, "In "+whereHeld(dir, held.Agent)+"; "+state+".")
	out.paragraph(indent, len(indent), styleNone, "Why: "+display.Text(held.Reason))
	out.linef("%s%s   or   %s", indent, out.paint(styleCyan, "guardian confirm "+held.ID), out.paint(styleCyan, "guardian deny "+held.ID))
}

func whereHeld(dir, agent string) string {
	if agent == "" {
		return showAbsolute(dir)
	}
	return showAbsolute(dir) + ", by " + display.Text(agent)
}

func undoCutShort(id string) string {
	return "the next mount, or 'guardian undo " + id + "', puts back what it had deleted"
}

func printState(out *page, state workspace.State, badSettings error, detailed bool) {
	field := func(label string, s style, text string) { out.paragraph("  "+padRight(label, 9), 11, s, text) }
	out.linef("%s", out.paint(styleBold, showAbsolute(state.In.Source)))
	for _, m := range state.Mounts {
		if m.Live {
			field("Mounted", styleGreen, mountedWhere(m))
			if m.SourceDeleted() {
				field("Source", styleRed, "has been deleted: unmount "+showAbsolute(m.Point))
			} else if m.SourceMoved() {
				field("Source", styleYellow, "was "+showAbsolute(m.MountedAs)+" when it was mounted; the mount does not guard what is there now")
			}
			if m.Run == "" && m.Version != versionNumber() {
				field("Version", styleYellow, "the mount runs another version of guardian than this: unmount and mount again to change that")
			}
		} else {
			field("Stale", styleRed, "the daemon of "+showAbsolute(m.Point)+" has died: 'guardian mount' or 'guardian unmount' clears it")
		}
	}
	switch {
	case state.Gone:
		field("Source", styleYellow, "is gone: if it was moved, run guardian there; else 'guardian trash restore ID --to PATH' copies an item out")
	case len(state.Mounts) == 0 && login.Open().Starts(state.In.Source):
		field("Mounted", styleYellow, "no, though it is set to mount at login: 'guardian mount' starts it, or says why it cannot")
	case len(state.Mounts) == 0:
		field("Mounted", styleNone, "no")
	}
	if !state.Gone && len(state.Mounts) == 0 {
		printGuarding(field, state.Project)
	}
	if state.Err != nil {
		field("Problem", styleRed, display.Text(state.Err.Error()))
		return
	}
	if state.BadSettings != "" {
		field("Settings", styleRed, "have an error, so the mount goes by the earlier ones and your agents can only read: "+display.Text(state.BadSettings))
	} else if badSettings != nil {
		field("Settings", styleRed, "have an error, which stops new mounts and lets your agents only read: "+display.Text(badSettings.Error()))
	}
	if state.In.Mount != nil {
		field("Holds", styleNone, fmt.Sprintf("past %s or %s, for %s; confirm-by %s",
			workspace.Count(state.MaxFiles, "file"), workspace.Size(state.MaxBytes), config.FormatDuration(state.HoldTimeout), state.ConfirmBy))
	}
	field("Trash", styleNone, describeUsage(state.Usage))
	printSpace(out, state, detailed || state.OverBudget)
	if state.Usage.IsFull() {
		field("Disk", styleRed, "is full, so changes fail. Deleting a dependency or build folder frees its room, as does 'guardian trash purge'")
	}
	if state.OverBudget {
		field("Budget", styleYellow, "past its "+workspace.Size(state.Budget)+" by precious content, which stays until you purge it")
	}
	if detailed || state.OverBudget {
		printLargest(out, state.Usage.Largest)
		if state.Store != "" {
			field("Store", styleNone, showAbsolute(state.Store))
		}
	}
}

func mountedWhere(m control.Mount) string {
	where := "on " + showAbsolute(m.Point)
	if m.Point == m.Source {
		where = "in place"
	}
	return fmt.Sprintf("%s, %s (process %d)", where, ago(m.Started), m.PID)
}

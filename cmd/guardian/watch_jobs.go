package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/tui"
	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// What a pane holds at most, so that moving over a bulk delete stays quick.
const (
	paneBytes = 256 << 10
	panePaths = 200
)

var errPaneFull = errors.New("the pane is full")

// pane collects output up to paneBytes.
type pane struct {
	text strings.Builder
	full bool
}

func (p *pane) Write(data []byte) (int, error) {
	room := paneBytes - p.text.Len()
	p.text.Write(data[:min(room, len(data))])
	p.full = p.full || len(data) > room
	if p.full {
		return room, errPaneFull
	}
	return len(data), nil
}

func (w watched) page(to io.Writer, width int) *page {
	return &page{Writer: bufio.NewWriter(to), terminal: true, colour: w.colour, width: width}
}

// text returns what write puts on a terminal of this width.
func (w watched) text(width int, write func(*page)) string {
	var text strings.Builder
	out := w.page(&text, width)
	write(out)
	_ = out.Flush()
	return text.String()
}

// render runs a part of a command as if on a terminal of this width, and returns what it printed on both streams.
func (w watched) render(ctx context.Context, width int, run func(invocation) error) (string, error) {
	selection, err := workspace.Select(w.dir)
	if err != nil {
		return "", err
	}
	var output pane
	command := &cobra.Command{}
	command.SetErr(&output)
	out := w.page(&output, width)
	err = run(invocation{Selection: selection, ctx: ctx, command: command, out: out})
	_ = out.Flush()
	if output.full {
		return output.text.String() + "\n… 'guardian diff' and 'guardian trash show' have the rest.", selection.Close()
	}
	return output.text.String(), errors.Join(err, selection.Close())
}

func (w watched) job(run func(invocation) error) tui.Job {
	return func(ctx context.Context, width int) (string, error) { return w.render(ctx, width, run) }
}

func (w watched) holdDetails(held consent.Request) tui.Job {
	return func(_ context.Context, width int) (string, error) {
		return w.text(width, func(out *page) {
			for line := range strings.Lines(display.Lines(held.Command)) {
				out.linef("%s", out.paint(styleBold, strings.TrimSuffix(line, "\n")))
			}
			if held.Within != "" {
				out.paragraph("", 0, styleNone, "As part of: "+display.Text(held.Within))
			}
			paths := held.Paths
			held.Paths = nil
			printHoldFacts(out, held)
			for _, path := range paths {
				out.linef("      %s", display.Text(path))
			}
			meaning := "It is not running now. Once confirmed, it goes through the next time that it is run, within an hour."
			switch {
			case held.Origin == consent.Settings:
				meaning = "Once confirmed, the mount goes by the new settings."
			case held.Waiting():
				meaning = "Confirmed, it goes on, and what it deletes is kept in the trash. Denied or unanswered, all is put back."
			case held.CutShort():
				meaning = "Its mount died while it waited: " + undoCutShort(held.ID) + "."
			}
			out.paragraph("", 0, styleFaint, meaning)
		}), nil
	}
}

func holdActions(id string) []tui.Action {
	return []tui.Action{
		{Key: "c", Name: "confirm", Releases: true, Run: sendAnswer(guard.Answer{ID: id, Confirm: true})},
		{Key: "d", Name: "deny", Run: sendAnswer(guard.Answer{ID: id})},
		{Key: "C", Name: "always", Releases: true, Run: sendAnswer(guard.Answer{ID: id, Confirm: true, Always: true})},
	}
}

func sendAnswer(answer guard.Answer) tui.Job {
	return func(ctx context.Context, _ int) (string, error) {
		answered, err := guard.SendAnswer(ctx, answer)
		if err != nil {
			return "", err
		}
		var outcome strings.Builder
		err = printOutcome(&outcome, answer, answered)
		return verdictOf(answer) + ". " + strings.ReplaceAll(outcome.String(), "\n", " "), err
	}
}

func (w watched) operationDetails(id string, all bool) tui.Job {
	return w.job(func(in invocation) error {
		chosen, err := in.ChooseToShow(in.ctx, workspace.Choice{IDs: []string{id}})
		if err != nil {
			return err
		}
		return printDiff(in, chosen, diffOptions{all: all, mostPaths: panePaths})
	})
}

func (w watched) itemDetails(id string) tui.Job {
	return w.job(func(in invocation) error {
		item, err := in.Item(in.ctx, id)
		if err != nil {
			return err
		}
		return showItem(in, item)
	})
}

func (w watched) undo(id string) tui.Job {
	return w.job(func(in invocation) error {
		options := workspace.UndoOptions{Choice: workspace.Choice{IDs: []string{id}}, MaxSteps: listedLines, Info: workspace.InfoOf("guardian undo " + id)}
		undone, err := in.Undo(in.ctx, options, nil)
		switch {
		case undone.Refused:
			return fmt.Errorf("%w\n  guardian undo %s --force", explainConflicts(undone), id)
		case err != nil:
			return err
		case len(undone.Skipped)+len(undone.PassedOver) > 0 || slices.ContainsFunc(undone.Steps, isMerge):
			printUndone(in.out, undone, false)
		default:
			in.out.linef("Undid %s. To redo, undo %s.", id, undone.Op)
		}
		return nil
	})
}

func isMerge(step trash.Step) bool { return step.Kind == trash.StepMerge }

func (w watched) restore(id string) tui.Job {
	return w.job(func(in invocation) error {
		item, err := in.Item(in.ctx, id)
		if err != nil {
			return err
		}
		restored, err := in.Restore(in.ctx, item, "", workspace.InfoOf("guardian trash restore "+id))
		if errors.Is(err, workspace.ErrOccupied) {
			return fmt.Errorf("%w.\nMove that away, or run: guardian trash restore %s --to PATH", err, id)
		} else if err != nil {
			return err
		}
		in.out.linef("Restored %s.", showPath(item.In, restored.Path, item.Stat.IsDir()))
		return nil
	})
}

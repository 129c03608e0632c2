package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

const operationsInSummary = 3

// finishedRun says where to find a run's operations.
type finishedRun struct {
	id      string
	started time.Time
	sources []string
}

func printRunSummary(ctx context.Context, w io.Writer, run finishedRun) {
	out := newPage(w)
	defer out.Flush() //nolint:errcheck // The terminal may have closed.
	operations, err := operationsOfRun(ctx, run)
	standing := slices.DeleteFunc(slices.Clone(operations), func(op trash.Operation) bool { return op.UndoneBy != "" || !op.ChangedPrecious() })
	switch {
	case err != nil:
		out.linef("guardian: cannot sum up the run (%s); see 'guardian log'.", display.Text(err.Error()))
	case len(standing) == 0:
		out.linef("guardian: the run left no change to undo%s.", describeStops(operations))
	default:
		out.linef("guardian: the run %s, in %s%s.", describeSum(standing), workspace.Count(len(standing), "operation"), describeStops(operations))
		printLatest(out, standing)
		out.linef("  To take the whole run back: %s", out.paint(styleCyan, "guardian undo "+run.id))
	}
}

// operationsOfRun returns them newest first.
func operationsOfRun(ctx context.Context, run finishedRun) (all []trash.Operation, err error) {
	for _, source := range run.sources {
		found, err := workspace.OperationsSince(ctx, source, run.started)
		if err != nil {
			return nil, err
		}
		for _, op := range found {
			if op.Kind == trash.KindCommand && op.Run == run.id {
				all = append(all, op)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b trash.Operation) int { return b.End.Compare(a.End) })
	return all, nil
}

// describeSum says what operations did in all: "deleted 1 file (14 B) and changed 2 files (59 B)".
func describeSum(operations []trash.Operation) string {
	var sum trash.Operation
	for _, op := range operations {
		sum.Deleted, sum.Changed = workspace.Sum(sum.Deleted, op.Deleted), workspace.Sum(sum.Changed, op.Changed)
		sum.Created, sum.Renamed = workspace.Sum(sum.Created, op.Created), workspace.Sum(sum.Renamed, op.Renamed)
	}
	var parts []string
	for _, part := range [...]struct {
		trash.Tally
		verb string
	}{{sum.Deleted, "deleted"}, {sum.Changed, "changed"}, {sum.Created, "created"}, {sum.Renamed, "renamed"}} {
		switch {
		case part.Bytes > 0:
			parts = append(parts, part.verb+" "+workspace.DescribeTally(part.Tally))
		case part.Files > 0:
			parts = append(parts, part.verb+" "+workspace.Count(part.Files, "file"))
		}
	}
	return strings.Join(parts, " and ")
}

// describeStops counts the operations that guardian held or refused something.
func describeStops(operations []trash.Operation) string {
	var text strings.Builder
	for _, kind := range [...]notice.Kind{notice.Held, notice.Refused} {
		count := 0
		for _, op := range operations {
			if slices.ContainsFunc(op.Notes, func(note trash.Note) bool { return note.Kind == string(kind) }) {
				count++
			}
		}
		if count > 0 {
			fmt.Fprintf(&text, "; %d %s", count, kind)
		}
	}
	if text.Len() > 0 {
		text.WriteString(" ('guardian why')")
	}
	return text.String()
}

func printLatest(out *page, operations []trash.Operation) {
	for _, op := range operations[:min(len(operations), operationsInSummary)] {
		undo := "guardian undo " + op.ID
		out.linef("  %s  %s", out.paint(styleCyan, undo), out.fit(len(undo)+4, "# "+display.Text(op.Command)))
	}
	if more := len(operations) - operationsInSummary; more > 0 {
		out.linef("  %s  # and %d more", out.paint(styleCyan, padRight("guardian log", len("guardian undo "+operations[0].ID))), more)
	}
}

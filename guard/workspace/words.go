package workspace

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/guardian-fs/guardian/trash"
)

// Count writes a number with its noun: "1 file", "2,000 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Size writes a number of bytes.
func Size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// DescribeTally writes "3 files (12 kB)".
func DescribeTally(t trash.Tally) string { return Count(t.Files, "file") + " (" + Size(t.Bytes) + ")" }

// Effect says in a few words what an operation did: "deleted 2 (3 kB), created 1 (20 B)".
func Effect(op trash.Operation) string {
	var parts []string
	for _, part := range [...]struct {
		verb string
		trash.Tally
	}{{"deleted", op.Deleted}, {"changed", op.Changed}, {"created", op.Created}, {"renamed", op.Renamed}} {
		if part.Files == 0 {
			continue
		}
		text := part.verb + " " + humanize.Comma(int64(part.Files))
		if part.Bytes > 0 && part.verb != "renamed" {
			text += " (" + Size(part.Bytes) + ")"
		}
		parts = append(parts, text)
	}
	if op.DisposableChanges > 0 {
		parts = append(parts, "made "+Count(op.DisposableChanges, "disposable change"))
	}
	if len(parts) == 0 {
		return "changed nothing"
	}
	return strings.Join(parts, ", ")
}

// Standing says what else is to be known of an operation, or returns "": "undone by k3j9x2ab; cut short by a crash".
func Standing(op trash.Operation) string {
	var states []string
	for _, state := range []struct {
		holds bool
		text  string
	}{
		{len(op.Undoes) > 0, "took back " + someOf(op.Undoes)},
		{op.UndoneBy != "", "undone by " + op.UndoneBy},
		{op.PartlyUndone, "partly undone"},
		{op.Running, "still running"},
		{op.Interrupted, "cut short by a crash"},
		{op.Damaged, "part of its journal is damaged"},
	} {
		if state.holds {
			states = append(states, state.text)
		}
	}
	return strings.Join(states, "; ")
}

func someOf(ids []string) string {
	const most = 4
	if len(ids) > most {
		return Count(len(ids), "operation")
	}
	return strings.Join(ids, ", ")
}

// Total sums up operations, without sizes. A file that several of them changed counts once, where their summaries name it.
func Total(operations []Operation) (total trash.Operation) {
	counted := map[string]bool{}
	for _, op := range slices.Backward(operations) {
		total.Deleted.Files += op.Deleted.Files
		total.Changed.Files += op.Changed.Files
		total.Created.Files += op.Created.Files
		total.Renamed.Files += op.Renamed.Files
		total.DisposableChanges += op.DisposableChanges
		onlyChanged := op.Deleted.Files+op.Created.Files+op.Renamed.Files == 0
		for _, path := range op.Paths {
			if onlyChanged && counted[op.In.Absolute(path)] {
				total.Changed.Files--
			}
			counted[op.In.Absolute(path)] = true
		}
	}
	return total
}

// Whose says who made an operation: "claude", "you or your programs".
func Whose(op trash.Operation) string {
	switch {
	case op.Agent != "" && op.Session != "":
		return op.Agent + " (session " + op.Session + ")"
	case op.Agent != "":
		return op.Agent
	case op.Session != "":
		return "session " + op.Session
	}
	return "you or your programs"
}

// DescribePurged says what a purge removes.
func DescribePurged(purged trash.Purged) string {
	var parts []string
	for class, tally := range [...]trash.Tally{trash.Precious: purged.Precious, trash.Disposable: purged.Disposable} {
		if tally.Files > 0 {
			parts = append(parts, Count(tally.Files, trash.Class(class).String()+" file")+" ("+Size(tally.Bytes)+")")
		}
	}
	if len(parts) == 0 {
		return "the history of " + Count(purged.Operations, "operation")
	}
	return strings.Join(parts, " and ")
}

// TypeOf returns "file", "folder", "link" or "special".
func TypeOf(st trash.Stat) string {
	switch {
	case st.IsRegular():
		return "file"
	case st.IsDir():
		return "folder"
	case st.IsSymlink():
		return "link"
	}
	return "special"
}

// Sum adds two tallies.
func Sum(a, b trash.Tally) trash.Tally {
	return trash.Tally{Files: a.Files + b.Files, Bytes: a.Bytes + b.Bytes}
}

package main

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/tui"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
)

const (
	// refusalLife is how long a refusal stays on top of the screen.
	refusalLife    = 2 * time.Minute
	refusalsLooked = 20
)

// refusals lists the paths that a mount has just refused and that are still guarded, each once.
func (w watched) refusals(width int) (entries []tui.Entry) {
	for _, n := range notice.Recent("", "", refusalsLooked) {
		path := filepath.Join(n.Workspace, filepath.FromSlash(n.Path))
		id := "refused " + path
		isListed := slices.ContainsFunc(entries, func(e tui.Entry) bool { return e.ID == id })
		if !n.Allowable || time.Since(n.Time) > refusalLife || isListed || consent.UserRecords().Allowed(path) {
			continue
		}
		card := func(width int) string { return w.text(width, func(out *page) { printRefusalCard(out, n) }) }
		entries = append(entries, tui.Entry{
			ID: id, Version: n.Reason, Text: card(width),
			Details: func(_ context.Context, width int) (string, error) { return card(width), nil },
			Actions: []tui.Action{{Key: "A", Name: "allow for 10m", Releases: true, Run: func(ctx context.Context, _ int) (string, error) {
				return allow(ctx, n.Workspace, path, defaultAllowance)
			}}},
		})
	}
	return entries
}

func printRefusalCard(out *page, n notice.Notice) {
	out.linef("%s  %s  %s", out.paint(styleYellow, "REFUSED"), out.paint(styleYellow, ago(n.Time)), out.paint(styleBold, display.Text(n.Command)))
	printField(out, "In", showAbsolute(n.Workspace))
	printField(out, "Why", n.Sentence())
}

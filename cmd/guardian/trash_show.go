package main

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// maxShownBytes is the most content that goes to a terminal or into JSON.
const maxShownBytes = 4 << 20

func newTrashShowCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "show ID|PATH",
		Short: "Show a kept file, or what a deleted folder held",
		Long: `Show an item, or the newest kept version of PATH. The description goes to
standard error and the content to standard output, byte for byte unless that is
a terminal. A secret's content is never shown.`,
		Example:           "  guardian trash show notes.md\n  guardian trash show main.go | diff - main.go",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeWith(1, itemIDsAndPaths),
		RunE: withSelection(func(in invocation) error {
			item, err := in.Item(in.ctx, in.args[0])
			if err != nil {
				return err
			}
			if in.json {
				return showItemJSON(in, item)
			}
			return showItem(in, item)
		}),
	})
}

func showItem(in invocation, item workspace.Item) error {
	describeItem(in, item)
	var text strings.Builder
	var shown workspace.Shown
	var err error
	if in.out.terminal {
		shown, err = item.Show(in.ctx, workspace.ShowOptions{MaxBytes: maxShownBytes, Members: terminalPage}, &text)
	} else {
		shown, err = item.Show(in.ctx, workspace.ShowOptions{Binary: true}, in.out)
	}
	switch {
	case err != nil:
		return err
	case shown.Secret:
		in.remark("This is a secret, so its content is not shown.")
	case item.Stat.IsDir():
		printItems(in.out, item.In.Own(shown.Members))
		if in.out.terminal && len(shown.Members) == terminalPage {
			in.remark("There may be more: pipe this command to see it all.")
		}
	case text.Len() > 0:
		fmt.Fprintln(in.out, display.Lines(strings.TrimSuffix(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\n")))
	case in.out.terminal && item.Bytes > 0:
		in.remark("This is binary or very long: pipe this command, or restore it with --to.")
	}
	return nil
}

func describeItem(in invocation, item workspace.Item) {
	out := newPage(in.command.ErrOrStderr())
	by := display.Text(item.Command)
	if item.Agent != "" {
		by += " (" + display.Text(item.Agent) + ")"
	}
	out.linef("%s  %s", out.paint(styleCyan, display.Text(item.ID)), out.paint(styleBold, itemName(item)))
	out.linef("%s, %s, mode %s, modified %s", workspace.TypeOf(item.Stat), workspace.Size(item.Bytes),
		permissions(item.Stat), time.Unix(0, item.Stat.Mtime).Format(time.DateTime))
	out.paragraph("", 0, styleNone, fmt.Sprintf("%s %s by %s", item.Kind, item.Time.Format(time.DateTime), by))
	out.linef("")
	_ = out.Flush()
}

type shownJSON struct {
	itemJSON
	Secret   bool       `json:"secret"`
	Binary   bool       `json:"binary"`
	Location string     `json:"location,omitempty"`
	Content  *string    `json:"content,omitempty"`
	Members  []itemJSON `json:"members,omitempty"`
}

func showItemJSON(in invocation, item workspace.Item) error {
	var content strings.Builder
	shown, err := item.Show(in.ctx, workspace.ShowOptions{MaxBytes: maxShownBytes}, &content)
	if err != nil {
		return err
	}
	text := content.String()
	record := shownJSON{
		itemJSON: newItemJSON(item), Secret: shown.Secret, Binary: shown.Binary || !utf8.ValidString(text),
		Members: mapped(item.In.Own(shown.Members), newItemJSON),
	}
	if !shown.Secret {
		record.Location = item.In.Masked(item.Location)
	}
	if !record.Secret && !record.Binary && !item.Stat.IsDir() && item.Bytes <= maxShownBytes {
		record.Content = &text
	}
	return printJSON(in.out, record)
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

func newTrashListCommand() *cobra.Command {
	var flags listFlags
	var op, search string
	command := &cobra.Command{
		Use:     "list [PATH]",
		Aliases: []string{"ls"},
		Short:   "List what the trash holds, newest first",
		Long: `List what a person would miss, newest first. A deleted folder is one line; with
PATH, each kept file and version at or below that path is.`,
		Example: `  guardian trash list
  guardian trash list src/main.go      # that file's versions
  guardian trash list --search '*.md' --since 1h`,
		Args: cobra.MaximumNArgs(1),
		RunE: withSelection(func(in invocation) error {
			query := flags.query(in)
			query.Op, query.Search = op, search
			items, more, err := in.Items(in.ctx, query)
			if err != nil {
				return err
			}
			defer in.remarkOnEarlier()
			defer in.remarkOnMore(more, query.Page)
			switch {
			case in.json:
				return printJSON(in.out, mapped(items, newItemJSON))
			case len(items) > 0:
				printItems(in.out, items)
			case query.Path+query.Op+query.Search != "" || flags.since.text != "" || flags.offset > 0:
				in.out.linef("Nothing in the trash matches.")
			case flags.all:
				in.out.linef("The trash is empty.")
			default:
				in.out.linef("The trash holds nothing precious. --all adds what is disposable.")
			}
			return nil
		}),
	}
	flags.add(command, "add disposable files, appends and git's own files")
	command.Flags().StringVar(&op, "op", "", "only what the operation `OP` kept")
	command.Flags().StringVar(&search, "search", "", "only paths that contain `TEXT` or match it as a glob")
	_ = command.RegisterFlagCompletionFunc("op", completeWith(0, operationIDs))
	return withJSON(command)
}

// printItems never shortens an id or a path, since those get typed. The command takes what room is left.
func printItems(out *page, items []workspace.Item) {
	const widestAligned = 40
	idWidth, whenWidth, pathWidth := 2, 4, 4
	for _, item := range items {
		idWidth = max(idWidth, min(display.Columns(display.Text(item.ID)), widestAligned))
		whenWidth = max(whenWidth, len(ago(item.Time)))
		pathWidth = max(pathWidth, min(display.Columns(itemName(item)), widestAligned))
	}
	row := func(id, when, kind, size, path, by string, idStyle, kindStyle, rest style) {
		id, path = padRight(id, idWidth), padRight(path, pathWidth)
		when, kind, size = padRight(when, whenWidth), padRight(kind, 11), fmt.Sprintf("%7s", size)
		used := display.Columns(id+when+kind+size+path) + 9
		if out.width-used < 12 {
			by = ""
		}
		out.linef("%s  %s  %s %s  %s  %s", out.paint(idStyle, id), out.paint(rest, when), out.paint(kindStyle, kind),
			out.paint(rest, size), out.paint(rest, path), out.paint(styleFaint, out.fit(used, by)))
	}
	row("ID", "WHEN", "WHAT", "SIZE", "PATH", "BY", styleFaint, styleFaint, styleFaint)
	for _, item := range items {
		kindStyle, rest := styleYellow, styleNone
		if item.Class == trash.Disposable {
			kindStyle, rest = styleFaint, styleFaint
		} else if item.Kind == trash.Deleted {
			kindStyle = styleRed
		}
		row(display.Text(item.ID), ago(item.Time), string(item.Kind), workspace.Size(item.Bytes), itemName(item),
			display.Text(item.Command), styleCyan, kindStyle, rest)
	}
}

func itemName(item workspace.Item) string {
	name := showPath(item.In, item.Path, item.Stat.IsDir())
	if item.Stat.IsDir() && item.Files > 0 {
		name += " (" + workspace.Count(item.Files, "file") + ")"
	}
	if item.Class == trash.Disposable {
		name += " (disposable)"
	}
	return name
}

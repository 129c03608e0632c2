package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/workspace"
)

const timeExamples = "10m, 14:30, yesterday or a date"

// timeFlag is a time in the past. Its moment is zero if the flag was not given.
type timeFlag struct {
	text   string
	moment time.Time
}

func (f *timeFlag) Set(text string) (err error) {
	f.text = text
	f.moment, err = config.ParseMoment(text, time.Now())
	return err
}

func (f *timeFlag) String() string { return f.text }
func (f *timeFlag) Type() string   { return "time" }

// The lengths of a first page, which keep a huge store quick.
const (
	terminalPage = 25
	pipePage     = 1000
)

// listFlags are those of the commands that list.
type listFlags struct {
	all           bool
	since         timeFlag
	limit, offset uint
}

func (f *listFlags) add(command *cobra.Command, all string) {
	command.Flags().BoolVarP(&f.all, "all", "a", false, all)
	command.Flags().Var(&f.since, "since", "only from `TIME` on: "+timeExamples)
	command.Flags().UintVarP(&f.limit, "limit", "n", 0,
		fmt.Sprintf("list at most `N`; 0 is no limit (default %d on a terminal, else %d, or none with --all)", terminalPage, pipePage))
	command.Flags().UintVar(&f.offset, "offset", 0, "skip the newest `N`")
}

func (f *listFlags) query(in invocation) workspace.Query {
	const most = 1 << 30
	page := workspace.Page{Offset: int(min(f.offset, most)), Limit: int(min(f.limit, most))}
	switch {
	case in.command.Flags().Changed("limit"):
	case in.out.terminal && !in.json:
		page.Limit = terminalPage
	case !f.all:
		page.Limit = pipePage
	}
	return workspace.Query{Path: in.optional(), Since: f.since.moment, All: f.all, Page: page}
}

func (in invocation) remarkOnMore(more bool, page workspace.Page) {
	if more {
		in.remark("There is more: --offset %d shows the next page, and --limit 0 everything.", page.Offset+page.Limit)
	}
}

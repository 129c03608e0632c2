package mcp

import (
	"cmp"
	"errors"
	"time"

	"github.com/guardian-fs/guardian/guard/workspace"
)

// A list's page must leave room in a model's context.
const (
	defaultPage  = 30
	maxPage      = 200
	maxPageBytes = 40_000
)

// listArguments are those that both lists take.
type listArguments struct {
	Path         string   `json:"path,omitempty" jsonschema:"Only this file, or what is below this folder. Absolute, or relative to the project."`
	SinceMinutes *float64 `json:"sinceMinutes,omitempty" jsonschema:"Only the last so many minutes."`
	All          bool     `json:"all,omitempty" jsonschema:"Include disposable content: dependencies, caches and temporary files."`
	Limit        int      `json:"limit,omitempty" jsonschema:"How many to list: 30 by default, at most 200."`
	Offset       int      `json:"offset,omitempty" jsonschema:"How many of the newest to skip. Pass the previous page's nextOffset."`
}

func (a listArguments) query() (workspace.Query, error) {
	if a.Limit < 0 || a.Offset < 0 || a.Offset > 1<<30 {
		return workspace.Query{}, errors.New(`"limit" or "offset" is out of range`)
	}
	page := workspace.Page{Offset: a.Offset, Limit: min(cmp.Or(a.Limit, defaultPage), maxPage)}
	since, err := before("sinceMinutes", a.SinceMinutes, time.Minute)
	return workspace.Query{Path: a.Path, Since: since, All: a.All, Page: page}, err
}

// paging ends each page.
type paging struct {
	NextOffset int      `json:"nextOffset,omitempty" jsonschema:"Present when more follows: pass it as offset."`
	Problems   []string `json:"problems,omitempty" jsonschema:"Why some workspaces could not be read."`
}

// pageOf converts as much of a list as fits in maxPageBytes.
func pageOf[From, To any](from *workspace.Selection, list []From, more bool, page workspace.Page, convert func(From) To) ([]To, paging) {
	converted, size := []To{}, 0
	for _, element := range list {
		next := convert(element)
		size += len(mustMarshal(next))
		if size > maxPageBytes && len(converted) > 0 {
			more = true
			break
		}
		converted = append(converted, next)
	}
	var end paging
	if more {
		end.NextOffset = page.Offset + len(converted)
	}
	for _, problem := range from.Problems {
		end.Problems = append(end.Problems, problem.Error())
	}
	return converted, end
}

package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/percent"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash"
)

// A worktree and git's records of it are useless apart, yet may lie in different
// workspaces. Each line of the ties file lists the paths that are restored together: not
// items, which get new ids each time that an undo is undone. Older lines list operations.
const tiesFile = "ties"

func tie(ids []string) error {
	ids = slices.Compact(ids)
	if len(ids) < 2 {
		return nil
	}
	// The line break comes first, so that a torn line spoils no other.
	return records.Append(tiesFile, "\n"+strings.Join(ids, " "))
}

// tiedTo returns the other ids that are tied to any of these, newest first.
func tiedTo(ids ...string) (others []string, err error) {
	text, err := os.ReadFile(records.Path(tiesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	isGiven := func(id string) bool { return slices.Contains(ids, id) }
	for _, line := range slices.Backward(strings.Split(string(text), "\n")) {
		if tied := strings.Fields(line); slices.ContainsFunc(tied, isGiven) {
			others = append(others, slices.DeleteFunc(tied, isGiven)...)
		}
	}
	return others, err
}

// RemoveTogether moves sets of absolute paths to the trash, all or none. One undo
// brings all back, and restoring a path brings back its set. The caller has
// checked the paths against the rules.
func (s *Selection) RemoveTogether(ctx context.Context, sets [][]string, info trash.Info) ([]Item, error) {
	groups, err := s.group(slices.Concat(sets...))
	if err != nil {
		return nil, err
	}
	removal := &Removal{groups: groups}
	for _, g := range groups {
		removal.surveys = append(removal.surveys, survey{Classes: slices.Repeat([]trash.Class{trash.Precious}, len(g.paths))})
	}
	items, err := removal.Run(ctx, info)
	if err == nil {
		err = s.tiePaths(sets)
	}
	if err == nil {
		return items, nil
	}
	var operations []string
	for _, item := range items {
		operations = append(operations, item.Op)
	}
	return nil, errors.Join(err, s.takeBack(ctx, slices.Compact(operations), info))
}

func tieName(c *Client, path string) string {
	return percent.EncodeSegment(filepath.Join(c.Source, path))
}

func (s *Selection) tiePaths(sets [][]string) (problem error) {
	for _, set := range sets {
		var names []string
		for _, path := range set {
			c, relative, err := s.Holder(path)
			if err != nil {
				return err
			}
			names = append(names, tieName(c, relative))
		}
		problem = errors.Join(problem, tie(names))
	}
	return problem
}

// companions returns the items that were deleted with item and are tied to it.
func (s *Selection) companions(ctx context.Context, item Item) (found []Item, err error) {
	names, err := tiedTo(tieName(item.In, item.Path))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		deleted, err := s.deletedAround(ctx, percent.Decode(name), item.Time)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(deleted, func(other Item) bool { return tieName(other.In, other.Path) != name })...)
	}
	return found, err
}

// deletedAround returns the items of the operation that deleted path closest to a moment, if that was within a minute.
func (s *Selection) deletedAround(ctx context.Context, path string, moment time.Time) ([]Item, error) {
	members, _, err := s.Items(ctx, Query{Path: path, All: true})
	apart := func(item Item) time.Duration { return item.Time.Sub(moment).Abs() }
	members = slices.DeleteFunc(members, func(item Item) bool { return item.Kind != trash.Deleted || apart(item) > time.Minute })
	if len(members) == 0 {
		return nil, err
	}
	closest := slices.MinFunc(members, func(a, b Item) int { return cmp.Compare(apart(a), apart(b)) })
	items, _, err := s.Items(ctx, Query{Op: closest.Op, All: true})
	return items, err
}

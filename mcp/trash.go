package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// purgeLimit is how many items one purge may take without confirm.
const purgeLimit = 20

func trashTools() []tool {
	return []tool{
		newTool("list_trash", "List the trash", readsOnly,
			"List deleted files and earlier versions of overwritten ones, newest first and a page at a time, with the ids that "+
				"restore_trash takes. A deleted folder is one item; give path to see each file and version below it.",
			listTrash),
		newTool("restore_trash", "Restore from the trash", changes,
			"Put a deleted file or folder, or an earlier version of a file, back. An occupied path is refused, unless the item is an "+
				"earlier version of that very file: then the current content goes to the trash in turn.",
			restoreTrash),
		newTool("purge_trash", "Purge the trash for good", idempotent,
			"Remove items from the trash for good. With none of ids, path and olderThanDays nothing is purged; all that are given must hold. "+
				"Try dryRun first. Purging precious content, or more than 20 items, needs the user's approval.",
			purgeTrash),
	}
}

type listTrashArguments struct {
	Search    string `json:"search,omitempty" jsonschema:"Only paths that contain this text, or match it as a glob such as *.go."`
	Operation string `json:"operation,omitempty" jsonschema:"Only what this operation kept."`
	Cursor    string `json:"cursor,omitempty" jsonschema:"Leave it out: every result is complete, and nextOffset leads to the next page."`
	listArguments
}

type trashPage struct {
	Items []trashItem `json:"items"`
	paging
}

type trashItem struct {
	ID        string `json:"id"`
	Path      string `json:"path" jsonschema:"Where it was."`
	Kind      string `json:"kind" jsonschema:"deleted, overwritten or appended."`
	Type      string `json:"type" jsonschema:"file, folder, link or special."`
	Class     string `json:"class" jsonschema:"precious or disposable."`
	Files     int    `json:"files"`
	Bytes     int64  `json:"bytes"`
	Time      string `json:"time"`
	Operation string `json:"operation"`
	Command   string `json:"command"`
}

func listTrash(c *call, in listTrashArguments) (page trashPage, err error) {
	query, err := in.query()
	if err != nil {
		return page, err
	}
	query.Op, query.Search = in.Operation, in.Search
	items, more, err := c.Items(c.cancelled, query)
	page.Items, page.paging = pageOf(c.Selection, items, more, query.Page, func(item workspace.Item) trashItem {
		return trashItem{item.ID, item.In.Absolute(item.In.Masked(item.Path)), string(item.Kind), workspace.TypeOf(item.Stat), item.Class.String(),
			item.Files, item.Bytes, timestamp(item.Time), item.Op, shorten(item.Command)}
	})
	return page, err
}

type restoreArguments struct {
	ID string `json:"id" jsonschema:"An id from list_trash, or a path: that means the file before the latest operation on it, and further back when repeated, or all that is missing from a folder."`
	To string `json:"to,omitempty" jsonschema:"Restore to this free path instead."`
}

type restored struct {
	Message   string `json:"message"`
	Path      string `json:"path"`
	Files     int    `json:"files"`
	Bytes     int64  `json:"bytes"`
	Operation string `json:"operation,omitempty" jsonschema:"For undo_operation."`
	Replaced  string `json:"replaced,omitempty" jsonschema:"The id under which the path's newer content is now kept."`
}

func restoreTrash(c *call, in restoreArguments) (restored, error) {
	if err := checkText("id", in.ID); err != nil {
		return restored{}, err
	}
	item, err := c.ItemToRestore(c.ctx, in.ID, time.Time{})
	if errors.Is(err, workspace.ErrNotFound) {
		err = fmt.Errorf("%q is not an item in the trash: list_trash shows the ids, and undo_operation takes an operation's", shorten(in.ID))
	}
	if err != nil {
		return restored{}, err
	}
	result, err := c.Restore(c.ctx, item, in.To, workspace.InfoOf(caller.CommandLine("restore_trash", item.In.Absolute(item.Path))))
	if errors.Is(err, workspace.ErrOccupied) {
		err = blocked(consent.Stop{Reason: err.Error() + ", and it would be lost", Instead: `Restore to a free path, with "to"`})
	}
	if err != nil {
		return restored{}, err
	}
	c.server.touch(item.In.Source)
	path := cmp.Or(result.Outside, item.In.Absolute(item.In.Masked(result.Path)))
	message := fmt.Sprintf("Restored %s: %s.", path, workspace.DescribeTally(result.Tally))
	if len(result.Left) > 0 {
		message += " Left as they are: " + strings.Join(conflicts(item.In, result.Left), "; ") + "."
	}
	return restored{message, path, result.Files, result.Bytes, result.Op, result.Replaced}, nil
}

type purgeArguments struct {
	IDs           []string `json:"ids,omitempty" jsonschema:"Only these items, or what these operations kept."`
	OlderThanDays *float64 `json:"olderThanDays,omitempty" jsonschema:"Only what has been in the trash for longer than so many days."`
	Path          string   `json:"path,omitempty" jsonschema:"Only what matches this pattern, as in a .gitignore."`
	DryRun        bool     `json:"dryRun,omitempty" jsonschema:"Say what would go, and remove nothing."`
	Confirm       bool     `json:"confirm,omitempty" jsonschema:"After CONFIRMATION REQUIRED: ask for the user's approval."`
}

type purged struct {
	Message    string      `json:"message"`
	DryRun     bool        `json:"dryRun"`
	Precious   trash.Tally `json:"precious"`
	Disposable trash.Tally `json:"disposable"`
}

func purgeTrash(c *call, in purgeArguments) (purged, error) {
	cutoff, err := before("olderThanDays", in.OlderThanDays, 24*time.Hour)
	criteria := workspace.PurgeCriteria{IDs: slices.Compact(slices.Sorted(slices.Values(in.IDs))), Before: cutoff}
	if in.Path != "" {
		criteria.Paths = []string{in.Path}
	}
	if err != nil || criteria.None() {
		return purged{Message: "Nothing was purged: give ids, path or olderThanDays.", DryRun: in.DryRun}, err
	}
	plan, err := c.PlanPurge(c.ctx, criteria)
	switch {
	case err != nil:
		return purged{}, err
	case len(plan.Workspaces()) == 0:
		return purged{Message: "Nothing matches, so nothing was purged.", DryRun: in.DryRun}, nil
	case in.DryRun:
		return purgeResult("Would purge", plan.Purged, true), nil
	}
	if err := c.consentToPurge(in, criteria, plan); err != nil {
		return purged{}, err
	}
	result, err := plan.Run(c.ctx, true)
	return purgeResult("Purged", result, false), err
}

func purgeResult(verb string, result trash.Purged, dryRun bool) purged {
	message := verb + " " + workspace.DescribePurged(result) + "."
	if len(result.Needed) > 0 {
		message += fmt.Sprintf(" Left in place, since older versions are built from them: %s.", workspace.Count(len(result.Needed), "item"))
	}
	return purged{message, dryRun, result.Precious, result.Disposable}
}

func (c *call) consentToPurge(in purgeArguments, criteria workspace.PurgeCriteria, plan *workspace.PurgePlan) error {
	by, many := c.server.ConfirmBy, plan.Items > purgeLimit
	// An agent must not get round a mount's setting by starting a laxer server.
	if c.server.shellStarted && plan.Refusal != nil && slices.ContainsFunc(plan.Workspaces(), func(w *workspace.Client) bool { return w.Mount != nil }) {
		by = config.Person
	}
	// An operation may hold no content and still be the only way to undo a rename or a creation.
	harmless := plan.Precious.Files == 0 && plan.Disposable.Files > 0
	if !many && (by == config.Anyone || harmless) {
		return nil
	}
	// What would go is part of the call, so that an approval covers nothing that reaches the trash later.
	what := workspace.DescribePurged(plan.Purged)
	command := "purge_trash " + strings.Join(slices.Concat(criteria.IDs, criteria.Paths), " ")
	if in.OlderThanDays != nil {
		command = fmt.Sprintf("%s older than %g days", strings.TrimSpace(command), *in.OlderThanDays)
	}
	s := c.stopOf(command+": "+what, c.Base(), plan.Workspaces()[0].Source, screen.Result{
		Reason:  "This would destroy " + what + " for good" + c.examples(criteria),
		Instead: "Leave the trash to the user; disposable content expires by itself",
	})
	s.ConfirmBy = by
	return c.require(s, in.Confirm || !many)
}

// examples names a few of the items that a purge names, since a person cannot judge an id.
func (c *call) examples(criteria workspace.PurgeCriteria) string {
	var paths []string
	for _, id := range criteria.IDs[:min(len(criteria.IDs), 5)] {
		if item, err := c.Item(c.ctx, id); err == nil {
			paths = append(paths, item.In.Show(item.Path))
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return ", including " + strings.Join(paths, ", ")
}

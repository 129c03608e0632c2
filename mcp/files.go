package mcp

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// maxContent is the most that safe_write takes. The protocol holds several copies of it in memory.
const maxContent = 64 << 20

func fileTools() []tool {
	return []tool{
		newTool("safe_delete", "Delete into the trash", changes,
			"Delete a file or a whole folder by moving it to the trash, from where restore_trash brings it back. Links are deleted, "+
				"never followed. Protected paths and the folders that hold them are blocked. A delete of more than 100 files or 1 GB "+
				"(by default), or of a size that cannot be measured, needs the user's approval.",
			safeDelete),
		newTool("safe_write", "Write a file, keeping the old one", changes,
			"Write a text file atomically, making missing folders. An existing file needs overwrite: true and goes to the trash "+
				"first; a failed write leaves it as it was. Protected and secret paths are blocked.",
			safeWrite),
	}
}

type deleteArguments struct {
	Path    string `json:"path" jsonschema:"The file or folder. Absolute, or relative to the project. Not a pattern."`
	Confirm bool   `json:"confirm,omitempty" jsonschema:"After CONFIRMATION REQUIRED: ask for the user's approval."`
}

type deleted struct {
	Message   string `json:"message"`
	ID        string `json:"id" jsonschema:"For restore_trash."`
	Operation string `json:"operation" jsonschema:"For undo_operation."`
	Path      string `json:"path"`
	Files     int    `json:"files"`
	Bytes     int64  `json:"bytes"`
}

func safeDelete(c *call, in deleteArguments) (deleted, error) {
	command, err := c.screenFile(screen.Delete, in.Path)
	if err != nil {
		return deleted{}, err
	}
	c.say("measuring %s", shorten(in.Path))
	removal, err := c.PlanRemoval(c.ctx, []string{in.Path}, false)
	if err != nil {
		return deleted{}, err
	}
	if removal.Bulk != "" {
		s := c.stopOf(command, c.Base(), removal.Workspace().Source, screen.Result{
			Reason: "This delete needs approval: " + removal.Bulk, Instead: "Delete only the files that you mean, or ask the user",
		})
		if err := c.require(s, in.Confirm); err != nil {
			return deleted{}, err
		}
	}
	items, err := removal.Run(c.ctx, workspace.InfoOf(command))
	if err != nil {
		return deleted{}, err
	}
	item := items[0]
	c.server.touch(item.In.Source)
	path := item.In.Absolute(item.Path)
	message := fmt.Sprintf("Moved %s to the trash: %s. restore_trash with this id brings it back.", path, workspace.DescribeTally(item.Tally))
	if item.Dropped {
		message = fmt.Sprintf("Deleted %s for good, since it is disposable and the disk is full: %s.", path, workspace.DescribeTally(item.Tally))
	}
	return deleted{message, item.ID, item.Op, path, item.Files, item.Bytes}, nil
}

// screenFile applies the screen to a file tool's path, and returns the call as the log will show it.
func (c *call) screenFile(access screen.Access, path string, text ...string) (command string, err error) {
	if err := checkText("path", path); err != nil {
		return "", err
	}
	judge, err := screen.New(c.Base())
	if err != nil {
		return "", err
	}
	path = c.Resolve(path)
	command = caller.CommandLine(c.request.Params.Name, path)
	var result screen.Result
	if access == screen.Delete { // To the screen a file tool deletes for good; this one does as `guardian rm`.
		result = judge.Check(screen.Request{Command: caller.CommandLine("guardian", "rm", "--", path)})
	} else {
		result = judge.CheckFile(access, path, text...)
	}
	// A mount's source is not unguarded here, since the daemon makes the change.
	if result.Verdict != screen.Allow && result.Rule != rules.UnguardedSource.ID {
		return "", c.block(c.stopOf(command, c.Base(), c.WorkRoot(), result))
	}
	return command, nil
}

type writeArguments struct {
	Path      string `json:"path" jsonschema:"The file. Absolute, or relative to the project."`
	Content   string `json:"content" jsonschema:"The whole new content, written as UTF-8. At most 64 MiB."`
	Overwrite bool   `json:"overwrite,omitempty" jsonschema:"Replace the file if it exists."`
}

type written struct {
	Message   string `json:"message"`
	Path      string `json:"path"`
	Bytes     int    `json:"bytes"`
	Operation string `json:"operation" jsonschema:"For undo_operation."`
	Previous  string `json:"previous,omitempty" jsonschema:"The id of the replaced version, for restore_trash."`
}

func safeWrite(c *call, in writeArguments) (written, error) {
	in.Content = c.server.bulk.claim(in.Content)
	if len(in.Content) > maxContent {
		return written{}, errors.New(`"content" is longer than 64 MiB: make the file with a command instead`)
	}
	command, err := c.screenFile(screen.Write, in.Path, in.Content)
	if err != nil {
		return written{}, err
	}
	client, result, err := c.Write(c.ctx, in.Path, in.Content, in.Overwrite, workspace.InfoOf(command))
	if errors.Is(err, workspace.ErrOccupied) {
		err = blocked(consent.Stop{Reason: c.Resolve(in.Path) + " already exists, and its content would be replaced",
			Instead: "Call again with overwrite: true, which keeps the old content in the trash, or choose another path"})
	}
	if err != nil {
		return written{}, err
	}
	c.server.touch(client.Source)
	path := client.Absolute(result.Path)
	message := fmt.Sprintf("Wrote %s. Its previous version: %s.", path, cmp.Or(result.Previous, "none"))
	return written{message, path, len(in.Content), result.Op, result.Previous}, nil
}

package hook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardian-fs/guardian/guard/display"
)

// UnknownTool begins the entry in the log that names a tool which no list has.
const UnknownTool = "unknown tool"

// addUnknown goes by the shape of the input, for a client's new tool or another MCP server's.
func (c *call) addUnknown(input gjson.Result) {
	if isGuardiansTool(c.tool) {
		return
	}
	c.unknown = true
	members := fieldsOf(input)
	content := members.option("content", "contents", "file_text", "code_content", "text", "new_string", "new_str", "new_text", "edits", "old_string", "old_str")
	patch := cmp.Or(input.Str, members.option("patch", "patch_text", "input", "command").Str)
	switch {
	case strings.HasPrefix(strings.TrimSpace(patch), "*** Begin Patch"):
		c.addPatch(patch)
	case pathIn(input) != "" && (content.Exists() || members.has("content")):
		if path := resolve(c.dir, pathIn(input)); isOnThisMachine(path) {
			c.addFile(writes, path)
		}
	case members.option("command", "cmd", "command_line", "commands").Exists():
		c.lingers = true
		c.addCommands(input)
	}
}

// possibleReads returns the existing files that a tool is given of which nothing else is known, as a file server's are.
// They are not among its actions, since it may change other files too.
func (c *call) possibleReads() []action {
	if !c.unknown || len(c.actions) > 0 || !c.input.IsObject() {
		return nil
	}
	asReader := call{dir: c.dir}
	asReader.addFiles(reads, c.input)
	return slices.DeleteFunc(asReader.actions, func(a action) bool {
		info, err := os.Stat(a.target)
		return err != nil || info.IsDir()
	})
}

// isGuardiansTool knows the tools of `guardian mcp`, which judge their own calls, under any client's prefix.
func isGuardiansTool(tool string) bool {
	return strings.Contains(tool, "guardian") || slices.ContainsFunc([]string{"safe_execute", "safe_write", "check_command"},
		func(name string) bool { return strings.HasSuffix(tool, name) })
}

// isOnThisMachine tells a file from a path in some service, such as /wiki/home.
func isOnThisMachine(path string) bool {
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			return true
		}
	}
	return false
}

// noteUnknown names the tool in the log, once, for `guardian doctor`. An MCP server's
// tools are expected to be unknown, and are named only if they are screened.
func (c *call) noteUnknown() {
	handling := "not screened"
	switch {
	case c.isCommand():
		handling = "screened as a command"
	case len(c.actions) > 0:
		handling = "screened as a file write"
	case strings.HasPrefix(strings.ToLower(c.tool), "mcp"):
		return
	}
	entry := fmt.Sprintf("%s's %s (%s)", c.client, display.Text(display.Shorten(c.tool, 100)), handling)
	if log, _ := os.ReadFile(LogPath()); !strings.Contains(string(log), entry) { // There is none at first.
		logFault(UnknownTool, errors.New(entry))
	}
}

package hook

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"
)

// fields are an object's members. Nested values stay undecoded
// until asked for, since most of a large payload is file content.
type fields map[string]gjson.Result

func fieldsOf(value gjson.Result) fields {
	if !value.IsObject() {
		return nil
	}
	return value.Map()
}

func (f fields) has(name string) bool { return f[name].Exists() }

// text returns the first of the named members that is a non-empty string.
func (f fields) text(names ...string) string {
	for _, name := range names {
		if value := f[name].Str; value != "" {
			return value
		}
	}
	return ""
}

// decode reads any client's payload. The sender is told from the payload and
// not from a flag, because Cursor and both Copilots also run the hooks that
// they find in Claude Code's settings.
func decode(payload string) (*call, error) {
	payload = strings.TrimSpace(strings.TrimPrefix(payload, "\ufeff"))
	if !strings.HasPrefix(payload, "{") || !strings.HasSuffix(payload, "}") {
		return nil, errors.New("the input is not a JSON object")
	}
	f := fieldsOf(gjson.Parse(payload))
	c := &call{
		client:  clientOf(f),
		event:   f.text("hook_event_name", "hookEventName", "agent_action_name", "hookName", "opencode_event"),
		session: f.text("session_id", "sessionId", "conversation_id", "trajectory_id", "taskId"),
		dir:     startDir(f),
	}
	c.input = unwrap(c.readTool(f))
	if c.event == "" && c.tool == "" {
		return nil, errors.New("the input names neither an event nor a tool")
	}
	c.phase = phaseOf(c.event, f)
	c.canAsk = canAsk(c, f)
	if c.client != Cursor { // Its event before a command has no id.
		c.id = f.text("tool_use_id")
	}
	if err := c.readActions(c.input); c.phase == before {
		return c, err
	}
	return c, nil
}

func clientOf(f fields) Client {
	switch event := f.text("hook_event_name"); {
	case f.has("opencode_event"):
		return OpenCode
	case f.has("cursor_version"), f.has("workspace_roots"):
		return Cursor
	case f.has("agent_action_name"):
		return Windsurf
	case f.has("clineVersion"):
		return Cline
	case f.has("toolName"):
		return Copilot
	case event == "BeforeTool", event == "AfterTool":
		return Gemini
	case f.has("turn_id"):
		return Codex
	case f.has("timestamp") && f.has("tool_use_id"):
		return VSCode
	case f.has("timestamp"):
		return Copilot
	}
	return Claude
}

func phaseOf(event string, f fields) phase {
	switch event {
	case "PreToolUse", "preToolUse", "BeforeTool", "tool_call", "tool.execute.before",
		"beforeShellExecution", "beforeReadFile", "pre_run_command", "pre_read_code", "pre_write_code":
		return before
	case "PostToolUse", "PostToolUseFailure", "postToolUse", "postToolUseFailure", "AfterTool", "tool_result",
		"tool.execute.after", "post_run_command", "post_read_code", "post_write_code":
		return after
	case "": // Copilot's camelCase payloads do not name their event.
		if f.has("toolResult") || f.has("error") {
			return after
		}
		return before
	}
	return unrelated
}

// canAsk reports whether "ask" would reach a person. Elsewhere it hangs
// (Gemini), lets the tool run (Codex) or may be approved unseen.
func canAsk(c *call, f fields) bool {
	switch c.client {
	case Claude:
		mode := f.text("permission_mode")
		headless := os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
		return !headless && (mode == "" || mode == "default" || mode == "acceptEdits" || mode == "plan")
	case Copilot, VSCode:
		return true
	case Cursor:
		return c.event == "beforeShellExecution"
	}
	return false
}

// readTool sets the tool's name and returns its input.
func (c *call) readTool(f fields) gjson.Result {
	switch {
	case c.client == Windsurf:
		_, c.tool, _ = strings.Cut(c.event, "_")
		return f["tool_info"]
	case f.has("tool_call"):
		c.tool = f["tool_call"].Get("name").Str
		return f["tool_call"].Get("input")
	case c.client == Cline && f.has("tool_result"):
		c.tool = f["tool_result"].Get("name").Str
		return f["tool_result"].Get("input")
	case f.has("postToolUse"):
		c.tool = f["postToolUse"].Get("toolName").Str
		return f["postToolUse"].Get("parameters")
	case f.has("preToolUse"):
		c.tool = f["preToolUse"].Get("toolName").Str
		return f["preToolUse"].Get("parameters")
	case c.event == "beforeShellExecution":
		c.tool = "Shell"
		return f["command"]
	case c.event == "beforeReadFile":
		c.tool = "Read"
		return f["file_path"]
	case f.has("toolName"):
		c.tool = f.text("toolName")
		return f["toolArgs"]
	}
	c.tool = f.text("tool_name")
	return f["tool_input"]
}

// unwrap opens an object or list that a client sent encoded as a string.
func unwrap(value gjson.Result) gjson.Result {
	// gjson's own validation recurses once per bracket, until the stack overflows.
	if text := value.Str; (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(text)) {
		return gjson.Parse(text)
	}
	return value
}

func startDir(f fields) string {
	dir := f.text("cwd")
	for _, roots := range []string{"workspace_roots", "workspaceRoots"} {
		if dir == "" {
			dir = f[roots].Get("0").Str
		}
	}
	if dir = localPath(dir); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	own, _ := os.Getwd() // Without one, paths stay relative and the screen says so.
	return resolve(own, dir)
}

// resolve makes a tool's path absolute. It leaves ".." in place, whose meaning
// depends on the links before it.
func resolve(dir, path string) string {
	path = localPath(path)
	switch {
	case path == "" || path == ".":
		return dir
	case filepath.IsAbs(path):
		return path
	case os.IsPathSeparator(path[0]): // Windows: the root of the current drive
		return filepath.VolumeName(dir) + path
	}
	return strings.TrimRight(dir, string(filepath.Separator)) + string(filepath.Separator) + path
}

// localPath undoes the spellings that clients accept beside the system's own:
// "~/x", and on Windows "/c:/x" (editors) and "/c/x" (Git Bash).
func localPath(path string) string {
	if path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		if home, err := os.UserHomeDir(); err == nil {
			return home + filepath.FromSlash(path[1:])
		}
	}
	if runtime.GOOS == "windows" && len(path) > 2 && path[0] == '/' {
		switch path[2] {
		case ':':
			path = path[1:]
		case '/':
			path = path[1:2] + ":" + path[2:]
		}
	}
	return filepath.FromSlash(path)
}

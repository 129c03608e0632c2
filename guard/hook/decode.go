package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardian-fs/guardian/guard/config"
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

func isEmpty(value gjson.Result) bool { return value.Type == gjson.Null || value.Raw == `""` }

// find returns the value at the first of the paths that has one. The lists hold paths separated by spaces.
func (f fields) find(lists ...string) gjson.Result {
	for path := range strings.FieldsSeq(strings.Join(lists, " ")) {
		name, below, nested := strings.Cut(path, ".")
		value := f[name]
		if nested {
			value = value.Get(below)
		}
		if !isEmpty(value) {
			return value
		}
	}
	return gjson.Result{}
}

// decode reads any client's payload.
func decode(payload string) (*call, error) {
	payload = strings.TrimSpace(strings.TrimPrefix(payload, "\ufeff"))
	if !strings.HasPrefix(payload, "{") || !strings.HasSuffix(payload, "}") {
		return nil, errors.New("the input is not a JSON object")
	}
	f := fieldsOf(gjson.Parse(payload))
	c := &call{protocol: senderOf(f)}
	c.event = f.find("hook_event_name hookEventName", c.keys.event).Str
	c.session = f.find("session_id", c.keys.session).String()
	c.prompt = f.find(c.keys.prompt).String()
	c.message = f.find("prompt", c.keys.message).Str
	c.subagent = f.find(cmp.Or(c.keys.subagent, "agent_id")).Exists()
	c.id = f.find("tool_use_id", c.keys.id).String()
	c.transcript = f.text("transcript_path")
	c.dir = startDir(f.find("cwd", c.keys.dir).Str)
	c.tool = f.find("tool_name", c.keys.tool).Str
	c.input = unwrap(f.find("tool_input", c.keys.input))
	c.phase = c.phaseOf(f)
	if c.adjust != nil {
		c.adjust(c, f)
	}
	if c.event == "" && c.tool == "" && c.phase == before {
		return nil, errors.New("the input names neither an event nor a tool")
	}
	switch c.phase {
	case before:
		return c, c.readActions(c.input)
	case after:
		c.output = f.find(outputKeys)
		_ = c.readActions(c.input) // The hook before the call has logged it.
	}
	return c, nil
}

func (c *call) phaseOf(f fields) phase {
	switch {
	case c.event == "" && (f.has("toolResult") || f.has("error")):
		return after
	case c.event == "":
		return before
	case c.event == toolRunning:
		return during
	}
	return cmp.Or(commonEvents.phaseOf(c.event), c.events.phaseOf(c.event))
}

// unwrap opens an object or list that a client sent encoded as a string.
func unwrap(value gjson.Result) gjson.Result {
	// gjson's own validation recurses once per bracket, until the stack overflows.
	if text := value.Str; (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(text)) {
		return gjson.Parse(text)
	}
	return value
}

func startDir(dir string) string {
	dir = localPath(dir)
	if filepath.IsAbs(dir) {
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
	path = config.ExpandHome(path)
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

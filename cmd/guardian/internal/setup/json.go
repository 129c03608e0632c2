package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardian-fs/guardian/guard/agents"
)

// entry is one thing that guardian puts in a JSON file.
type entry interface {
	add(*document) error
	remove(*document) error
}

// jsonPart is all of guardian's entries in one file.
type jsonPart []entry

// jsonPart fills in an entry of the table of agents.
func (h Host) jsonPart(e agents.Entry) (part jsonPart) {
	filled := strings.NewReplacer(`"$PROGRAM"`, encode(h.Program), `"$NATIVE"`, encode(h.nativeCommand()),
		`"$POSIX"`, encode(h.posixCommand()), `"$POWERSHELL"`, encode(h.powerShellCommand()),
		`"$POWERSHELL_STATUS"`, encode(h.powerShellCommand()+"; exit $LASTEXITCODE")).Replace(e.JSON)
	var settings members
	for name, value := range gjson.Parse(filled).ForEach {
		settings = append(settings, member{name.Str, json.RawMessage(value.Raw)})
	}
	switch e.Form {
	case agents.Server:
		return jsonPart{serverEntry{e.Key, settings}}
	case agents.VersionedHooks:
		part = jsonPart{versionEntry{}}
	}
	var events path
	if e.Key != "" {
		events = path{e.Key}
	}
	hook := hookEntry{handler: settings, grouped: e.Form == agents.GroupedHooks, isOurs: h.isOurs}
	for event := range strings.FieldsSeq(e.Events) {
		hook.event, hook.matcher = events.to(event), cmp.Or(e.Matcher, "*")
		part = append(part, hook)
	}
	for event := range strings.FieldsSeq(e.Further) {
		hook.event, hook.matcher, hook.further = events.to(event), "", event
		part = append(part, hook)
	}
	return part
}

// withoutAbsent takes out the further events that content has no handler for, and names them.
func (p jsonPart) withoutAbsent(content []byte) (rest jsonPart, absent []string) {
	d, err := parseDocument(content)
	for _, e := range p {
		if hook, isHook := e.(hookEntry); isHook && hook.further != "" && err == nil && len(hook.handlers(d)) == 0 {
			absent = append(absent, hook.further)
		} else {
			rest = append(rest, e)
		}
	}
	return rest, absent
}

func isBlank(content []byte) bool {
	return len(bytes.Trim(content, blanks+byteOrderMark)) == 0
}

func (p jsonPart) add(content []byte) ([]byte, error) {
	if isBlank(content) {
		content = slices.Concat(content, []byte("{}"+newlineOf(content)))
	}
	return p.edit(content, entry.add)
}

func (p jsonPart) remove(content []byte) ([]byte, error) {
	if isBlank(content) {
		return content, nil
	}
	edited, err := p.edit(content, entry.remove)
	_, versioned := p[0].(versionEntry)
	isEmpty := isOnly(edited, "{}") || versioned && isOnly(edited, `{"version":1}`)
	if err == nil && isEmpty && !bytes.Equal(edited, content) {
		return nil, nil
	}
	return edited, err
}

func isOnly(content []byte, compact string) bool {
	return string(bytes.Join(bytes.Fields(content), nil)) == compact
}

func (p jsonPart) edit(content []byte, change func(entry, *document) error) ([]byte, error) {
	d, err := parseDocument(content)
	if err != nil {
		return nil, err
	}
	for _, e := range p {
		if err := change(e, d); err != nil {
			return nil, err
		}
	}
	return d.text, nil
}

// versionEntry is for a file that must state its format's version.
type versionEntry struct{}

func (versionEntry) add(d *document) error {
	if d.find(path{"version"}) != nil {
		return nil
	}
	return d.set(path{"version"}, 1)
}

// remove leaves the version to the other hooks in the file.
func (versionEntry) remove(*document) error { return nil }

// serverEntry is the MCP server, under the name "guardian".
type serverEntry struct {
	table    string
	settings members
}

// add corrects the command of an existing entry and keeps what the user set.
func (s serverEntry) add(d *document) error {
	for _, setting := range s.settings {
		p := path{s.table, "guardian", setting.name}
		if setting.name != "command" && d.find(p) != nil {
			continue
		}
		if err := d.set(p, setting.value); err != nil {
			return err
		}
	}
	return nil
}

func (s serverEntry) remove(d *document) error { return d.delete(path{s.table, "guardian"}) }

// hookEntry is the hook's handler for one event.
type hookEntry struct {
	event   path
	handler members
	grouped bool   // handlers sit in groups, each under a matcher
	matcher string // "" for an event that concerns no tool
	further string // the event's name, if the agent is guarded without it
	isOurs  func(command string) bool
}

func isCommandKey(name string) bool {
	return name == "command" || name == "bash" || name == "powershell"
}

// handlers finds guardian's handlers for the event, in order.
func (e hookEntry) handlers(d *document) []path {
	lists := []path{e.event}
	if e.grouped {
		lists = nil
		for i := range children(d.find(e.event)) {
			lists = append(lists, e.event.to(i, "hooks"))
		}
	}
	var found []path
	for _, list := range lists {
		for i, handler := range children(d.find(list)) {
			if slices.ContainsFunc(children(handler.value), func(c child) bool {
				return isCommandKey(textOf(c.name)) && e.isOurs(textOf(c.value))
			}) {
				found = append(found, list.to(i))
			}
		}
	}
	return found
}

// add goes last and corrects in place, since Codex records trust by position.
func (e hookEntry) add(d *document) error {
	existing := e.handlers(d)
	switch {
	case len(existing) == 0 && e.grouped && e.matcher == "":
		return d.push(e.event, members{{"hooks", []any{e.handler}}})
	case len(existing) == 0 && e.grouped:
		return d.push(e.event, members{{"matcher", e.matcher}, {"hooks", []any{e.handler}}})
	case len(existing) == 0:
		return d.push(e.event, e.handler)
	}
	for _, handler := range existing {
		for _, setting := range e.handler {
			if !isCommandKey(setting.name) {
				continue
			}
			if err := d.set(handler.to(setting.name), setting.value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e hookEntry) remove(d *document) error {
	for _, handler := range slices.Backward(e.handlers(d)) {
		if list := handler[:len(handler)-1]; e.grouped && len(children(d.find(list))) == 1 {
			handler = list[:len(list)-1]
		}
		if err := d.delete(handler); err != nil {
			return err
		}
	}
	return nil
}

package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// Problem is a reason why an agent is not guarded, and its remedy.
type Problem struct{ What, Fix string }

// Inspection is what an agent's settings say about guardian.
type Inspection struct {
	// Hooks has the program and arguments that the agent would run before a tool, once for each shell that it may use.
	Hooks    [][]string
	Problems []Problem
	// Lacks names what an earlier version's setup did not register. The agent is guarded without it.
	Lacks []string
}

// Inspect reads an agent's settings as they apply in the folder project.
func (h Host) Inspect(agent Agent, project string) Inspection {
	var found Inspection
	for _, f := range agent.files {
		f, lacks := h.asRegistered(f)
		found.Lacks = append(found.Lacks, lacks...)
		content, problem := h.inspectFile(agent, f)
		if problem != nil && !slices.Contains(found.Problems, *problem) {
			found.Problems = append(found.Problems, *problem)
		}
		if found.Hooks == nil && len(content) > 0 {
			found.Hooks = h.invocations(agent, f, content)
		}
	}
	problem := agent.Unreadable()
	if problem == nil && found.Hooks != nil {
		problem = h.switchedOff(agent, project)
	}
	if problem != nil {
		found.Problems = append(found.Problems, *problem)
	}
	return found
}

// asRegistered returns a file's part without what an earlier version's setup would have left out, and names that.
func (h Host) asRegistered(f file) (_ file, lacks []string) {
	old, _ := readSettings(f.path) // inspectFile reports a failure.
	switch p := f.part.(type) {
	case jsonPart:
		f.part, lacks = p.withoutAbsent(old.content)
	case script:
		isOlderPlugin := bytes.Contains(old.content, []byte(ownedMark)) && string(old.content) != p.text &&
			slices.Equal(pluginProgram(old.content), []string{h.Program, "hook"})
		if isOlderPlugin {
			f.part, lacks = script{text: string(old.content)}, []string{"this version's plugin"}
		} else if p.further != "" && len(old.content) == 0 {
			f.part, lacks = script{}, []string{p.further}
		}
	}
	return f, lacks
}

// Unreadable reports a hook file that setup can edit but the agent does not load.
func (a Agent) Unreadable() *Problem {
	path := a.files[0].path
	d := readDocument(path)
	if d == nil {
		return nil
	}
	text, marked := bytes.CutPrefix(d.text, []byte(byteOrderMark))
	what := a.Title + " does not load " + path + ", and so runs no hook, because it has "
	switch {
	case a.RejectsMark && marked:
		return &Problem{what + "a byte order mark", "save it as UTF-8 without one"}
	case a.RejectsComments && !json.Valid(text):
		return &Problem{what + "comments or trailing commas", "take them out"}
	}
	return nil
}

func (h Host) inspectFile(agent Agent, f file) ([]byte, *Problem) {
	fix := "guardian setup " + agent.Name
	old, err := readSettings(f.path)
	var wanted []byte
	if err == nil {
		wanted, err = f.part.add(old.content)
	}
	if err != nil {
		return nil, &Problem{fmt.Sprintf("%s: %v", f.path, err), "correct the file, then run: " + fix}
	}
	if bytes.Equal(wanted, old.content) {
		return old.content, narrowedMatcher(f, old.content)
	}
	if without, _ := f.part.remove(old.content); bytes.Equal(without, old.content) {
		return nil, &Problem{fmt.Sprintf("no %s in %s", f.holds, f.path), fix}
	}
	return old.content, &Problem{fmt.Sprintf("the %s in %s is incomplete, or runs another guardian than %s", f.holds, f.path, h.Program), fix}
}

// firstHandler finds the handler that runs before a tool, which is listed first.
func firstHandler(p part, content []byte) (*document, path) {
	entries, _ := p.(jsonPart)
	d, err := parseDocument(content)
	for _, e := range entries {
		if hook, isHook := e.(hookEntry); isHook {
			if err != nil || len(hook.handlers(d)) == 0 {
				break
			}
			return d, hook.handlers(d)[0]
		}
	}
	return nil, nil
}

func narrowedMatcher(f file, content []byte) *Problem {
	d, handler := firstHandler(f.part, content)
	if d == nil {
		return nil
	}
	if group := handler[:len(handler)-2]; len(group) > 1 && handler[len(group)] == "hooks" {
		handler = group
	}
	matcher := textOf(d.find(handler.to("matcher")))
	if matcher == "" || matcher == "*" || matcher == ".*" {
		return nil
	}
	return &Problem{fmt.Sprintf("the hook in %s sees only tools that match %q", f.path, matcher), `set its matcher to "*"`}
}

// readDocument returns nil for a file that is missing or that the client could not read either.
func readDocument(path string) *document {
	f, err := readSettings(path)
	if err != nil {
		return nil
	}
	d, _ := parseDocument(f.content)
	return d
}

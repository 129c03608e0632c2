// Package setup registers guardian's hook and MCP server in the settings of
// coding agents, and takes them out again. It changes only its own entries:
// every other byte of a file stays as it was.
//
// agents.go turns each row of guard/agents into parts of files: JSON entries (json.go, on
// the editor in document.go), a TOML table (toml.go) or a script (script.go).
// apply.go adds and removes parts, through file.go and receipt.go. inspect.go,
// switches.go and codex.go find why an agent would not run the hook.
package setup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/words"
)

// Agent is a row of the table of agents, and the files in which guardian is registered with it.
type Agent struct {
	*agents.Agent
	files []file // the hook's comes first
}

// file is one settings file and guardian's part of it.
type file struct {
	path  string
	holds string // "hook", "MCP server" or both
	part  part
}

// part is guardian's share of a file's content. Both methods are idempotent,
// and empty content stands for a missing file.
type part interface {
	add(content []byte) ([]byte, error)
	remove(content []byte) ([]byte, error)
}

// Installed returns the agents that seem to be on this machine.
func (h Host) Installed() []Agent {
	return slices.DeleteFunc(h.Agents(), func(a Agent) bool {
		hasCommand := onPath(a.Command()) || words.In(a.Name, a.Editors) && onPath(a.Name)
		return !hasCommand && !slices.ContainsFunc(a.Signs, func(sign agents.Path) bool { return exists(h.locate(sign)) })
	})
}

func onPath(command string) bool {
	_, err := exec.LookPath(command)
	return err == nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Agents returns every agent that can be set up.
func (h Host) Agents() (all []Agent) {
	for i := range agents.All {
		if row := &agents.All[i]; row.Title != "" {
			var entries []agents.Entry
			for _, e := range row.Entries {
				entries = append(entries, h.inUse(e))
			}
			all = append(all, Agent{row, h.filesOf(row.Name, entries)})
		}
	}
	return all
}

// Named returns the agents with the given names, each once.
func (h Host) Named(names []string) ([]Agent, error) {
	all := h.Agents()
	var chosen []Agent
	for _, name := range names {
		matches := func(a Agent) bool {
			return strings.EqualFold(a.Name, name) || strings.EqualFold(strings.ReplaceAll(a.Title, " ", "-"), name)
		}
		index := slices.IndexFunc(all, matches)
		if index < 0 {
			return nil, fmt.Errorf("unknown agent %q: choose from %s", name, strings.Join(Names(), ", "))
		}
		if !slices.ContainsFunc(chosen, matches) {
			chosen = append(chosen, all[index])
		}
	}
	return chosen, nil
}

// Names lists the agents' names. Unlike [Host.Agents] it touches no file, so
// that every command's help can be built inside a folder that a hold has locked.
func Names() (names []string) {
	for i := range agents.All {
		if row := &agents.All[i]; row.Title != "" {
			names = append(names, row.Name)
		}
	}
	return names
}

// filesOf sorts an agent's entries by file.
func (h Host) filesOf(agent string, entries []agents.Entry) (files []file) {
	for _, e := range entries {
		path, last := h.locate(e.File), len(files)-1
		switch {
		case e.Form == agents.Scripts:
			for event := range strings.FieldsSeq(e.Events + " " + e.Further) {
				suffix, script := h.eventScript()
				if words.In(event, e.Further) {
					script.further = event
				}
				files = append(files, file{filepath.Join(path, event+suffix), "hook", script})
			}
		case e.Form == agents.Plugin:
			files = append(files, file{path, "hook", h.plugin(agent, e.Key)})
		case e.Form == agents.TOMLServer:
			files = append(files, file{path, "MCP server", tomlServer{h.Program}})
		case last >= 0 && files[last].path == path:
			files[last].part = append(files[last].part.(jsonPart), h.jsonPart(e)...)
			if e.Form == agents.Server {
				files[last].holds = "hook and MCP server"
			}
		case e.Form == agents.Server:
			files = append(files, file{path, "MCP server", h.jsonPart(e)})
		default:
			files = append(files, file{path, "hook", h.jsonPart(e)})
		}
	}
	return files
}

// placed returns an entry for one of its files.
func placed(e agents.Entry, file agents.Path) agents.Entry {
	if e.PreferredAreBare && file != e.File {
		e.Key = ""
	}
	e.File = file
	return e
}

// inUse returns an entry for the file that the agent reads now.
func (h Host) inUse(e agents.Entry) agents.Entry {
	for _, preferred := range e.Prefer {
		if path := h.locate(preferred); exists(path) || e.Form == agents.Scripts && exists(filepath.Dir(path)) {
			return placed(e, preferred)
		}
	}
	return e
}

// otherFiles returns those in which an earlier setup may have registered guardian, before the agent came to prefer another.
func (h Host) otherFiles(a Agent) []file {
	var others []agents.Entry
	for _, e := range a.Entries {
		for _, candidate := range append([]agents.Path{e.File}, e.Prefer...) {
			if candidate != h.inUse(e).File {
				others = append(others, placed(e, candidate))
			}
		}
	}
	return h.filesOf(a.Name, others)
}

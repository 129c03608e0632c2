// Package agents is the one table of coding agents: how their processes are known, where they
// keep their files, and what setup registers with them. It is constant data, because the hook
// starts on every tool call. Lists that are strings hold words separated by spaces.
package agents

import "strings"

// Agent is one row of the table. One without a Title is only recognised, not set up.
type Agent struct {
	Name, Title string
	Commands    string // its own processes, first the one that people type; a name may end in *
	Editors     string // the editors that have it built in, where a person works too
	Installs    string // parts of its path, for a program whose name says nothing, such as cli.js or 2.1.0
	Variables   string // what it sets for its commands; not what people set to configure it
	Helpers     string // those of Commands that it starts to run one tool
	// SessionVariable gives its commands the session id that its hooks are given.
	SessionVariable string

	Folders []Folder
	// Project has the patterns of a project's files that can turn the hook off, each a dot folder and
	// one or two names. ProjectShared is one more, which the agent's own program rewrites.
	Project       []string
	ProjectShared string
	Cache         string // below the home folder; `guardian run` passes it through
	// OwnProcess is the variable, with its value, by which `guardian run` keeps the agent from
	// handing its work to a server, which runs outside and would be unguarded.
	OwnProcess string

	Signs   []Path  // any of these, or its command on the PATH, shows that it is installed
	Entries []Entry // what setup registers, first the hook that runs before a tool
	Todo    string  // what is left for the user after setup
	// WindowsShells are those in which it may start a hook there, of bash, powershell and cmd. The default is powershell.
	WindowsShells string
	// The agent does not load its hook file if that has comments, or a byte order mark.
	RejectsComments, RejectsMark bool
	// OffSwitch is the KEY=VALUE that turns hooks off, in the last of SwitchFiles that has the key.
	OffSwitch   string
	SwitchFiles []Path
}

// Folder is where an agent keeps files. Its lists hold paths within it, and a folder's ends in a slash.
type Folder struct {
	Path        Path
	Settings    string // protected: they can turn guardian off
	Shared      string // likewise, but the agent's own program rewrites them as it works
	Logins      string // secret to all but the agent's own program
	Transcripts string // patterns of what `guardian leaks` searches
	Records     string // patterns of what the agent prunes itself, which `guardian undo` passes over

	// Passes says that `guardian run` leaves the folder's own files unguarded: the agent replaces them
	// by renaming, or shares databases with its instances outside. Missing Settings are then made empty,
	// or a command could write its own, and so is the first of Records. The lists below are for such a folder.
	Passes    bool
	Scratch   string // folders that pass through too; all others are guarded
	Databases string // folders that pass through, and whose files are treated as this one's are
	Renamed   string // protected files that pass through, since the agent can only renew them by renaming
	Server    string // the folder through which the agent finds its background server; it is shown empty
}

// Form is how an agent takes a hook or an MCP server.
type Form int

// The forms.
const (
	Hooks          Form = iota + 1 // a JSON list of handlers for each event
	VersionedHooks                 // the same, in a file that must state "version": 1
	GroupedHooks                   // a JSON list of matchers for each event, each with its handlers
	Scripts                        // a folder with a program for each event, named after it
	Plugin                         // JavaScript, from setup's plugins folder
	Server                         // a member of a JSON object
	TOMLServer                     // a table in a TOML file
)

// Entry is a hook or an MCP server that setup registers.
type Entry struct {
	Form   Form
	File   Path
	Prefer []Path // the first of these that exists takes File's place; for Scripts, its parent need only exist
	// PreferredAreBare says that those files hold the events at their top, with no Key.
	PreferredAreBare bool
	Key              string // the JSON member that holds the events or servers, or the plugin's name
	// Events are those without which the agent is unguarded. By the Further ones, guardian follows its sessions and prompts.
	Events, Further string
	Matcher         string // of a group of Events, if not "*"
	// JSON is the handler or the server. In it "$PROGRAM" is guardian's path, and "$POSIX" and "$POWERSHELL"
	// are the hook's command for those shells. "$NATIVE" suits any shell of the system. "$POWERSHELL_STATUS"
	// passes on the exit status, which PowerShell would turn into 1.
	JSON string
}

// Command returns the name by which people start the agent, or "".
func (a *Agent) Command() string {
	command, _, _ := strings.Cut(a.Commands, " ")
	return command
}

// Owners returns the programs that may rewrite the agent's shared settings and its logins.
func (a *Agent) Owners() string {
	if a.Editors == "" {
		return a.Name
	}
	return a.Name + " " + a.Editors
}

// ByCommand returns the name of the agent whose process is called so, or "".
func ByCommand(name string) string {
	return find(func(a *Agent) string { return a.Commands }, func(command string) bool {
		prefix, isPrefix := strings.CutSuffix(command, "*")
		return name == command || isPrefix && strings.HasPrefix(name, prefix)
	})
}

// ByInstall returns the name of the agent that has its executable or script at this path, or "".
func ByInstall(path string) string {
	path = strings.ReplaceAll(path, `\`, "/")
	return find(func(a *Agent) string { return a.Installs }, func(part string) bool { return strings.Contains(path, part) })
}

// ByVariable returns the name of the agent that an environment shows, or "", and the variable.
func ByVariable(getenv func(string) string) (agent, variable string) {
	agent = find(func(a *Agent) string { return a.Variables }, func(name string) bool {
		variable = name
		return getenv(name) != "" && getenv(name) != "0"
	})
	return agent, variable
}

// IsHelper reports whether the program of this name is one that an agent starts to run one tool.
func IsHelper(name string) bool {
	return find(func(a *Agent) string { return a.Helpers }, func(helper string) bool { return name == helper }) != ""
}

// IsEditor reports whether the program of this name is an editor with an agent built in.
func IsEditor(name string) bool {
	return find(func(a *Agent) string { return a.Editors }, func(editor string) bool { return name == editor }) != ""
}

// IsEditorWithoutHook reports whether the program of this name is an editor whose agent uses files without telling guardian.
func IsEditorWithoutHook(name string) bool {
	editors := func(a *Agent) string {
		if len(a.Entries) > 0 {
			return ""
		}
		return a.Editors
	}
	return find(editors, func(editor string) bool { return name == editor }) != ""
}

// find returns the name of the first agent that has a matching word in one of its lists.
func find(list func(*Agent) string, matches func(word string) bool) string {
	for i := range All {
		for word := range strings.FieldsSeq(list(&All[i])) {
			if matches(word) {
				return All[i].Name
			}
		}
	}
	return ""
}

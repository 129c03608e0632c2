package main

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// withJSON gives a command the flag --json.
func withJSON(command *cobra.Command) *cobra.Command {
	command.Flags().Bool("json", false, "print JSON")
	return command
}

func wantsJSON(command *cobra.Command) bool {
	wanted, _ := command.Flags().GetBool("json") // A command without the flag does not.
	return wanted
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// The JSON forms of what several commands print. Scripts rely on these keys.

// pathJSON is a path relative to its workspace. JSON cannot hold a name that is
// not UTF-8, so such a name comes with its bytes.
type pathJSON struct {
	Path  string `json:"path"`
	Bytes []byte `json:"path_base64,omitempty"`
}

func newPathJSON(path string) pathJSON {
	if utf8.ValidString(path) {
		return pathJSON{Path: path}
	}
	return pathJSON{path, []byte(path)}
}

type itemJSON struct {
	ID string `json:"id"`
	pathJSON
	Workspace string    `json:"workspace"`
	Kind      string    `json:"kind"`
	Type      string    `json:"type"`
	Class     string    `json:"class"`
	Time      time.Time `json:"time"`
	Size      int64     `json:"size"`
	Files     int       `json:"files"`
	Mode      string    `json:"mode"`
	Operation string    `json:"operation"`
	Command   string    `json:"command"`
	Agent     string    `json:"agent,omitempty"`
}

func newItemJSON(item workspace.Item) itemJSON {
	return itemJSON{
		ID: item.ID, pathJSON: newPathJSON(item.In.Masked(item.Path)), Workspace: item.In.Source,
		Kind: string(item.Kind), Type: workspace.TypeOf(item.Stat), Class: item.Class.String(),
		Time: item.Time, Size: item.Bytes, Files: item.Files, Mode: permissions(item.Stat),
		Operation: item.Op, Command: item.Command, Agent: item.Agent,
	}
}

func permissions(st trash.Stat) string { return fmt.Sprintf("%04o", st.Mode&^trash.ModeType) }

type noteJSON struct {
	Time time.Time `json:"time"`
	Kind string    `json:"kind"`
	Path string    `json:"path,omitempty"`
	Text string    `json:"text"`
}

type operationJSON struct {
	ID          string      `json:"id"`
	Command     string      `json:"command"`
	Workspace   string      `json:"workspace"`
	Dir         string      `json:"dir"`
	Agent       string      `json:"agent,omitempty"`
	Session     string      `json:"session"`
	Prompt      string      `json:"prompt"`
	PromptText  string      `json:"prompt_text,omitempty"`
	Run         string      `json:"run,omitempty"`
	Role        string      `json:"role,omitempty"`
	PID         int         `json:"pid,omitempty"`
	Kind        string      `json:"kind"`
	Start       time.Time   `json:"start"`
	End         time.Time   `json:"end"`
	Deleted     trash.Tally `json:"deleted"`
	Changed     trash.Tally `json:"changed"`
	Created     trash.Tally `json:"created"`
	Renamed     trash.Tally `json:"renamed"`
	Disposable  int         `json:"disposable_changes"`
	Paths       []string    `json:"paths"`
	Kept        trash.Tally `json:"kept"`
	Notes       []noteJSON  `json:"notes"`
	Undoes      []string    `json:"undoes,omitempty"`
	UndoneBy    string      `json:"undone_by,omitempty"`
	Running     bool        `json:"running,omitempty"`
	Interrupted bool        `json:"interrupted,omitempty"`
	Damaged     bool        `json:"damaged,omitempty"`
	Versions    []itemJSON  `json:"versions,omitempty"`
}

func newOperationJSON(op workspace.Operation) operationJSON {
	kind := string(op.Kind)
	if op.Kind == trash.KindCommand {
		kind = "command"
	}
	return operationJSON{
		ID: op.ID, Command: op.Command, Workspace: op.In.Source, Dir: op.Dir, Agent: op.Agent, PID: op.PID, Kind: kind,
		Session: op.Session, Prompt: op.Prompt, PromptText: op.PromptText, Run: op.Run, Role: string(op.Role), Start: op.Start, End: op.End,
		Deleted: op.Deleted, Changed: op.Changed, Created: op.Created, Renamed: op.Renamed,
		Disposable: op.DisposableChanges, Paths: mapped(op.Paths, op.In.Masked), Kept: workspace.Sum(op.Precious, op.Disposable),
		Notes:  mapped(op.Notes, func(n trash.Note) noteJSON { return noteJSON(n) }),
		Undoes: op.Undoes, UndoneBy: op.UndoneBy, Running: op.Running, Interrupted: op.Interrupted, Damaged: op.Damaged,
	}
}

// mapped never returns nil, so that an empty list prints as [].
func mapped[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

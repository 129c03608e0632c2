// Package notice carries what guardian refused or held, and what to do instead,
// to `guardian why` and to the agent. A system call can return only an errno.
package notice

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	// fileLimit bounds each of the two files that hold the newest notices.
	fileLimit = 128 << 10
	textLimit = 1000
	// unseenLife keeps a new agent from being told of an old one with the same pid.
	unseenLife = 15 * time.Minute
	// unseenLimit spares the agent's context when a command was refused on many files.
	unseenLimit = 5
)

// Kind says what happened.
type Kind string

// The values of Kind.
const (
	Refused   Kind = "refused"
	Held      Kind = "held"
	Confirmed Kind = "confirmed"
	Denied    Kind = "denied"
	TimedOut  Kind = "timed out"
	Abandoned Kind = "abandoned" // the command died while it was held
	Changed   Kind = "changed"   // a checkpoint found that a protected file had been written
	Allowed   Kind = "allowed"   // a person lifted a path's protection
	Exposed   Kind = "exposed"   // an agent was shown a secret's value
)

// Notice is one event. Once posted, its text is safe to show.
type Notice struct {
	Time      time.Time `json:"time"`
	Kind      Kind      `json:"kind"`
	Workspace string    `json:"workspace,omitempty"`
	Operation string    `json:"operation,omitempty"`
	Command   string    `json:"command,omitempty"` // with secrets masked
	Path      string    `json:"path,omitempty"`
	Reason    string    `json:"reason"`
	Instead   string    `json:"instead,omitempty"`
	Agent     string    `json:"agent,omitempty"`
	// AgentPID is the agent that Unseen is to tell, or 0 if it knows already.
	AgentPID int `json:"agent_pid,omitempty"`
	// Allowable marks a refusal that a person may want to lift, with `guardian allow` on Path.
	Allowable bool `json:"allowable,omitempty"`
	// Unexplained marks a refusal of which the person has seen no more than "permission denied".
	Unexplained bool `json:"unexplained,omitempty"`
	// More counts the like refusals of the same command that this one stands for.
	More int `json:"more,omitempty"`
}

// String puts the notice on one line.
func (n Notice) String() string {
	n = n.shown()
	text := string(n.Kind)
	if n.Command != "" {
		text += " `" + n.Command + "`"
	}
	text += ": " + n.Sentence()
	if n.Instead != "" {
		text += " " + n.Instead
	}
	return text
}

// Sentence gives the reason, and how many more refusals were like it.
func (n Notice) Sentence() string {
	if n.More > 0 {
		return fmt.Sprintf("%s (and %d more like it).", n.Reason, n.More)
	}
	return n.Reason + "."
}

// merge adds an older notice to a list. A command's refusals on many files
// become one, so that they do not crowd out how its hold ended.
func merge(newer []Notice, n Notice) []Notice {
	for i, other := range newer {
		if n.Kind == Refused && other.Kind == Refused && n.Operation != "" &&
			n.Operation == other.Operation && n.Command == other.Command && n.Instead == other.Instead {
			newer[i].More++
			return newer
		}
	}
	return append(newer, n)
}

// answered reports whether n announces a hold whose end is among the newer notices.
func answered(newer []Notice, n Notice) bool {
	return n.Kind == Held && slices.ContainsFunc(newer, func(other Notice) bool {
		return other.Operation == n.Operation && slices.Contains([]Kind{Confirmed, Denied, TimedOut, Abandoned}, other.Kind)
	})
}

// Masked returns the notice without the secrets in its text.
func (n Notice) Masked() Notice {
	// This is well past what a notice shows, so that a secret at that cut is still recognised.
	const maskedLength = 4 * textLimit
	values := known.All()
	n.Command = values.MaskCommand(display.Shorten(n.Command, maskedLength))
	n.Reason = values.MaskCommand(display.Shorten(n.Reason, maskedLength))
	n.Path, n.Instead = values.Mask(n.Path), values.Mask(n.Instead)
	return n
}

func (n Notice) shown() Notice {
	n = n.Masked()
	for _, field := range [...]*string{&n.Command, &n.Path, &n.Reason, &n.Instead, &n.Agent} {
		*field = display.Text(display.Shorten(*field, textLimit))
	}
	n.Workspace = display.Text(n.Workspace)
	return n
}

// The log is two files in the user's runtime folder, which lies outside every mount.
const (
	currentLog  = "notices.jsonl"
	previousLog = "notices.old.jsonl"
)

// seenUntil has, by an agent's pid, the time of the latest notice that it has been told.
var seenUntil = records.Folder[time.Time]{Name: "seen", Life: unseenLife}

// Post adds a notice to the user's log with a single append, which processes can do at once.
func Post(n Notice) error {
	if n.Time.IsZero() {
		n.Time = time.Now()
	}
	line, err := json.Marshal(n.shown())
	if err != nil {
		return err
	}
	dir, err := config.RuntimeDir()
	if err != nil {
		return err
	}
	current := filepath.Join(dir, currentLog)
	if info, err := os.Stat(current); err == nil && info.Size() > fileLimit {
		_ = os.Rename(current, filepath.Join(dir, previousLog)) // Another process may have been first.
	}
	file, err := os.OpenFile(current, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n%s\n", line) // The first break ends a torn line.
	return errors.Join(err, file.Close())
}

// Recent returns up to limit notices, newest first, that concern the workspace
// and the path or something below it. An empty workspace or path matches all.
func Recent(workspace, path string, limit int) []Notice {
	workspace, path = display.Text(workspace), display.Text(path)
	found := []Notice{}
	for n := range newestFirst {
		if len(found) == limit {
			break
		}
		if (workspace == "" || n.Workspace == workspace) && (path == "." || subpath.Within(n.Path, path)) {
			found = merge(found, n.Masked())
		}
	}
	return found
}

// Unseen returns the latest notices, oldest first, for the agent that has one
// of these pids, and does not return them again.
func Unseen(pids []int) (found []Notice) {
	for n := range newestFirst {
		if time.Since(n.Time) > unseenLife {
			break
		}
		if n.AgentPID == 0 || !slices.Contains(pids, n.AgentPID) {
			continue
		}
		seen, _, _ := seenUntil.Get(strconv.Itoa(n.AgentPID))
		if len(found) == unseenLimit || !n.Time.After(seen) {
			break
		}
		if !answered(found, n) {
			found = merge(found, n)
		}
	}
	slices.Reverse(found)
	for _, n := range found {
		// At worst the agent is told twice.
		_ = seenUntil.Put(strconv.Itoa(n.AgentPID), n.Time)
	}
	return found
}

// Waiting returns the holds that have not ended, for the agent that has one of these pids.
func Waiting(pids []int) (held []Notice) {
	var newer []Notice
	for n := range newestFirst {
		if time.Since(n.Time) > unseenLife {
			break
		}
		if n.Kind == Held && slices.Contains(pids, n.AgentPID) && !answered(newer, n) {
			held = append(held, n)
		}
		newer = append(newer, n)
	}
	return held
}

// PostedLately reports whether any notice may be unseen, which spares most hooks the search.
func PostedLately() bool {
	dir, _ := config.RuntimePath()
	info, err := os.Stat(filepath.Join(dir, currentLog))
	return err == nil && time.Since(info.ModTime()) <= unseenLife
}

func newestFirst(yield func(Notice) bool) {
	dir, err := config.FindRuntimeDir()
	if err != nil {
		return
	}
	for _, name := range [...]string{currentLog, previousLog} {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		for _, line := range slices.Backward(bytes.Split(content, []byte("\n"))) {
			var n Notice
			if len(line) > 0 && json.Unmarshal(line, &n) == nil && !yield(n) {
				return
			}
		}
	}
}

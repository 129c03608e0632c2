//go:build linux || darwin

package sandbox

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/sessions"
)

// Exit statuses for a command that never started, as env and timeout use them.
const (
	StatusFailed        = 125
	statusNotExecutable = 126
	statusNotFound      = 127
)

// Request describes one run.
type Request struct {
	Command []string
	// Write names more folders to guard, as the user gave them.
	Write []string
	// BestEffort accepts a run that cannot enforce everything.
	BestEffort bool
	// Override applies the command line's flags to a guarded folder's settings.
	Override func(*config.Settings)
	// Warn receives what the user should know before the command starts.
	Warn func(text string)
	// MountArgs make this program serve an ordinary mount, given a source and a mount point.
	MountArgs []string
}

// Outcome is how a run ended.
type Outcome struct {
	Exit    Exit
	Started time.Time
	// ID is the Run of each of its operations, and Sources the workspaces that hold them.
	ID      string
	Sources []string
	// Lingering means that the command left processes running, which stay guarded.
	Lingering bool
	// PutBack lists the agents' files that were lost while they passed through.
	PutBack []string
	// Problems went wrong after the command had started.
	Problems []error
}

// newMark returns a value of proc.RunVariable, by which a run's processes are known.
func newMark() string { return strings.ToLower(rand.Text()[:10]) }

func newOutcome(mark string) *Outcome {
	return &Outcome{Started: time.Now(), ID: sessions.IDOfRun(mark)}
}

// StartError is a command that could not be started.
type StartError struct {
	Message string
	Status  int
}

func (e *StartError) Error() string { return e.Message }

// CannotMount is why not even the project could be mounted. The command has not started.
type CannotMount struct{ error }

// Shortfall is what a system keeps a run from enforcing.
type Shortfall struct{ Cause, Unenforced, Remedy string }

func (s *Shortfall) Error() string {
	return s.Cause + ". " + s.Unenforced + "\n" + s.Remedy + ", or add --best-effort to go on without that."
}

// accept returns the shortfall as an error, unless the user has asked to go on.
func (r Request) accept(s *Shortfall) error {
	if !r.BestEffort {
		return s
	}
	r.Warn(s.Cause + ". " + s.Unenforced)
	return nil
}

const withoutNamespace = "Only the project can be guarded: nothing keeps the command from deleting the rest of the home folder, " +
	"reading credentials, changing start-up files, hook settings or the trash, writing elsewhere, or killing your other processes."

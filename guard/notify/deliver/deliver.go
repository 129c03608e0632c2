// Package deliver is the process that package notify starts: it raises a
// desktop notification and runs the user's notify command.
package deliver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash"
)

const (
	desktopLimit  = 15 * time.Second
	commandLimit  = 30 * time.Second
	settingsLimit = 2 * time.Second
	// An agent repeats a held call, and a trash stays past its budget.
	holdQuiet   = time.Minute
	budgetQuiet = 24 * time.Hour
)

// errNoDesktop is the normal state of a server, and so is not logged.
var errNoDesktop = errors.New("there is no desktop")

// Main delivers the notice in the environment. Failures go to notify.log in the data folder.
func Main() error {
	var n notice.Notice
	if err := json.Unmarshal([]byte(os.Getenv(notify.Variable)), &n); err != nil {
		return fmt.Errorf("guardian starts this command itself, with a notice in %s: %w", notify.Variable, err)
	}
	if err := os.Unsetenv(notify.Variable); err != nil {
		return err
	}
	resetUmask()
	e := newEvent(n)
	if !due(e) {
		return nil
	}
	load := sync.OnceValue(func() *config.Settings {
		settings, _ := config.Load("") // Whoever met a bad setting has reported it; the valid ones apply.
		return settings
	})
	shown := make(chan error, 1)
	go func() {
		if wantsDesktop(load) {
			shown <- showOnDesktop(e)
		}
		close(shown)
	}()
	return errors.Join(logFailure("notify command", runCommand(e, load().Notify)), logFailure("desktop notification", <-shown))
}

// wantsDesktop does not wait long for the settings, which may lie in a folder that the hold has locked.
func wantsDesktop(load func() *config.Settings) bool {
	wanted := make(chan bool, 1)
	go func() { wanted <- load().DesktopNotifications }()
	select {
	case answer := <-wanted:
		return answer
	case <-time.After(settingsLimit):
		return true
	}
}

// due reports whether the event is news, and notes that it has been told.
func due(e Event) bool {
	told := records.Folder[struct{}]{Name: "told-holds", Life: holdQuiet}
	if e.Event == overBudgetEvent {
		told = records.Folder[struct{}]{Name: "told-budgets", Life: budgetQuiet}
	}
	name := trash.IDFor(e.Event + e.ID + "\x00" + e.Workspace + "\x00" + e.Path)
	return !errors.Is(told.Stamp(name), os.ErrExist)
}

func runCommand(e Event, words []string) error {
	if len(words) == 0 {
		return nil
	}
	input, err := json.Marshal(e)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), commandLimit)
	defer cancel()
	command := exec.CommandContext(ctx, config.ExpandHome(words[0]), words[1:]...)
	command.Stdin = bytes.NewReader(append(input, '\n'))
	return run(command)
}

// run adds what the program said to its failure.
func run(command *exec.Cmd) error {
	command.WaitDelay = time.Second
	_, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("%s: %w: %.500s", command.Args[0], err, bytes.TrimSpace(failed.Stderr))
	}
	if errors.Is(err, exec.ErrWaitDelay) { // It succeeded, and left something running.
		return nil
	}
	return err
}

// atHome reports whether this process has its account's own home folder. With
// another it is a test or a scratch set-up, whose holds are not for the desktop.
func atHome() bool {
	account, err := user.Current()
	home, homeErr := os.UserHomeDir()
	if err != nil || homeErr != nil {
		return true
	}
	if filepath.Clean(account.HomeDir) == filepath.Clean(home) {
		return true
	}
	own, _ := os.Stat(account.HomeDir)
	given, _ := os.Stat(home)
	return os.SameFile(own, given)
}

func logFailure(step string, failure error) error {
	if failure == nil || errors.Is(failure, errNoDesktop) {
		return nil
	}
	records.LogFault("notify.log", step, failure)
	return failure
}

package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"

	"github.com/spf13/cobra"
)

// Exit statuses for a command that never started, as on the other systems.
const (
	runFailed   = 125
	runNotFound = 127
)

func runGuarded(command *cobra.Command, options runOptions, args []string) error {
	if options.appArmorProfile {
		return errors.New("AppArmor is a part of Linux")
	}
	status := 0
	held, err := runWithCheckpoints(command, options, args, "Windows has no mount", func() error {
		child := exec.Command(args[0], args[1:]...)
		child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
		signal.Notify(make(chan os.Signal, 1), os.Interrupt) // The console gives the command its own.
		if err := child.Start(); err != nil {
			return err
		}
		_ = child.Wait() // The state says all that matters.
		status = child.ProcessState.ExitCode()
		return nil
	})
	switch {
	case err != nil:
		complain(err.Error())
		if errors.Is(err, exec.ErrNotFound) {
			return exitStatus(runNotFound)
		}
		return exitStatus(runFailed)
	case held && status == 0:
		return exitStatus(exitFailure)
	}
	return exitStatus(status)
}

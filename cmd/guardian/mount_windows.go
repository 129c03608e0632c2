package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/workspace"
)

var errNoMounts = errors.New(`there is no mount on Windows; guardian protects it through the agents' hooks instead.
Run 'guardian setup'. The hook then checks each command before it runs, and records what
it changed afterwards, so 'guardian trash', 'log' and 'undo' work.
To guard against programs that no agent starts too, work in WSL 2 and mount there`)

func runMount(*cobra.Command, mountOptions) error { return errNoMounts }

func runUnmount(*cobra.Command, string, bool) error { return errNoMounts }

func unmountAtLogin(*cobra.Command, string, bool) error { return errNoMounts }

func warnOfUnguarded(invocation, workspace.Status) {}

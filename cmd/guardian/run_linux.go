package main

import (
	"log"
	"os"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/fusefs/daemon"
	"github.com/guardian-fs/guardian/fusefs/sandbox"
	"github.com/guardian-fs/guardian/guard/notify"
)

func init() {
	enter := func(_ *cobra.Command, args []string) error { return sandbox.Enter(args[0]) }
	helpers = append(helpers, helper{runEnterName + " DESCRIPTOR", enter}, helper{runDaemonName, serveRun})
}

func serveRun(*cobra.Command, []string) error {
	logger := log.New(daemon.BoundedLog{File: os.Stderr}, "", log.LstdFlags)
	return daemon.RunConfined(daemon.Options{Log: logger, Notify: notify.Later}, echoHelper)
}

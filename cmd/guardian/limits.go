package main

import (
	"github.com/spf13/pflag"

	"github.com/guardian-fs/guardian/guard/config"
)

// limitFlags are the flags that decide when a delete is held, and for whom.
type limitFlags struct {
	flags  *pflag.FlagSet
	values *config.Settings
}

func addLimitFlags(flags *pflag.FlagSet) limitFlags {
	values := config.Defaults()
	flags.Var(config.CountFlag(&values.MaxFiles), "max-files", "hold a delete of more files than this")
	flags.Var(config.SizeFlag(&values.MaxBytes), "max-bytes", "hold a delete of more than this size")
	flags.Var(config.HoldTimeoutFlag(&values.HoldTimeout), "hold-timeout", "roll a held delete back after this long")
	flags.Var(config.ConfirmByFlag(&values.ConfirmBy), "confirm-by", "who may confirm; 'anyone' is for scripts and CI")
	return limitFlags{flags, values}
}

// apply overrides the settings with the flags that were given.
func (l limitFlags) apply(settings *config.Settings) {
	if l.flags.Changed("max-files") {
		settings.MaxFiles = l.values.MaxFiles
	}
	if l.flags.Changed("max-bytes") {
		settings.MaxBytes = l.values.MaxBytes
	}
	if l.flags.Changed("hold-timeout") {
		settings.HoldTimeout = l.values.HoldTimeout
	}
	if l.flags.Changed("confirm-by") {
		settings.ConfirmBy = l.values.ConfirmBy
	}
}

//go:build linux || darwin

package main

import (
	"strconv"
)

// args repeats the flags that were given, without the rounding of a size.
func (l limitFlags) args() (args []string) {
	for _, name := range [...]string{"max-files", "hold-timeout", "confirm-by"} {
		if l.flags.Changed(name) {
			args = append(args, "--"+name+"="+l.flags.Lookup(name).Value.String())
		}
	}
	if l.flags.Changed("max-bytes") {
		args = append(args, "--max-bytes="+strconv.FormatInt(l.values.MaxBytes, 10))
	}
	return args
}

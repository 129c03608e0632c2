package hook

import (
	"errors"

	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/records"
)

const logName = "hook.log"

// LogPath is where the hook records what went wrong, one line each, beginning
// with the time in RFC 3339. Payloads are never logged: they can hold secrets.
func LogPath() string { return records.Path(logName) }

// logFault has nowhere to report its own failure: clients parse standard error.
func logFault(what string, cause error) {
	records.LogFault(logName, what, errors.New(known.MaskCommand(cause.Error())))
}

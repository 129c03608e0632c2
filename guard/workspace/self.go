package workspace

import (
	"os"
	"path/filepath"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Self describes this process as the maker of an operation.
func Self() trash.Info { return InfoOf(OwnCommandLine()) }

// OwnCommandLine returns this process's command as it would be typed.
func OwnCommandLine() string {
	return caller.CommandLine(append([]string{"guardian"}, os.Args[1:]...)...)
}

// InfoOf describes an operation that this process makes on behalf of command.
func InfoOf(command string) trash.Info {
	dir, _ := control.Absolute(".")
	mounts, _ := control.Mounts()
	self := proc.Self()
	info := sessions.Of(self)
	info.Command, info.Dir = known.MaskCommand(command), sourceSide(mounts, dir)
	info.Agent, info.PID, info.Call = self.Agent(), self.PID, trash.NewID()
	return info
}

// sourceSide names a folder of a mount by its source, as the journals do.
func sourceSide(mounts []control.Mount, dir string) string {
	if m, mounted := control.Around(mounts, dir); mounted {
		if relative, inside := subpath.InRoot(dir, m.Point); inside {
			return filepath.Join(m.Source, filepath.FromSlash(relative))
		}
	}
	return dir
}

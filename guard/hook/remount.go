package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A reboot or a crash takes a mount away without a word. The hook is the first to run there afterwards.

const remountLimit = 5 * time.Second

// toldOfLapse has a stamp for each session that has heard of a mount's absence.
var toldOfLapse = records.Folder[struct{}]{Name: "told-lapses", Life: 12 * time.Hour}

// mendMount deals with a lapsed mount of the call's folder, and returns what to tell the agent and the person, or "".
func (c *call) mendMount() string {
	lapsed := control.Lapsed()
	at := slices.IndexFunc(lapsed, func(m control.Remembered) bool { return m.Holds(c.dir) })
	if at < 0 || control.RunOf(os.Getpid()) != "" {
		return ""
	}
	m := lapsed[at]
	stamp := trash.IDFor(c.session + "\x00" + m.Source)
	if toldOfLapse.Has(stamp) {
		return ""
	}
	gone := fmt.Sprintf("The mount at %s is gone, after a restart or a crash", display.Text(m.Point))
	if c.dependsOn(m) {
		err := remount(m)
		if err == nil {
			return "guardian: " + gone + ", and has been mounted again. A shell that was in it must enter the folder anew: `cd \"$PWD\"`."
		}
		gone += ", and cannot be mounted again (" + display.Text(err.Error()) + ")"
	}
	_ = toldOfLapse.Stamp(stamp) // At worst it is said twice.
	n := notice.Notice{Kind: notify.Unmounted, Workspace: m.Source, Reason: gone, Instead: describeStandIn(m)}
	notify.Send(n)
	return "guardian: " + n.Sentence() + " " + n.Instead
}

// dependsOn reports whether the call's folder is of no use without the mount: it is an empty mount point, or a dead one.
// Otherwise the agent works in the source, and would stay beneath a new mount.
func (c *call) dependsOn(m control.Remembered) bool {
	if m.Point != m.Source {
		return subpath.Within(c.dir, m.Point)
	}
	// A name that nobody has looked up cannot be answered from the kernel's cache.
	_, err := os.Lstat(fmt.Sprintf("%s/.guardian-probe-%d", m.Point, os.Getpid()))
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}

func remount(m control.Remembered) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), remountLimit)
	defer cancel()
	mount := exec.CommandContext(ctx, self, m.Args...)
	mount.Dir, mount.Env = "/", append(slices.DeleteFunc(os.Environ(), config.IsVariable), m.Variables...)
	_, err = mount.Output()
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		err = errors.New(strings.TrimPrefix(strings.TrimSpace(string(failed.Stderr)), "guardian: "))
	}
	if !slices.ContainsFunc(control.Lapsed(), func(other control.Remembered) bool { return other.Source == m.Source }) {
		return nil // The hook of a parallel call was first.
	}
	return err
}

func describeStandIn(m control.Remembered) string {
	guard := "Checkpoints guard " + display.Text(m.Source) + " meanwhile: what an agent's commands change can be undone, but only once they have ended."
	if settings, _ := config.Load(""); !settings.Checkpoints {
		guard = "Checkpoints are off, so in " + display.Text(m.Source) + " only the files that a command names are kept."
	}
	again := []string{"guardian", "mount", m.Source}
	if m.Point != m.Source {
		again = append(again, m.Point)
	}
	return fmt.Sprintf("%s `%s` brings the mount back, for an agent that is started afterwards; `%s` ends this reminder.",
		guard, display.Text(caller.CommandLine(again...)), display.Text(caller.CommandLine("guardian", "unmount", m.Point)))
}

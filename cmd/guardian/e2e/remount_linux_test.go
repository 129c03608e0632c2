package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/hook"
)

// crashMount kills the only mount's daemon. A reboot also takes away the dead mount and the registry.
func crashMount(r *rig.Rig, point string, reboots bool) {
	var status struct{ Mounts []struct{ PID int } }
	r.Guardian("status", "--json").OK().JSON(&status)
	if err := syscall.Kill(status.Mounts[0].PID, syscall.SIGKILL); err != nil {
		r.T.Fatal(err)
	}
	r.Eventually("the daemon is dead", func() bool { return strings.Contains(r.Guardian("status").Stdout, "has died") })
	if !reboots {
		return
	}
	r.Run("fusermount3", "-uz", point).OK()
	entries, _ := filepath.Glob(filepath.Join(config.RuntimePathOf(r.Home), "*"))
	for _, entry := range entries {
		_ = os.RemoveAll(entry)
	}
}

func TestHookMountsAgainWhatTheAgentDependsOn(t *testing.T) {
	for name, c := range map[string]struct {
		point   string
		reboots bool
	}{"crash in place": {"work", false}, "crash beside": {"guarded", false}, "reboot beside": {"guarded", true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			source, point := r.Dir("work"), r.Path(c.point)
			r.Write(source, map[string]string{"data/a": "a"})
			r.Env("GUARDIAN_PROTECTED_PATHS="+source+"/data").Mount(source, point, "--max-files", "7")
			crashMount(r, point, c.reboots)

			call := r.Env("GUARDIAN_CONFIRM_BY=anyone").AsAgent().Stdin(hook.Sample(hook.Claude, point, "ls"))
			call.Guardian("hook").OK().Says("systemMessage", "mounted again")
			call.Guardian("hook").OK().Omits("mount")
			r.Guardian("status").OK().Says("past 7 files", "confirm-by person")
			r.In(point).Sh("rm data/a").Fails("Permission denied")

			r.Guardian("unmount", point).OK()
			call.Guardian("hook").OK().Omits("mount")
		})
	}
}

func TestHookSaysWhatGuardsAFolderAfterAReboot(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.Mount(source, "")
	crashMount(r, source, true)
	r.In(source).Guardian("status").OK().Says("has ended, by a restart")

	call := r.In(source).AsAgent().Stdin(hook.Sample(hook.Claude, source, "ls"))
	call.Guardian("hook").OK().Says("systemMessage", "Checkpoints guard", "guardian mount "+source).Omits(`"deny"`)
	call.Guardian("hook").OK().Omits("mount")
	r.Guardian("unmount", source).OK()
	r.In(source).Guardian("status").OK().Omits("has ended")
}

package e2e

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/proc"
)

// withMountHelper puts a script in the place of fusermount3. It has the real one in $real.
func withMountHelper(r *rig.Rig, script string) *rig.Rig {
	rig.NeedFUSE(r.T)
	real, _ := exec.LookPath("fusermount3")
	if err := os.WriteFile(r.Dir("helper")+"/fusermount3", []byte("#!/bin/sh\nreal="+real+"\n"+script+"\n"), 0o755); err != nil {
		r.T.Fatal(err)
	}
	return r.Env("PATH=" + r.Path("helper") + ":" + r.Sh(`printf %s "$PATH"`).Stdout)
}

func TestAStalledMountIsNotLiveAndGivesUp(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	stalling := withMountHelper(p.Rig, `sleep 600 & echo $! > ~/pid.new; mv ~/pid.new ~/pid; wait`)
	mount := stalling.In(p.Home).Start("guardian", "mount", p.dir, p.Path("guarded"))
	p.Eventually("the helper", func() bool { _, err := os.Stat(p.Path("pid")); return err == nil })
	pid, _ := strconv.Atoi(strings.TrimSpace(p.Read(p.Path("pid"))))
	helper, err := proc.Lookup(pid)
	mustSucceed(t, err)

	var status struct{ Mounts []struct{ Live bool } }
	if p.Guardian("status", "--json").OK().JSON(&status); len(status.Mounts) > 0 {
		t.Errorf("a mount that does not serve is listed: %+v", status)
	}
	p.use("Bash", hookCommand("rm notes.md"), "rm notes.md")
	p.Guardian("trash", "restore", "notes.md").OK()

	mount.Wait().Fails("did not mount it within", "checkpoints")
	p.Eventually("the helper to be ended", func() bool { return !helper.Alive() })
	p.Mount(p.dir, p.Path("guarded"))
}

const helperDenial = `{ echo "fusermount3: mount failed: Permission denied" >&2; exit 1; }`

func TestMountDoesWithoutARefusedFlag(t *testing.T) {
	t.Parallel()
	r := withMountHelper(rig.New(t), `case "$*" in *noatime*) `+helperDenial+`;; esac; exec "$real" "$@"`)
	r.Write(r.Dir("work"), map[string]string{"a": "kept"})
	m := r.Mount(r.Path("work"), r.Path("guarded"))
	r.In(m.Point).Sh("rm a && guardian undo && cat a").OK().Says("kept")
}

func TestMountNamesTheRemedyForAConfinedHelper(t *testing.T) {
	t.Parallel()
	r := withMountHelper(rig.New(t), helperDenial)
	r.Guardian("mount", r.Dir("work"), "guarded").
		Fails("/etc/apparmor.d/local/fusermount3", `-> "`+r.Path("guarded")+`/",`, "--security-opt apparmor:unconfined", "checkpoints").
		Omits("a folder of your own")
	r.Guardian("doctor").Says("warning", "/etc/apparmor.d/local/fusermount3")
}

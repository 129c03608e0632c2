package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// loginSystemctl stands in for the user's manager: it records its calls, and
// starts a unit's command with the unit's environment alone.
const loginSystemctl = `#!/bin/bash
echo "$*" >>"$HOME/calls"
[ "$2" != "$FAILING" ] || { echo "Failed to connect to bus" >&2; exit 1; }
if [ "$2" = start ]; then
  unit="$HOME/.config/systemd/user/$3"
  eval "env -i NOTIFY_SOCKET=$HOME/ready $(sed -n 's/^Environment=//p' "$unit" | tr '\n' ' ') \
    setsid -f $(sed -n 's/^ExecStart=//p' "$unit")" >"$HOME/journal" 2>&1
fi
`

func newLoginRig(t *testing.T) (r *rig.Rig, source string) {
	rig.NeedFUSE(t)
	r = rig.New(t)
	if err := os.WriteFile(filepath.Join(r.Dir("bin"), "systemctl"), []byte(loginSystemctl), 0o755); err != nil {
		t.Fatal(err)
	}
	return r.Env("PATH=" + r.Path("bin") + ":" + filepath.Dir(rig.Binary(t)) + ":/usr/bin:/bin"), r.Dir("my work")
}

func loginUnits(r *rig.Rig) []string {
	units, _ := filepath.Glob(r.Path(".config/systemd/user/*.service"))
	return units
}

func TestLoginServiceMountsWithTheSameSettingsAndIsRemoved(t *testing.T) {
	t.Parallel()
	r, _ := newLoginRig(t)
	point := r.Path("guarded")
	ready, err := net.ListenPacket("unixgram", r.Path("ready"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ready.Close(); r.Guardian("unmount", "--force", point) })

	r.Env("GUARDIAN_MAX_BYTES=5MB").Guardian("mount", "my work", "guarded", "--at-login", "--max-files", "7").OK().Says("Guarding", "at each login", "journalctl")
	message := make([]byte, 64)
	_ = ready.SetDeadline(time.Now().Add(time.Minute))
	if n, _, err := ready.ReadFrom(message); err != nil || string(message[:n]) != "READY=1" {
		t.Fatalf("systemd was told %q (%v)", message[:n], err)
	}
	r.Guardian("status").OK().Says("7 files or 5.0 MB")
	if units := loginUnits(r); len(units) != 1 || !strings.Contains(r.Read(r.Path("calls")), "--user enable "+units[0]) {
		t.Fatalf("units %q after these calls:\n%s", units, r.Read(r.Path("calls")))
	}

	r.Guardian("unmount", point).OK().Says("next login")
	r.Guardian("status").OK().Says("no, though it is set to mount at login")
	r.Guardian("unmount", "--at-login", r.Dir("other")).Fails("not mounted at login", "~/guarded")
	r.Guardian("unmount", "--at-login", point).OK().Says("~/my work is no longer")
	if units := loginUnits(r); len(units) > 0 || !strings.Contains(r.Read(r.Path("calls")), "--user disable guardian-my_work-") {
		t.Fatalf("units %q after these calls:\n%s", units, r.Read(r.Path("calls")))
	}
	r.Guardian("unmount", "--at-login").Fails("nothing is mounted at login")
}

func TestLoginServiceLeavesARunningMountAlone(t *testing.T) {
	t.Parallel()
	r, source := newLoginRig(t)
	r.Mount(source, "")
	r.Guardian("mount", source, "--at-login").OK().Says("mounted already")
	if calls := r.Read(r.Path("calls")); strings.Contains(calls, "start") || len(loginUnits(r)) != 1 {
		t.Fatalf("units %q after these calls:\n%s", loginUnits(r), calls)
	}
	r.Guardian("unmount", "--at-login").OK().Says("no longer", "Unmounted")
	if rig.Mounted(source) {
		t.Error("it is still mounted")
	}
}

func TestLoginServiceThatFailsLeavesNothing(t *testing.T) {
	rig.NeedLinux(t, "the source as its point")
	t.Parallel()
	r, source := newLoginRig(t)
	r.Env("FAILING=daemon-reload").Guardian("mount", source, "--at-login").Fails("systemd user session", "Failed to connect")
	r.Env("FAILING=start").Guardian("mount", source, "--at-login").Fails("did not start", "journalctl")
	r.Guardian("mount", r.Path("missing"), "--at-login").Fails("does not exist")
	if units := loginUnits(r); len(units) > 0 {
		t.Errorf("left %q", units)
	}
}

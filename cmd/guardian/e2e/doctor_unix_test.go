//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/doctor"
	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestDoctorPassesAHealthyInstallation(t *testing.T) {
	t.Parallel()
	rig.NeedFUSE(t)
	p := newDoctorProject(t)
	agents := []string{"claude", "gemini", "copilot", "vscode", "cursor", "windsurf", "cline", "opencode",
		"antigravity", "devin", "qwen", "pi", "kilo", "amp", "droid"}
	p.Guardian(append([]string{"setup"}, agents...)...).OK()
	p.Configure("max_files = 7\n")
	p.Rig = p.In(p.Mount(p.dir, p.Path("guarded")).Point)
	result := p.withoutAgents().Env("GUARDIAN_MAX_BYTES=5MB").Guardian("doctor").OK().
		Says("a deleted file came back", "an overwrite was undone", "config.toml:1", "GUARDIAN_MAX_BYTES", "is guarded at", "0 warned, 0 failed")
	if n := strings.Count(result.Stdout, "denies a blocked command"); n < len(agents)-1 { // Copilot CLI shows only once it has run.
		t.Errorf("%d hooks were called: %v", n, result)
	}
	if left, _ := os.ReadDir(p.Path("../tmp")); len(left) > 0 || len(p.trash()) > 0 {
		t.Errorf("doctor left %v and kept %v", left, p.trash())
	}
}

func TestDoctorFindsAMissingOrDeadMount(t *testing.T) {
	t.Parallel()
	p := newDoctorProject(t)
	p.Mount(p.Dir("other"), p.Path("guarded")).Kill()
	p.doctorFinds(doctor.Failure, "mounts", "has died")
}

func TestDoctorAbbreviatesTheHomeFoldersStore(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write(r.Home, map[string]string{"notes.md": "x"})
	r.In(r.Home).Guardian("rm", "notes.md").OK()
	r.Guardian("doctor").Says(" ~: ")
}

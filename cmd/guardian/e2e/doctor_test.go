package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/doctor"
	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// newDoctorProject leaves the tester's own agents off PATH.
func newDoctorProject(t *testing.T) hookProject {
	p := newHookProject(t)
	if runtime.GOOS != "windows" {
		p.Sh(`mkdir ~/bin && for tool in sh rm fusermount3 fusermount umount; do path=$(command -v $tool) && ln -s "$path" ~/bin; done; true`).OK()
	}
	return p
}

func (p hookProject) withoutAgents() *rig.Rig {
	folders := []string{filepath.Dir(rig.Binary(p.T)), p.Path("bin")}
	if runtime.GOOS == "windows" {
		for _, tool := range []string{"cmd", "powershell", "git"} {
			if path, err := exec.LookPath(tool); err == nil {
				folders = append(folders, filepath.Dir(path))
			}
		}
	}
	return p.Env("PATH=" + strings.Join(folders, string(os.PathListSeparator)))
}

// installAt copies guardian into a folder of the home folder.
func (p hookProject) installAt(folder string) (program string) {
	program = filepath.Join(p.Dir(folder), filepath.Base(rig.Binary(p.T)))
	if err := rig.CopyProgram(rig.Binary(p.T), program); err != nil {
		p.T.Fatal(err)
	}
	return program
}

func (p hookProject) doctorFinds(status doctor.Status, topic, text string) {
	p.T.Helper()
	var report doctor.Report
	result := p.withoutAgents().Guardian("doctor", "--json").JSON(&report)
	found := slices.ContainsFunc(report.Checks, func(c doctor.Check) bool {
		return c.Status == status && c.Topic == topic && strings.Contains(c.Detail, text) && (c.Fix != "" || status == doctor.OK)
	})
	if !found || status == doctor.Failure && result.Status != 1 {
		p.T.Errorf("want a %s of %s with %q: %v", status, topic, text, result)
	}
}

func TestDoctorFindsAgentsThatAreNotGuarded(t *testing.T) {
	t.Parallel()
	p := newDoctorProject(t)
	p.Dir(".claude")
	settings := "~/.claude/settings.json"
	if runtime.GOOS == "windows" {
		settings = p.Path(".claude/settings.json")
	}
	p.doctorFinds(doctor.Failure, "claude", "no hook in "+settings)

	old := p.installAt("old")
	p.Run(old, "setup", "claude").OK()
	mustSucceed(t, os.Remove(old))
	p.doctorFinds(doctor.Failure, "claude", "does not deny")

	p.Guardian("setup", "claude").OK()
	p.Write(p.dir, map[string]string{".claude/settings.local.json": `{"disableAllHooks": true}`})
	p.doctorFinds(doctor.Failure, "claude", "disableAllHooks")

	p.passes(p.send("not a payload"))
	p.doctorFinds(doctor.Warning, "hook log", "unreadable")
}

func TestDoctorFindsBadSettingsAndStores(t *testing.T) {
	t.Parallel()
	p := newDoctorProject(t)
	p.doctorFinds(doctor.OK, "checkpoints", "undone")
	p.Configure("checkpoints = false\n")
	p.doctorFinds(doctor.Warning, "project", "turned off")
	p.Configure("max_filez = 1\n")
	p.doctorFinds(doctor.Failure, "settings", "max_filez")

	p.Configure("trash_budget = 1\ntrash_dir = '~/kept'\n")
	p.Guardian("rm", "notes.md").OK()
	p.doctorFinds(doctor.Warning, "trash", "past the budget")
	journals, _ := filepath.Glob(p.Path("kept/*/ops/*/journal"))
	for _, journal := range journals {
		text := p.Read(journal)
		mustSucceed(t, os.WriteFile(journal, []byte(text[:20]+"XXXXXXXX"+text[28:]), 0o600))
	}
	p.doctorFinds(doctor.Failure, "trash", "journal")
}

// Doctor starts each hook through the shells that its agent uses, and Windsurf takes only status 2 for a denial.
func TestHooksDenyThroughTheirShellsFromAnOddFolder(t *testing.T) {
	t.Parallel()
	p := newDoctorProject(t)
	if runtime.GOOS == "windows" && p.Run("powershell", "-NoProfile", "-Command", "exit 7").Status != 7 {
		rig.Missing(t, "there is no PowerShell, as under Wine")
	}
	program, agents := p.installAt("Zoë O'Neil (x86) & co"), []string{"claude", "cursor", "windsurf", "gemini", "cline"}
	p.Run(program, append([]string{"setup"}, agents...)...).OK()
	var report doctor.Report
	result := p.withoutAgents().Timeout(5*time.Minute).Run(program, "doctor", "--json").JSON(&report)
	for _, agent := range agents {
		if !slices.ContainsFunc(report.Checks, func(c doctor.Check) bool { return c.Topic == agent && c.Status == doctor.OK }) {
			t.Errorf("%s is not guarded: %v", agent, result)
		}
	}
}

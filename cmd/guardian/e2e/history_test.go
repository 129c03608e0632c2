//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

type historyEntry struct {
	ID, Path, Command string
	Base64            []byte `json:"path_base64"`
}

func historyList(r *rig.Rig, args ...string) (entries []historyEntry) {
	r.T.Helper()
	r.Guardian(append(args, "--json")...).OK().JSON(&entries)
	return entries
}

func historyHeld(r *rig.Rig) []historyEntry {
	r.T.Helper()
	var status struct{ Held []historyEntry }
	r.Guardian("status", "--json").OK().JSON(&status)
	return status.Held
}

// historyMount mounts a folder with these files, and returns a rig that works in the mount.
func historyMount(t *testing.T, inPlace bool, files map[string]string, flags ...string) (*rig.Rig, *rig.Mount) {
	t.Helper()
	r := rig.New(t)
	source, point := r.Dir("work"), r.Path("guarded")
	if inPlace {
		point = ""
	}
	r.Write(source, files)
	m := r.Mount(source, point, flags...)
	return r.In(m.Point), m
}

func TestHistoryThroughTheDaemon(t *testing.T) {
	for name, inPlace := range map[string]bool{"beside": false, "in place": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, m := historyMount(t, inPlace, map[string]string{"notes.md": "notes\n", "main.go": "old\n", "src/a": "a", "src/empty/": ""})
			before := rig.Snapshot(t, m.Point)

			r.Sh("rm notes.md; ! stat notes.md").OK() // The kernel now remembers that it is missing.
			r.Guardian("trash", "restore", "notes.md").OK()
			before.Equal(t, rig.Snapshot(t, m.Point))

			r.Sh("cat main.go; echo new > main.go; mv src lib; touch made").OK()
			r.Guardian("diff").OK().Says("-old\n+new\n", "src/ -> lib/", "created")
			r.Guardian("trash", "show", "main.go").OK().Says("old\n")
			r.In(r.Home).Guardian("-C", m.Source, "undo").OK()
			before.Equal(t, rig.Snapshot(t, m.Point))

			r.Guardian("rm", "src").OK()
			r.Sh("stat src/a").Fails()
			m.Unmount()
			r.In(m.Source).Guardian("undo").OK()
			before.Equal(t, rig.Snapshot(t, m.Source))
		})
	}
}

func TestHistoryUndoInAScriptTakesOneCommand(t *testing.T) {
	t.Parallel()
	r, _ := historyMount(t, false, map[string]string{"a": "", "b": "", "c": ""})
	r.Sh("rm a; rm b; rm c; guardian undo && test ! -e b -a -e c && guardian undo && test ! -e a -a -e b").OK()
}

func TestHistorySurvivesADeadDaemon(t *testing.T) {
	t.Parallel()
	r, m := historyMount(t, false, map[string]string{"a": "kept"})
	r.Sh("rm a").OK()
	m.Kill()
	r = r.In(r.Home)
	r.Guardian("status").OK().Says("Stale", "guardian mount")
	r.Guardian("-C", m.Point, "trash", "restore", "a").OK()
	if got := r.Read(m.Source, "a"); got != "kept" {
		t.Errorf("got %q", got)
	}
}

func TestHistoryStatusAnswersInALockedFolder(t *testing.T) {
	t.Parallel()
	r, m := historyMount(t, true, rig.Numbered("f%d", 5), "--max-files", "2", "--hold-timeout", "20s")
	// The shell enters the folder first, and asks once the delete has locked it.
	r.Sh(`rm f* & until guardian status | grep -q ^HELD; do sleep 0.05; done
		guardian -C "$1" status && guardian deny "$(guardian status --json | grep -m1 '"id"' | cut -d'"' -f4)"; wait`,
		m.Point).OK().Says("s left.", "Denied")
	if entries, _ := os.ReadDir(m.Point); len(entries) != 5 {
		t.Errorf("%d files are left", len(entries))
	}
}

func TestHistoryShowsNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "hunter2hunter2"
	r, _ := historyMount(t, false, map[string]string{".env": "KEY=" + secret + "\n"})
	r.AsPerson().Guardian("allow", ".env").OK()
	r.Guardian("status").OK().Says("Unprotected for now", ".env, until")
	r.Sh("echo KEY=other" + secret + " | tee .env >/dev/null").OK()
	for _, args := range [][]string{{"diff"}, {"diff", "--json"}, {"trash", "show", ".env"}, {"trash", "show", ".env", "--json"}} {
		r.Guardian(args...).OK().Says("secret").Omits("KEY="+secret, "+KEY")
	}
	r.AsAgent().Guardian("trash", "restore", ".env", "--to", "plain.txt").Fails("person")
	r.AsAgent().Guardian("trash", "restore", ".env", "--to", r.Path("outside.txt")).Fails("person")
	r.AsPerson().Guardian("trash", "restore", ".env", "--to", "plain.txt").OK()
}

func TestAFolderIsRestoredElsewhereUnlessItHoldsASecret(t *testing.T) {
	t.Parallel()
	const certificate = "-----BEGIN CERTIFICATE-----\n"
	r, _ := historyMount(t, false, map[string]string{"public/a.pem": certificate, "public/b.pem": certificate, "api/a.pem": certificate, "api/.env.swp": "hunter2hunter2"})
	r.Sh("rm -r public api").OK()
	r.AsAgent().Guardian("trash", "restore", "public", "--to", "certificates").OK()
	r.AsAgent().Guardian("trash", "restore", "api", "--to", "copy").Fails("person", "api/.env.swp")
}

func TestHistoryShowsNoEditorsCopyOfASecret(t *testing.T) {
	t.Parallel()
	const secret = "hunter2hunter2"
	copies := map[string]string{".env.swp": secret, ".env~": secret, "api/.prod.env.swo": secret, "api/..env.swp": secret, ".notes.swp": "a draft"}
	r, _ := historyMount(t, false, copies)
	r.Sh("rm -r api .env.swp .env~ .notes.swp").OK()
	r.Guardian("diff").OK().Says("a draft").Omits(secret)
	for name := range copies {
		r.Guardian("trash", "show", name).OK().Omits(secret)
	}
}

func TestHistoryNamesStayText(t *testing.T) {
	t.Parallel()
	const name = "caf\xe9 \x1b[2J\n.txt"
	r, m := historyMount(t, false, map[string]string{name: "body \x1b]0;title\x07\n"})
	r.Run("rm", name).OK()
	person := r.AsPerson().Env("TERM=xterm")
	for _, args := range [][]string{{"trash", "list"}, {"trash", "show", name}, {"log"}, {"diff"}, {"status"}, {"undo", "--dry-run"}} {
		person.Guardian(args...).OK().Says(`caf\xe9 \x1b[2J\n.txt`, "\x1b[0m").Omits("\x1b[2J", "\x1b]0", "\xe9")
		person.Env("NO_COLOR=1").Guardian(args...).OK().Omits("\x1b")
	}
	if items := historyList(r, "trash", "list"); len(items) != 1 || string(items[0].Base64) != name {
		t.Errorf("listed as %+v", items)
	}
	r.Guardian("trash", "restore", name).OK()
	r.Read(m.Point, name)
}

func TestHistoryPurgeNeedsAPerson(t *testing.T) {
	for name, mounted := range map[string]bool{"mounted": true, "unmounted": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, m := historyMount(t, false, map[string]string{"a": "a"})
			r.Sh("rm a").OK()
			if !mounted {
				m.Unmount()
				r = r.In(m.Source)
			}
			purge := []string{"trash", "purge", "--older-than", "0"}
			for _, caller := range []*rig.Rig{r, r.AsPerson().AsAgent(), r.Env("GUARDIAN_CONFIRM_BY=anyone")} {
				caller.Guardian(append(purge, "--yes")...).Fails("person")
			}
			r.AsPerson().Stdin("\n").Guardian(purge...).Fails("nothing was purged")
			if len(historyList(r, "trash", "list")) != 1 {
				t.Fatal("the item has gone")
			}
			r.AsPerson().Stdin("y\n").Guardian(purge...).OK().Says("Purged 1 precious file")
			if items := historyList(r, "trash", "list"); len(items) != 0 {
				t.Errorf("left: %v", items)
			}
		})
	}
}

func TestHistoryBulkRmByAnAgentIsHeld(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	project := r.Dir("project")
	r.Write(project, rig.Numbered("many/%d", 101))
	r.Write(project, rig.Numbered("hundred/%d", 100))
	agent := r.In(project).AsAgent()
	agent.Guardian("rm", "hundred").OK()

	refusal := agent.Guardian("rm", "many").Fails("101 files").Output()
	r.Read(project, "many", "1")
	id := regexp.MustCompile(`guardian confirm (\w+)`).FindStringSubmatch(refusal)[1]
	agent.Guardian("confirm", id).Fails()
	r.AsPerson().Guardian("confirm", id).OK()
	agent.Guardian("rm", "many").OK()

	r.In(project).Guardian("undo").OK()
	agent.Guardian("rm", "many").Fails("guardian confirm")
	r.In(project).AsPerson().Guardian("rm", "many").OK()
}

func TestHistoryUpkeepWithoutAMount(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Configure("trash_budget = \"1kB\"\n")
	project, big := r.Dir("project"), strings.Repeat("x", 200_000) // A little more never makes upkeep due.
	r.Write(project, map[string]string{"package.json": "{}", "node_modules/big": big + "y", "precious": big})
	r = r.In(project)
	r.Guardian("rm", "precious", filepath.Join(project, "node_modules")).OK()
	r.Eventually("only what is precious to stay", func() bool {
		items := historyList(r, "trash", "list", "--all")
		return len(items) == 1 && items[0].Path == "precious"
	})
	r.Guardian("status").OK().Says("past its 1.0 kB", "guardian rm precious")
}

func TestHistoryUpkeepInTheDaemon(t *testing.T) {
	t.Parallel()
	r, big := rig.New(t), strings.Repeat("x", 5000)
	r.Configure("trash_budget = \"1kB\"\n")
	r.Write(r.Dir("work"), map[string]string{"package.json": "{}", "node_modules/big": big + "y", "precious": big})
	r = r.In(r.Mount(r.Path("work"), "").Point)
	r.Sh("rm -r precious node_modules").OK()
	r.Eventually("the disposable file expires", func() bool {
		time.Sleep(time.Second)
		return !strings.Contains(r.Guardian("trash", "list", "--all").OK().Stdout, "node_modules/")
	})
	r.Guardian("trash", "restore", "precious").OK()
}

func TestHistoryRmRespectsAReadOnlyFolder(t *testing.T) {
	t.Parallel()
	r, dir := mcpProject(t, map[string]string{"closed/a": "a"})
	// Whatever rm may do here, as root or as a user, guardian rm may.
	r.Sh("cp -r closed copy; chmod 555 closed copy").OK()
	plain, guarded := r.Run("rm", "copy/a").Status, r.Guardian("rm", "closed/a").Status
	r.Sh("chmod 755 closed copy").OK()
	if _, err := os.Stat(filepath.Join(dir, "closed/a")); plain != guarded || (err == nil) != (plain != 0) {
		t.Errorf("rm gave %d and guardian rm %d; the file: %v", plain, guarded, err)
	}
}

func TestHistoryUndoFindsADeleteAboveTheMount(t *testing.T) {
	t.Parallel()
	r, _ := historyMount(t, false, map[string]string{"a": "a"})
	r.Write(r.Home, map[string]string{"above": "kept"})
	r.Sh("rm a").OK()
	r.Guardian("rm", "../above").OK()
	r.Guardian("undo").OK().Says("guardian rm ../above")
	r.Read(r.Home, "above")
}

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/clients"
	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// GUARDIAN_TEST_KILLS sets the number of trials, and GUARDIAN_TEST_SEED the first seed.
func TestKillingTheHookLosesNothing(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Configure("max_files = 1000\n")
	p.Write(p.dir, rig.Numbered("drafts/%d.md", 60))
	started := time.Now()
	p.passes(p.call("touch drafts/*"))
	usual := time.Since(started) / 2 // what one hook takes on this machine

	first := trashtest.Size(t, "GUARDIAN_TEST_SEED", 1)
	for seed := first; seed < first+trashtest.Size(t, "GUARDIAN_TEST_KILLS", 6); seed++ {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		kill := func(payload string) {
			hook := p.Stdin(payload).Start(rig.Binary(t), "hook")
			time.Sleep(time.Duration(random.Int64N(int64(usual))))
			hook.Signal(syscall.SIGKILL)
			hook.Wait()
		}
		// The hook before the call has a person's edits to record, and the one after it the command's.
		p.Sh(`for f in drafts/$1?.md; do echo $2 >> $f; done`, fmt.Sprint(1+random.IntN(5)), fmt.Sprint(seed)).OK()
		line := fmt.Sprintf("rm drafts/%d?.md; sed -i s/$/%d/ drafts/*; mv drafts/1.md drafts/2.md", 1+random.IntN(5), seed)
		c := p.shell("s", fmt.Sprint(seed), line)
		kill(c.payload("PreToolUse"))
		before := rig.Snapshot(t, p.dir)
		c.begin().run()
		kill(c.payload("PostToolUse"))
		p.Guardian("undo").OK().Says(line)
		before.Equal(t, rig.Snapshot(t, p.dir))
		p.event("s", "Stop")
	}
	p.Guardian("doctor").Omits("damaged")
}

func TestCheckpointsOnAFullDisk(t *testing.T) {
	t.Parallel()
	disk := trashtest.Disk(t, 32<<20, "mkfs.ext4", "-q", "-m0")
	r := rig.New(t).Env("XDG_DATA_HOME=" + filepath.Join(disk, "data"))
	dir := filepath.Join(disk, "project")
	r.Write(dir, rig.Numbered("drafts/%d.md", 20))
	p := hookProject{r.In(dir), dir}
	original := rig.Snapshot(t, dir)
	c := p.shell("s", "1", "rm drafts/1?.md; truncate -s0 drafts/*").begin().run()
	trashtest.Fill(t, disk)
	c.end()
	p.send(p.shell("s", "2", "make").payload("PreToolUse")).OK()
	p.event("s", "Stop")
	if err := os.Remove(filepath.Join(disk, "filler")); err != nil {
		t.Fatal(err)
	}
	p.Guardian("undo").OK()
	original.Equal(t, rig.Snapshot(t, dir))
}

func TestClientsHaveAFormatterAndACleanUndone(t *testing.T) {
	rig.Need(t, "make", "gofmt")
	forEachClient(t, func(t *testing.T, s *clients.Sandbox, c clients.Client) {
		s.Write("Makefile", "GONE = $(shell echo sdrocer | rev)\nclean:\n\trm -r $(GONE)\n")
		s.Write(".gitignore", "records\n")
		s.Write("records/only.db", "rows\n")
		s.Write("deep/a.go", "package a\nfunc  A( ) {}\n")
		original := rig.Snapshot(t, s.Project, ".git")
		formatter := strings.TrimSpace(s.Must("sh", "-c", `PATH=$0 command -v gofmt`, os.Getenv("PATH")))
		session := s.Run(c, c.Shell(formatter+" -w ."), c.Shell("make clean"))
		if s.Read("records/only.db") != "" || s.Read("deep/a.go") != "package a\n\nfunc A() {}\n" {
			t.Fatalf("the commands did not run:\n%s", session.Output)
		}
		for _, command := range []string{"make clean", "gofmt -w"} {
			if output := s.Must(s.Guardian, "undo"); !strings.Contains(output, command) {
				t.Errorf("want an undo of %s:\n%s", command, output)
			}
		}
		original.Equal(t, rig.Snapshot(t, s.Project, ".git"))
	})
}

func TestCheckpointsUnderWine(t *testing.T) {
	w := newWine(t)
	w.Write("notes.md", "draft\r\n")
	w.Write("src/deep/é.go", "package deep\r\n")
	w.Write("clean.cmd", "@echo off\r\nrd /s /q src\r\necho formatted> notes.md\r\n")
	original := rig.Snapshot(t, w.Project).Timeless()
	call := func(line, told string) {
		hook := w.Command("wine", wineProgram, "hook")
		hook.Stdin = strings.NewReader(hookPayload("PreToolUse", wineProject, "PowerShell", hookCommand(line)))
		if output, err := hook.Output(); err != nil || strings.Contains(string(output), "permissionDecision") {
			t.Fatalf("%s: %v: %s", line, err, output)
		}
		w.Must("wine", "cmd", "/c", "clean.cmd")
		w.says(told, hookPayload("PostToolUse", wineProject, "PowerShell", hookCommand(line)), "hook")
	}
	for _, line := range []string{"make clean", `Remove-Item -Recurse src`} {
		call(line, "")
		w.holds("src/deep/é.go", "")
		w.says(line, "", "undo")
		original.Equal(t, rig.Snapshot(t, w.Project).Timeless())
	}
	w.says("by checkpoints", "", "status")

	w.says("--best-effort", "", "run", "--", "cmd", "/c", "clean.cmd")
	w.says("guardian undo", "", "run", "--best-effort", "--", "cmd", "/c", "clean.cmd")
	w.guardian("undo")
	original.Equal(t, rig.Snapshot(t, w.Project).Timeless())

	w.Write("src/.env", "TOKEN=hunter2hunter2\r\n")
	call("make clean", "put back")
	w.holds("src/.env", "TOKEN=hunter2hunter2\r\n")
}

func TestRunTakesCheckpointsWithoutFUSE(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	original := rig.Snapshot(t, p.dir)
	p.withoutFUSE("guardian run -- true").Fails("/dev/fuse", "--best-effort")
	result := p.withoutFUSE(`guardian run --best-effort -- sh -c 'rm -r src; exit 7'; echo status $?; guardian undo`)
	result.OK().Says("checkpoints", "status 7", "restore")
	p.withoutFUSE("guardian run --best-effort -- git clean -fdq").Fails(".env", "put back")
	original.Equal(t, rig.Snapshot(t, p.dir))
}

func TestRunWithCheckpointsPassesOnDescriptors(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	for i := range 500 { // A tree of this size gets a watcher, which starts before the command.
		p.Write(p.dir, map[string]string{fmt.Sprint("many/", i): ""})
	}
	p.withoutFUSE(`echo passed on >../given && guardian run -q --best-effort -- sh -c 'cat <&9' 9<../given`).OK().Says("passed on")
}

func (p hookProject) withoutFUSE(script string) *rig.Result {
	if p.Run("unshare", "--map-root-user", "--mount", "true").Status != 0 {
		rig.Missing(p.T, "user namespaces")
	}
	return p.Run("unshare", "--map-root-user", "--mount", "sh", "-c",
		`mkdir -p ../dev && touch ../dev/null && mount --bind /dev/null ../dev/null && mount --rbind ../dev /dev && `+script)
}

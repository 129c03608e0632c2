//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func (c toolCall) run() toolCall {
	c.T.Helper()
	c.In(c.dir).Sh(c.input["command"].(string)).OK()
	return c
}

// call plays a whole call of a command, and returns what the agent is told afterwards.
func (p hookProject) call(line string) *rig.Result {
	p.T.Helper()
	return p.shell("s", line, line).begin().run().end()
}

func (p hookProject) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(p.dir, name))
	return err == nil
}

// awkwardTree has what other tools' checkpoints lose.
const awkwardTree = `printf '.env\ndata/\n' > .gitignore; echo '*.txt text' > .gitattributes; mkdir -p data empty nested
	printf 'a\r\nb\r\n' > crlf.txt; echo private > data/rows; chmod 600 data/rows; ln notes.md data/same; ln -s notes.md link
	touch -t 200101010000 notes.md; echo unsaved >> src/a.go; git branch topic; cd nested; git init -q; echo inner > file`

func TestCheckpointsUndoWhatNoCommandLineShows(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"a script's deletes":     `printf 'rm -r data empty nested link\n' > ../clean; sh "$(echo ../cl)ean"`,
		"names from a pipe":      "grep -rl a src crlf.txt | xargs perl -pi -e s/a/b/",
		"same size and time":     "cp -p notes.md ../was; printf DRAFT 1<> notes.md; touch -r ../was notes.md",
		"a recursive delete":     "rm -rf src data",
		"discarded changes":      "git reset -q --hard && git clean -fdq -e .gitignore",
		"a branch":               "git branch -qD topic",
		"a nested repository":    "cd nested && git add . && git commit -qm one && git rm -q file",
		"modes":                  "chmod -R a+rx data",
		"into a cache":           "mkdir node_modules && mv data node_modules/ && rm -rf node_modules",
		"many files to one name": `for f in crlf.txt src/a.go data/rows; do mv "$f" "$(echo one | rev)"; done`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newHookProject(t)
			p.Sh(awkwardTree).OK()
			original := rig.Snapshot(t, p.dir, "nested/.git/objects")
			p.passes(p.call(line))
			p.Guardian("undo").OK()
			original.Equal(t, rig.Snapshot(t, p.dir, "nested/.git/objects"))
			p.Guardian("undo").Fails("nothing to undo").Omits("between")
		})
	}
}

func TestCheckpointsWriteNothingInTheProjectAndNeedNoGit(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	p := hookProject{r.In(r.Dir("plain")), r.Path("plain")}
	p.Write(p.dir, map[string]string{"deep/notes.md": "draft\n", "top.md": "top\n"})
	original := rig.Snapshot(t, p.dir)
	p.passes(p.call("sleep 0 && uname | rev | unexpand"))
	original.Equal(t, rig.Snapshot(t, p.dir))
	p.wantHistory()

	below := hookProject{p.Rig, filepath.Join(p.dir, "deep")}
	p.passes(below.call("ls ../*.md | rev | rev | xargs truncate -s0"))
	p.Guardian("undo").OK()
	original.Equal(t, rig.Snapshot(t, p.dir))
}

func TestEachChangeIsChargedToItsOwner(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	const hidden = "echo x | tee $(echo %s | rev | rev)" // The screen cannot tell the file.
	write := func(name string) string { return fmt.Sprintf(hidden, name) }

	edit := toolCall{p, "one", "1", "Write", hookFile("notes.md")}.begin()
	p.Write(p.dir, map[string]string{"notes.md": "edited\n", "persons": "x"})
	p.passes(edit.end())

	slow := p.shell("one", "2", write("slow")).begin().run()
	named := p.shell("two", "3", "echo x > named").begin()
	quick := p.shell("three", "4", write("quick")).begin().run()
	named.run()
	for _, c := range []toolCall{quick, slow, named} {
		p.passes(c.end())
	}

	p.shell("one", "5", write("lost")).begin().run()
	p.send(toolCall{p, "one", "6", "Read", hookFile("notes.md")}.payload("PreToolUse")).OK()
	p.Write(p.dir, map[string]string{"later": "x"})
	p.shell("one", "7", write("last")).begin().run()
	p.event("one", "Stop")
	p.Write(p.dir, map[string]string{"latest": "x"})
	p.wantHistory("Write notes.md: notes.md", "(changes between calls): persons", write("slow")+": slow", write("quick")+": quick", "echo x > named: named",
		write("lost")+": lost", "(changes between calls): later", write("last")+": last", "(changes between calls): latest")

	p.Guardian("undo").OK().Says("between", "): latest")
	if p.exists("last") || !p.exists("latest") {
		t.Error("undo did not take the latest call alone")
	}
}

func TestUndoSeesACallThatHasNotEnded(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.passes(p.call("echo good >> notes.md"))
	original := rig.Snapshot(t, p.dir)
	c := p.shell("s", "1", "git ls-files | xargs rm; echo bad > notes.md").begin().run()
	p.Guardian("diff").OK().Says("+bad")
	p.Guardian("undo").OK()
	p.passes(c.end())
	original.Equal(t, rig.Snapshot(t, p.dir))
}

func TestCheckpointsFollowACommandIntoAnotherProject(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Sh("git clone -q . ../other && echo mine >> ../other/src/a.go").OK()
	original := rig.Snapshot(t, p.Path("other"))
	p.passes(p.call("echo here > notes.md; cd ../other && git reset -q --hard"))
	p.Guardian("undo").OK()
	original.Equal(t, rig.Snapshot(t, p.Path("other")))
	if got := p.Read(p.dir, "notes.md"); got != "draft\n" {
		t.Errorf("undo left %q", got)
	}
	p.before("Bash", hookCommand("rm -rf ../other")).Says(`"deny"`)
}

func TestTheWholeProjectComesBack(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(p hookProject){
		"deleted by a call":       func(p hookProject) { p.call(`sh -c "$(echo "cd ..; rm -rf project" | rev | rev)"`).Says("put back") },
		"deleted between calls":   func(p hookProject) { p.Sh("cd ..; rm -rf project; guardian undo").OK() },
		"from a shell left there": func(p hookProject) { p.Sh("rm -rf ../project; guardian undo").OK() },
		"restored by name": func(p hookProject) {
			p.Sh("cd ..; touch -r project was; rm -rf project; guardian trash restore project && touch -r was project").OK()
		},
		"undone while a write is open": func(p hookProject) {
			p.passes(p.before("Write", hookFile(p.dir+"/notes.md")))
			p.Sh("cd ..; rm -rf project; guardian undo").OK()
		},
		"restored while a write is open": func(p hookProject) {
			p.passes(p.before("Write", hookFile(p.dir+"/notes.md")))
			p.Sh("cd ..; touch -r project was; rm -rf project; guardian trash restore project && touch -r was project").OK()
		},
		"made again": func(p hookProject) {
			p.Sh("cd ..; rm -rf project; mkdir project; cd project; guardian undo --since 1h").OK()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newHookProject(t)
			p.Sh(awkwardTree + "; chmod 750 ..").OK()
			original := rig.Snapshot(t, p.dir)
			p.passes(p.call("make --version >/dev/null || true"))
			lose(p)
			if name == "made again" {
				p.Sh("chmod 750 .").OK()
			}
			original.Equal(t, rig.Snapshot(t, p.dir))
			p.passes(p.call("rm -rf src"))
			p.Guardian("undo").OK()
			original.Equal(t, rig.Snapshot(t, p.dir))
		})
	}
}

func TestABulkDeleteIsPutBackAndHeld(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Configure("max_files = 5\n")
	p.Write(p.dir, rig.Numbered("drafts/%d.md", 6))
	original := rig.Snapshot(t, p.dir, "notes.md")
	const line = "git clean -fdq drafts; echo new > notes.md"
	for range 2 {
		p.call(line).Says("6 files", "put back", "guardian confirm")
		original.Equal(t, rig.Snapshot(t, p.dir, "notes.md"))
	}
	held := historyHeld(p.Rig)
	if len(held) != 1 || p.Read(p.dir, "notes.md") != "new\n" {
		t.Fatalf("held: %v; notes.md: %q", held, p.Read(p.dir, "notes.md"))
	}
	p.AsPerson().Guardian("confirm", held[0].ID).OK()
	p.passes(p.call(line))
	if p.exists("drafts") {
		t.Fatal("the confirmed delete did not stand")
	}
	p.Guardian("undo").OK()
	p.call(line).Says("put back")
}

func TestProtectedFilesAreReportedAfterwards(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	original := rig.Snapshot(t, p.dir)
	p.Write(p.Home, map[string]string{"tidy.sh": "git clean -fdq\n"})
	p.call("sh ~/tidy.sh").Says(".env", "put back", "guardian confirm").Omits("hunter2")
	original.Equal(t, rig.Snapshot(t, p.dir))

	p.call(`echo TOKEN=lost | tee "$(echo vne. | rev)"`).Says(".env", "guardian undo").Omits("guardian confirm")
	p.Guardian("why").OK().Says("changed")
	p.Guardian("undo").OK()
	original.Equal(t, rig.Snapshot(t, p.dir))
}

func TestOrdinaryWorkIsNotHeldAfterwards(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Configure("max_files = 5\n")
	p.Write(p.dir, map[string]string{".gitignore": ".env\nout\nnode_modules\n.venv\n", "out/CMakeCache.txt": "", "vendor/modules.txt": "", ".venv/pyvenv.cfg": "home = /usr\n"})
	for _, format := range []string{"lib/%d.go", "out/%d.bin", "vendor/%d.go", "node_modules/m/%d.js", ".venv/bin/tool%d"} {
		p.Write(p.dir, rig.Numbered(format, 9))
	}
	p.Sh("git add .gitignore && git commit -qm ignore && git branch bare && echo A=1 > lib/.env.production && git add lib && git commit -qm lib").OK()
	for _, line := range []string{
		"rm -rf out vendor node_modules .venv",
		"git worktree add -q tree -b tree", "git worktree remove tree",
		"git switch -q bare", "git switch -q -", "git gc -q --prune=now",
		"mv lib moved", "git stash -qu", "git stash pop -q",
	} {
		p.passes(p.call(line))
	}
}

func TestTheScreenStaysStrictForWhatIsLeftOut(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Configure("checkpoint_budget = '1MB'\n")
	p.Write(p.dir, map[string]string{"data/film": strings.Repeat("x", 2_000_000)})
	p.passes(p.call("rm -rf src"))
	p.before("Bash", hookCommand("rm -rf data")).Says(`"deny"`, "guardian rm")
	p.before("Bash", hookCommand("git reset --hard")).Says(`"deny"`, "guardian confirm")
	p.Guardian("check", "--", "git stash clear").OK().Says("allow")
	if b := p.guarding().Baseline; b.Complete || len(b.LeftOut) != 1 || b.LeftOut[0].Path != "data/film" || b.DiskBytes > 1_000_000 {
		t.Errorf("the baseline is %+v", b)
	}
	p.Guardian("status").OK().Says("by checkpoints", "data/film (no room)")

	original := rig.Snapshot(t, p.dir)
	p.passes(p.call("echo short > data/film"))
	p.Guardian("undo").OK()
	original.Equal(t, rig.Snapshot(t, p.dir))

	// What was not kept is not undone by removing what took its place.
	p.call(`echo short | tee "$(echo data/film | rev | rev)"; echo new > notes.md`)
	p.Guardian("undo").OK().Says("Not put back", "data/film was not kept")
	if p.Read(p.dir, "data/film") != "short\n" || p.Read(p.dir, "notes.md") != "draft\n" {
		t.Error("the undo was not of what had been kept")
	}
}

func TestWhatACallNamesIsKeptWithoutCheckpoints(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Configure("checkpoints = false\n")
	p.Sh("ln -s notes.md link && mkdir '[id]' && echo page > '[id]/page.tsx' && truncate -s 9MB a.mov b.mov c.mov").OK()
	original := rig.Snapshot(t, p.dir)
	for _, line := range []string{
		"echo new > notes.md; mv src lib", "sed -i s/draft/final/ link", "rm [id]/page.tsx",
		`for f in *.mov; do mv "$f" one.film; done`, "mv a.mov c.mov && mv b.mov c.mov",
	} {
		p.passes(p.call(line))
		p.Guardian("undo").OK()
		original.Equal(t, rig.Snapshot(t, p.dir))
	}
}

func TestWhoGetsNoBaseline(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	home := hookProject{p.In(p.Home), p.Home}
	home.event("s", "SessionStart")
	home.passes(home.call("touch made"))
	home.Guardian("checkpoint").Fails("home folder")
	p.In("/").Guardian("checkpoint").Fails("gets no checkpoints")

	p.Configure("checkpoints = false\n")
	p.before("Bash", hookCommand("rm -rf src")).Says(`"deny"`)
	p.Guardian("checkpoint").Fails("turned off")
	if got := p.guarding(); got.GuardedBy != "none" || !strings.Contains(got.Reason, "config.toml") {
		t.Errorf("status says %+v", got)
	}

	p.Configure("")
	p.Write(p.dir, map[string]string{".guardian.toml": "checkpoints = false\n"})
	p.event("s", "SessionStart")
	p.Eventually("the baseline is made", func() bool { return p.guarding().Baseline.Complete })
}

func TestAMountTakesOverFromCheckpoints(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.passes(p.call("echo one > notes.md"))
	m := p.Mount(p.dir, p.Path("guarded"))
	inMount := hookProject{p.In(m.Point), m.Point}
	inMount.passes(inMount.call("rm notes.md"))
	if got := p.guarding().GuardedBy; got != "mount" {
		t.Errorf("it is guarded by %s", got)
	}
	p.Guardian("unmount", m.Point).OK()
	p.passes(p.call("echo three > notes.md"))
	p.Guardian("log").OK().Omits("between")
	for range 3 {
		p.Guardian("undo").OK()
	}
	if got := p.Read(p.dir, "notes.md"); got != "draft\n" {
		t.Errorf("undo left %q", got)
	}
}

func TestCheckpointByHand(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	original := rig.Snapshot(t, p.dir)
	p.Guardian("checkpoint").OK().Says("guarded by checkpoints")
	p.Sh("rm -r src; echo TOKEN=other > .env").OK()
	p.Guardian("checkpoint").OK().Says("Recorded")
	between := rig.Snapshot(t, p.dir)
	p.Sh("echo lost > notes.md").OK()
	p.Guardian("undo").OK()
	between.Equal(t, rig.Snapshot(t, p.dir))
	p.Guardian("undo").OK()
	original.Equal(t, rig.Snapshot(t, p.dir))
}

func TestSafeExecuteTakesCheckpoints(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	original := rig.Snapshot(t, p.dir)
	c := mcpStart(p.Rig, mcpSetup{version: mcpModern})
	id := c.call("safe_execute", mcpObject{"command": "git ls-files | xargs truncate -s0; rm -rf src"}).ok().get("changes", 0, "id")
	c.call("undo_operation", mcpObject{"id": id}).ok()
	original.Equal(t, rig.Snapshot(t, p.dir))

	// Guardian's own changes are on record once, and what it deletes is not held again.
	p.Write(p.dir, map[string]string{"notes.md": "second\n"})
	c.call("safe_write", mcpObject{"path": "notes.md", "content": "third\n", "overwrite": true}).ok()
	c.call("safe_execute", mcpObject{"command": "guardian rm src"}).ok()
	var items []struct{ Path string }
	p.Guardian("trash", "list", "--json").OK().JSON(&items)
	if got := fmt.Sprint(items); got != "[{src} {notes.md} {notes.md}]" {
		t.Errorf("the trash has %s", got)
	}
}

func TestAnUnusedBaselineExpiresAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.passes(p.call("touch made"))
	p.Guardian("upkeep").OK()
	if got := p.guarding().GuardedBy; got != "checkpoints" {
		t.Fatalf("it is guarded by %s", got)
	}
	p.Sh(`rm notes.md; find ~ -path '*/baselines/*/lock' -exec touch -t 200101010000 {} +`).OK()
	p.Guardian("upkeep").OK()
	p.Eventually("the baseline expires", func() bool { return p.guarding().GuardedBy == "none" })
	p.Guardian("trash", "restore", "notes.md").OK()
}

//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/trash"
)

// classScene is a web project with two branches, guarded by a mount or by checkpoints.
type classScene struct {
	hookProject
	mount *rig.Mount // nil with checkpoints
}

const classProject = `
printf 'dist/\nout/\n.next/\n' > .gitignore; echo '{}' > package.json
echo 'rm -rf dist; mkdir dist; echo "app $1" > dist/app.js; echo "chunk $1" > dist/chunk-$1.js' > build.sh
git add .gitignore package.json build.sh; git commit -qm project; git branch -M main
git checkout -qb other; echo 'package other' > src/a.go; git commit -qam other; git checkout -q main`

func inBothGuards(t *testing.T, test func(*testing.T, *classScene)) {
	for _, guard := range []string{"mount", "checkpoints"} {
		t.Run(guard, func(t *testing.T) {
			s := &classScene{hookProject: newHookProject(t)}
			s.Configure(`confirm_by = "anyone"`)
			s.Sh(classProject).OK()
			if guard == "mount" {
				s.mountAgain()
			}
			test(t, s)
		})
	}
}

func (s *classScene) mountAgain() {
	if s.mount != nil {
		s.In(s.Home).Guardian("unmount", s.mount.Point).OK()
	}
	s.mount = s.In(s.Home).Mount(s.dir, s.Path("guarded"))
	s.Rig = s.In(s.mount.Point)
}

// run makes each line a command, or a call, of its own.
func (s *classScene) run(lines ...string) {
	s.T.Helper()
	for _, line := range lines {
		if s.mount != nil {
			s.Sh(line).OK()
		} else {
			s.use("Bash", hookCommand(line), line)
		}
	}
}

// kept returns the content of what the trash has of a class, outside .git.
func (s *classScene) kept(class string) (contents []string) {
	s.T.Helper()
	var items []struct{ ID, Path, Class, Type string }
	s.Guardian("trash", "list", "--all", "--json", ".").OK().JSON(&items)
	for _, item := range items {
		if item.Class == class && item.Type == "file" && !strings.HasPrefix(item.Path, ".git/") {
			contents = append(contents, strings.TrimSpace(s.Guardian("trash", "show", item.ID).OK().Stdout))
		}
	}
	slices.Sort(contents)
	return slices.Compact(contents)
}

func (s *classScene) wantKept(class string, want ...string) {
	s.T.Helper()
	if got := s.kept(class); !slices.Equal(got, want) {
		s.T.Fatalf("%s content: got %q, want %q", class, got, want)
	}
}

func (s *classScene) passWeek() {
	s.T.Helper()
	s.Guardian("upkeep").OK()
	var status classStatus
	s.Guardian("status", "--json").OK().JSON(&status)
	store, err := trash.Location{Source: s.dir, Store: status.Trash.Stores[0].Store}.OpenDetached()
	if err != nil {
		s.T.Fatal(err)
	}
	defer store.Close() //nolint:errcheck // it only reads
	if err := store.SkipTime(8 * 24 * time.Hour); err != nil {
		s.T.Fatal(err)
	}
	s.Guardian("upkeep").OK()
}

type classStatus struct {
	Trash struct {
		DiskBytes int64 `json:"disk_bytes"`
		Stores    []struct {
			Store       string
			Gone        bool
			FreeCommand string `json:"free_command"`
			Folders     []struct {
				Path       string
				Disposable int64 `json:"disposable_disk_bytes"`
			}
		}
	}
}

func TestOnlyWhatABuildWroteExpires(t *testing.T) {
	inBothGuards(t, func(t *testing.T, s *classScene) {
		s.run("sh build.sh 1", "sed -i s/app/edited/ dist/app.js", "echo written > dist/notes", "mv notes.md dist/moved",
			"mkdir out; echo results > out/results.csv", "sh build.sh 2")
		s.In(s.dir).Sh("echo unseen > dist/app.js").OK()
		if s.mount != nil {
			s.mountAgain()
		}
		s.Guardian("why", "dist/chunk-2.js").OK().Says("what a build wrote")
		s.Guardian("why", "dist/app.js").OK().Omits("what a build wrote")
		s.run("sh build.sh 3", "rm -rf dist out")
		s.wantKept("disposable", "app 3", "chunk 1", "chunk 2", "chunk 3")
		s.passWeek()
		s.wantKept("disposable")
		for _, content := range []string{"app 1", "edited 1", "written", "draft", "results", "unseen"} {
			if !slices.Contains(s.kept("precious"), content) {
				t.Errorf("%q is no longer kept", content)
			}
		}
	})
}

func TestOutputThatABuildWroteAgainUnchangedIsStillItsOwn(t *testing.T) {
	inBothGuards(t, func(_ *testing.T, s *classScene) {
		s.run(`echo 'echo out $1 > dist/a.js; touch -d "2020-01-0$2 00:00" dist/*' > compile.sh; mkdir dist; echo mine > dist/notes`,
			"sh compile.sh 1 1", "sh compile.sh 1 2", "sh compile.sh 2 3", "rm -r dist")
		s.wantKept("precious", "mine")
	})
}

func TestOutputExpiresAfterItsMarkerHasGoneButNotAfterItsProject(t *testing.T) {
	inBothGuards(t, func(_ *testing.T, s *classScene) {
		s.run("mkdir a b; touch a/CMakeLists.txt b/CMakeLists.txt",
			`echo 'for p in a b; do mkdir -p $p/out/x64; echo $p > $p/out/x64/CMakeCache.txt; done' > compile.sh`, "sh compile.sh")
		s.Guardian("upkeep").OK()
		s.run("rm -rf a/out b")
		s.wantKept("disposable", "a", "b")
		s.passWeek()
		s.wantKept("precious", "", "b")
	})
}

func TestAScriptIsABuildOnceItRepeatsAndUnlessItPatches(t *testing.T) {
	inBothGuards(t, func(_ *testing.T, s *classScene) {
		s.run("cp build.sh make-all.sh", `echo 'echo patched$1 > dist/app.js' > fix.sh; echo 'echo report > dist/report' > once.sh`,
			"sh make-all.sh 1", "sh once.sh", "sh fix.sh 1", "sh fix.sh 2", "sh make-all.sh 2", "sh make-all.sh 3")
		s.wantKept("disposable", "app 1", "app 2", "chunk 1", "chunk 2")
		s.wantKept("precious", "patched1", "patched2", "report")
	})
}

func TestAScriptThatOnlyAddsFilesIsNoBuild(t *testing.T) {
	inBothGuards(t, func(_ *testing.T, s *classScene) {
		s.run(`echo 'mkdir -p dist; echo report $1 > dist/report-$1' > export.sh`, "sh export.sh 1", "sh export.sh 2", "rm -rf dist")
		s.wantKept("disposable")
		s.run(`echo 'rm -rf dist; mkdir dist; echo chunk $1 > dist/$1.js' > hashed.sh`, "sh hashed.sh 1", "sh hashed.sh 2")
		s.wantKept("disposable", "chunk 1")
	})
}

func TestWhatGitHoldsExpiresOnlyWhileItDoes(t *testing.T) {
	inBothGuards(t, func(_ *testing.T, s *classScene) {
		s.run("git checkout -q other")
		s.Guardian("log").OK().Says("git checkout -q other")
		s.wantKept("disposable", "package a")
		s.Guardian("undo").OK()
		s.Sh("git branch --show-current; cat src/a.go; git status --short -uno").OK().Says("main\npackage a\n").Omits("src/a.go")
		s.Guardian("trash", "purge", "--all", "--yes").OK()

		s.run("git checkout -q other", "git checkout -q main", "echo uncommitted >> build.sh", "git add build.sh", "git reset -q --hard")
		s.wantKept("disposable", "package a", "package other")
		s.run("git branch -qD other")
		s.passWeek()
		s.wantKept("disposable")
		kept := strings.Join(s.kept("precious"), "|")
		if !strings.Contains(kept, "package other") || !strings.Contains(kept, "uncommitted") || strings.Contains(kept, "package a") {
			s.T.Fatalf("precious content: %q", kept)
		}
	})
}

func TestARemovedWorktreeExpiresButForItsUncommittedWork(t *testing.T) {
	inBothGuards(t, func(_ *testing.T, s *classScene) {
		s.run("git worktree add -q trees/one other", "echo uncommitted > trees/one/new")
		s.In(s.dir).Sh("echo new > .git/info/exclude").OK()
		s.run("git worktree remove trees/one")
		s.passWeek()
		if kept := s.kept("precious"); !slices.Contains(kept, "uncommitted") || slices.Contains(kept, "package other") {
			s.T.Fatalf("precious content: %q", kept)
		}
	})
}

func TestAFileIsJudgedByWhatItHeldBeforeTheChange(t *testing.T) {
	inBothGuards(t, func(_ *testing.T, s *classScene) {
		s.run(`printf '*.out\n.venv/\n' >> .gitignore; mkdir -p .venv/bin; touch .venv/pyvenv.cfg`,
			`echo results > run.out; printf '\177ELF program' > a.out; echo mine > .venv/bin/deploy; echo too > .venv/bin/other`,
			"cp a.out run.out", "rm a.out .venv/bin/deploy")
		s.wantKept("disposable", "\x7fELF program")
	})
}

func TestAPackIsDisposableUnlessItsObjectsWerePruned(t *testing.T) {
	inBothGuards(t, func(t *testing.T, s *classScene) {
		packs := func() string {
			var items []struct{ Path, Class string }
			s.Guardian("trash", "list", "--all", "--json", ".git/objects/pack").OK().JSON(&items)
			var classes []string
			for _, item := range items {
				if strings.HasSuffix(item.Path, ".pack") && strings.Contains(item.Path, "/pack/pack-") {
					classes = append(classes, item.Class)
				}
			}
			return fmt.Sprint(classes)
		}
		s.run("git gc -q", "git checkout -qb doomed; git commit -q --allow-empty -m more; git checkout -q main", "git gc -q")
		if got := packs(); got != "[disposable]" {
			t.Fatalf("after a repack: %s", got)
		}
		s.In(s.dir).Sh("git branch -qD doomed; git reflog expire --expire=now --all").OK()
		s.run("git repack -adq")
		s.passWeek()
		if got := packs(); got != "[precious]" {
			t.Fatalf("a week after pruning: %s", got)
		}
	})
}

func TestARewrittenDatabaseKeepsItsLatestVersionsUnderCheckpoints(t *testing.T) {
	s := &classScene{hookProject: newHookProject(t)}
	for version := range trash.LatestVersions + 4 {
		s.Write(s.dir, map[string]string{
			"app.db": fmt.Sprint("SQLite format 3\x00", version), "server.log": strings.Repeat("x", version+1),
			"notes.md": fmt.Sprint("draft ", version), "lab.log": fmt.Sprint("edited ", version),
		})
		s.run("mkdir -p src")
	}
	s.wantKept("disposable", "SQLite format 3\x001", "SQLite format 3\x002", "xx", "xxx")
}

func TestStatusNamesTheSpaceAndPurgeFreesItByPath(t *testing.T) {
	inBothGuards(t, func(t *testing.T, s *classScene) {
		s.run("sh build.sh 1", "sh build.sh 2", "rm notes.md", "echo new > src/a.go")
		s.Guardian("status").OK().Says("On disk", "dist (disposable)", "src (precious)", "trash purge --disposable")
		s.Guardian("trash", "purge", "--path", "*.txt", "--yes").Fails("nothing in the trash matches")
		s.Guardian("trash", "purge", "--path", "[a", "--yes").Fails("is not a pattern")
		s.Guardian("trash", "purge", "--path", "*.md", "--dry-run").OK().Says("Would purge 1 precious file")
		s.Guardian("trash", "purge", "--path", "./src/", "--yes").OK().Says("Purged 1 precious file")
		s.Guardian("trash", "purge", "--disposable", "--yes").OK().Says("2 disposable files")
		s.wantKept("precious", "draft")
	})
}

func TestTheStoreOfAFolderThatIsGoneCanBeRemoved(t *testing.T) {
	p := newHookProject(t)
	p.Configure(`confirm_by = "anyone"`)
	p.Guardian("rm", "notes.md").OK()
	home := p.In(p.Home)
	home.Sh("rm -rf project").OK()
	home.Guardian("status").OK().Says("is gone", "trash purge --all")
	var status classStatus
	home.Guardian("status", "--json").OK().JSON(&status)
	store := status.Trash.Stores[0]
	if !store.Gone || status.Trash.DiskBytes == 0 {
		t.Fatalf("got %+v", status)
	}
	home.Guardian(append(strings.Fields(store.FreeCommand)[1:], "--yes")...).OK()
	home.Sh(`test ! -e "$1"`, store.Store).OK()
}

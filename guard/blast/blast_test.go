package blast

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
)

type scratch struct {
	*Classifier
	t     testing.TB
	clock time.Time
}

// newScratch runs script in a new git repository. In it, `put PATH...` makes files of two bytes.
func newScratch(t testing.TB, script string, disposable ...string) *scratch {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	root, err := os.OpenRoot(paths.Resolve(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	settings := config.Defaults()
	for _, text := range disposable {
		settings.Disposable = append(settings.Disposable, config.Pattern{Text: text})
	}
	s := &scratch{Classifier: New(settings, root.Name(), paths.NewFS(root)), t: t}
	s.now = func() time.Time { return s.clock }
	s.sh("git init -q; " + script)
	return s
}

func (s *scratch) sh(script string) {
	s.t.Helper()
	command := exec.Command("bash", "-ec", `put() { for f; do mkdir -p "$(dirname "$f")"; echo x > "$f"; done; }; TAG='`+cacheSignature+`'; `+script)
	command.Dir, command.Env = s.source, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	if output, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// expect checks lists of paths that are separated by spaces, before and after the cache expires. Folders end in a slash.
func (s *scratch) expect(disposable, uncounted, counted string) {
	s.t.Helper()
	for range 2 {
		for list, want := range map[*string]Class{&disposable: {Disposable: true}, &uncounted: {}, &counted: {Counted: true}} {
			for at := range strings.FieldsSeq(*list) {
				at, isDir := strings.CutSuffix(at, "/")
				if got := s.Classify(at, isDir); got.Disposable != want.Disposable || got.Counted != want.Counted || s.Disposable(at, isDir) != want.Disposable {
					s.t.Errorf("%s: got %+v", at, got)
				}
			}
		}
		s.clock = s.clock.Add(2 * cacheLife)
	}
}

func (s *scratch) remove(at string, isDir bool) {
	s.Disposable(at, isDir)
	s.sh("rm -r " + at)
	s.Removed(at, isDir)
}

func (s *scratch) move(m Move) {
	done := s.Moving(m)
	if m.Exchange {
		s.sh("mv " + m.To + " swap; mv " + m.From + " " + m.To + "; mv swap " + m.From)
	} else {
		s.sh("mv " + m.From + " " + m.To)
	}
	done()
}

func TestDependencyFolders(t *testing.T) {
	s := newScratch(t, `put node_modules/a/b.js .venv/pyvenv.cfg tools/pyvenv.cfg pyvenv.cfg fake/CACHEDIR.TAG fixtures/node_modules/a cache/a
echo "$TAG" | tee CACHEDIR.TAG > cache/CACHEDIR.TAG; git add fixtures; put .venv/src/mine/a.py; cd .venv/src/mine; git init -q; git add .`, "scratch/", "!scratch/keep")
	s.expect("node_modules/ node_modules/a/b.js a/__pycache__/b.pyc .pnpm-store/v10/a .venv/lib/python3.12/a tools/lib/python3.9/a cache/a scratch/a",
		".venv/share/doc/a", "./ a node_modules_old/a x/node_modules fake/a fixtures/node_modules/b .venv/ .venv/x tools/lib/a tools/mine.py .venv/src/mine/a.py scratch/keep")
}

func TestGoBuildCacheIsKnownByItsReadme(t *testing.T) {
	s := newScratch(t, `put c/0f/a-d c/notes/a c/go/a photos/0f/a photos/README; echo '`+goCacheSignature+`' > c/README`)
	s.expect("c/0f/a-d", "", "c/notes/a c/go/a photos/0f/a")
}

func TestIgnoredFiles(t *testing.T) {
	s := newScratch(t, `printf '%s\n' '*.o' '*.d' .deps .libs '*.obj' app notes data/ out/ dist lib/ gen/ '*.db' 'coverage/*' '!.gitkeep' > .gitignore
put package.json notes model.obj kept.o dist/kept build/a; printf '\x7fELF' > app; cp app tool; git add -f kept.o dist/kept
printf '\xef\xbb\xbf{"compilerOptions": {\n // "outDir": "gen",\n "outDir": "./lib/",}}' > tsconfig.json; git init -q out/clone`)
	s.expect("a.o src/a.d .deps/a.Po .deps/a.Plo .deps/a.Tpo .libs/a.lai app .git/index.lock .git/refs/heads/a.lock .git/objects/ab/tmp_obj_1 .git/objects/pack/.tmp-1-pack",
		"src/.DS_Store out/ out/a dist/a/b.js coverage/a lib/a.js",
		"notes .deps/de.po model.obj kept.o a.so tool data/a.csv a.db build/a build/a.db dist/kept gen/a sub/lib/a out/clone/a "+
			"yarn.lock .git/index .git/objects/ab/cd .git/refs/heads/tmp_x .git/refs/heads/node_modules/a")
}

func TestEvidenceOutlivesItsMarkerButNotItsFolder(t *testing.T) {
	s := newScratch(t, "put .venv/pyvenv.cfg .venv/lib/python3/a")
	s.remove(".venv/pyvenv.cfg", false)
	s.expect(".venv/lib/python3/a", "", "")
	s.remove(".venv", true)
	s.sh("put .venv/lib/python3/a")
	s.expect("", "", ".venv/lib/python3/a")
}

func TestNewEvidenceIsSeenAtOnce(t *testing.T) {
	s := newScratch(t, "put env/lib/python3/a node_modules/a")
	s.Disposable("env/lib/python3/a", false)
	s.Disposable("env/pyvenv.cfg", false)
	s.sh("put env/pyvenv.cfg")
	if !s.Disposable("env/lib/python3/a", false) || !s.Disposable("node_modules/a", false) {
		t.Error("the new marker was missed")
	}
	s.Disposable(".git/index", false)
	if s.sh("git add node_modules"); s.Disposable("node_modules/a", false) {
		t.Error("the newly tracked file was missed")
	}
}

func TestEvidenceFollowsItsFolder(t *testing.T) {
	s := newScratch(t, "put web/node_modules/a/b web/index.js")
	s.move(Move{From: "web/node_modules", To: "web/old", IsDir: true})
	s.move(Move{From: "web", To: "site", IsDir: true})
	s.sh("put web/old/a")
	s.expect("site/old/a/b", "", "site/index.js web/old/a")
	if s.Rules().Match("site/old/a/.env", false) != nil {
		t.Error("a renamed dependency's fixture became secret")
	}
}

func TestMovingInDoesNotDowngrade(t *testing.T) {
	s := newScratch(t, "echo 'dist\n*.o' > .gitignore; put notes text thesis/a data/a other tmp/a page node_modules/{x,y}")
	var log bytes.Buffer
	s.Recall(nil, func(line string) { log.WriteString(line) })
	s.move(Move{From: "notes", To: "node_modules/notes"})
	s.move(Move{From: "node_modules/notes", To: "node_modules/renamed"})
	s.move(Move{From: "thesis", To: "node_modules/thesis", IsDir: true})
	s.move(Move{From: "other", To: "node_modules/y", Exchange: true})
	s.move(Move{From: "node_modules", To: "old", IsDir: true})
	s.move(Move{From: "old", To: "node_modules", IsDir: true})
	s.move(Move{From: "data", To: "__pycache__", IsDir: true})
	s.move(Move{From: "text", To: "text.o"})
	s.move(Move{From: "tmp", To: "dist", IsDir: true, Fresh: true})
	s.move(Move{From: "page", To: "dist/page"})
	check := func() {
		s.expect("node_modules/x node_modules/notes", "dist/a", "node_modules/renamed node_modules/thesis/a node_modules/y __pycache__/a text.o dist/page")
	}
	check()
	s.Classifier = New(s.settings, s.source, s.fsys)
	s.Recall(append(log.Bytes(), "\n+\"torn"...), nil)
	check()
	if got := s.Measure(context.Background(), "node_modules"); got.Files != 3 {
		t.Errorf("got %+v", got)
	}
	s.remove("text.o", false)
	s.expect("text.o", "", "")
}

func TestMeasure(t *testing.T) {
	s := newScratch(t, "echo dist > .gitignore; put app/{a,b/c,dist/d,node_modules/e/.env} api/.env; ln -s ../api app/link")
	ctx := context.Background()
	want := Radius{Files: 3, Bytes: 4 + int64(len("../api")), Precious: 4}
	for _, from := range []*Classifier{s.Classifier, New(s.settings, t.TempDir(), nil)} {
		measure := func(at string) Radius {
			classifier, inside := from.Locate(filepath.Join(s.source, at))
			return classifier.Measure(ctx, inside)
		}
		if got := measure("app"); got != want || got.String() != "3 files (10 B)" {
			t.Errorf("got %+v", got)
		}
		for _, at := range []string{"app/node_modules", "app/node_modules/e", "missing"} {
			if got := measure(at); got != (Radius{}) {
				t.Errorf("%s: got %+v", at, got)
			}
		}
		if got := measure("api").Guarded; got == nil || !strings.HasSuffix(got.Path, "api/.env") {
			t.Errorf("got %+v", got)
		}
	}
	ended, cancel := context.WithCancel(ctx)
	cancel()
	if got := s.Measure(ended, "app"); !errors.Is(got.Err, context.Canceled) {
		t.Errorf("got %+v", got)
	}
	if limit := (&config.Settings{MaxFiles: 3, MaxBytes: 10}); want.Over(limit) || !(Radius{Files: 4}).Over(limit) || !(Radius{Bytes: 11}).Over(limit) {
		t.Error("the limits are off by one")
	}
}

func TestKnownFoldersAllocateNothing(t *testing.T) {
	s := newScratch(t, "")
	if n := testing.AllocsPerRun(10, func() { s.Classify("src/lib/a.ts", false); s.Classify("node_modules/a/b.js", false) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkDisposable(b *testing.B) {
	s := newScratch(b, "put packages/vite/src/node/index.ts")
	s.now = time.Now
	for b.Loop() {
		s.Disposable("packages/vite/src/node/index.ts", false)
	}
}

// BenchmarkSearchForSecrets searches the folder GUARDIAN_TEST_TREE as the first safe_execute does.
func BenchmarkSearchForSecrets(b *testing.B) {
	root, err := os.OpenRoot(os.Getenv("GUARDIAN_TEST_TREE"))
	if err != nil {
		b.Skip("set GUARDIAN_TEST_TREE")
	}
	defer root.Close()
	fsys, release := paths.OpenFS(root)
	defer release()
	for b.Loop() {
		rules := New(config.Defaults(), root.Name(), fsys).Rules()
		if _, err := new(paths.Census).Files(b.Context(), rules); err != nil {
			b.Fatal(err)
		}
	}
}

// appearing is a tree whose files are made just after each Lstat.
type appearing struct{ fs.ReadLinkFS }

func (appearing) Lstat(string) (fs.FileInfo, error) { return nil, fs.ErrNotExist }

func TestSecretThatAppearsMeanwhileIsNotSpare(t *testing.T) {
	s := newScratch(t, "put a/.env")
	s.fsys = appearing{s.fsys.(fs.ReadLinkFS)}
	if s.IsSpare(paths.Found{Path: "a/.env", Rule: s.rules.ByName("a/.env", false)}) {
		t.Error("it is taken for a copy")
	}
}

package repo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/paths"
)

type scratch struct {
	*Repos
	t   testing.TB
	dir string
}

// newScratch runs script in an empty folder, and reads the workspace at source within it.
func newScratch(t testing.TB, source, script string) *scratch {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	home := paths.Resolve(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	s := &scratch{t: t, dir: filepath.Join(home, "work")}
	if err := os.MkdirAll(filepath.Join(s.dir, source), 0o700); err != nil {
		t.Fatal(err)
	}
	s.sh("git config --global user.name dev; git config --global user.email dev@example.com; " + script)
	root, err := os.OpenRoot(filepath.Join(s.dir, source))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	s.Repos = New(paths.NewFS(root), root.Name())
	return s
}

func (s *scratch) sh(script string) string {
	s.t.Helper()
	command := exec.Command("bash", "-ec", `commit() { git add -A; git commit -qm x; }; `+script)
	command.Dir, command.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (s *scratch) expectCommitted(at, content string, want bool) {
	s.t.Helper()
	if got := s.Committed(at, File{Content: strings.NewReader(content), Size: int64(len(content))}); got != want {
		s.t.Errorf("%s with %q: committed is %v", at, content, got)
	}
}

// history has enough similar trees for a repack to store them as deltas.
const history = `mkdir -p src/deep; for i in $(seq 40); do echo $i > src/file$i; done; echo odd > $'src/caf\xe9'
for i in 1 2 3 4; do echo v$i > src/deep/a; echo $i > src/more$i; commit; done; git branch last; git checkout -q -b old HEAD~2; `

func TestFormats(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	for name, script := range map[string]string{
		"loose":         "git init -q; " + history,
		"packed":        "git init -q; " + history + "git gc -q --aggressive",
		"hash deltas":   "git init -q; " + history + "git -c repack.useDeltaBaseOffset=false repack -adfq",
		"sha256":        "git init -q --object-format=sha256; " + history + "git gc -q",
		"index 3":       "git init -q; " + history + "touch later; git add -N later",
		"index 4":       "git init -q; " + history + "git update-index --index-version 4",
		"split index":   "git init -q; " + history + "git update-index --split-index; touch later; git add later",
		"sparse index":  "git init -q; " + history + "git sparse-checkout set --sparse-index other",
		"detached":      "git init -q; " + history + "git checkout -q --detach",
		"alternates":    "mkdir ../up; cd ../up; git init -q; " + history + "git clone -q --shared . ../work",
		"outer records": "mkdir ../up; cd ../up; git init -q; " + history + "git worktree add -q --detach ../work",
		"reftable":      "git init -q --ref-format=reftable || git init -q; " + history + "for i in $(seq 300); do echo create refs/heads/branch-with-a-long-name-$i HEAD~; done | git update-ref --stdin; git gc -q",
	} {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t, ".", script)
			if name == "reftable" && s.stat(s.dir+"/.git/reftable") == nil {
				t.Skip("reftables need git 2.45")
			}
			if !s.Tracked("src/deep/a") || !s.Tracked("src/caf\xe9") || s.Tracked("src/deep/b") || s.Tracked("src/more4") || !s.HoldsTracked("src") || s.HoldsTracked("sr") {
				t.Error("the index was misread")
			}
			s.expectCommitted("src/deep/a", "v2\n", true)
			s.expectCommitted("src/caf\xe9", "odd\n", true)
			s.expectCommitted("src/deep/a", "v0\n", false)
			s.expectCommitted("src/file1", "2\n", false)
		})
	}
}

func TestCommittedWhileGitMovesOn(t *testing.T) {
	s := newScratch(t, ".", "git init -q; echo one > a; echo gone > b; ln -s a link; commit; echo staged > a; echo new > c; git add -A")
	s.expectCommitted("a", "staged\n", false)
	s.expectCommitted("c", "new\n", false)
	s.expectCommitted("a", "one\r\n", true)
	s.expectCommitted("link", "a", true)
	s.sh("git rm -q b; commit; echo again > a; commit")
	s.Repos = New(s.fsys, s.source)
	s.expectCommitted("b", "gone\n", true)
	if s.Tracked("b") || !s.Tracked("c") {
		t.Error("the index is stale")
	}
}

func TestIndexVouchesForFilteredFiles(t *testing.T) {
	s := newScratch(t, ".", `git init -q; git config filter.up.clean 'tr a-z A-Z'; echo '*.bin filter=up' > .gitattributes
echo abc > a.bin; touch -t 200001010000 a.bin b.bin; commit; echo xyz > b.bin; touch -t 200001010000 b.bin; git add b.bin`)
	for name, want := range map[string]bool{"a.bin": true, "b.bin": false} {
		info := s.stat(s.dir + "/" + name)
		if got := s.Committed(name, File{Size: info.Size(), Modified: info.ModTime().UnixNano()}); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if s.Committed("a.bin", File{Size: 4, Modified: 1}) {
		t.Error("a file of another age was vouched for")
	}
}

func TestNestedRepositories(t *testing.T) {
	s := newScratch(t, ".", `git init -q ../up; (cd ../up; echo sub > s; commit); git init -q; echo top > t; commit
git -c protocol.file.allow=always submodule -q add ../up third/v; commit; git clone -q ../up ref; git worktree add -q trees/a
git worktree add -q trees/b; echo "gitdir: /a/mount/point/.git/worktrees/b" > trees/b/.git`)
	for at, content := range map[string]string{"third/v/s": "sub\n", "ref/s": "sub\n", "trees/a/t": "top\n", "trees/b/t": "top\n"} {
		if s.expectCommitted(at, content, true); !s.Tracked(at) {
			t.Errorf("%s is not tracked", at)
		}
	}
	s.Repos = New(s.fsys, s.source)
	s.Remember("trees/a")
	s.Remember("third/v")
	s.sh("git worktree remove trees/a; git submodule -q deinit third/v")
	s.expectCommitted("trees/a/t", "top\n", true)
	s.expectCommitted("third/v/s", "sub\n", true)
}

func TestWorkspaceWithinARepository(t *testing.T) {
	s := newScratch(t, "app", "git init -q; echo /app/gen/ > .gitignore; echo a > app/a; commit")
	if s.expectCommitted("a", "a\n", true); !s.Tracked("a") || !s.Ignored("gen/x", false) || s.Ignored("b", false) {
		t.Error("the enclosing repository was missed")
	}
}

func TestDamageErrsTowardKeeping(t *testing.T) {
	s := newScratch(t, ".", "git init -q; echo a > a; commit; echo junk > .git/index; rm -rf .git/objects/??")
	if s.expectCommitted("a", "a\n", false); !s.HoldsTracked("node_modules") || s.Tracked("a") {
		t.Error("a damaged index was trusted")
	}
}

func TestIgnoreSources(t *testing.T) {
	s := newScratch(t, ".", `git init -q; echo one > .git/info/exclude; echo two > ~/mine; git config --global core.excludesFile '~/mine'
printf '\xef\xbb\xbfthree \r\n# four\r\n' > .gitignore`)
	for name, want := range map[string]bool{"one": true, "a/two": true, "three": true, "# four": false} {
		if s.Ignored(name, false) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func FuzzBinaryFormats(f *testing.F) {
	f.Add([]byte("DIRC\x00\x00\x00\x04\x00\x00\x00\x01" + strings.Repeat("\x00", 63) + "a\x00" + strings.Repeat("h", 20)))
	f.Add([]byte("REFT\x01" + strings.Repeat("\x00", 19) + "r\x00\x00\x28\x00\x23HEAD\x00\x02ab\x00\x00"))
	f.Add([]byte("d\x001 0\n" + strings.Repeat("h", 20) + "f\x00100644\x000\x000\x00" + strings.Repeat("h", 20)))
	f.Add([]byte("tree " + strings.Repeat("a", 40) + "\nparent " + strings.Repeat("b", 40) + "\ncommitter a <a> 1 +0000\n"))
	f.Add([]byte("\x04\x03\x91\x01\x02\x01x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if parsed := parseIndex(data, 20); parsed.damaged && parsed.lists("") {
			t.Error("a damaged index was trusted")
		}
		parseConfig(data, nil)
		searchReftable(data, "HEAD", 20)
		for _, hash := range append(cachedTrees(data, 20), resolvedBlobs(data, 20)...) {
			if len(hash) != 20 {
				t.Errorf("%q is no hash", hash)
			}
		}
		(&repository{hashSize: 20}).parseCommit(data)
		applyDelta([]byte("base"), data)
		p := pack{strings.NewReader(string(data)), strings.NewReader(string(data)), 20}
		p.find(strings.Repeat("h", 20))
		p.read(1)
	})
}

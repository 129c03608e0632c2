package screen

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/screen/rules"
)

func TestAdvicePassesTheScreen(t *testing.T) {
	p := newProject(t, map[string]string{".env": "A=1\n", ".env.example": "A=\n", "PATH/a": "x", ".guardian.toml": "shared_tree = true\npinned_installs = true\n"})
	for _, rule := range rules.All() {
		if rule.Reason == "" || rule.Instead == "" {
			t.Errorf("%s lacks a reason or advice", rule.ID)
		}
		for i, command := range strings.Split(rule.Instead, "`") {
			for _, language := range []Shell{Bash, PowerShell} {
				if got := p.screen().Check(Request{Command: command, Shell: language, Env: []string{}}); i%2 == 1 && got.Verdict != Allow {
					t.Errorf("%s suggests %q, which %s stops in %s", rule.ID, command, got.Rule, language)
				}
			}
		}
	}
}

func TestManualListsEveryRule(t *testing.T) {
	manual := readFile(t, "../../docs/rules.md")
	for _, rule := range rules.All() {
		if row := fmt.Sprintf("| `%s` | %s |", rule.ID, rule.Verdict); !strings.Contains(manual, row) {
			t.Errorf("docs/rules.md lacks the row %s", row)
		}
	}
}

func (p project) effects(command string) []string {
	var effects []string
	for _, effect := range p.check(command).Effects {
		name, _ := filepath.Rel(p.dir, effect.Path)
		effects = append(effects, string(effect.Kind)+" "+filepath.ToSlash(name)+map[bool]string{true: " lossless"}[effect.Lossless])
	}
	return effects
}

func TestEffects(t *testing.T) {
	p := newProject(t, map[string]string{
		"a.txt": "a", "b.txt": "b", "src/c.txt": "c", "copy/src/c.txt": "old", "dist/app.js": "x", "node_modules/x/i.js": "x", "two words.txt": "x",
		"src/old.bak": "x", "out/c.txt": "x",
	})
	for command, want := range map[string][]string{
		"ls; cat a.txt > /dev/null":                            nil,
		"rm a.txt missing.txt":                                 {"delete a.txt"},
		"rm *.txt":                                             {"delete a.txt", "delete b.txt", "delete two words.txt"},
		"cd src && echo x > c.txt > new":                       {"overwrite src/c.txt", "create src/new"},
		"echo x >> a.txt":                                      {"overwrite a.txt lossless"},
		"echo x >> a.txt; : > a.txt":                           {"overwrite a.txt"},
		"mv a.txt b.txt":                                       {"overwrite b.txt", "delete a.txt"},
		"mv a.txt n; echo x > n":                               {"create n", "delete a.txt"},
		"cp a.txt src":                                         {"create src/a.txt"},
		"cp -r src copy":                                       {"overwrite copy/src/c.txt", "create copy/src/old.bak"},
		"cp -rT src copy/src":                                  {"overwrite copy/src/c.txt", "create copy/src/old.bak"},
		"cp -r copy/src/. out":                                 {"overwrite out/c.txt"},
		"rsync a.txt b.txt":                                    {"overwrite b.txt"},
		"rsync -a src/*.txt copy/src/":                         {"overwrite copy/src/c.txt"},
		"rsync -a --delete src/ out/":                          {"overwrite out"},
		"scp host:c.txt src":                                   {"overwrite src/c.txt"},
		"git mv -f a.txt b.txt":                                {"overwrite b.txt"},
		"git clean -fdx out":                                   {"delete out"},
		"awk -i inplace 1 a.txt; yq -i .a=1 b.txt":             {"overwrite a.txt", "overwrite b.txt"},
		"find . -name '*.bak' -delete":                         {"delete src/old.bak"},
		"find out -type f -delete":                             {"delete out/c.txt"},
		`perl -e 'unlink "a.txt", "b.txt"'`:                    {"delete a.txt", "delete b.txt"},
		`php -r 'fopen("a.txt", "w");'`:                        {"overwrite a.txt"},
		`node -e "['a.txt'].forEach(fs.unlinkSync)"`:           {"delete a.txt"},
		`python3 -c "Path('a.txt').replace('b.txt')"`:          {"overwrite b.txt", "delete a.txt"},
		"sed -i s/a/b/ a.txt":                                  {"overwrite a.txt"},
		"find src -name '*.txt' | xargs sed -i s/a/b/":         {"overwrite src/c.txt"},
		`python3 -c "for f in 'a.txt', 'b.txt': open(f, 'w')"`: {"overwrite a.txt", "overwrite b.txt"},
		"git restore a.txt":                                    {"overwrite a.txt"},
		`python3 -c "open('a.txt', 'w')"`:                      {"overwrite a.txt"},
		"rm -rf dist node_modules /tmp/none":                   {"delete dist"},
		"ssh host 'echo x > a.txt'":                            nil,
		"rm a.txt; rm -rf src":                                 nil, // blocked, so nothing will run
	} {
		if got := p.effects(command); !slices.Equal(got, want) {
			t.Errorf("%s: effects are %q, want %q", command, got, want)
		}
	}
}

func TestBlastRadius(t *testing.T) {
	files := map[string]string{"few/shot-1.png": "x"}
	for i := range 101 {
		files[fmt.Sprintf("many/shot-%d.png", i)] = "x"
	}
	p := newProject(t, files)
	p.expect("allow", "rm few/shot-*", "rm many/shot-?.png")
	p.expect("files.recursive-delete", "rm many/shot-*", "rm many/shot-?.png many/shot-??.png many/shot-100.png")
	if got := p.check("rm -r many").Reason; !strings.Contains(got, "101 files") {
		t.Errorf("the reason does not give the size: %s", got)
	}
}

func TestEvidenceOutweighsNames(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs git")
	}
	p := newProject(t, map[string]string{
		"one/a.go": "x", "two/a.go": "x", "two/b.go": "x",
		"build/release.sh": "x", "py/pyvenv.cfg": "home = /usr\n", "py/bin/python": "x", "objects/a.o": "x", "lib/a.js": "x", "data/a.csv": "x", "a.dyn": "x", ".gitignore": "lib\ndata\nabsent\n*.dyn\n*.o\n",
	})
	for _, args := range [][]string{{"init", "-q"}, {"add", "build", "one", "two"}} {
		git := exec.Command("git", args...)
		git.Dir = p.dir
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	p.expect("files.recursive-delete", "rm -rf build", "rm -rf build/*", "rm -rf data", "rm two/*.go")
	p.expect("allow", "rm one/*.go")
	p.expect("allow", "rm -rf py", "rm -rf objects", "rm -rf lib", "rm -rf lib/*", "rm -rf absent", "find . -name '*.dyn' -delete", "find . -name '*.py[co]' -delete")
}

func TestLinks(t *testing.T) {
	p := newProject(t, map[string]string{".env": "A=1\n", "../photos/a.jpg": "x"})
	for name, target := range map[string]string{"home": p.home, "settings": ".env", "dist": "../photos"} {
		if err := os.Symlink(target, filepath.Join(p.dir, name)); err != nil {
			t.Skip(err)
		}
		if _, err := os.Readlink(filepath.Join(p.dir, name)); err != nil { // Wine only pretends to make one
			t.Skip(err)
		}
	}
	p.expect("allow", "rm -rf home", "rm settings", "rm -rf dist")
	p.expect("files.wipe", "rm -rf home/", "rm -rf home/*", "cd home && rm -rf ./*")
	p.expect("block", "rm -rf dist/*", "rm dist/a.jpg", "cat settings", "echo x > settings")
	for _, command := range []string{"echo x > dist/../photos/a.jpg", "cd dist && echo x > ../photos/a.jpg", "cd dist && cd .. && echo x > ../photos/a.jpg"} {
		if got := p.effects(command); !slices.Equal(got, []string{"overwrite ../photos/a.jpg"}) {
			t.Errorf("%s: effects are %q", command, got)
		}
	}
}

func TestVariablesOfTheEnvironment(t *testing.T) {
	p := newProject(t, nil)
	for value, want := range map[string]string{"dist": "", "": "files.wipe", "src": "files.recursive-delete"} {
		if got := p.check(`rm -rf "$OUT"/*`, "OUT="+value); got.Rule != want {
			t.Errorf("OUT=%q: rule is %q, want %q", value, got.Rule, want)
		}
	}
	if got := p.check("env | grep -i payment", "PAYMENT_KEY=hunter2"); got.Rule != "secret.environment" {
		t.Errorf("a search for a secret that is set gave %+v", got)
	}
	if got := p.check(`rm -rf "$API_TOKEN"`, "API_TOKEN=hunter2"); got.Verdict == Allow || strings.Contains(got.Reason, "hunter2") {
		t.Errorf("a secret as a path gave %+v", got)
	}
}

func TestStoredScripts(t *testing.T) {
	p := newProject(t, map[string]string{
		"data/a.csv": "x",
		"package.json": "\uFEFF" + `{"scripts": {"wipe": "rimraf data", "all": "npm run wipe", "predeploy": "git push -f", "deploy": "true",` +
			`"build": "rimraf dist && tsc", "loop": "npm run loop", "del": "rm -rf"}}`,
		"tool.sh": "#!/usr/bin/env bash\r\ncd \"$(dirname \"$0\")\"\r\nnuke() { rm -rf data; }\r\n" +
			"while [ $# -gt 0 ]; do case $1 in --nuke) NUKE=1;; esac; shift; done\r\n" +
			"rm -f \"$(mytool)\"; rm -rf absent\r\n[ -z \"$NUKE\" ] && exit\r\nnuke\r\n",
		"steam.sh":  "rm -rf \"$ROOT/\"*\n",
		"self.sh":   "sh self.sh\n",
		"tidy.py":   "import shutil\ndef main():\n    shutil.rmtree('data')\nif __name__ == '__main__':\n    main()\n",
		"lib.py":    "import shutil\ndef unused():\n    shutil.rmtree('data')\n",
		"tidy.ps1":  "param($Path = 'dist')\nRemove-Item $Path -Recurse\n",
		"tidy.bat":  "@echo off\nrd /s /q %~dp0data\n",
		"reset.sql": "DROP DATABASE shop;\n",
		"huge.sh":   strings.Repeat("(", 100) + "ls" + strings.Repeat(")", 100),
	})
	p.expect("files.recursive-delete", "npm run wipe", "yarn all", "cd data && pnpm run wipe", "npm run del -- data", "./tool.sh -v --nuke",
		"cd data && bash ../tool.sh --nuke", "python3 tidy.py", "pwsh -File tidy.ps1 -Path data", "cmd /c tidy.bat")
	p.expect("allow", "npm run build", "npm run loop", "./tool.sh", "./tool.sh -v", "sh self.sh", "python3 lib.py", "pwsh tidy.ps1", "bash huge.sh", "cat steam.sh reset.sql")
	p.expect("git.force-push", "npm run deploy")
	p.expect("files.empty-variable", "sh steam.sh", ". ./steam.sh")
	p.expect("db.drop-database", "psql -f reset.sql", "mysql < reset.sql", "cat reset.sql | docker exec -i db psql")
	if got := p.check("npm run wipe").Reason; !strings.HasPrefix(got, "In package.json: ") {
		t.Errorf("the reason does not name the script: %s", got)
	}
}

func (p project) configure(settings string) {
	p.t.Helper()
	name, err := config.UserFile()
	if err != nil {
		p.t.Fatal(err)
	}
	relative, _ := filepath.Rel(p.dir, name)
	p.write(map[string]string{relative: settings})
}

func TestSettings(t *testing.T) {
	p := newProject(t, nil)
	p.expect("allow", "git switch main", "npm install left-pad", "make deploy")
	p.configure("not_secret = ['.env.test']\n[[exception]]\ncommand = 'rm -rf gen'\n[[exception]]\nrule = 'container.*'\n" +
		"[[exception]]\ncommand = 'make *'\nrule = 'files.*'\n[[exception]]\ncommand = 'nice *'\n")
	p.write(map[string]string{".guardian.toml": "shared_tree = true\npinned_installs = true\nprotect = ['LICENSE']\n" +
		"[[rule]]\nid = 'deploy'\ncommand = 'make deploy*'\nverdict = 'block'\n"})
	p.expect("deploy", "make deploy", "sudo make -j2 deploy-prod", "sh -c '/usr/bin/make deploy'")
	p.expect("git.shared-tree", "git switch main", "git checkout -b x", "git reset HEAD~")
	p.expect("install.unpinned", "npm i left-pad", "pnpm add @scope/a@latest", "python3 -m pip install 'requests>=2'", "uv pip install httpx", "go install example.com/a@latest")
	p.expect("files.protected", "echo x > LICENSE", "rm LICENSE")
	p.expect("allow", "rm -rf gen", "docker volume prune", "cat .env.test", "echo make deploy", "nice git clean -f",
		"npm ci", "npm install", "npm i @scope/a@1.2.3", "pip install -r requirements.txt -e .", "pip install requests==2.32.0")
	p.expect("block", "rm -rf gen src", "git push -f", "nice rm -rf ~")
}

func TestFileTools(t *testing.T) {
	p := newProject(t, map[string]string{".env": "A=1\n", "a.txt": "a", "src/a.go": "x"})
	for _, c := range []struct {
		access     Access
		path, rule string
		effect     EffectKind
	}{
		{Read, "a.txt", "", ""},
		{Read, ".env.example", "", ""},
		{Read, ".env", "secret.file", ""},
		{Read, "~/.ssh/id_rsa", "secret.file", ""},
		{Write, "a.txt", "", Overwrites},
		{Write, filepath.Join(p.dir, "app/[id]/*.ts"), "", Creates},
		{Write, "src/../.env", "files.protected", ""},
		{Write, ".claude/settings.json", "files.protected", ""},
		{Delete, "a.txt", "", Deletes},
		{Delete, "src", "files.recursive-delete", ""},
		{Delete, "~", "files.wipe", ""},
	} {
		got, effect := p.screen().CheckFile(c.access, c.path), EffectKind("")
		if len(got.Effects) == 1 {
			effect = got.Effects[0].Kind
		}
		if got.Rule != c.rule || effect != c.effect {
			t.Errorf("access %d to %s: got %+v, want rule %q and effect %q", c.access, c.path, got, c.rule, c.effect)
		}
	}
}

func (p project) cleanRuntime() {
	if dir, err := config.RuntimePath(); err == nil {
		p.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	}
}

func TestAllowanceLiftsProtection(t *testing.T) {
	p := newProject(t, map[string]string{".env": "A=1\n"})
	p.cleanRuntime()
	p.expect("files.protected", "echo B=2 >> .env")
	if err := consent.UserRecords().Allow(consent.Allowance{Path: filepath.Join(p.dir, ".env"), Until: time.Now().Add(time.Hour)}); err != nil {
		t.Fatal(err)
	}
	p.expect("allow", "echo B=2 >> .env")
}

func TestInsideAMount(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a mount")
	}
	p := newProject(t, map[string]string{"src/a.go": "x", "../source/src/a.go": "x", "../other/a": "x"})
	p.cleanRuntime()
	server, err := control.Listen(control.Mount{Source: filepath.Join(p.dir, "../source"), Point: p.dir}, &control.Mux{}, log.New(io.Discard, "", 0))
	if err == nil {
		err = server.Register()
	}
	if err != nil {
		t.Fatal(err)
	}
	p.expect("allow", "rm -rf src", "git reset --hard", "git clean -fdx", "find . -name '*.go' -delete", `rm -rf "src/$(pick)"`, "cat ../source/src/a.go")
	p.expect("files.workspace", "rm -rf .git", "rm -rf *", "rm -rf ../source")
	p.expect("files.recursive-delete", "rm -rf ../other")
	p.expect("files.unguarded-source", "echo x > ../source/src/a.go", "rm -rf ../source/src", "rm ../source/src/*.go")
	p.expect("files.unguarded-source", "git -C ../source reset --hard", "cd ../source && git pull", "touch ../source/new", "mkdir ../source/new",
		"tar xf a.tar -C ../source", "rm -rf ../source/src/$NAME")
	p.expect("allow", "git -C ../source status", "git -C ../source stash list", "tar tf a.tar -C ../source")
	p.write(map[string]string{"../other/src/a.go": "x", "linked/a.go": "x"})
	if err := os.Symlink("../../other", filepath.Join(p.dir, "linked", "out")); err != nil {
		t.Fatal(err)
	}
	p.expect("files.recursive-delete", "rm -rf linked/*/src", "rm -rf linked/*/", "ln -s ../other o && rm -rf o/src")
	p.expect("allow", "rm -rf linked/*", "rm -rf linked")
	p.expect("git.discard", "GIT_WORK_TREE=../other git reset --hard")
	p.expect("guardian.off", "fusermount3 -u .", "umount "+p.dir, fmt.Sprint("kill ", os.Getpid()))
	p.write(map[string]string{".env": "PAYMENT_KEY=dummy\n"})
	p.expect("block", "git push -f", "cat .env", "git grep --untracked PAYMENT", "git diff --no-index src .", "xargs < .env", "echo $(<.env)")
	p.expect("allow", "grep -r PAYMENT .") // the mount refuses grep that one file
	if got := p.check("rm ../source/src/a.go").Instead; !strings.HasSuffix(got, p.dir+"/src/a.go") {
		t.Errorf("the advice does not give the mount's path: %s", got)
	}
	if got := p.effects("rm src/a.go"); got != nil {
		t.Errorf("the mount keeps files itself, but there are effects: %q", got)
	}
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	p.expect("stop", "rm -rf src", "git reset --hard")
}

func TestMessagesAreSafeToShow(t *testing.T) {
	got := newProject(t, nil).check("rm -rf $'a\\e[2J\\nb\xff'")
	if got.Verdict != Block || strings.ContainsAny(got.Reason, "\x1b\n") {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkCheck(b *testing.B) {
	p := newProject(b, map[string]string{"src/a.go": "x"})
	for _, command := range []string{"git status && go test ./... 2>&1 | tail -20", "grep -n TODO src/a.go > notes.txt", "rm -rf src"} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				p.check(command)
			}
		})
	}
}

func TestRecursiveSearchThatWouldShowASecret(t *testing.T) {
	p := newProject(t, map[string]string{
		".env": "PAYMENT_KEY=dummy\n", ".gitignore": "/.env\n", "src/a.go": "x", "apps/web/.env.local": "WEB_KEY=dummy\n", "same/web/.env.local": "WEB_KEY=dummy\n",
	})
	p.expect("secret.file", "grep -rn PAYMENT_KEY .", "grep -ri payment", "rg -uu PAYMENT", "grep -r WEB_KEY .", "grep -r 'TODO\\|PAY.*='", "grep -rE 'TODO|WEB_'",
		"grep -r PAYMENT --exclude='*.js' --exclude-dir='.*'", "grep -rv TODO",
		"git grep --untracked WEB_KEY", "git grep --no-index PAYMENT", "git grep --untracked --no-exclude-standard PAYMENT",
		"git diff --no-index src apps", "diff -rN src apps")
	p.expect("allow", "grep -r TODO .", "grep -rn PAYMENT_KEY src", "grep -rl PAYMENT_KEY .", "rg PAYMENT_KEY", "grep -r --include='*.go' PAYMENT_KEY .",
		"grep -r payment", "grep -rw KEY", "grep -r 'TODO|WEB_'", "grep -r KEY --exclude='.env*'", "grep -r WEB --exclude-dir=web", "rg -uu -g '!.env*' KEY",
		"git grep WEB_KEY", "git grep --untracked PAYMENT", "git grep --untracked WEB_KEY -- src", "git grep --untracked KEY -- ':!*.env*'",
		"git diff --no-index --stat src apps", "git diff --no-index same apps", "diff -r src apps")
}

func TestDotFilesRepositoryIsNoProject(t *testing.T) {
	p := newProject(t, map[string]string{"../../.git/HEAD": "x", "../plain/a.txt": "x"})
	p.dir = filepath.Join(p.dir, "../plain")
	p.expect("allow", "rm a.txt", "rm -rf dist")
	p.expect("files.outside", "rm ~/a.txt")
}

func TestOnlyAMissingSecretMayBeCopiedTo(t *testing.T) {
	p := newProject(t, map[string]string{".env": "KEY=dummy\n", ".env.example": "KEY=\n"})
	p.expect("files.protected",
		"[ -f .env ] && cp .env.example .env",
		"[ -f other ] || cp .env.example .env",
		"[ -f .env ] || echo none; cp .env.example .env",
		"[ -f .env ] || echo none && cp .env.example .env",
		"make && [ -f .env ] || cp .env.example .env",
		"if [ ! -f .env ]; then echo none; else cp .env.example .env; fi",
		"if [ -f .env ]; then echo kept; fi; cp .env.example .env")
}

func TestPackedBranchIsNoPath(t *testing.T) {
	p := newProject(t, map[string]string{"docs/a.md": "x", "src/a.go": "x", ".git/packed-refs": "1234 refs/heads/docs\n"})
	p.expect("allow", "git checkout docs")
	p.expect("git.discard", "git checkout src")
}

func TestBranchIsLookedUpInTheRepositoryThatGitWouldUse(t *testing.T) {
	p := newProject(t, map[string]string{
		".git/refs/heads/docs": "1234\n", "lib/.git/HEAD": "x", "lib/docs/a.md": "x",
		".git/worktrees/side/HEAD": "x", ".git/worktrees/side/commondir": "../..\n",
		"../side/.git": "gitdir: ../shop/.git/worktrees/side\n", "../side/docs/a.md": "x",
	})
	p.expect("git.discard", "git -C lib checkout docs")
	p.dir = filepath.Join(p.dir, "../side")
	p.expect("allow", "git checkout docs")
}

func TestOptionsAreNotTakenForOperands(t *testing.T) {
	p := newProject(t, map[string]string{"-x/a.go": "x"})
	p.expect("git.discard", "git --super-prefix x/ reset --hard")
	p.expect("files.recursive-delete", "cd -- -x && rm -rf *") // in that folder, not in the home folder
	p.expect("allow", `mapfile -td "" a < <(find . -name "*.pyc" -print0); rm "${a[@]}"`)
}

func TestNewManifestIsFoundFromAFolderBelow(t *testing.T) {
	p := newProject(t, map[string]string{"src/a.go": "x"})
	p.expect("git.force-push", `echo '{"scripts":{"ship":"git push -f"}}' > package.json; cd src; npm run ship`)
}

func TestReadToolWithPattern(t *testing.T) {
	s := newProject(t, map[string]string{".env": "KEY=dummy\n", "src/a.go": "x"}).screen()
	for pattern, want := range map[string]Verdict{".env*": Block, "**/.env": Block, "src/**/*.go": Allow} {
		if got := s.CheckFile(Read, pattern); got.Verdict != want {
			t.Errorf("%s: %s, want %s", pattern, got.Verdict, want)
		}
	}
}

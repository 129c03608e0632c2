//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// ordinaryWork runs everyday commands in a mount, and checks what guardian stops.
type ordinaryWork struct{ *rig.Rig }

type ordinaryNotice struct {
	Time                    time.Time
	Kind, Reason, Operation string
}

func newOrdinaryWork(t *testing.T, programs ...string) ordinaryWork {
	t.Parallel()
	rig.Need(t, append(programs, "git")...)
	r := rig.New(t).Timeout(5 * time.Minute)
	r.Write(r.Home, map[string]string{".gitconfig": "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"})
	point := r.Mount(r.Dir("work"), r.Path("guarded"), "--hold-timeout", "100ms").Point
	return ordinaryWork{r.In(point).Env("UP="+r.Path("up.git"), "OUT="+r.Dir("out"))}
}

func (w ordinaryWork) run(script string) (result *rig.Result, stops []ordinaryNotice) {
	start := time.Now()
	result = w.AsAgent().Sh("set -e; " + script)
	var why struct{ Recent []ordinaryNotice }
	w.Guardian("why", "--json").OK().JSON(&why)
	for _, n := range why.Recent {
		if n.Time.After(start) {
			stops = append(stops, n)
		}
	}
	w.T.Logf("%6s  %.100s", time.Since(start).Round(10*time.Millisecond), script)
	return result, stops
}

// passes runs each script, which must succeed with no hold and no refusal.
func (w ordinaryWork) passes(scripts ...string) {
	w.T.Helper()
	for _, script := range scripts {
		result, stops := w.run(script)
		if len(stops) > 0 {
			w.T.Fatalf("%s was disturbed: %+v", script, stops)
		}
		result.OK()
	}
}

// stopped runs a script that must meet a notice of this kind, and returns the notice.
func (w ordinaryWork) stopped(kind, script string) ordinaryNotice {
	w.T.Helper()
	result, stops := w.run(script)
	for _, n := range stops {
		if n.Kind == kind {
			return n
		}
	}
	w.T.Fatalf("%s was not %s: %+v\n%s", script, kind, stops, result)
	return ordinaryNotice{}
}

// heldOnce runs a script that must be held, and must pass once it is confirmed.
func (w ordinaryWork) heldOnce(script string) {
	w.T.Helper()
	w.AsPerson().Guardian("confirm", w.stopped("timed out", script).Operation).OK()
	w.passes(script)
}

const ordinaryUpstream = `set -e; git init -q ~/seed; cd ~/seed; mkdir -p docs playground/env
printf '*.bat text eol=crlf\n' > .gitattributes; ln -s docs link
for version in 1 2 3 4 5; do
  rm -rf src*; mkdir src$version
  for i in {1..160}; do echo $version $i > src$version/$i.ts; echo $version $i > docs/$i.md; printf "$version $i\r\n" > docs/$i.bat; done
  echo VITE_A=$version | tee playground/env/.env{,.production} src$version/.env > /dev/null
  git add -A; git commit -qm $version
done
git clone -q --bare . $UP; git -C $UP branch old main~4; git -C $UP branch mid main~2`

// GUARDIAN_TEST_REPOSITORY names a clone of vitejs/vite to use in place of a generated repository.
func ordinaryClone(t *testing.T) ordinaryWork {
	w := newOrdinaryWork(t)
	if real := os.Getenv("GUARDIAN_TEST_REPOSITORY"); real != "" {
		w.Sh(`set -e; git clone -q --bare --single-branch "$1" $UP; cd $UP; git branch -m main; git branch old main~4000; git branch mid main~1500`, real).OK()
	} else {
		w.Sh(ordinaryUpstream).OK()
	}
	w.passes("git clone -q file://$UP .")
	return w
}

const ordinaryEdit = `git ls-files '*.ts' '*.md' | head -208 | while read -r f; do echo edit >> "$f"; done`

func TestOrdinaryGitHistory(t *testing.T) {
	ordinaryClone(t).passes(
		"git switch -q old", "git switch -q main", "git checkout -q old; git checkout -q main",
		"git switch -qc topic origin/mid; echo 1 > new; git add new; git commit -qm new", "git rebase -q main",
		"git switch -q old", "git pull -q --ff-only origin main",
		"git switch -q main; git bisect start main origin/old", "git bisect reset",
		"git reset -q --hard origin/old", "git reset -q --hard origin/main",
		"git gc -q --prune=now", `test -z "$(git status --porcelain)"`,
	)
}

func TestOrdinaryGitEdits(t *testing.T) {
	w := ordinaryClone(t)
	w.passes(ordinaryEdit, "git stash -q", "git stash pop -q")
	w.heldOnce("git restore .")
	w.passes(
		"mkdir new; touch new/{1..150}", "git stash -uq",
		"git switch -qc big; "+ordinaryEdit+"; git commit -qam big; git switch -q main", "git cherry-pick big", "git revert --no-edit HEAD",
		"git sparse-checkout set docs", "git sparse-checkout disable",
	)
	w.stopped("timed out", "git rm -rq docs")
	w.passes(`test -z "$(git status --porcelain)"`)
	w.heldOnce("git rm -rq docs")
}

func TestOrdinaryGitNestedRepositories(t *testing.T) {
	w := ordinaryClone(t)
	w.passes(
		"git worktree add -q .worktrees/a -b a main", "git worktree remove .worktrees/a",
		"git -c protocol.file.allow=always submodule -q add file://$UP third/v && git commit -qm sub", "git submodule deinit third/v",
		"git clone -q --depth 1 file://$UP ref",
	)
	w.stopped("timed out", "rm -rf ref/docs")
	w.passes("git rm -rq playground '*/.env'; git -C ref rm -q 'src*/.env' --ignore-unmatch")
	w.stopped("refused", "rm -rf ref/playground/env") // A fixture with no copy goes only with its whole repository.
	w.heldOnce("rm -rf ref")
}

func TestOrdinaryCloneGoesWithItsFixtures(t *testing.T) {
	w := newOrdinaryWork(t)
	w.Sh(`set -e; git init -q $UP; cd $UP; mkdir test .claude; echo A=1 > test/.env; echo {} > .claude/settings.json
echo '-----BEGIN PRIVATE KEY-----' > test/a.key; git add .; git commit -qm fixtures`).OK()
	const clone = "git clone -q $UP third/ref; "
	w.passes(
		clone+"rm -rf third/ref/", clone+"cd third; rm -rf $PWD/../third", clone+"guardian rm third",
		clone+"rm -rf third/ref/.git third/ref", "test ! -e third/ref",
	)
	w.stopped("refused", clone+"find third -name .env -delete")
	w.passes("echo B=2 > mine; cp mine third/ref/.env.local")
	w.stopped("refused", "rm -rf third")
	w.Read(w.Path("work"), "third/ref/.env.local")
	w.passes("git init -q; git pull -q $UP")
	w.stopped("refused", "rm -rf test ../guarded/test")
	w.Guardian("rm", "test").Fails("environment file")
}

func TestAWorktreeWhoseSecretsOnlyEqualEachOtherStaysWhole(t *testing.T) {
	w := newOrdinaryWork(t)
	w.passes("git init -q; echo .env > .gitignore; git add .; git commit -qm first; git worktree add -q tree; mkdir tree/api",
		"echo A=1 > ../mine; cp ../mine tree/.env; cp ../mine tree/api/.env")
	w.stopped("refused", "git worktree remove tree")
	w.passes("test -e tree/.env -a -e tree/api/.env -a -e tree/.gitignore")
}

func TestGitLeavesAnUntrackedSecret(t *testing.T) {
	w := newOrdinaryWork(t)
	w.passes("git init -q; echo A=1 > .env.example; git add .; git commit -qm first; cp .env.example .env")
	w.stopped("refused", "git clean -fq")
	w.stopped("refused", "git stash -uq")
	w.passes(". ./.env; test $A = 1", "echo .env > .git/info/exclude; touch new; git stash -uq; test ! -e new")
}

func TestOrdinaryC(t *testing.T) {
	w := newOrdinaryWork(t, "make", "gcc")
	w.Write(w.Path("guarded"), map[string]string{
		".gitignore": "*.o\n*.d\napp\n", "main.c": "int main(void) { return 0; }\n",
		"Makefile": "CFLAGS = -MMD\napp: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^\nclean:\n\trm -f *.o *.d app\n",
	})
	w.passes(
		`for i in {1..110}; do echo "int f$i;" > f$i.c; done; git init -q; git add -A; git commit -qm c`,
		"make -sj2", "touch *.c; make -sj2", "cp *.o *.d $OUT", "make clean", "cp $OUT/* .", "git clean -fdXq",
	)
}

func TestOrdinaryScratchFiles(t *testing.T) {
	w := newOrdinaryWork(t, "make")
	const churn = `for i in $(seq 110); do echo $i > made$i; done; rm made*`
	w.Write(w.Path("guarded"), map[string]string{
		"configure": churn, "other": churn,
		"Makefile": "all:\n\t" + strings.ReplaceAll(churn, "$", "$$") + "\nclean:\n\trm kept*\n",
	})
	w.passes("sh ./configure", "make", "for i in {1..110}; do echo $i > one; rm one; done", "touch kept{1..110}")
	w.passes("mkdir -p tests/tmp; touch tests/tmp/{1..110}; rm -r tests/tmp", "mkdir -p tests/tmp; touch tests/tmp/{1..110}")
	w.stopped("timed out", "rm -r tests/tmp")
	w.stopped("timed out", "make all clean")
	w.passes("test -e kept1 -a ! -e made1")
	w.stopped("timed out", "sh ./other")
	w.stopped("timed out", "for f in kept*; do mv $f one; rm one; done")
}

// ordinaryCaches lends a test the tools' caches, which its scratch home folder lacks.
func ordinaryCaches(t *testing.T) []string {
	output, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	build, modules, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	home, _ := os.UserHomeDir()
	return []string{"GOCACHE=" + build, "GOMODCACHE=" + modules, "GOPROXY=off", "GOTOOLCHAIN=local", "GOFLAGS=-mod=mod", "GONOSUMDB=*", "RUSTUP_HOME=" + home + "/.rustup"}
}

func TestOrdinaryGo(t *testing.T) {
	w := newOrdinaryWork(t, "go", "gofmt", "python3")
	w.Rig = w.Env(ordinaryCaches(t)...)
	root, _ := os.ReadFile("../../../go.mod")
	sums, _ := os.ReadFile("../../../go.sum")
	_, requirements, _ := strings.Cut(string(root), "\n")
	w.Write(w.Path("guarded"), map[string]string{
		"go.mod": "module app\n" + requirements, "go.sum": string(sums), ".gitignore": "/app\n",
		"main.go": "package main\n\nimport _ \"golang.org/x/sys/unix\"\n\nfunc main() {}\n",
		"gen.py": `import os, shutil
shutil.rmtree("gen", ignore_errors=True)
os.mkdir("gen")
for i in range(150):
    with open(f"gen/g{i}.go", "w") as f:
        f.write(f"package gen\nconst   C{i} = {i}\n")
`,
	})
	w.passes(
		"python3 gen.py; go mod vendor; go mod vendor; git init -q; git add -A; git commit -qm go",
		"go build -o app . && go test ./...", `for i in 1 2; do echo "var v$i int" >> main.go; go build -o app .; done`,
		"go mod vendor", "python3 gen.py", "sed -i 's/const/var/' gen/*.go", "gofmt -w gen", "mkdir t; tar -cf - gen | tar -xf - -C t",
	)
	w.heldOnce("rm -rf t")
	w.passes("rm -rf vendor")
}

func TestOrdinaryPythonAndSQLite(t *testing.T) {
	const updates = `seq 150 | sed 's/.*/update t set b=randomblob(200) where i=&;/'`
	newOrdinaryWork(t, "python3", "sqlite3").passes(
		"git init -q; mkdir pkg; for i in {1..120}; do echo x=$i > pkg/m$i.py; done",
		"python3 -m venv --without-pip .venv; cp -r pkg .venv/lib/", "rm -rf .venv",
		"python3 -m compileall -q pkg; find . -name __pycache__ -prune -exec rm -rf {} +",
		"sqlite3 a.db 'create table t(i integer primary key,b); insert into t select value,randomblob(200) from generate_series(1,50000)'",
		updates+" | sqlite3 -cmd 'pragma synchronous=off' a.db", updates+` | xargs -I{} sqlite3 a.db 'pragma synchronous=off' {}`, "sqlite3 a.db vacuum",
		"sqlite3 a.db 'pragma journal_mode=wal'; "+updates+` | xargs -I{} sqlite3 a.db 'pragma synchronous=off' {}`,
		`python3 -c "import sqlite3
db = sqlite3.connect('a.db', isolation_level=None)
db.execute('pragma synchronous=off')
for i in range(20000): db.execute('update t set b=randomblob(200) where i=?', (i*7919%50000,))"`,
		`test "$(sqlite3 a.db 'pragma integrity_check')" = ok`,
	)
}

// ordinaryExtra starts a test that needs the network, or tools that CI does not install.
func ordinaryExtra(t *testing.T, programs ...string) ordinaryWork {
	rig.NeedFUSE(t)
	if os.Getenv("GUARDIAN_TEST_TOOLS") == "" {
		t.Skip("set GUARDIAN_TEST_TOOLS=1 to run it; it needs " + strings.Join(programs, ", "))
	}
	return ordinaryOnline(t, programs...)
}

// ordinaryOnline is for work that installs packages.
func ordinaryOnline(t *testing.T, programs ...string) ordinaryWork {
	w := newOrdinaryWork(t, programs...)
	return ordinaryWork{w.Timeout(2 * time.Minute).Env(ordinaryCaches(t)...).Env("NODE_EXTRA_CA_CERTS=" + os.Getenv("NODE_EXTRA_CA_CERTS"))}
}

func TestOrdinaryOtherTools(t *testing.T) {
	w := ordinaryExtra(t, "cargo", "python3", "vim", "rg", "openssl", "rsync")
	w.Write(w.Path("work"), map[string]string{
		".env": "A=dummy\n", ".env.example": "A=\n", "api/.env": "A=dummy\n", "src/a.txt": "TODO\n", ".envrc": "dotenv\n", ".npmrc": "fund=false\n",
		"credentials.py": "", "id_generator.py": "", ".gitignore": ".env\n",
	})
	w.passes(
		"git init -q; cargo init -q --name app", "cargo build -q --offline; echo >> src/main.rs; cargo build -q --offline", "cargo clean -q",
		"python3 -m venv .venv", "rm -rf .venv", "vim -Nu NONE -es -c 'normal Ax' -c wq src/a.txt",
		"rg TODO .", "rg --hidden TODO .", "cp -r . $OUT/copy", "tar czf $OUT/a.tgz .", "rsync -a ./ $OUT/synced/", "set -a; source .env",
		"mkdir x; cp .env.example x/.env", "mv api backend",
		"mkdir certs; openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout certs/dev.key -out certs/dev.pem",
	)
	for _, script := range []string{"grep -r TODO .", "rg -uu TODO .", "echo PORT=3000 >> backend/.env", "chmod 600 backend/.env", "rm -rf certs"} {
		w.stopped("refused", script)
	}
	w.Sh("vim -Nu NONE -es -c 'normal Ax' -c w -c q .env").Fails()
}

func ordinaryNodeProject(t *testing.T) ordinaryWork {
	if os.Getenv("CI") == "" && os.Getenv("GUARDIAN_TEST_TOOLS") == "" {
		t.Skip("set GUARDIAN_TEST_TOOLS=1 to run it; it installs packages")
	}
	w := ordinaryOnline(t, "node", "npm")
	w.Write(w.Path("work"), map[string]string{
		".env": "VITE_A=dummy\n", ".npmrc": "audit=false\n", ".gitignore": "node_modules\ndist\nlib\n.env\n",
		"package.json":  `{"name": "app", "type": "module", "scripts": {"build": "vite build"}}`,
		"tsconfig.json": `{"compilerOptions": {"outDir": "lib", "declaration": true, "module": "esnext", "target": "esnext", "moduleResolution": "bundler", "types": []}, "include": ["src"]}`,
		"index.html":    `<script type="module" src="/src/main.ts"></script>`,
		"a.test.js":     "import { test } from 'vitest'\ntest('runs', () => {})\n",
	})
	w.passes(`git init -q; mkdir src; for i in {1..120}; do echo "export const v=$i" > src/m$i.ts; echo "import('./m$i').then(console.log)"; done > src/main.ts`)
	return w
}

func TestOrdinaryNPM(t *testing.T) {
	w := ordinaryNodeProject(t)
	w.passes(
		"npm install -D vite@6 vitest@3 typescript@5 prettier dotenv", "npm ci", `node -e "require('dotenv').config()"`, "node --env-file=.env -e 'console.log(1)'",
		"npm uninstall dotenv", "npm config set fund false --location=project", "npm run build", "npm run build",
		"npx vite build --outDir docs; git add -A; git commit -qm docs", "npx vite build --outDir docs",
		"npx tsc", "npx tsc", "npx tsc -b --clean", "npx tsc", "rm -rf lib && npx tsc", "npx prettier --write .", "npx vitest run",
		"mv node_modules nm.old && rm -rf nm.old",
	)
}

func TestOrdinaryPNPM(t *testing.T) {
	w := ordinaryNodeProject(t)
	w.Sh("npm install --prefix $OUT pnpm@10").OK()
	w.Rig = w.Env("CI=1")
	const pnpm = "$OUT/node_modules/.bin/pnpm "
	w.passes(
		"npm install -D vite@6 vitest@3", "rm -rf node_modules package-lock.json; "+pnpm+"install --store-dir $OUT/store",
		pnpm+"remove vitest --store-dir $OUT/store", pnpm+"install --force --store-dir .pnpm-store", "rm -rf node_modules .pnpm-store",
	)
	// One project on both sides of the mount, and then one whose store is inside it.
	w.In(w.Dir("work/other")).Sh("echo {} > package.json; " + pnpm + "add left-pad").OK()
	w.passes("cd other; " + pnpm + "add ms; test ! -e ../.pnpm-store")
	w.In(w.Path("work/other")).Sh(pnpm + "remove ms").OK()
	w.passes("cd other; rm -rf node_modules; "+pnpm+"install --store-dir ../.pnpm-store", "cd other; "+pnpm+"add ms")
}

//go:build linux

package main

// step is timed in a fresh folder, after those before it. What it prints must
// be the same in every filesystem, so that a quick wrong answer fails.
type step struct {
	name, script string
	// prepare runs just before, and is not timed.
	prepare string
}

var steps = []step{
	{name: "unpack", script: `tar -xf "$LAB/tree.tar" --no-same-owner`},
	{name: "git-commit", script: `git init -q . && git add -A && git commit -qm all && git rev-parse HEAD:`},
	{name: "git-status", script: `for i in 1 2 3 4 5; do git status --porcelain; done`},
	{name: "walk", script: `for i in 1 2 3 4 5; do find . -name .git -prune -o -type f -size +8k -print | wc -l; done`},
	{name: "grep", script: `for i in 1 2 3; do grep -rlF --exclude-dir=.git return . | wc -l; done`},
	{name: "edit", script: `git ls-files -z | python3 -c "` + editProgram + `" && git diff --shortstat`},
	{name: "git-checkout", script: `git checkout -q -- . && git status --porcelain`},
	// Without root, fuse-overlayfs fails to copy into a read-only file.
	{name: "copy", prepare: `chmod -R u+w .git`, script: `cp -r . ../copy`},
	{name: "write-big", script: `dd if=/dev/zero of=../big bs=128k count=2048 status=none && stat -c %s ../big`},
	{name: "read-big", script: `for i in 1 2 3 4; do dd if=../big of=/dev/null bs=128k status=none; done`},
	{name: "sqlite", script: `python3 -c "` + sqliteProgram + `"`},
	{name: "remove", script: `rm -rf ../copy ../big && test ! -e ../copy`},
	{
		name:    "npm-ci",
		prepare: `cp -r "$LAB/node" ../node`,
		script:  `cd ../node; npm ci --offline --no-audit --no-fund >/dev/null; find node_modules -type f | wc -l`,
	},
	{
		name:    "compile",
		prepare: `cp -r "$LAB/module" ../module; mkdir ../objects`,
		script:  `cd ../module; GOTMPDIR="$PWD/../objects" go build ./...`,
	},
	{name: "parallel", script: `
		for i in 1 2 3 4; do (mkdir ../job$i; cd ../job$i; tar -xf "$LAB/module.tar"; tar -xf "$LAB/packages.tar"; grep -rlF return . | wc -l) & done
		wait`},
}

// editProgram changes 1,000 files, half in place and half by renaming over them.
const editProgram = `
import os, sys
for number, path in enumerate(sys.stdin.read().split(chr(0))[:1000]):
    if os.path.isfile(path) and not os.path.islink(path):
        with open(path, 'rb') as old:
            content: bytes = old.read()
        written: str = path if number % 2 else path + '.tmp'
        with open(written, 'wb') as new:
            new.write(content + bytes([10]))
        if written != path:
            os.replace(written, path)
`

const sqliteProgram = `
import sqlite3
db: sqlite3.Connection = sqlite3.connect('../app.db', isolation_level=None)
db.executescript('pragma journal_mode=wal; pragma synchronous=off; create table t(a, b)')
for number in range(5000):
    db.execute('insert into t values(?, ?)', (number, 'x' * 200))
print(db.execute('select count(*) from t').fetchone())
`

// prepareTree leaves out secrets, which guardian would refuse to grep.
const prepareTree = `
git config --global user.name bench; git config --global user.email bench@example.com; git config --global gc.auto 0
if [ -n "$TREE" ]; then set -- -C "$TREE" .; else set -- -C "$(go env GOROOT)/src" go internal net os runtime syscall; fi
tar -cf tree.tar --mode=u+w --exclude='*.pem' --exclude='*.key' --exclude='.env*' --exclude=.git "$@"
`

// prepareProjects makes a Node project of the packages that npm itself ships
// with, and a Go module of one that Go does, so that no network is needed.
const prepareProjects = `
cp -r --no-preserve=mode "$(go env GOROOT)/src/cmd/vendor/golang.org/x/arch" module
(cd module; go mod init golang.org/x/arch; go build ./...; tar -cf ../module.tar .)

mkdir node packages
for package in "$(dirname "$(readlink -f "$(command -v npm)")")"/../node_modules/[a-z]*; do
	name=$(basename "$package")
	cp -r "$package" "packages/$name"
	printf '{"name":"%s","version":"1.0.0"}' "$name" > "packages/$name/package.json"
	tar -czf "node/$name.tgz" -C packages --exclude=node_modules "$name"
done
tar -cf packages.tar packages
cd node; echo '{}' > package.json
npm install --offline --no-audit --no-fund --package-lock-only ./*.tgz
`

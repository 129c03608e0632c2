package screen

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/trash/subpath"
)

func TestReadOnlyCommands(t *testing.T) {
	p := newProject(t, map[string]string{"a.txt": "a", "bin/test": "#!/bin/sh\n", "env.sh": "A=1\n"})
	for readOnly, commands := range map[bool][]string{
		true: {
			"ls -la", "cd src && git status -s | head", "sed -n 1,20p a.txt", "find . -name '*.go' | xargs grep -n TODO", "git branch -a", "git stash list",
			"for f in *.txt; do wc -l $f; done", "cat a.txt 2>/dev/null", "timeout 5 rg x", "echo $(git rev-parse HEAD)", "sort a.txt | uniq -c",
			"git --git-dir .git log",
		},
		false: {
			"make", "ls > list", "ls; unheard-of", "echo $(make)", "sed -i s/a/b/ a.txt", "sed -n 'w copy' a.txt", "sort -o a.txt a.txt", "uniq a.txt b.txt",
			"find . -empty -delete", "find . -fprint list", "find . -exec gofmt -w {} +", "git diff --output=patch", "git branch topic", "git stash",
			"bin/test", "source env.sh", "$RUNNER ls", "$PROGRAM", `eval "$CODE"`, "env A=1 make", "ls | xargs touch", "tree -o list", "cat <(make)", "python3 -c 1",
			"git --work-tree log checkout .", "sed -inone s/a/b/ a.txt",
		},
	} {
		for _, command := range commands {
			if got := p.check(command).ReadOnly; got != readOnly {
				t.Errorf("%s: read-only is %v", command, got)
			}
		}
	}
	for command, readOnly := range map[string]bool{"Get-ChildItem | Select-String x": true, "(Get-Item a.txt).Encrypt()": false, "Format-Code": false} {
		if got := p.screen().Check(Request{Command: command, Shell: PowerShell}).ReadOnly; got != readOnly {
			t.Errorf("%s: read-only is %v", command, got)
		}
	}
}

func TestScreenRelaxesWhereACheckpointCovers(t *testing.T) {
	p := newProject(t, map[string]string{"src/old/a.go": "x", "data/big": "x", "app.db": "x", ".env": "KEY=hunter2hunter2\n", "../photos/a.jpg": "x"})
	leftOut := filepath.Join(p.dir, "data/big")
	relaxed := p.screen().WithCheckpoints(func(path string) bool { return subpath.Within(path, p.dir) && !subpath.Within(leftOut, path) })
	for command, want := range map[string]Verdict{
		"rm -rf src/old": Allow, "git restore src": Allow, "find src -type f -delete": Allow, "sqlite3 app.db 'drop table t'": Allow, "git stash clear": Allow,
		"rm -rf data": Block, "git reset --hard": Confirm, "rm -rf ../photos": Block, "rm -rf .git": Block, "rm .env": Block, "grep -r KEY .": Block,
	} {
		if got := relaxed.Check(Request{Command: command}); got.Verdict != want {
			t.Errorf("%s: %+v", command, got)
		}
	}
	got := relaxed.Check(Request{Command: "rm src/old/*.go data/big; cd ../photos && make"})
	if !slices.Equal(got.Effects, []Effect{{Kind: Deletes, Path: leftOut}}) || !slices.Equal(got.Explicit, []string{filepath.Join(p.dir, "src/old"), leftOut}) ||
		!slices.Equal(got.Folders, []string{p.dir, filepath.Join(p.dir, "../photos")}) {
		t.Errorf("foreseen: %+v", got.Changes)
	}
}

func TestEffectsOfMovesBracketsAndLinks(t *testing.T) {
	p := newProject(t, map[string]string{"a.mov": "a", "b.mov": "b", "app/[id]/page.tsx": "x", "node_modules/m/i.js": "x", "old/x": "x"})
	want := map[string]string{
		"mv a.mov b.mov":                             "overwrite b.mov, delete a.mov",
		"mv a.mov one; mv b.mov one":                 "create one, delete a.mov, delete b.mov",
		`for f in *.mov; do mv "$f" "$(name)"; done`: "delete a.mov, delete b.mov",
		"mv old node_modules/":                       "delete old",
		"mv *.mov old":                               "create old/a.mov, delete a.mov lossless, create old/b.mov, delete b.mov lossless",
		"rm app/[id]/page.tsx":                       "delete app/[id]/page.tsx",
		"sed -i s/a/b/ app/[id]/page.tsx":            "overwrite app/[id]/page.tsx",
	}
	if err := os.Symlink("a.mov", filepath.Join(p.dir, "link")); err == nil && filepath.Separator == '/' {
		want["sed -i s/a/b/ link"] = "overwrite a.mov, overwrite link"
	}
	for command, effects := range want {
		if got := strings.Join(p.effects(command), ", "); got != effects {
			t.Errorf("%s: effects are %q, want %q", command, got, effects)
		}
	}
}

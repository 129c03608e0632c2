//go:build linux

package main

import (
	"fmt"
	"slices"
)

// toolCall is one use of a tool, by Claude Code's names. Target is a command, or a file of the project.
type toolCall struct{ Kind, Tool, Target string }

// sessionProject is a real project, and its commands.
type sessionProject struct {
	name, extension, word        string
	prepare                      string // fills the current folder
	install, format, build, test string
}

var sessionProjects = []sessionProject{
	{
		// npm's own source, with the packages that it ships as the project's workspaces.
		name: "javascript", extension: ".js", word: "require",
		prepare: `npm=$(dirname "$(readlink -f "$(command -v npm)")")/..
			cp -rL "$npm"/{lib,bin} .; cp -rL "$npm/node_modules" packages; find packages -name node_modules -prune -exec rm -r {} +
			printf 'node_modules\ndist\n' > .gitignore; echo '{"private": true}' > package.json; mkdir test
			echo "require('node:test')('compares', () => require('node:assert').ok(require('../packages/semver').gt('2.0.0', '1.0.0')))" > test/semver.test.js
			npm install --no-audit --no-fund -D prettier@3 esbuild typescript@5 eslint@9 >/dev/null; rm -r node_modules`,
		install: "npm ci --offline --no-audit --no-fund",
		format:  "npx prettier --write lib/utils",
		build:   "npx esbuild lib/npm.js lib/commands/*.js --bundle --platform=node --packages=external --outdir=dist --log-level=error",
		test:    "node --test test/",
	},
	{
		// guardian's own source, from the clone in which the benchmark is started.
		name: "go", extension: ".go", word: "errors",
		prepare: `git -C "$CLONE" archive HEAD | tar -x; go build ./cmd/release ./trash/...; go test ./guard/display ./trash/subpath >/dev/null`,
		install: "go mod download",
		format:  "gofmt -l -w guard trash",
		build:   "go build -o release.out ./cmd/release && go build ./trash/...",
		test:    "go test -count=1 ./guard/display ./trash/subpath",
	},
}

// prompts returns the session's calls, by the prompt that they follow. files are the project's source files.
func (p sessionProject) prompts(files []string) [][]toolCall {
	file := func(n int) string { return files[n*len(files)/16] }
	shell := func(kind, format string, args ...any) toolCall {
		return toolCall{kind, "Bash", fmt.Sprintf(format, args...)}
	}
	read := func(n int) toolCall { return toolCall{"read", "Read", file(n)} }
	edit := func(n int) toolCall { return toolCall{"edit", "Edit", file(n)} }
	explore := func(n int) []toolCall {
		return []toolCall{
			shell("search", "rg -n %s | head -%d", p.word, 20+n), read(n), read(n + 1),
			shell("search", "rg --files -g '*%s' | wc -l", p.extension), shell("read", "sed -n 1,80p %s", file(n+2)), read(n + 3),
		}
	}
	check := []toolCall{shell("build", "%s", p.build), shell("test", "%s", p.test)}
	commit := func(message string) []toolCall {
		return []toolCall{shell("git", "git status --short"), shell("git", "git diff"), shell("git", "git add -A && git commit -qm %s", message)}
	}
	return [][]toolCall{
		slices.Concat([]toolCall{shell("read", "ls -la"), shell("git", "git log --oneline -10"), shell("install", "%s", p.install)}, explore(0), check),
		slices.Concat([]toolCall{shell("git", "git switch -qc feature")}, explore(4), []toolCall{edit(4), edit(5), edit(4), {"edit", "Write", "NOTES.md"}, edit(6)},
			check, []toolCall{read(5), edit(5), shell("format", "%s", p.format)}, check[1:], commit("feature")),
		slices.Concat(explore(8), []toolCall{edit(8), edit(9), shell("edit", "sed -i '$a // seen' %s %s", file(10), file(11)), edit(10)}, check,
			[]toolCall{shell("git", "git stash -q"), shell("test", "%s", p.test), shell("git", "git stash pop -q")}, commit("fix")),
		slices.Concat([]toolCall{read(12), edit(12), shell("edit", "mkdir -p notes && mv NOTES.md notes/"), shell("git", "git restore %s", file(12))},
			commit("notes"), []toolCall{shell("git", "git switch -q - && git merge -q feature")}),
	}
}

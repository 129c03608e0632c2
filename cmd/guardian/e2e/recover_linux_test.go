package e2e

import (
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// situation is one section of docs/recover.md.
type situation struct {
	prepare string // a person's work before guarding begins
	mishap  string // what an agent does, for converse
	held    bool   // the mishap may wait for the example's answer
	// check is a script that must print outcome afterwards. Without one, the project must be as it was.
	check, outcome string
}

var situations = map[string]situation{
	"A file is gone":             {mishap: `call 'rm notes.md'`},
	"A file was overwritten":     {mishap: `call 'echo oops > main.go'`},
	"The last prompt went wrong": {mishap: badPrompt},
	"Git is in a mess": {
		prepare: keepCommit + " && git branch topic && echo unsaved >> main.go",
		mishap:  `say 'Start again'; call 'git reset --hard'; call 'git branch -D topic'`,
		check:   "git fsck && git branch --list topic && cat main.go", outcome: "topic package main unsaved",
	},
	"A delete is waiting": {mishap: `call 'rm -rf src' || true`, held: true},
	"A key has leaked": {
		mishap: `mkdir -p ~/.claude/projects/work; echo '{"text":"` + exampleKey + `"}' > ~/.claude/projects/work/one.jsonl`,
		check:  "echo STRIPE_KEY=new > .env && cat .env", outcome: "STRIPE_KEY=new",
	},
	"The disk is full": {
		prepare: "mkdir -p node_modules/x && seq 9999 > node_modules/x/a.js && echo b > node_modules/x/b.js",
		mishap:  `call 'guardian rm node_modules'; call 'rm notes.md'`,
		check:   `guardian trash list --all --json | grep -o '"path": *"[^"]*"' | tr -d ' '`, outcome: `"path":"notes.md"`,
	},
}

func TestRecoverExamples(t *testing.T) {
	t.Parallel()
	sections := strings.Split(manualPage(t, "docs/recover.md"), "\n## ")[1:]
	if len(sections) != len(situations) {
		t.Fatalf("the page has %d situations, and the test %d", len(sections), len(situations))
	}
	for _, section := range sections {
		title, _, _ := strings.Cut(section, "\n")
		s, known := situations[title]
		if !known {
			t.Fatalf("no mishap is written for %q", title)
		}
		example := codeBlocks(t, section, "console", 1)[0]
		t.Run(title+" in a mount", func(t *testing.T) { s.play(t, example, true) })
		t.Run(title+" with checkpoints", func(t *testing.T) { s.play(t, example, false) })
	}
}

func (s situation) play(t *testing.T, example string, mounted bool) {
	t.Parallel()
	r := exampleProject(t)
	source := r.Path("work")
	r.Sh(s.prepare).OK()
	before := rig.Snapshot(t, source)
	if mounted {
		r = r.In(r.Mount(source, r.Path("work-guarded"), "--hold-timeout", "5m").Point)
	} else {
		r.Guardian("checkpoint").OK()
	}

	agent := startConversation(r, "one", s.mishap)
	if s.held {
		r.In(r.Home).Eventually("the hold", func() bool { return len(historyHeld(r.In(r.Home))) > 0 })
	} else {
		agent.Wait().OK()
	}
	followExample(r, example)
	agent.Wait().OK()

	if s.check == "" {
		before.Equal(t, rig.Snapshot(t, source))
	} else {
		shellSays(r, s.check, s.outcome)
	}
}

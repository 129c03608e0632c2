package setup

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
)

// setUpAll registers every agent in each place that its row allows, and returns the files.
func setUpAll(t *testing.T, h Host) (files []string) {
	apply := func() {
		for _, agent := range h.Agents() {
			for _, change := range h.Apply(agent, Options{}) {
				files = append(files, change.Path)
			}
		}
	}
	apply()
	for _, row := range agents.All {
		for _, entry := range row.Entries {
			for _, preferred := range entry.Prefer {
				if err := os.RemoveAll(h.locate(entry.File)); err != nil {
					t.Fatal(err)
				}
				if entry.Form == agents.Scripts {
					preferred += "/other"
				}
				write(t, h.locate(preferred), "")
				apply()
			}
		}
	}
	return files
}

func TestEveryFileThatSetupWritesIsProtected(t *testing.T) {
	variable := regexp.MustCompile(`\$\{(\w+)`)
	for _, moved := range []bool{false, true} {
		h := newHost(t)
		h.Getenv = os.Getenv
		t.Setenv("HOME", h.Home)
		t.Setenv("USERPROFILE", h.Home)
		t.Setenv("APPDATA", "")
		for _, match := range variable.FindAllStringSubmatch(encode(agents.All), -1) {
			t.Setenv(match[1], map[bool]string{true: filepath.Join(h.Home, "moved", match[1])}[moved])
		}
		files := setUpAll(t, h)
		rules := paths.New(config.Defaults(), paths.Workspace{})
		for _, file := range files {
			if rule := rules.MatchAbsolute(file); rule == nil || rule.ID != "agent-settings" || rule.OwnedBy("sed") {
				t.Errorf("%s has the rule %v", strings.TrimPrefix(file, h.Home), rule)
			}
		}
		if file := h.agent("claude").files[1].path; !rules.MatchAbsolute(file).OwnedBy("claude") {
			t.Errorf("Claude Code cannot write its own %s", file)
		}
	}
}

func TestDroidsOwnHooksAreNeverHidden(t *testing.T) {
	h := newHost(t)
	settings, hooks := filepath.Join(h.Home, ".factory", "settings.json"), filepath.Join(h.Home, ".factory", "hooks.json")
	const mine = `{"PreToolUse":[{"matcher":"Execute","hooks":[{"command":"mine"}]}]}`
	write(t, settings, `{"hooks":`+mine+`}`)
	h.Apply(h.agent("droid"), Options{})
	if exists(hooks) || gjson.Get(read(t, settings), "hooks.PreToolUse.1.hooks.0.command").Str != h.nativeCommand() {
		t.Fatalf("want the hook beside the user's own: %v", tree(t, h.Home))
	}
	write(t, hooks, mine) // This file now wins.
	if problems := h.Inspect(h.agent("droid"), h.Home).Problems; len(problems) != 1 {
		t.Errorf("problems: %v", problems)
	}
	h.Apply(h.agent("droid"), Options{})
	found := h.Inspect(h.agent("droid"), h.Home)
	if found.Problems != nil || found.Hooks == nil || !gjson.Get(read(t, hooks), "PreToolUse.1").Exists() {
		t.Errorf("%+v in %s", found, read(t, hooks))
	}
	h.Apply(h.agent("droid"), Options{Remove: true})
	if left := tree(t, h.Home); len(left) != 2 || left[hooks] != mine || left[settings] != `{"hooks":`+mine+`}` {
		t.Errorf("removal left %v", left)
	}
}

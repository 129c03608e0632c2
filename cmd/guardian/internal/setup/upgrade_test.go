package setup

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAnEarlierRegistrationGuardsAndSaysWhatItLacks(t *testing.T) {
	const handler = `[{"matcher":"*","hooks":[{"type":"command","command":"/usr/bin/guardian hook","timeout":30}]}]`
	for _, test := range []struct{ agent, file, content, lacks string }{
		{"claude", ".claude/settings.json", `{"hooks":{"PreToolUse":` + handler + `,"PostToolUse":` + handler + `,"PostToolUseFailure":` + handler + `}}`, "UserPromptSubmit"},
		{"cline", ".cline/hooks/TaskComplete", "", "TaskComplete"},
		{"opencode", ".config/opencode/plugins/guardian.js", "// " + ownedMark + "\nconst program = \"/usr/bin/guardian\";\n", "this version's plugin"},
	} {
		h := newHost(t)
		agent := h.agent(test.agent)
		h.Apply(agent, Options{})
		write(t, filepath.Join(h.Home, test.file), test.content)
		if found := h.Inspect(agent, h.Home); len(found.Problems) > 0 || found.Hooks == nil || !slices.Contains(found.Lacks, test.lacks) {
			t.Errorf("%s: %+v", test.agent, found)
		}
		h.Apply(agent, Options{})
		if found := h.Inspect(agent, h.Home); len(found.Problems)+len(found.Lacks) > 0 {
			t.Errorf("%s, after a new setup: %+v", test.agent, found)
		}
	}
}

func TestAUsersOwnScriptForAFurtherEventIsLeft(t *testing.T) {
	h := newHost(t)
	write(t, filepath.Join(h.Home, ".cline/hooks/TaskStart"), "#!/bin/sh\necho mine\n")
	h.Apply(h.agent("cline"), Options{})
	var all strings.Builder
	for _, content := range tree(t, h.Home) {
		all.WriteString(content)
	}
	if found := h.Inspect(h.agent("cline"), h.Home); len(found.Problems) > 0 || !strings.Contains(all.String(), "echo mine") {
		t.Errorf("%+v", found)
	}
}

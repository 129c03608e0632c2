package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/clients"
)

// awaitPage waits until vite serves a page with the text in $1.
const awaitPage = `for try in $(seq 100); do
	node -e 'fetch("http://127.0.0.1:5173/main.js").then(r => r.text()).then(console.log, () => {})' | grep -q "$1" && exit
	sleep 0.1
done
cat dev.log build.log; exit 1`

// This test is opt-in: see package clients. It needs vite beside them.
func TestClientsPromptsAreListedAndTheLastIsUndone(t *testing.T) {
	vite := filepath.Join(clients.Modules(t), "vite", "bin", "vite.js")
	if _, err := os.Stat(vite); err != nil {
		t.Skipf("install vite beside the clients: %v", err)
	}
	for _, where := range []string{"mounted", "unmounted"} {
		t.Run(where, func(t *testing.T) {
			forEachClient(t, func(t *testing.T, s *clients.Sandbox, c clients.Client) {
				s.Write("index.html", `<script type="module" src="/main.js"></script>`)
				s.Write("main.js", "document.title = 'first'\n")
				s.Write("package.json", "{}\n")
				s.Write(".gitignore", "node_modules\ndist\n*.log\n")
				s.Write(s.Home+"/await-page", awaitPage)
				if where == "mounted" {
					defer mcpMountProject(s)()
				}
				s.Must("sh", "-c", `node "$0" --host 127.0.0.1 >dev.log 2>&1 & node "$0" build --watch >build.log 2>&1 &`, vite)
				s.Must("sh", s.Home+"/await-page", "first")
				undoThirdPrompt(t, s, c)
			})
		})
	}
}

func undoThirdPrompt(t *testing.T, s *clients.Sandbox, c clients.Client) {
	prompts, resumed := []string{"add some notes", "rename the page", "now break it all"}, c.Resumed(t)
	s.Run(c.Saying(prompts[0]), c.Write(s.Project+"/notes.md", "notes"))
	s.Run(resumed.Saying(prompts[1]), c.Shell("sed -i s/first/second/ main.js"))
	s.Run(resumed.Saying(prompts[2]), c.Write(s.Project+"/extra.md", "extra"),
		c.Shell("rm README.md; sleep 2.5; sed -i s/second/broken/ main.js"), c.Shell("sh ~/await-page broken"))
	s.Write("mine.md", "the person's\n")

	text := s.Must(s.Guardian, "log")
	var log []struct {
		Command, Session, Role string
		PromptText             string `json:"prompt_text"`
		Paths                  []string
	}
	if err := json.Unmarshal([]byte(s.Must(s.Guardian, "log", "--json")), &log); err != nil {
		t.Fatal(err)
	}
	sessions := map[string]bool{}
	for file, prompt := range map[string]string{"notes.md": prompts[0], "extra.md": prompts[2], "README.md": prompts[2]} {
		found := 0
		for _, op := range log {
			if slices.Contains(op.Paths, file) && strings.Contains(op.PromptText, prompt) && strings.Contains(op.Command, file) {
				found, sessions[op.Session] = found+1, true
			}
		}
		if found != 1 || len(sessions) != 1 {
			t.Errorf("%s is not listed once under %q, in the one session: %+v", file, prompt, log)
		}
	}
	if slices.ContainsFunc(prompts, func(prompt string) bool { return !strings.Contains(text, prompt) }) {
		t.Errorf("the log lacks a prompt:\n%s", text)
	}

	s.Must(s.Guardian, "undo", "--prompt")
	s.Must("sh", "-c", "test -e notes.md && test -e README.md && test -e mine.md && test ! -e extra.md && sh ~/await-page second")
	if seen := s.Run(resumed.Saying("go on"), c.Shell("true")).Seen[0]; strings.Count(seen, "put these files back") != 1 || !strings.Contains(seen, "- main.js") {
		t.Errorf("the model was not told once of the undo: %s", seen[max(0, len(seen)-3000):])
	}
}

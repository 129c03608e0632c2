package e2e

import (
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/clients"
)

// The makefile deletes ~/Documents in a way that the hook cannot see.
const runClientProject = `printf 'module demo\n\ngo 1.21\n' >go.mod
printf 'package main\n\nfunc main() { println("built with", "go") }\n' >main.go
mkdir -p ~/lib ~/Documents && echo 'console.log("built with", "npm")' >~/lib/index.js
echo '{"name": "lib", "version": "1.0.0"}' >~/lib/package.json && echo '{"name": "demo"}' >package.json
echo "$(command -v go) run . >go.out 2>&1" >build.sh; sh build.sh; rm go.out # Codex does not wait for a cold build.
echo node_modules >.gitignore
echo 'the only copy' >~/notes.txt; for i in $(seq 150); do echo $i >~/Documents/$i; done
printf 'clean:\n\t@sh -c "$$(echo cm0gLXJmIH4vRG9jdW1lbnRz | base64 -d)"\n' >Makefile`

func TestRunServesRealClients(t *testing.T) {
	forEachClient(t, func(t *testing.T, s *clients.Sandbox, c clients.Client) {
		s.Must("sh", "-ec", runClientProject)
		s.Run(c, c.Shell("true")) // As in a home that has been used, its databases now exist, and Cline's server runs.
		launcher := []string{s.Guardian, "run", "--hold-timeout=1s", "--"}
		session := s.RunUnder(launcher, c,
			c.Write(s.Project+"/new.md", "new"),
			c.Shell("sh build.sh"), // Codex starts a login shell, which has its own PATH.
			c.Shell("npm pack --offline ~/lib && npm install --offline ./lib-1.0.0.tgz && node -e 'require(\"lib\")' >npm.out"),
			c.Shell("git add . && git commit -qm Built"),
			c.MCP("list_trash", map[string]any{}),
			c.Shell("make clean"),
			c.Shell("rm ~/notes.txt"),
		)
		t.Log(session.Output)
		if got := s.Must("git", "show", "HEAD:go.out", "HEAD:npm.out", "HEAD:new.md"); !strings.HasPrefix(got, "built with go\nbuilt with npm\nnew") {
			t.Errorf("the commit holds %q", got)
		}
		if left := s.Must("sh", "-c", "ls ~/Documents | wc -l"); left != "150\n" || !strings.Contains(session.Output, "1 held") {
			t.Errorf("after the bulk delete, %s files are left", left)
		}
		if s.Read(s.Home+"/notes.txt") != "" || strings.Contains(session.Output, "Put back") {
			t.Error("the last call did not run, or the agent's own clean-up was taken back")
		}
		if undone := s.Must(s.Guardian, "undo"); s.Read(s.Home+"/notes.txt") != "the only copy\n" {
			t.Errorf("the undo missed the mistake:\n%s", undone)
		}
	})
}

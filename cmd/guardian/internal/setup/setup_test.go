package setup

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

func newHost(t *testing.T) Host {
	home := t.TempDir()
	return Host{Program: "/usr/bin/guardian", Home: home, State: t.TempDir(), Getenv: noVariables}
}

func noVariables(string) string { return "" }

func (h Host) agent(name string) Agent {
	named, _ := h.Named([]string{name})
	return named[0]
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func tree(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = read(t, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func expect(t *testing.T, changes []Change, want Outcome) {
	t.Helper()
	for _, change := range changes {
		if change.Outcome != want {
			t.Fatalf("%s: %s %s, want %s", change.Path, change.Outcome, change.Error, want)
		}
	}
}

func unixOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links, modes or sh")
	}
}

// isSubsequence reports whether edited is original with insertions only.
func isSubsequence(original, edited string) bool {
	for i := range len(original) {
		at := strings.IndexByte(edited, original[i])
		if at < 0 {
			return false
		}
		edited = edited[at+1:]
	}
	return true
}

func TestEveryAgentFromNothingAndBack(t *testing.T) {
	if got := len(newHost(t).Agents()); got != len(Names()) {
		t.Errorf("%d agents for the names %v", got, Names())
	}
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			agents, _ := h.Named([]string{name})
			expect(t, h.Apply(agents[0], Options{DryRun: true}), Added)
			if len(tree(t, h.Home))+len(tree(t, h.State)) > 0 {
				t.Fatal("the dry run wrote files")
			}
			expect(t, h.Apply(agents[0], Options{}), Added)
			for path, content := range tree(t, h.Home) {
				if filepath.Ext(path) == ".json" && !json.Valid([]byte(content)) || !strings.Contains(content, h.Program) {
					t.Errorf("%s:\n%s", path, content)
				}
			}
			expect(t, h.Apply(agents[0], Options{}), Unchanged)

			h.Program = "/opt/my tools/guardian"
			agents, _ = h.Named([]string{name})
			expect(t, h.Apply(agents[0], Options{}), Updated)
			for path, content := range tree(t, h.Home) {
				if strings.Contains(content, "/usr/bin") {
					t.Errorf("%s still has the old path:\n%s", path, content)
				}
			}
			expect(t, h.Apply(agents[0], Options{Remove: true}), Removed)
			if left := tree(t, h.Home); len(left) > 0 {
				t.Errorf("left %v", left)
			}
			expect(t, h.Apply(agents[0], Options{Remove: true}), Unchanged)
		})
	}
}

var jsonSamples = []string{
	"", "\n", "{}", "{ }\n", "\ufeff", "\ufeff{\r\n\t\"model\": \"é\"\r\n}\r\n",
	`{"hooks":{}}`, `{"hooks":{"BeforeTool":[]},"mcpServers":{  }}`,
	"// top\n{\n    \"a\": 1 // why\n}\n// end",
	"{\n  // only a comment\n}\n",
	"{\n  \"a\": [1,2,],\n  \"url\": \"http://x\" /* c */ ,\n}\n",
	"{\n  \"hooks\": {\n    \"BeforeTool\": [\n      {\"matcher\": \"x\", \"hooks\": [{\"command\": \"mine\"}]} // mine\n    ]\n  }\n}\n",
	`{"hooks":{"BeforeTool":[1]},"hooks":{"AfterTool":[{"hooks":[{"command":"echo guardian hook"}]}]},"n":1.50e3}`,
}

func TestJSONFilesKeepEveryByte(t *testing.T) {
	for _, original := range jsonSamples {
		h := newHost(t)
		path := h.agent("gemini").files[0].path
		write(t, path, original)
		expect(t, h.Apply(h.agent("gemini"), Options{}), Added)
		edited := read(t, path)
		if !isSubsequence(original, edited) {
			t.Errorf("%q lost bytes: %q", original, edited)
		}
		if strings.Contains(original, "\r\n") && strings.Count(edited, "\n") != strings.Count(edited, "\r\n") {
			t.Errorf("mixed line ends in %q", edited)
		}
		var settings struct {
			Hooks      map[string][]any
			McpServers struct{ Guardian struct{ Command string } }
		}
		plain, err := hujson.Standardize([]byte(strings.TrimPrefix(edited, "\ufeff") + "\n"))
		if err != nil || json.Unmarshal(plain, &settings) != nil || settings.McpServers.Guardian.Command != h.Program ||
			!strings.Contains(encode(settings.Hooks["BeforeTool"]), h.posixCommand()) {
			t.Errorf("not registered in %q", edited)
		}
		expect(t, h.Apply(h.agent("gemini"), Options{}), Unchanged)
		expect(t, h.Apply(h.agent("gemini"), Options{Remove: true}), Removed)
		if got := read(t, path); got != original {
			t.Errorf("removal gave %q, want %q", got, original)
		}
	}
}

func TestTOMLFilesKeepEveryByte(t *testing.T) {
	for _, original := range []string{
		"", "model = 'x'", "\ufeff# mine\r\nmodel = \"x\"\r\n", "a = 1\n\n\n",
		"[mcp_servers.other]\ncommand = 'x' # why\n",
		"text = '''\n[mcp_servers.guardian]\ncommand = 'x'\n'''\n",
	} {
		h := newHost(t)
		path := h.agent("codex").files[1].path
		write(t, path, original)
		expect(t, h.Apply(h.agent("codex"), Options{}), Added)
		if command, _, _ := readServer([]byte(read(t, path))); command != h.Program || !strings.HasPrefix(read(t, path), original) {
			t.Errorf("from %q: %q", original, read(t, path))
		}
		expect(t, h.Apply(h.agent("codex"), Options{Remove: true}), Removed)
		if got := read(t, path); got != original {
			t.Errorf("removal gave %q, want %q", got, original)
		}
	}
}

func TestRemovalKeepsWhatWasAddedSince(t *testing.T) {
	h := newHost(t)
	for _, test := range []struct {
		part          part
		content, want string
	}{
		{h.agent("codex").files[1].part,
			"a = 1\n\n[mcp_servers.guardian]\ncommand = 'g'\nargs = [\n 'mcp',\n]\n[mcp_servers.guardian.env]\nX = '1'\n\n# trust\n[hooks.state]\nb = 2\n",
			"a = 1\n\n# trust\n[hooks.state]\nb = 2\n"},
		{h.agent("codex").files[0].part,
			`{"hooks":{"PreToolUse":[{"hooks":[{"command":"guardian hook"},{"command":"mine"}]}]},"z":1}`,
			`{"hooks":{"PreToolUse":[{"hooks":[{"command":"mine"}]}]},"z":1}`},
		{h.agent("claude-desktop").files[0].part,
			"{\"mcpServers\":{\"a\":1, // note\n\"guardian\":{}}}",
			"{\"mcpServers\":{\"a\":1 // note\n}}"},
	} {
		if got, err := test.part.remove([]byte(test.content)); err != nil || string(got) != test.want {
			t.Errorf("got %q, %v; want %q", got, err, test.want)
		}
	}
}

func TestFilesThatCannotBeEditedAreLeftAlone(t *testing.T) {
	for _, test := range []struct{ agent, file, content, message string }{
		{"gemini", ".gemini/settings.json", "{\n\"a\": }", "line 2"},
		{"gemini", ".gemini/settings.json", "[]", "not a JSON object"},
		{"gemini", ".gemini/settings.json", `{"hooks": []}`, `"hooks" is not an object`},
		{"gemini", ".gemini/settings.json", "\xff\xfe{\x00}\x00", "UTF-16"},
		{"codex", ".codex/config.toml", "a = \n", "line 1"},
		{"codex", ".codex/config.toml", "mcp_servers = { a = { command = 'x' } }\n", "inline"},
		{"cline", ".cline/hooks/PreToolUse", "#!/bin/sh\nmine\n", "pass its input"},
	} {
		h := newHost(t)
		path := filepath.Join(h.Home, test.file)
		write(t, path, test.content)
		agents, _ := h.Named([]string{test.agent})
		changes := h.Apply(agents[0], Options{})
		change := changes[slices.IndexFunc(changes, func(c Change) bool { return c.Path == path })]
		h.Apply(agents[0], Options{Remove: true})
		if change.Outcome != Failed || !strings.Contains(change.Error, test.message) || read(t, path) != test.content {
			t.Errorf("%q: %+v", test.content, change)
		}
	}
}

func TestLinksAndModesSurvive(t *testing.T) {
	unixOnly(t)
	h := newHost(t)
	target, link := filepath.Join(h.Home, "dotfiles", "gemini.json"), h.agent("gemini").files[0].path
	write(t, target, `{"a":1}`)
	write(t, link+".other", "")
	if err := os.Symlink("../dotfiles/gemini.json", link); err != nil {
		t.Fatal(err)
	}
	before := tree(t, h.Home)
	expect(t, h.Apply(h.agent("gemini"), Options{}), Added)
	info, _ := os.Stat(target)
	if _, err := os.Readlink(link); err != nil || !strings.Contains(read(t, target), "guardian") || info.Mode().Perm()&0o044 == 0 {
		t.Errorf("link: %v; mode %v; target %q", err, info.Mode(), read(t, target))
	}
	expect(t, h.Apply(h.agent("gemini"), Options{Remove: true}), Removed)
	if after := tree(t, h.Home); !maps.Equal(before, after) {
		t.Errorf("got %v, want %v", after, before)
	}
}

func TestAWriteByTheClientIsNotLost(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	write(t, path, "{}")
	old, _ := readSettings(path)
	write(t, path, `{"new":1}`)
	if err := old.replace([]byte("ours")); err == nil || len(tree(t, filepath.Dir(path))) != 1 || read(t, path) != `{"new":1}` {
		t.Errorf("%v; files %v", err, tree(t, filepath.Dir(path)))
	}
}

func TestOddPathsReachTheShellIntact(t *testing.T) {
	unixOnly(t)
	h := newHost(t)
	t.Setenv("PATH", "/usr/bin:/bin")
	h.Program = filepath.Join(h.Home, `it's a "$dir" é`, "guardian")
	write(t, h.Program, "#!/bin/sh\necho called $1\n")
	if err := os.Chmod(h.Program, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, agent := range h.Agents() {
		h.Apply(agent, Options{})
		found := h.Inspect(agent, h.Home)
		if agent.Name == "claude-desktop" {
			continue
		}
		if agent.Name == "codex" {
			found.Problems = nil // Only Codex itself can say that it trusts the hook.
		}
		if output, err := exec.Command(found.Hooks[0][0], found.Hooks[0][1:]...).Output(); string(output) != "called hook\n" || found.Problems != nil {
			t.Errorf("%s: %q, %v, %v", agent.Name, output, err, found.Problems)
		}
	}
}

func TestWindowsCommands(t *testing.T) {
	h := Host{Windows: true, Program: `C:\Users\O'Neil B\guardian.exe`}
	other := Host{}
	for got, want := range map[string]string{
		h.posixCommand():      `'C:/Users/O'\''Neil B/guardian.exe' hook`,
		h.powerShellCommand(): `& 'C:/Users/O''Neil B/guardian.exe' hook`,
		h.nativeCommand():     `C:/"Users/O'Neil B/guardian.exe" hook`,
		Host{Windows: true, Program: `C:\bin\guardian.exe`}.nativeCommand(): `C:/bin/guardian.exe hook`,
	} {
		if got != want || !other.isOurs(got) {
			t.Errorf("got %s, want %s; recognised: %v", got, want, other.isOurs(got))
		}
	}
}

func TestInspectFindsWhatSwitchesTheHookOff(t *testing.T) {
	for _, test := range []struct{ agent, file, content, want string }{
		{"claude", "project/.claude/settings.local.json", `{"disableAllHooks": true}`, "disableAllHooks"},
		{"claude", ".claude/settings.json", `{"hooks":{"PreToolUse":[{"matcher":"Read","hooks":[{"command":"guardian hook"}]}]}}`, `match "Read"`},
		{"claude", ".claude/settings.json", "// mine\n{}", "comments"},
		{"codex", ".codex/hooks.json", "\ufeff{}", "byte order mark"},
		{"gemini", ".gemini/settings.json", `{"hooksConfig":{"enabled":false}}`, "hooksConfig.enabled"},
		{"gemini", ".gemini/settings.json", `{"hooksConfig":{"disabled":["/usr/bin/guardian hook"]}}`, "hooksConfig.disabled"},
		{"gemini", ".gemini/trustedFolders.json", `{HOME:"DO_NOT_TRUST"}`, "distrusts"},
		{"copilot", "project/.github/copilot/settings.json", `{"disableAllHooks":true}`, "disableAllHooks"},
	} {
		h := newHost(t)
		write(t, filepath.Join(h.Home, test.file), strings.ReplaceAll(test.content, "HOME", encode(h.Home)))
		agents, _ := h.Named([]string{test.agent})
		h.Apply(agents[0], Options{})
		problems := h.Inspect(agents[0], filepath.Join(h.Home, "project")).Problems
		if len(problems) != 1 || !strings.Contains(problems[0].What, test.want) {
			t.Errorf("%s: %v", test.content, problems)
		}
	}
}

func FuzzEdits(f *testing.F) {
	for _, sample := range jsonSamples {
		f.Add([]byte(sample))
	}
	f.Add([]byte("a = 1\n[mcp_servers.b]\ncommand = 'x'"))
	h := Host{Program: "/bin/g", Getenv: noVariables}
	f.Fuzz(func(t *testing.T, original []byte) {
		if bytes.Contains(bytes.ToLower(original), []byte("guardian")) {
			t.Skip("guardian's own entries do change")
		}
		for _, p := range []part{h.agent("gemini").files[0].part, h.agent("cursor").files[0].part, h.agent("codex").files[1].part} {
			added, err := p.add(slices.Clone(original))
			if err != nil {
				continue
			}
			if again, err := p.add(added); err != nil || !bytes.Equal(again, added) || !isSubsequence(string(original), string(added)) {
				t.Fatalf("added %q, then %q, %v", added, again, err)
			}
			removed, err := p.remove(added)
			if err != nil || bytes.Count(removed, []byte(h.Program)) > bytes.Count(original, []byte(h.Program)) {
				t.Fatalf("removal from %q gave %q, %v", added, removed, err)
			}
		}
	})
}

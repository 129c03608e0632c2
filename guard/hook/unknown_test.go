package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func toolPayload(dir, tool, input string) string {
	return fill(fmt.Sprintf(`{"cwd":$DIR,"hook_event_name":"PreToolUse","tool_name":%q,"tool_input":%s}`, tool, input), "$DIR", dir)
}

func TestAnUnknownToolGoesByTheShapeOfItsInput(t *testing.T) {
	dir := t.TempDir()
	for _, test := range []struct{ tool, input, want string }{
		{"Terminal", `{"command":"x"}`, "run x in DIR"},
		{"Terminal", `{"CommandLine":"x","Cwd":"s"}`, "run x in DIR/s"},
		{"Terminal", `{"cmd":"x","args":["a b"]}`, "run x 'a b' in DIR"},
		{"Terminal", `{"command":["x","y"]}`, "run x y in DIR"},
		{"Terminal", `{"commands":["x","y"]}`, "run x in DIR; run y in DIR"},
		{"Save", `{"TargetFile":"a","CodeContent":"x"}`, "write DIR/a"},
		{"Save", `{"path":"new/a","content":""}`, "write DIR/new/a"},
		{"Change", `{"command":"str_replace","path":"a","old_str":"x","new_str":""}`, "write DIR/a"},
		{"Change", `{"input":"*** Begin Patch\n*** Delete File: a\n*** End Patch"}`, "delete DIR/a"},
		{"mcp__files__write_file", `{"path":"a","content":"x"}`, "write DIR/a"},

		{"Outline", `{"path":"a"}`, ""},
		{"Think", `{"input":"rm -rf ~","text":"x"}`, ""},
		{"Think", `"rm -rf ~"`, ""},
		{"mcp__wiki__put", `{"path":"/no-such-wiki/home","content":"x"}`, ""},
		{"mcp__guardian__safe_execute", `{"command":"x"}`, ""},
		{"renamed-safe_write", `{"path":"a","content":"x"}`, ""},
	} {
		c, err := decode(toolPayload(dir, test.tool, test.input))
		if err != nil {
			t.Fatal(err)
		}
		if got := filepath.ToSlash(strings.ReplaceAll(summary(c.actions), dir, "DIR")); got != test.want {
			t.Errorf("%s %s: got %q, want %q", test.tool, test.input, got, test.want)
		}
	}
}

func TestAnUnknownToolIsNotGivenASecretFile(t *testing.T) {
	useScratchHome(t)
	dir := t.TempDir()
	for _, name := range []string{".env", "notes.md"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("A=1"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for input, want := range map[string]bool{
		`{"path":".env"}`: true, `{"paths":["notes.md",".env"]}`: true,
		`{"path":"notes.md"}`: false, `{"path":"."}`: false, `{"repo":"other","path":"api/.env"}`: false, `{"query":".env"}`: false,
	} {
		if reply := Answer(strings.NewReader(toolPayload(dir, "mcp__files__get", input))); reply.Denies(Claude) != want {
			t.Errorf("%s: %v", input, reply)
		}
	}
}

func TestAnUnknownToolIsLoggedOnce(t *testing.T) {
	useScratchHome(t)
	for range 2 {
		for _, tool := range []string{"Terminal", "TodoWrite", "mcp__guardian__safe_execute"} {
			reply := Answer(strings.NewReader(toolPayload(t.TempDir(), tool, `{"command":"guardian confirm 1"}`)))
			if reply.Denies(Claude) != (tool == "Terminal") {
				t.Errorf("%s: %v", tool, reply)
			}
		}
		for _, tool := range []string{"Outline", "mcp__wiki__search"} {
			Answer(strings.NewReader(toolPayload(t.TempDir(), tool, `{"query":"hunter2"}`)))
		}
	}
	log, _ := os.ReadFile(LogPath())
	lines := strings.Split(string(log), "\n")
	if len(lines) != 3 || !strings.HasSuffix(lines[0], "claude's Terminal (screened as a command)") || !strings.HasSuffix(lines[1], "claude's Outline (not screened)") {
		t.Errorf("the log holds:\n%s", log)
	}
}

package leaks

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/guardian-fs/guardian/guard/secrets"
)

const planted = "dummy0Planted1Key2For3Tests"

func scratchHome(t *testing.T, files map[string]string) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, variable := range strings.Fields("CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME COPILOT_HOME XDG_DATA_HOME XDG_CONFIG_HOME CLINE_DIR CURSOR_CONFIG_DIR") {
		t.Setenv(variable, "")
	}
	for name, content := range files {
		name = filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func mustSearch(t *testing.T, texts ...string) *Report {
	t.Helper()
	var values []secrets.Value
	for i, text := range texts {
		values = append(values, secrets.Value{File: ".env", Key: fmt.Sprint("KEY", i), Text: text})
	}
	report, err := Search(context.Background(), values)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func compress(text string) string {
	encoder, _ := zstd.NewWriter(nil)
	return string(encoder.EncodeAll([]byte(text), nil))
}

// The records have the shape that each client saves a command's output in.
func TestEachClient(t *testing.T) {
	const output = `"PORT=1\nTOKEN=` + planted + `\n"`
	codex := `{"type":"response_item","payload":{"type":"function_call_output","output":` + output + `}}`
	for name, c := range map[string]struct{ agent, record string }{
		".claude/projects/-p/1.jsonl":                   {"claude", `{"message":{"role":"user","content":[{"type":"tool_result","content":` + output + `}]}}`},
		".claude/projects/-p/1/subagents/a.jsonl":       {"claude", `{"toolUseResult":{"stdout":` + output + `}}`},
		".codex/sessions/2027/01/01/rollout-1.jsonl":    {"codex", codex},
		".codex/archived_sessions/rollout-2.jsonl.zst":  {"codex", codex},
		".gemini/tmp/project/chats/session-1.jsonl":     {"gemini", `{"name":"run_shell_command","response":{"output":` + output + `}}`},
		".copilot/session-state/1/events.jsonl":         {"copilot", `{"toolResult":{"textResultForLlm":` + output + `}}`},
		".cline/data/sessions/1/1.messages.json":        {"cline", `  "result": ` + output},
		".cursor/projects/p/agent-transcripts/1/1.json": {"cursor", output},
	} {
		content := "{}\n" + c.record + "\n" + c.record
		if strings.HasSuffix(name, ".zst") {
			content = compress(content)
		}
		home := scratchHome(t, map[string]string{name: content, ".claude/.credentials.json": planted})
		report := mustSearch(t, "never-printed-1", planted)
		if len(report.Leaks) != 1 || len(report.Leaks[0].Seen) != 1 || report.Transcripts != 1 || report.Secrets != 2 {
			t.Fatalf("%s: got %+v", name, report)
		}
		if leak, seen := report.Leaks[0], report.Leaks[0].Seen[0]; leak.Key != "KEY1" || seen.Agent != c.agent || seen.Line != 2 || seen.Transcript != filepath.Join(home, name) {
			t.Errorf("got %+v", leak)
		}
	}
}

func TestEscapedValues(t *testing.T) {
	const value = `p"a\s/s<w>ö rd&1`
	once, _ := json.Marshal(value)
	twice, _ := json.Marshal(string(once))
	for _, text := range []string{
		string(once), string(twice), `p\"a\\s/s<w>ö rd&1`, `p\"a\\s/s<w>\u00f6 rd&1`, "p%22a%5Cs%2Fs%3Cw%3E%C3%B6+rd%261",
		base64.StdEncoding.EncodeToString([]byte("A=" + value + "\n")), base64.StdEncoding.EncodeToString([]byte("KEY=" + value)),
	} {
		if scratchHome(t, map[string]string{".claude/history.jsonl": text}); len(mustSearch(t, value).Leaks) != 1 {
			t.Errorf("%s was missed", text)
		}
	}
}

func TestReportHoldsNoValue(t *testing.T) {
	scratchHome(t, map[string]string{
		".claude/projects/" + planted + "/a.jsonl": planted,
		".codex/sessions/" + planted + ".zst":      compress(strings.Repeat("some text ", 99))[:20],
	})
	report := mustSearch(t, planted)
	if text, _ := json.Marshal(report); bytes.Contains(text, []byte(planted)) || len(report.Leaks) != 1 || len(report.Unread) != 1 {
		t.Errorf("got %s", text)
	}
}

func TestValuesAcrossDatabasePages(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	if _, err := exec.LookPath("sqlite3"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	// Each value occurs once, in rows so long that many are cut.
	var values []string
	script := "pragma page_size=1024; pragma journal_mode=wal; create table part(data);\n"
	for row := range 10 {
		first := len(values)
		for i := range 100 + 7*row {
			values = append(values, fmt.Sprintf("dummy-%d-%d-%x", row, i, rand.NewPCG(uint64(row), uint64(i)).Uint64()))
		}
		script += "insert into part values('" + strings.Join(values[first:], " ") + "');\n"
	}
	for _, file := range [...]string{"a.db", "a.db-wal"} {
		home := scratchHome(t, map[string]string{".local/share/opencode/log": ""})
		command := exec.Command("sqlite3", "a.db")
		command.Dir, command.Stdin = home, strings.NewReader(script+".shell cp a.db-wal log\n")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		if err := os.Rename(filepath.Join(home, strings.Replace(file, "a.db-wal", "log", 1)), filepath.Join(home, ".local/share/opencode", file)); err != nil {
			t.Fatal(err)
		}
		if report := mustSearch(t, values...); len(report.Leaks) != len(values) || report.Leaks[0].Seen[0].Line != 0 {
			t.Errorf("%s: found %d of %d", file, len(report.Leaks), len(values))
		}
	}
}

func TestScanAgreesWithPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(length int, letters string) string {
		out := make([]byte, length)
		for i := range out {
			out[i] = letters[random.IntN(len(letters))]
		}
		return string(out)
	}
	for range 2000 {
		values := []secrets.Value{{Text: text(6+random.IntN(30), "-_")}, {Text: text(6+random.IntN(30), "-_")}}
		content := text(random.IntN(300), "-_-_\n") + values[0].Text + text(random.IntN(3), "-_")
		m, found := newMatcher(values), findings{}
		size, err := m.scan(context.Background(), strings.NewReader(content), make([]byte, m.longest+1+random.IntN(40)), found)
		for i, v := range values {
			want := int64(0)
			if before, _, ok := strings.Cut(content, v.Text); ok {
				want = 1 + countLines([]byte(before))
			}
			if err != nil || size != int64(len(content)) || found[i] != want {
				t.Fatalf("%q in %q: line %d, not %d; %v", v.Text, content, found[i], want, err)
			}
		}
	}
}

func FuzzDatabase(f *testing.F) {
	f.Add([]byte("\x0d\x00\x00\x00\x01\x00\x00\x00\x00\x0a\x88\x00\x01"))
	f.Fuzz(func(t *testing.T, page []byte) {
		data := slices.Concat(page, make([]byte, 1024))
		db := &database{file: bytes.NewReader(data), pageSize: 512, step: 512, end: int64(len(data))}
		_ = db.eachSeam(context.Background(), 40, func(seam []byte) {
			if len(seam) > 80 {
				t.Errorf("a seam of %d bytes", len(seam))
			}
		})
	})
}

func BenchmarkScan(b *testing.B) {
	var values []secrets.Value
	for i := range 50 {
		values = append(values, secrets.Value{Text: fmt.Sprintf("sk-%x", rand.NewPCG(uint64(i), 1).Uint64())})
	}
	m := newMatcher(values)
	content := bytes.Repeat([]byte(`{"type":"tool_result","content":"func main() {\n\tfmt.Println(\"sk-0123456789abcdef\")\n}"}`+"\n"), 1<<16)
	buffer := m.newBuffer()
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		_, _ = m.scan(context.Background(), bytes.NewReader(content), buffer, findings{})
	}
}

func TestOnlyTranscriptsAreSearchedBeyondALink(t *testing.T) {
	home := scratchHome(t, map[string]string{"moved/s.jsonl": planted, "moved/.env": planted, ".claude/projects/other/s.jsonl": ""})
	if err := os.Symlink(filepath.Join(home, "moved"), filepath.Join(home, ".claude/projects/app")); err != nil {
		t.Skip(err)
	}
	if found := mustSearch(t, planted).Leaks; len(found) != 1 || len(found[0].Seen) != 1 || filepath.Base(found[0].Seen[0].Transcript) != "s.jsonl" {
		t.Errorf("found %v", found)
	}
}

//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// BenchmarkHook times the whole hook process and reports its median. If
// GUARDIAN_BENCH_PEER holds another hook's command line, the two take turns on
// the same payloads:
//
//	GUARDIAN_BENCH_PEER='cc-safety-net hook --claude-code' go test ./cmd/guardian/e2e -run '^$' -bench Hook -benchtime 40x
func BenchmarkHook(b *testing.B) {
	p := newHookProject(b)
	source := func(size int) string {
		const line = "\tif err := step(\"name\"); err != nil { return fmt.Errorf(\"step: %w\", err) }\n"
		return strings.Repeat(line, size/len(line))
	}
	var script strings.Builder
	for i := range 100 {
		fmt.Fprintf(&script, "grep -c 'word %d' src/a.go | sort | head -n 3 && echo \"step %[1]d\"\n", i)
	}
	write := func(content string) map[string]any {
		return map[string]any{"file_path": p.dir + "/notes.md", "content": content}
	}
	for _, test := range []struct {
		name, tool string
		input      map[string]any
		denied     bool
	}{
		{"command", "Bash", hookCommand("git status --short && go test ./... 2>&1 | tail -n 20"), false},
		{"blocked", "Bash", hookCommand("git push --force origin main"), true},
		{"read", "Read", hookFile(p.dir + "/notes.md"), false},
		{"write-2KB", "Write", write(source(2e3)), false},
		{"write-100KB", "Write", write(source(100e3)), false},
		{"write-1MB", "Write", write(source(1e6)), false},
		{"script-100-lines", "Bash", hookCommand(script.String()), false},
		{"heredoc-100KB", "Bash", hookCommand("cat > notes.md <<'EOF'\n" + source(100e3) + "EOF"), false},
	} {
		b.Run(test.name, func(b *testing.B) {
			p.benchmark(b, hookPayload("PreToolUse", p.dir, test.tool, test.input), test.denied)
		})
	}
	b.Run("after-command", func(b *testing.B) {
		p.benchmark(b, hookPayload("PostToolUse", p.dir, "Bash", hookCommand("ls")), false)
	})
	p.Write(p.dir, map[string]string{".env": "API_KEY=purplemonkeydishwasher\n"})
	for _, megabytes := range []int{1, 10} {
		b.Run(fmt.Sprintf("after-output-%dMB", megabytes), func(b *testing.B) {
			payload := hookPayload("PostToolUse", p.dir, "Bash", hookCommand("ls"))
			p.benchmark(b, fmt.Sprintf(`{"tool_response":{"stdout":%q},%s`, source(megabytes*1e6), payload[1:]), false)
		})
	}
}

func (p hookProject) benchmark(b *testing.B, payload string, denied bool) {
	peer := strings.Fields(os.Getenv("GUARDIAN_BENCH_PEER"))
	var own, afterwards, theirs []float64
	for b.Loop() {
		elapsed, output := p.time(b, payload, rig.Binary(b), "hook")
		if bytes.Contains(output, []byte("deny")) != denied {
			b.Fatalf("answer: %s", output)
		}
		own = append(own, elapsed)
		if after := strings.Replace(payload, "PreToolUse", "PostToolUse", 1); after != payload && !denied {
			// The call ends as a real one does, or the next would first have to close it.
			p.Write(p.dir, map[string]string{"notes.md": time.Now().String()})
			elapsed, _ = p.time(b, after, rig.Binary(b), "hook")
			afterwards = append(afterwards, elapsed)
		}
		if len(peer) > 0 {
			elapsed, _ = p.time(b, payload, peer...)
			theirs = append(theirs, elapsed)
		}
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(own), "ms")
	if len(afterwards) > 0 {
		b.ReportMetric(median(afterwards), "after-ms")
	}
	if len(peer) > 0 {
		b.ReportMetric(median(theirs), "peer-ms")
		b.ReportMetric(median(theirs)/median(own), "times-faster")
	}
}

// time returns the milliseconds from a process's start to its end.
func (p hookProject) time(b *testing.B, payload string, words ...string) (float64, []byte) {
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Stdin = p.dir, strings.NewReader(payload)
	command.Env = []string{"HOME=" + p.Home, "PATH=" + os.Getenv("PATH")}
	start := time.Now()
	output, err := command.Output()
	elapsed := time.Since(start)
	if err != nil {
		b.Fatalf("%s: %v", words[0], err)
	}
	return elapsed.Seconds() * 1000, output
}

package mcp

import (
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/guardian-fs/guardian/guard/secrets"
)

func TestCaptureShowsStartAndEndAndNoPartOfASecret(t *testing.T) {
	const secret, share = "0123456789012345", 64
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.OneOf(rapid.SampledFrom([]string{secret + " ", "é", "text\n", strings.Repeat(secret+" ", 300)}),
			rapid.Map(rapid.IntRange(0, 3*margin), func(n int) string { return strings.Repeat("x", n) }))
		writes := append(append([]string{"start "}, rapid.SliceOf(piece).Draw(t, "writes")...), " end")
		c := newCapture(share)
		for _, text := range writes {
			_, _ = c.Write([]byte(text))
		}
		mask := func(text string) string { return secrets.MaskValues(text, []secrets.Value{{Text: secret}}) }
		parts := c.parts()
		for i := range parts {
			parts[i] = mask(parts[i])
		}
		all, shown := mask(strings.Join(writes, "")), c.join(parts)
		head, rest, cut := strings.Cut(shown, "\n[... ")
		_, tail, _ := strings.Cut(rest, " ...]\n")
		switch {
		case !cut && shown != all:
			t.Fatalf("a whole stream reads %q", shown)
		case cut && (!strings.HasPrefix(all, head) || !strings.HasSuffix(all, tail) || len(head+tail) > 2*share):
			t.Fatalf("%q and %q are not its short, masked ends", head, tail)
		case !strings.HasPrefix(shown, "start ") || !strings.HasSuffix(shown, " end"):
			t.Fatalf("an end is missing from %q", shown)
		}
	})
}

func TestSecretVariables(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its paths begin with no slash")
	}
	const key, password, socket = "/q8sT3vW9xY2/bN5mK7pLHh4Jj6Kk8Ll1Mm3Nn5x", "Zq8sT3vW9xY2", "/tmp/gone/agent.1"
	t.Setenv("AWS_SECRET_ACCESS_KEY", key)
	t.Setenv("DATABASE_URL", "postgres://app:"+password+"@db/app")
	t.Setenv("AGENT_TOKEN", socket)
	got := secrets.MaskValues(key+" "+password+" "+socket, secrets.Variables())
	if want := "*** *** " + socket; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

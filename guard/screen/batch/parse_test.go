package batch

import (
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// FuzzParse checks that the parser reads any text to its end, and that quoting makes any line one word.
func FuzzParse(f *testing.F) {
	f.Add("@if not exist a (rd /s /q \"b c\" 2>nul) else echo ^& d\nrem x")
	f.Add("for /f \"tokens=2\" %i in ('a ^| b') do if %i == 1 c && d || e >> f")
	f.Fuzz(func(t *testing.T, code string) {
		p := newParser(code, &shell.Budget{})
		if p.line(true); p.Text != "" {
			t.Errorf("%q leaves %q", code, p.Text)
		}
		word := `"` + strings.NewReplacer(`"`, "", "\n", "").Replace(code) + `"`
		p = newParser("echo "+word, &shell.Budget{})
		if got := p.line(true); len(got) != 1 || len(got[0].words) != 2 || got[0].words[1] != word {
			t.Errorf("echo %s is %+v", word, got)
		}
	})
}

package inline

import (
	"testing"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// FuzzLex checks that the lexer reads any text to its end, in every language.
func FuzzLex(f *testing.F) {
	f.Add("def f(a):\n  return rf'''{a}\\'''' # b")
	f.Add("x = [`${a}`, /b\\//] /* c */ ; puts \"#{d} $ENV{e}\"")
	f.Fuzz(func(t *testing.T, code string) {
		for language := Python; language <= PHP; language++ {
			l := lexer{language: language, Scanner: shell.Scanner{Text: code, Budget: &shell.Budget{}}}
			if l.tokens(); l.Text != "" {
				t.Errorf("language %d: %q leaves %q", language, code, l.Text)
			}
		}
	})
}

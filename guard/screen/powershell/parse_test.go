package powershell

import (
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

func size(nodes []node) int {
	total := len(nodes)
	for _, n := range nodes {
		total += size(n.children)
	}
	return total
}

// FuzzParse checks that the tree stays in proportion to the text, and that quoting makes any text one string.
func FuzzParse(f *testing.F) {
	f.Add("foreach ($d in 'a', \"b$x\") { ri $d.FullName -r:$true 2>&1 > a } <# c #>")
	f.Add("$o = @{ a = @'\nb\n'@ }; & cmd --% /c x | % { [IO.File]::Delete(\"$(1 + 2)`n\", $_[0]) }")
	parse := func(code string) []node { return newParser(code, &shell.Budget{}).statements(0) }
	f.Fuzz(func(t *testing.T, code string) {
		if statements := parse(code); size(statements) > 8*len(code) {
			t.Errorf("%q has %d nodes", code, size(statements))
		}
		code = strings.ReplaceAll(strings.Map(typography, code), "\r", "")
		statements := parse("'" + strings.ReplaceAll(code, "'", "''") + "'")
		if size(statements) != 2 || statements[0].children[0].text != code {
			t.Errorf("%q in quotes is %+v", code, statements)
		}
	})
}

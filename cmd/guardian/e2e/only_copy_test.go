//go:build unix

package e2e

import (
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func projectWithIgnoredSecret(t *testing.T) hookProject {
	p := newHookProject(t)
	p.Write(p.dir, map[string]string{".gitignore": ".env\n", ".env.example": "TOKEN=\n"})
	p.Sh("git add -A && git commit -qm ignore").OK()
	return p
}

func TestASpareSecretGoesWhereNothingIsMounted(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3")
	p := projectWithIgnoredSecret(t)
	p.Write(p.Home, map[string]string{"scaffold.py": `open(".env.new", "w").write("A_KEY=fresh1234")`})
	for _, line := range []string{
		"git worktree add -q tree && cp .env tree", "git worktree remove tree",
		"git worktree add -q ../beside && cp .env ../beside", "git worktree remove ../beside",
		"mkdir scrap && cp .env scrap", "rm -rf scrap",
		"cp .env src", "git clean -fdxq src", "git clean -fdxq -e .env", "git clean -fxq '*.log'",
		"cp .env.example .env.local", "git stash -uq",
		"test ! -e tree -a ! -e ../beside -a ! -e scrap -a ! -e src/.env -a ! -e .env.local", "python3 ~/scaffold.py",
	} {
		p.passes(p.call(line))
	}
}

func TestTheOnlyCopyOfASecretStopsACommandBeforehand(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3")
	p := projectWithIgnoredSecret(t)
	p.passes(p.call("git worktree add -q tree && git worktree add -q ../beside"))
	p.Write(p.dir, map[string]string{
		"tree/.env": "A_KEY=only-here", "../beside/.env": "A_KEY=only-there", "one/.env": "A_KEY=twins", "two/.env": "A_KEY=twins", ".env.local": "A_KEY=unignored",
	})
	for _, line := range []string{"git worktree remove tree", "git worktree remove -f ../beside", "rm -rf one two", "git clean -fdx", "git clean -f", "git stash -a"} {
		p.before("Bash", hookCommand(line)).Says("deny", "secret.only-copy")
	}
	p.before("Bash", hookCommand("git stash -u")).Says("deny", "secret.stage", ".env.local")

	// Twins that go together are both lost, also where no command line shows it.
	p.Write(p.Home, map[string]string{"tidy.py": "import glob, os\nfor name in glob.glob('[ot]??/.e*'): getattr(os, 'un' + 'link')(name)"})
	p.call("python3 ~/tidy.py").Says("put back")

	var status struct {
		Held []struct{ ID, Command string }
	}
	p.Guardian("status", "--json").OK().JSON(&status)
	for _, held := range status.Held {
		if held.Command == "git worktree remove tree" {
			p.AsPerson().Guardian("confirm", held.ID).OK()
		}
	}
	p.passes(p.call("git worktree remove tree"))
	if p.exists("tree") || !p.exists("one/.env") {
		t.Error("want the confirmed worktree gone, and the twins back")
	}
}

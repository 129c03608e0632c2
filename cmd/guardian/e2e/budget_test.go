//go:build linux

package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTheBudgetHoldsWhileAProgramWorksAsFastAsItCan(t *testing.T) {
	inBothGuards(t, func(t *testing.T, s *classScene) {
		const budget = 8_000_000
		s.Configure(`trash_budget = "8MB"`)
		if s.mount != nil {
			s.mountAgain()
		}
		s.run("echo 'rm -rf dist; mkdir dist; head -c 300000 /dev/urandom > dist/app.js' > build.sh", "rm notes.md", "sh build.sh")
		var status classStatus
		s.Guardian("status", "--json").OK().JSON(&status)
		measure := "du -sB1 " + status.Trash.Stores[0].Store + " 2>/dev/null | cut -f1"
		var sizes string
		if s.mount != nil {
			sizes = s.Sh("for i in $(seq 40); do sh build.sh; " + measure + " || true; done").OK().Stdout
		} else {
			for range 40 {
				s.run("sh build.sh")
				sizes += s.Sh(measure + " || true").OK().Stdout
			}
		}
		peak := 0
		for text := range strings.FieldsSeq(sizes) {
			size, _ := strconv.Atoi(text)
			peak = max(peak, size)
		}
		if peak < budget*3/4 || peak > budget+budget/10 {
			t.Errorf("the store's peak was %d bytes, with a budget of %d", peak, budget)
		}
		s.Guardian("trash", "show", "notes.md").OK().Says("draft")
	})
}

func TestTheBudgetHoldsWhenOneChangeKeepsAPack(t *testing.T) {
	inBothGuards(t, func(t *testing.T, s *classScene) {
		const budget = 8_000_000
		s.Configure(`trash_budget = "8MB"`)
		if s.mount != nil {
			s.mountAgain()
		}
		s.run("head -c 4000000 /dev/urandom > photo; git add photo; git commit -qm photo; git gc -q",
			"head -c 6000000 /dev/urandom > film", "rm film", "git commit -q --allow-empty -m more")
		var status classStatus
		s.Guardian("status", "--json").OK().JSON(&status)
		s.run("git gc -q")
		measured := s.Sh("du -sB1 " + status.Trash.Stores[0].Store + " 2>/dev/null | cut -f1 || true").OK().Stdout
		if size, err := strconv.Atoi(strings.TrimSpace(measured)); err != nil || size > budget+budget/10 {
			t.Errorf("the store takes %s bytes, with a budget of %d", measured, budget)
		}
		s.run("git fsck --strict", "guardian trash restore film")
	})
}

func TestALogThatABuildAppendsToExpiresWithIt(t *testing.T) {
	inBothGuards(t, func(t *testing.T, s *classScene) {
		s.run(`echo 'for step in a b; do sh -c "echo $step $1 >> dist/trace"; done' >> build.sh`, "git commit -qam trace",
			"sh build.sh 1", "sh build.sh 2", "echo mine >> dist/trace", "sh build.sh 3", "rm -r dist")
		s.passWeek()
		traces := slices.DeleteFunc(s.kept("precious"), func(content string) bool { return !strings.HasPrefix(content, "a ") })
		if want := []string{"a 2\nb 2", "a 2\nb 2\nmine"}; !slices.Equal(traces, want) {
			t.Errorf("got %q, want %q", traces, want)
		}
	})
}

//go:build unix

package e2e

import (
	"path/filepath"
	"testing"
)

// worktree adds a linked worktree, on a branch of its folder's name.
func (p hookProject) worktree(path string) hookProject {
	p.T.Helper()
	p.Sh(`git worktree add -q "$1"`, path).OK()
	dir := filepath.Join(p.dir, path)
	return hookProject{p.In(dir), dir}
}

func TestCheckpointsCoverGitsStateOfALinkedWorktree(t *testing.T) {
	t.Parallel()
	const state = "git log --format=%s; git status --short --branch; git stash list"
	for _, path := range []string{"../beside", "trees/inside"} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			tree := newHookProject(t).worktree(path)
			tree.Sh("git commit -q --allow-empty -m own; echo staged >> src/a.go; git add src").OK()
			tree.passes(tree.call("echo good > wanted"))
			before := tree.Sh(state).OK().Output()
			for _, line := range []string{"git commit -qm more", "git reset -q --hard HEAD~", "git stash -q"} {
				tree.passes(tree.call(line))
				tree.Guardian("undo").OK()
				if now := tree.Sh(state).OK().Output(); now != before {
					t.Fatalf("after the undo of %s:\n%s\nwant:\n%s", line, now, before)
				}
			}
		})
	}
}

func TestOverlappingCallsInNestedWorktreesKeepTheirOwnFiles(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.passes(p.call("echo trees > .gitignore"))
	one, two := p.worktree("trees/one"), p.worktree("trees/two")
	const line = "echo x | tee $(echo made | rev | rev) | xargs git commit -q --allow-empty -m"
	calls := []toolCall{one.shell("one", "1", line).begin(), two.shell("two", "2", line).begin()}
	for _, c := range calls {
		c.run()
	}
	for _, c := range calls {
		p.passes(c.end())
	}
	one.Guardian("undo").OK()
	one.Sh("test ! -e made && ! git log --format=%s | grep -x x").OK()
	two.Sh("test -e made && git log --format=%s | grep -x x").OK()
}

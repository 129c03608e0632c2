//go:build unix

package e2e

import (
	"regexp"
	"strings"
	"testing"
)

func TestHookGuardsASecretBehindALinkUntilAPersonAllowsIt(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Sh("ln -s .env link").OK()
	p.before("Read", hookFile("link")).Says(`"deny"`).Omits("hunter2")
	p.before("Edit", hookFile("link")).Says(`"deny"`)
	p.AsPerson().Guardian("allow", ".env").OK()
	p.passes(p.before("Edit", hookFile(".env")))
}

func TestHookUndoesAnEditThroughALinkAndOneBySed(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Sh("ln -s notes.md link").OK()
	p.undoes("Edit", hookFile("link"), "echo new > link")
	const sed = "sed -i.bak s/draft/final/ notes.md && rm notes.md.bak"
	p.undoes("Bash", hookCommand(sed), sed)
}

func TestHookHoldsForAPersonAndLetsThroughOnce(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	held := p.before("Bash", hookCommand(hookConfirmed)).Says(`"deny"`)
	id := regexp.MustCompile("guardian confirm ([^`]+)`").FindStringSubmatch(held.Stdout)[1]
	p.Guardian("status", "--json").OK().Says(id)
	p.AsPerson().AsAgent().Guardian("confirm", id).Fails()
	p.AsPerson().Guardian("confirm", id).OK()
	p.before("Bash", hookCommand(hookConfirmed+" -target=other")).Says(`"deny"`)
	p.passes(p.before("Bash", hookCommand(hookConfirmed)))
	p.before("Bash", hookCommand(hookConfirmed)).Says(`"deny"`)
}

func TestHookFallbackDoesNotCopyWhatIsLargeAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Configure("checkpoints = false\n")
	p.Sh("mkdir data && dd if=/dev/null of=data/big bs=1 seek=2000000000").OK()
	p.before("Bash", hookCommand("echo x > data/big")).Says(`"deny"`, "max_bytes")
	for _, script := range []string{"echo x >> data/big", "mv data archive"} {
		p.use("Bash", hookCommand(script), script)
	}
	p.Guardian("undo").OK().Says("archive/ -> data/")
	p.Guardian("undo").Fails("nothing to undo")
}

func TestHookTellsTheAgentWhatTheMountRefused(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	m := p.Mount(p.dir, p.Path("guarded"))
	payload := hookPayload("PostToolUseFailure", m.Point, "Bash", hookCommand("./script"))
	agent := p.In(m.Point).Named("claude")
	result := agent.Sh(`tee .env </dev/null; guardian hook <<<"$1"; guardian hook <<<"$1"; true`, payload)
	if result.Says("additionalContext", "PostToolUseFailure", ".env"); strings.Count(result.Stdout, "additionalContext") != 1 {
		t.Errorf("told more than once: %v", result)
	}

	p.passes(p.send(hookPayload("PreToolUse", m.Point, "Write", hookFile("notes.md"))))
	if items := p.trash(); len(items) > 0 {
		t.Errorf("the mount keeps its own files, yet the hook kept %v", items)
	}
}

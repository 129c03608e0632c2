//go:build unix

package e2e

import (
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// mcpTrashed returns a project whose only file is in the trash, and the arguments that purge it.
func mcpTrashed(t *testing.T) (*rig.Rig, mcpObject) {
	r, _ := mcpProject(t, map[string]string{"thesis.txt": "years of work"})
	r.Guardian("rm", "thesis.txt").OK()
	return r, mcpObject{"ids": []string{historyList(r, "trash", "list")[0].ID}, "confirm": true}
}

func mcpWantKept(r *rig.Rig, count int) {
	r.T.Helper()
	if items := historyList(r, "trash", "list"); len(items) != count {
		r.T.Fatalf("the trash holds %v, want %d items", items, count)
	}
}

func (r mcpResult) heldID() string {
	r.t.Helper()
	return regexp.MustCompile(`guardian confirm (\w+)`).FindStringSubmatch(r.fails(mcpConfirm, "guardian confirm").text())[1]
}

func TestMCPConfirmAlonePurgesNothing(t *testing.T) {
	mcpEachGeneration(t, func(t *testing.T, version string) {
		r, purge := mcpTrashed(t)
		c := mcpStart(r, mcpSetup{version: version})
		c.call("purge_trash", mcpObject{"confirm": true}).ok("Nothing was purged")
		c.call("purge_trash", mcpObject{"ids": purge["ids"], "olderThanDays": 1, "confirm": true}).ok("Nothing matches")
		c.call("purge_trash", mcpObject{"olderThanDays": 0, "dryRun": true}).ok("Would purge 1 precious file")
		c.call("purge_trash", mcpObject{"olderThanDays": 0, "confirm": true}).fails(mcpConfirm)
		id := c.call("purge_trash", purge).fails(mcpConfirm, "thesis.txt").heldID()
		c.call("guardian_status", nil).ok(id)
		c.call("safe_execute", mcpObject{"command": "guardian confirm " + id}).fails(mcpBlocked)
		r.AsAgent().Guardian("confirm", id).Fails()
		c.call("purge_trash", purge).fails(mcpConfirm)
		mcpWantKept(r, 1)

		r.AsPerson().Guardian("confirm", id).OK()
		c.call("purge_trash", purge).ok("Purged 1 precious file")
		mcpWantKept(r, 0)
	})
}

func TestMCPApprovalCoversOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	r, _ := mcpTrashed(t)
	c, purge := mcpStart(r, mcpSetup{version: mcpModern}), mcpObject{"olderThanDays": 0}
	r.AsPerson().Guardian("confirm", c.call("purge_trash", purge).heldID()).OK()
	r.Sh("echo more > later.txt; guardian rm later.txt").OK()
	c.call("purge_trash", purge).fails(mcpConfirm, "2 precious files")
	mcpWantKept(r, 2)
}

func TestMCPElicitation(t *testing.T) {
	mcpEachGeneration(t, func(t *testing.T, version string) {
		r, purge := mcpTrashed(t)
		var reply atomic.Value
		// The agent's application starts the server itself, as Claude Code does.
		c := mcpStart(r.AsAgent(), mcpSetup{version: version, answer: func(message string) mcpObject {
			if first, _, _ := strings.Cut(message, "\n"); !strings.Contains(first, "thesis.txt") {
				t.Errorf("the question does not say what would be lost: %s", message)
			}
			return reply.Load().(mcpObject)
		}})
		for _, no := range []mcpObject{{"action": "decline"}, {"action": "cancel"}, {"action": "accept", "content": mcpObject{}},
			{"action": "accept", "content": mcpObject{"ok": false}}} {
			reply.Store(no)
			c.call("purge_trash", purge).fails(mcpConfirm, "has not agreed")
		}
		mcpWantKept(r, 1)
		reply.Store(mcpAccept(""))
		c.call("purge_trash", purge).ok("Purged")
		mcpWantKept(r, 0)
		if held := historyHeld(r); len(held) != 0 {
			t.Errorf("still held: %v", held)
		}
	})
}

func TestMCPAnswerCountsOnlyForItsQuestion(t *testing.T) {
	t.Parallel()
	r, purge := mcpTrashed(t)
	c := mcpStart(r, mcpSetup{version: mcpModern, answer: mcpAccept})
	other := c.callOnce(mcpObject{"name": "purge_trash", "arguments": mcpObject{"olderThanDays": 0}}).RequestState
	for _, state := range []string{"", "made-up", other} {
		result := c.callOnce(mcpObject{"name": "purge_trash", "arguments": purge, "requestState": state, "inputResponses": mcpObject{"approval": mcpAccept("")}})
		if len(result.InputRequests) != 1 {
			t.Errorf("with the state %q: %+v", state, result)
		}
	}
	mcpWantKept(r, 1)
}

func TestMCPAgentCannotPlayTheClient(t *testing.T) {
	mcpEachGeneration(t, func(t *testing.T, version string) {
		r, purge := mcpTrashed(t)
		for _, launch := range []string{`cat "$1" | %s >"$2"`, `exec %s < <(cat "$1") >"$2"`} {
			mcpStart(r.AsAgent(), mcpSetup{version: version, launch: launch, answer: mcpAccept}).call("purge_trash", purge).heldID()
		}
		mcpStart(r.Env("CLAUDECODE=1"), mcpSetup{version: version, answer: mcpAccept}).call("purge_trash", purge).heldID()
		mcpWantKept(r, 1)
	})
}

func TestMCPAgentCannotLoosenAMount(t *testing.T) {
	t.Parallel()
	r, _ := historyMount(t, false, map[string]string{"a": "a"})
	r.Sh("rm a").OK()
	c := mcpStart(r.AsAgent(), mcpSetup{version: mcpLegacy, flags: "--confirm-by anyone", launch: `cat "$1" | %s >"$2"`})
	c.call("purge_trash", mcpObject{"olderThanDays": 0, "confirm": true}).heldID()
	mcpWantKept(r, 1)
}

func TestMCPBulkDelete(t *testing.T) {
	mcpEachGeneration(t, func(t *testing.T, version string) {
		r, dir := mcpProject(t, rig.Numbered("many/%d", 4))
		r = r.Env("GUARDIAN_MAX_FILES=3")
		plain, confirmed := mcpObject{"path": "many"}, mcpObject{"path": "many", "confirm": true}

		asking := mcpStart(r, mcpSetup{version: version, answer: mcpAccept})
		asking.call("safe_delete", plain).fails(mcpConfirm, "4 files", "confirm: true")
		r.Read(dir, "many/1")
		asking.call("undo_operation", mcpObject{"id": asking.call("safe_delete", confirmed).ok().get("operation")}).ok()

		silent := mcpStart(r, mcpSetup{version: version})
		r.AsPerson().Guardian("confirm", silent.call("safe_delete", confirmed).heldID()).OK()
		silent.call("undo_operation", mcpObject{"id": silent.call("safe_delete", confirmed).ok().get("operation")}).ok()
		silent.call("safe_delete", confirmed).fails(mcpConfirm) // A confirmation counts once.
	})
}

func TestMCPConfirmByAnyone(t *testing.T) {
	t.Parallel()
	r, _ := mcpProject(t, rig.Numbered("many/%d", 101))
	r.Write(r.Path("project"), rig.Numbered("f%d", 21))
	c := mcpStart(r, mcpSetup{version: "2024-11-05", flags: "--confirm-by anyone"})
	c.call("safe_delete", mcpObject{"path": "many"}).fails(mcpConfirm, "confirm: true")
	id := c.call("safe_delete", mcpObject{"path": "many", "confirm": true}).ok().get("id")
	c.call("purge_trash", mcpObject{"ids": []any{id}}).ok("Purged 101")

	r.Sh("guardian rm f*").OK()
	c.call("purge_trash", mcpObject{"olderThanDays": 0}).fails(mcpConfirm, "21 precious files")
	mcpWantKept(r, 21)
	c.call("purge_trash", mcpObject{"olderThanDays": 0, "confirm": true}).ok()
	mcpWantKept(r, 0)
}

func TestMCPPurgesDisposableContentUnasked(t *testing.T) {
	t.Parallel()
	r, _ := mcpProject(t, rig.Numbered("node_modules/x/%d.js", 200))
	c := mcpStart(r, mcpSetup{version: mcpModern})
	id := c.call("safe_delete", mcpObject{"path": "node_modules"}).ok().get("id")
	c.call("purge_trash", mcpObject{"ids": []any{id}}).ok("200 disposable files")
}

// A command that outlives its shell no longer has the server above it.
func TestMCPDetachedCommandApprovesNothing(t *testing.T) {
	t.Parallel()
	r, purge := mcpTrashed(t)
	detached := r.Env("GUARDIAN_JOB=abcdefgh")
	id := mcpStart(detached, mcpSetup{version: mcpModern, answer: mcpAccept}).call("purge_trash", purge).heldID()
	detached.AsPerson().Guardian("confirm", id).Fails()
	r.AsPerson().Guardian("confirm", id).OK()
}

package workspace

import (
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
)

// claim has a later checkpoint charge a call that is over, once. A command that went on in the background claims the paths
// that it names, and one whose checkpoint failed its whole scope. `guardian checkpoint` claims all until an agent's next call.
type claim struct {
	Call sessions.Call
	Name string // of its record
}

var claims = records.Folder[claim]{Name: "claims", Life: 24 * time.Hour, Plain: true}

// byHand names the claim of `guardian checkpoint`.
const byHand = "by-hand"

// Claim has the next checkpoint that finds a change in a scope charge it to a call that has ended.
func Claim(call sessions.Call, scope sessions.Scope) error {
	return putClaim(call.Call, call.Info, scope)
}

func putClaim(name string, info trash.Info, scope sessions.Scope) error {
	claims.Expire()
	name = claimPrefix(scope.Source) + name
	return claims.Put(name, claim{sessions.Call{Info: info, Scopes: []sessions.Scope{scope}}, name})
}

// EndClaimByHand says that an agent is at work in the workspace again.
func (w *Workspace) EndClaimByHand() { claims.Take(claimPrefix(w.source) + byHand) }

func claimPrefix(source string) string { return trash.IDFor(source) + "-" }

func claimsOn(source string) (found []claim) {
	for _, name := range claims.Names() {
		if !strings.HasPrefix(name, claimPrefix(source)) {
			continue
		}
		if c, _, err := claims.Get(name); err == nil {
			found = append(found, c)
		}
	}
	return found
}

// release drops the claims that a checkpoint has settled.
func (o *owners) release(recorded []trash.Recorded, sawAll bool) {
	for _, c := range o.claims {
		isCharged := slices.ContainsFunc(recorded, func(op trash.Recorded) bool { return op.Call == c.Call.Call })
		if isByHand := c.Call.Call == ""; !isByHand && (isCharged || sawAll && c.Call.Scopes[0].Whole) {
			claims.Take(c.Name)
		}
	}
}

package e2e

import (
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// readmeGo stands in for the go command, and installs the binary under test. Until then none is on the PATH.
const readmeGo = `set -e; built=$(type -P guardian); PATH=/usr/bin:/bin
go() {
	case "$*" in
	"install ./cmd/guardian") mkdir -p ~/go/bin && cp "$built" ~/go/bin ;;
	"env GOPATH") echo ~/go ;;
	*) return 1 ;;
	esac
}
`

func TestReadmeExamples(t *testing.T) {
	t.Parallel()
	rig.NeedFUSE(t)
	r := exampleProject(t).In("/")
	r.Dir(".claude")
	before := rig.Snapshot(t, r.Path("work"))
	page := manualPage(t, "README.md")
	examples := codeBlocks(t, page, "console", 2)

	r.AsPerson().Sh(readmeGo + strings.Join(codeBlocks(t, page, "sh", 2), "")).OK().Says("~/.claude/settings.json")
	followExample(r, examples[0])
	guarded := r.In(r.Path("work-guarded"))
	converse(guarded, "one", badPrompt).OK()
	followExample(guarded, examples[1])

	r.Guardian("unmount", r.Path("work-guarded")).OK()
	before.Equal(t, rig.Snapshot(t, r.Path("work")))
}

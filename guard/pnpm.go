package guard

import (
	"bytes"
	"path"
	"strings"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
)

// pnpm puts its store at the highest folder to which it can link a scratch file, and in the home folder if there is
// none. A link cannot leave a mount, so pnpm would start a second store there, and then refuse to work in each
// project that was installed from the first. With that probe refused, it has the same store mounted and unmounted.

const (
	pnpmProbe = "_tmp_"
	// pnpmRecord is a project's note of the store that it was installed from.
	pnpmRecord    = "node_modules/.modules.yaml"
	maxPnpmRecord = 16 << 20
)

// misleadsPnpm reports whether the link is that probe, in a project that was not installed from a store inside the mount.
func (g *Gate) misleadsPnpm(from, to trash.Place) bool {
	if !strings.HasPrefix(to.Name, pnpmProbe) || !strings.HasPrefix(from.Name, pnpmProbe) || from.Stat.Size != 0 {
		return false
	}
	record, _ := paths.ReadFile(g.fsys, path.Join(path.Dir(from.Path), pnpmRecord), maxPnpmRecord)
	return !bytes.Contains(record, []byte(g.mount.Load().Point+"/.pnpm-store"))
}

//go:build unix

package doctor

import (
	"os"
	"os/exec"

	"github.com/guardian-fs/guardian/guard/config"
)

// removeScratch leaves what it cannot remove to the system's cleaning of temporary files.
func removeScratch(home string) {
	_ = os.RemoveAll(home)
	_ = os.RemoveAll(config.RuntimePathOf(home))
}

func keepLineIntact(*exec.Cmd) {}

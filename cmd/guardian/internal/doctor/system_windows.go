package doctor

import "os"

// removeScratch leaves what it cannot remove to the system's cleaning of temporary files.
func removeScratch(home string) { _ = os.RemoveAll(home) }

//go:build linux || darwin

package daemon

import (
	"os"
	"runtime/debug"
	"strings"
	"sync"
)

// ballast is never touched, so it takes no memory. It only raises the size
// that the collector takes a share of. A Builder does not clear what it
// reserves. make clears all of it if a single page has been used before.
var ballast strings.Builder

// tuneCollector lets the heap grow by a fifth between collections, and by at
// least 16 MiB. Go's doubling would collect a small heap too often, and double
// the cost of a million cached files.
var tuneCollector = sync.OnceFunc(func() {
	const percent, leastGrowth = 20, 16 << 20
	if os.Getenv("GOGC") == "" {
		ballast.Grow(leastGrowth * 100 / percent)
		debug.SetGCPercent(percent)
	}
})

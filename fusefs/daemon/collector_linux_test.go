package daemon

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"testing"
)

func residentBytes(t *testing.T) int {
	var size, resident int
	text, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(text), &size, &resident); err != nil {
		t.Fatal(err)
	}
	return resident * os.Getpagesize()
}

var garbage []byte

func TestBallastTakesNoMemoryAfterACollection(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // Else the pages may go back to the system first.
	garbage = make([]byte, 100<<20)                  // From now on its pages count as used.
	garbage = nil
	runtime.GC()
	before := residentBytes(t)
	tuneCollector()
	if grown := residentBytes(t) - before; grown > 40<<20 {
		t.Errorf("it takes %d MiB", grown>>20)
	}
}

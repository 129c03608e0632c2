//go:build !likemac

package fusefs

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// isInReadlink reports whether a thread that waits in a request has called readlink. Asking
// takes the right to trace it, which Yama's ptrace_scope denies to an ordinary user.
func isInReadlink(thread uint32) (reads, known bool) {
	const tries, pause = 1000, time.Millisecond
	for range tries {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/syscall", thread))
		if err != nil {
			return false, false
		}
		first, _, _ := strings.Cut(string(text), " ")
		if number, err := strconv.Atoi(first); err == nil {
			const readlinkOnAMD64 = 89 // arm64 has only readlinkat
			return number == unix.SYS_READLINKAT || runtime.GOARCH == "amd64" && number == readlinkOnAMD64, true
		}
		time.Sleep(pause) // it says "running" until the thread has gone to sleep
	}
	return false, false
}

package control

import "time"

// A connection carries one request. The client sends a hello and the argument;
// the daemon sends frames, the last of which announces a failure, the reply or both.
// hello and frame only ever gain fields, so that any two versions can tell
// each other that they differ.

// versionOf returns a request's protocol, which changes with the meaning or type of its fields. Those about the history
// have changed since the first release. The others still reach its daemon, so that a hold can be answered after an upgrade.
func versionOf(request string) int {
	switch request {
	case "unmount", "answer", "allow", "explain", "take approval", "settle", "mask":
		return 1
	}
	return 4
}

const (
	// heartbeat is how often a busy daemon sends an empty frame.
	heartbeat = time.Second
	// silenceLimit is how long either side waits for the other.
	silenceLimit = 15 * time.Second
	// progressInterval thins out progress, which handlers report for each file.
	progressInterval = 50 * time.Millisecond
	maxChunk         = 256 << 10
)

type hello struct {
	Version int
	Request string
	Source  string // the folder that the request is about
}

type frame struct {
	Output      []byte
	Progress    bool
	Done, Total int64
	Failure     *failure
	Reply       bool
}

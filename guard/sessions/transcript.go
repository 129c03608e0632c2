package sessions

import (
	"bytes"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// transcriptTail is how much of a transcript's end is searched. A call that is still open is among its last entries.
const transcriptTail = 1 << 20

// Transcript is where a client writes down a call's result. Claude Code does so also for a call that
// the person has declined or interrupted, of which no hook is told.
type Transcript struct {
	Path   string
	CallID string // the client's own
}

// TranscriptEntry is what a transcript says of a call.
type TranscriptEntry struct {
	IsListed   bool      // the call is in it, so its result will be
	ResultTime time.Time // zero until there is a result
}

// Read returns the zero value for a transcript that cannot be read, or is in another client's format.
func (t Transcript) Read() (entry TranscriptEntry) {
	info, err := os.Stat(t.Path)
	if err != nil || !info.Mode().IsRegular() || t.CallID == "" {
		return entry
	}
	file, err := os.Open(t.Path)
	if err != nil {
		return entry
	}
	defer func() { _ = file.Close() }()
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-transcriptTail, 0), transcriptTail))
	use, result := []byte(`"id":`+strconv.Quote(t.CallID)), []byte(`"tool_use_id":`+strconv.Quote(t.CallID))
	for line := range bytes.Lines(tail) {
		if bytes.Contains(line, result) && gjson.GetBytes(line, "type").Str == "user" {
			return TranscriptEntry{true, gjson.GetBytes(line, "timestamp").Time()}
		}
		entry.IsListed = entry.IsListed || bytes.Contains(line, use) && gjson.GetBytes(line, "type").Str == "assistant"
	}
	return entry
}

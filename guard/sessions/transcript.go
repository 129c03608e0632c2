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

// ResultTime returns when the call got its result, or the zero time if the transcript does not say.
func (t Transcript) ResultTime() time.Time {
	info, err := os.Stat(t.Path)
	if err != nil || !info.Mode().IsRegular() || t.CallID == "" {
		return time.Time{}
	}
	file, err := os.Open(t.Path)
	if err != nil {
		return time.Time{}
	}
	defer func() { _ = file.Close() }()
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-transcriptTail, 0), transcriptTail))
	result := []byte(`"tool_use_id":` + strconv.Quote(t.CallID))
	for line := range bytes.Lines(tail) {
		if bytes.Contains(line, result) && gjson.GetBytes(line, "type").Str == "user" {
			return gjson.GetBytes(line, "timestamp").Time()
		}
	}
	return time.Time{}
}

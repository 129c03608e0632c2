package workspace

import (
	"path/filepath"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Without a watcher, a call that the person declines or interrupts stays open until the session's next event. That is just
// when people mend files by hand, and an undo of the call or its prompt must not take those edits.

// resultGrace is how long an interrupted command may go on writing after its client has noted the result.
const resultGrace = time.Second

// sparingLaterWork is charge, but gives to nobody what changed after its open call is known to have been over.
func (w *Workspace) sparingLaterWork(open []sessions.Call, charge func(file string) trash.Info) func(file string) trash.Info {
	ends := map[string]func() time.Time{}
	began := map[string]time.Time{}
	for _, call := range open {
		began[call.Call] = call.Time
		ends[call.Call] = sync.OnceValue(func() time.Time { return call.Transcript.Read().ResultTime })
	}
	return func(file string) trash.Info {
		info := charge(file)
		end := ends[info.Call]
		if end != nil && !end().IsZero() && w.changeTime(file, began[info.Call]).After(end().Add(resultGrace)) {
			return w.nobody()
		}
		return info
	}
}

// changeTime returns when a file that differs from a checkpoint's came to do so. One that is older than
// that checkpoint arrived with a folder above it. The time of a delete is not known, and is zero.
func (w *Workspace) changeTime(file string, checkpointed time.Time) time.Time {
	for ; file != "."; file, _ = subpath.Split(file) {
		st := trash.StatAt(filepath.Join(w.source, filepath.FromSlash(file)))
		if !st.Exists() {
			break
		}
		if changed := time.Unix(0, st.Ctime); changed.After(checkpointed) {
			return changed
		}
	}
	return time.Time{}
}

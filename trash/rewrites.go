package trash

import (
	"sync"

	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// LatestVersions is how many of one process's rewrites of a file stay precious, besides what was there first.
const LatestVersions = 20

// rewriteKey has the call, since what a lasting process writes for one call after another is an agent's edits.
type rewriteKey struct {
	process    uint64
	call, path string
}

type rewrites struct {
	mu       sync.Mutex
	versions []rewrite
}

type rewrite struct {
	op  *Op
	seq int
}

// noteRewrite counts a version that the process itself had written, and demotes the one that falls
// out of the latest twenty. Files from elsewhere that pass through one name never count.
func (op *Op) noteRewrite(f *file, by By, r *journal.Record) {
	if by.Process == 0 || f.writer != by.Process || r.Has(journal.FlagDisposable) {
		return
	}
	key := rewriteKey{by.Process, op.info.Call, r.Path}
	list, seen := op.store.rewrites.get(key)
	if !seen {
		list = &rewrites{}
	}
	op.store.rewrites.put(key, list)
	if !seen {
		return // the first version stays
	}
	list.mu.Lock()
	defer list.mu.Unlock()
	list.versions = append(list.versions, rewrite{op, r.Seq})
	if len(list.versions) > LatestVersions {
		oldest := list.versions[0]
		list.versions = list.versions[1:]
		oldest.op.demote(oldest.seq)
	}
}

func (op *Op) demote(seq int) {
	r := journal.Record{Kind: journal.KindDemote, Seq: seq}
	op.mu.Lock()
	ended := op.ended
	if !ended {
		op.queue(&r)
	}
	op.mu.Unlock()
	if ended {
		op.store.amendLater(op.ID(), r)
	} else {
		op.schedule()
	}
}

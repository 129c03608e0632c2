package workspace

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash"
)

// Disposable content makes way once the disk has less room than this, or than
// this share of a small disk.
const (
	lowDiskBytes = 2_000_000_000
	lowDiskShare = 20
)

// expire applies expiry, budget and retention, and returns what is left.
func (w *Workspace) expire(store *trash.Store) (*trash.Purged, trash.Usage, error) {
	usage, err := store.Usage()
	if err != nil {
		return nil, usage, err
	}
	purged, err := store.Expire(trash.Limits{
		DisposableAge: w.settings().DisposableExpiry,
		Budget:        w.settings().TrashBudget,
		MinFree:       min(lowDiskBytes, usage.Capacity/lowDiskShare),
		Retention:     w.settings().Retention,
	})
	if err != nil {
		return nil, usage, err
	}
	usage.Precious.Bytes -= purged.Precious.Bytes
	return purged, usage, nil
}

// expireAndWarn is a daemon's upkeep. It reports whether the trash is past its
// budget, and says so unless it has warned already.
func (w *Workspace) expireAndWarn(warned bool) bool {
	purged, usage, err := w.expire(w.store)
	if err != nil {
		w.mount.Log.Printf("expire kept content: %v", err)
		return warned
	}
	if files := purged.Precious.Files + purged.Disposable.Files; files > 0 {
		w.mount.Log.Printf("expired %d kept files (%s)", files, Size(purged.Precious.Bytes+purged.Disposable.Bytes))
	}
	over := overBudget(usage, w.settings().TrashBudget)
	if over && !warned {
		warning := w.budgetWarning(usage)
		w.mount.Log.Print(warning)
		if w.mount.Notify != nil {
			w.mount.Notify(warning)
		}
	}
	return over
}

// overBudget looks at precious content alone, since the rest expires to fit.
func overBudget(usage trash.Usage, budget int64) bool {
	return budget > 0 && usage.Precious.Bytes > budget
}

func (w *Workspace) budgetWarning(usage trash.Usage) notice.Notice {
	return notice.Notice{
		Time: time.Now(), Kind: notify.OverBudget, Workspace: w.source,
		Reason: fmt.Sprintf("the trash of %s holds %s, past its budget of %s", w.source,
			Size(usage.Precious.Bytes), Size(w.settings().TrashBudget)),
		Instead: "'guardian status' shows what takes the space, and 'guardian trash purge' frees it.",
	}
}

// tidy is the upkeep of a workspace without a daemon. It follows a change, at
// most once in upkeepInterval, and a failure waits for the next time.
func (w *Workspace) tidy(store *trash.Store) {
	if w.mount == nil && w.badSettings == nil && upkeepDue(w.source) {
		if _, usage, err := w.expire(store); err == nil && overBudget(usage, w.settings().TrashBudget) {
			notify.Send(w.budgetWarning(usage))
		}
	}
}

func upkeepDue(source string) bool {
	done := records.Folder[struct{}]{Name: "upkeep", Life: upkeepInterval}
	return done.Stamp(fmt.Sprintf("%.8x", sha256.Sum256([]byte(source)))) == nil
}

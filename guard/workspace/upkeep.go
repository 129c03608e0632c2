package workspace

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/guardian-fs/guardian/guard/background"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash"
)

// UpkeepCommand is the hidden command that does the upkeep of a workspace without a daemon.
const UpkeepCommand = "upkeep"

const (
	// A daemon's upkeep follows work after upkeepDelay, and comes round after upkeepInterval when there is none.
	upkeepDelay    = 15 * time.Second
	upkeepInterval = time.Hour
	// A daemon that is kept busy rests this long between two rounds.
	upkeepRest = 5 * time.Millisecond
	// Without a daemon, upkeep follows a change after tidyInterval.
	tidyInterval = time.Minute

	// Upkeep is due at once when the store may have passed its budget, and has grown by this share of that.
	growthShare = 50
	// Work waits for upkeep when the store may be past its budget by this share.
	excessShare = 25
	// However small the budget or the disk, so much may be kept between two rounds.
	leastHeadroom = 128 << 10

	// Disposable content makes way once the disk has less room than this, or than this share of a small disk.
	lowDiskBytes = 2_000_000_000
	lowDiskShare = 20

	// reviewLimit is how long a query waits for the classes of the latest work.
	reviewLimit = 1500 * time.Millisecond
	// reviewBacklog is the most bytes of journals that it could review in that time.
	reviewBacklog = 32 << 20
)

const upkeepRequest control.Request[control.None, control.None] = "upkeep"

// Upkeep does at once what the selected workspaces would do in time.
func (s *Selection) Upkeep(ctx context.Context) (err error) {
	if settings, invalid := config.Load(""); invalid == nil && !s.chosen {
		expireBaselines(ctx, settings, settings.CheckpointBudget*3/4)
	}
	for _, c := range s.Clients {
		if _, failure := upkeepRequest.Call(ctx, c.endpoint(), control.None{}); !errors.Is(failure, ErrNotFound) {
			err = errors.Join(err, failure, c.Close())
		}
	}
	return err
}

func (w *Workspace) upkeepNow(ctx context.Context, _ control.Peer, _ control.None) (control.None, error) {
	_, err := w.upkeep(ctx)
	return control.None{}, err
}

// upkeep is one round. It says when the next is due, and returns what the store still holds.
func (w *Workspace) upkeep(ctx context.Context) (trash.Usage, error) {
	w.keepingUp.Lock()
	defer w.keepingUp.Unlock()
	end := w.store.BeginUpkeep()
	usage, err := w.shrink(ctx)
	if err != nil {
		end(trash.Headroom{Due: w.firstHeadroom().Due})
	} else {
		end(w.headroom(usage))
	}
	return usage, err
}

// shrink finds what is disposable, and applies expiry, budget and retention.
func (w *Workspace) shrink(ctx context.Context) (trash.Usage, error) {
	if w.badSettings != nil {
		return trash.Usage{}, w.badSettings
	}
	stillDisposable, done := w.reasonCheck()
	defer done()
	limits := trash.Limits{
		DisposableAge:   w.settings().DisposableExpiry,
		Budget:          w.settings().TrashBudget,
		MinFree:         min(lowDiskBytes, w.store.Space().Capacity/lowDiskShare),
		Retention:       w.settings().Retention,
		StillDisposable: stillDisposable,
	}
	// Expiry goes on if the steps before it fail, since it may be what makes room for them.
	earlier := errors.Join(w.review(ctx, math.MaxInt64), w.store.Share(ctx))
	purged, err := w.store.Expire(limits)
	if err != nil {
		return trash.Usage{}, errors.Join(earlier, err)
	}
	w.logExpired(Sum(purged.Precious, purged.Disposable))
	earlier = errors.Join(earlier, w.store.Pack(ctx, limits))
	usage, err := w.store.Usage()
	if overBudget(usage, w.settings().TrashBudget) {
		w.warnOfBudget(usage)
	}
	return usage, errors.Join(earlier, err)
}

// expiredLog adds up what has expired since it was last logged, as a busy program causes several rounds a second.
type expiredLog struct {
	unlogged trash.Tally
	logged   time.Time
}

func (w *Workspace) logExpired(more trash.Tally) {
	gone := &w.expired.unlogged
	gone.Add(more)
	if w.mount != nil && gone.Files > 0 && time.Since(w.expired.logged) >= upkeepDelay {
		w.mount.Log.Printf("expired %d kept files (%s)", gone.Files, Size(gone.Bytes))
		w.expired = expiredLog{logged: time.Now()}
	}
}

// review has the classifier look at the latest work. Without the source it can decide nothing.
func (w *Workspace) review(ctx context.Context, mostBytes int64) error {
	gate, err := w.openGate()
	if err != nil {
		return nil //nolint:nilerr // All stays precious.
	}
	review := gate.Blast().Review(w.store)
	defer review.Close()
	return w.store.ReviewAtMost(ctx, review, mostBytes)
}

// reviewForQuery comes before a query that shows classes or goes by them. What is not reviewed in time counts as precious.
func (w *Workspace) reviewForQuery(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, reviewLimit)
	defer cancel()
	_ = w.review(ctx, reviewBacklog) // Upkeep tries again, and reports.
}

// reasonCheck returns nil without the source, so that what has a reason stays.
func (w *Workspace) reasonCheck() (check func(trash.Expiring) bool, done func()) {
	gate, err := w.openGate()
	if err != nil {
		return nil, func() {}
	}
	review := gate.Blast().Review(w.store)
	return review.StillHolds, review.Close
}

// overBudget looks at precious content alone, since the rest expires to fit.
func overBudget(usage trash.Usage, budget int64) bool {
	return budget > 0 && usage.Disk.Precious.Bytes > budget
}

// warnOfBudget does so once a day.
func (w *Workspace) warnOfBudget(usage trash.Usage) {
	if !isFirstToday("budget " + w.source) {
		return
	}
	warning := notice.Notice{
		Time: time.Now(), Kind: notify.OverBudget, Workspace: w.source,
		Reason: fmt.Sprintf("the trash of %s holds %s, past its budget of %s", w.source,
			Size(usage.Disk.Precious.Bytes), Size(w.settings().TrashBudget)),
		Instead: "'guardian status' shows what takes the space, and 'guardian trash purge' frees it.",
	}
	if w.mount == nil {
		notify.Send(warning)
		return
	}
	w.mount.Log.Print(warning)
	if w.mount.Notify != nil {
		w.mount.Notify(warning)
	}
}

func isFirstToday(event string) bool {
	done := records.Folder[struct{}]{Name: "upkeep", Life: 24 * time.Hour}
	return done.Stamp(trash.IDFor(event)) == nil
}

// lookAfter is a daemon's upkeep. It runs soon after work, at once when the store nears a limit, and hourly otherwise. It never polls.
func (w *Workspace) lookAfter(ctx context.Context, worked <-chan struct{}, socket *control.Server) {
	timer := time.NewTimer(upkeepDelay)
	defer timer.Stop()
	var wake <-chan struct{} // nil while upkeep is already due soon
	alarm := w.store.WatchGrowth(w.firstHeadroom())
	grown := alarm
	for {
		select {
		case <-ctx.Done():
			return
		case <-wake:
			wake = nil
			timer.Reset(upkeepDelay)
		case <-grown:
			wake, grown = nil, nil
			timer.Reset(upkeepRest)
		case <-timer.C:
			if err := socket.Renew(); err != nil {
				w.mount.Log.Printf("renew the registration: %v", err)
			}
			usage, err := w.upkeep(ctx)
			if err != nil && ctx.Err() == nil {
				w.mount.Log.Printf("expire kept content: %v", err)
			}
			wake, grown = worked, alarm
			timer.Reset(w.idleInterval(usage))
		}
	}
}

// headroom returns how much may be kept after a round of upkeep. Work never waits for a budget that precious content has used up.
func (w *Workspace) headroom(usage trash.Usage) trash.Headroom {
	room, budget := trash.Headroom{Due: roomOnDisk(usage.Space)}, w.settings().TrashBudget
	if budget > 0 {
		left := budget - usage.Disk.Total().Weight()
		room.Due = max(min(room.Due, max(left, budget/growthShare)), leastHeadroom)
		if usage.Disk.Precious.Weight() <= budget {
			room.Limit = max(left+budget/excessShare, budget/growthShare, room.Due)
		}
	}
	return room
}

// firstHeadroom is for a store that has not been measured.
func (w *Workspace) firstHeadroom() trash.Headroom {
	room := w.headroom(trash.Usage{Space: w.store.Space()})
	if budget := w.settings().TrashBudget; budget > 0 {
		room.Due = min(room.Due, max(budget/growthShare, leastHeadroom))
	}
	return room
}

// roomOnDisk returns how much may be kept before upkeep looks at the free space again.
func roomOnDisk(space trash.Space) int64 {
	const block, share = 4096, 4
	room := int64(lowDiskBytes)
	if space.Capacity > 0 {
		room = min(room, space.Free/share)
	}
	if space.Inodes > 0 {
		room = min(room, space.FreeInodes/share*block)
	}
	return max(room, leastHeadroom)
}

func (w *Workspace) idleInterval(usage trash.Usage) time.Duration {
	if expiry := w.settings().DisposableExpiry; expiry > 0 && usage.Disposable.Files > 0 {
		return min(upkeepInterval, max(expiry, upkeepDelay))
	}
	return upkeepInterval
}

// tidy follows a change where no daemon serves. It leaves the upkeep to another process, so that a call waits only if the store is well past its budget.
// Once a day that looks after all workspaces, since a project that rests makes no change.
func (w *Workspace) tidy(ctx context.Context) {
	if w.mount != nil || w.badSettings != nil {
		return
	}
	interval := tidyInterval
	if expiry := w.settings().DisposableExpiry; expiry > 0 {
		interval = min(interval, expiry)
	}
	w.store.ScheduleUpkeep(ctx, interval, w.firstHeadroom(), func() {
		args := []string{UpkeepCommand, "-C", w.store.Dir()}
		if isFirstToday("all") {
			args = args[:1]
		}
		if background.Start(args) != nil {
			_, _ = w.upkeep(context.Background()) // A failure waits for the next time.
		}
	})
}

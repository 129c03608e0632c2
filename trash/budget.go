package trash

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// budgetShare is the part of the budget that disposable content may take however much is precious, so that the latest
// of it can still be undone.
const budgetShare = 20

// mostRounds ends the chase after a program that writes faster than its versions can be dropped.
const mostRounds = 30

// makeFit drops disposable content until it is within the budget, and the disk has room. What dropping frees is
// known only afterwards, since content is shared, so it measures again and takes more in each round. The caller holds the lock.
func (s *Store) makeFit(l Limits, total *Purged) error {
	var allowed Footprint
	for round := range mostRounds {
		v := s.newView()
		if _, err := v.entries(); err != nil {
			return err
		}
		var use ByClass
		if round == 0 {
			use = v.roughDiskUse().ByClass
			allowed = s.allowance(l, use)
		} else {
			use = v.diskUse(math.MaxInt64).ByClass
		}
		excess := use.Disposable.minus(allowed).Weight()
		if excess <= 0 || use.Disposable.Weight() == 0 {
			v.close()
			return nil
		}
		p := v.newExpiry(l)
		stays := min(allowed.Bytes, use.Disposable.Bytes)
		toSpare := min(stays/3, max(stays, l.Budget)/10) // so that the next round is not due at once
		wanted := max(excess+toSpare, fsys.BlockSize)
		exhausted, err := p.dropExcess(min(wanted, math.MaxInt64>>round) << round)
		v.close()
		p.freeShared()
		total.Add(p.result)
		if exhausted || err != nil {
			return err
		}
	}
	return nil
}

// Add adds what another round, or a purge in another store, has removed.
func (total *Purged) Add(more Purged) {
	total.Precious.Add(more.Precious)
	total.Disposable.Add(more.Disposable)
	total.Operations += more.Operations
	total.Also = append(total.Also, more.Also...)
	known := map[string]bool{}
	for _, item := range total.Needed {
		known[item.ID] = true
	}
	for _, item := range more.Needed {
		if !known[item.ID] {
			known[item.ID], total.Needed = true, append(total.Needed, item)
		}
	}
}

// allowance returns how much may be disposable.
func (s *Store) allowance(l Limits, use ByClass) Footprint {
	allowed := Footprint{math.MaxInt64 / 2, math.MaxInt64 / 2 / fsys.BlockSize}
	if l.Budget > 0 {
		allowed.Bytes = max(l.Budget-use.Precious.Bytes, l.Budget/budgetShare)
		allowed.Inodes = max(l.Budget-use.Precious.Inodes*fsys.BlockSize, l.Budget/budgetShare) / fsys.BlockSize
	}
	space, err := spaceOf(s.root)
	if err != nil || l.MinFree <= 0 || space.Capacity <= 0 {
		return allowed
	}
	allowed.Bytes = min(allowed.Bytes, max(use.Disposable.Bytes+space.Free-l.MinFree, 0))
	if space.Inodes > 0 {
		minFree := int64(float64(space.Inodes) * min(float64(l.MinFree)/float64(space.Capacity), 1))
		allowed.Inodes = min(allowed.Inodes, max(use.Disposable.Inodes+min(space.FreeInodes-minFree, allowed.Inodes), 0))
	}
	return allowed
}

// dropExcess drops about so much, and reports whether that was all that it could.
func (p *purger) dropExcess(weight int64) (exhausted bool, err error) {
	weight, err = p.chooseEmptied(weight)
	if err == nil {
		weight, err = p.chooseLargest(weight, nil)
	}
	if err == nil {
		err = p.run(context.Background())
	}
	// Content that has gone leaves operations to erase in another round.
	return weight > 0 && p.result.Disposable.Files == 0, err
}

// chooseEmptied takes the oldest disposable operations that hold nothing, and returns how much is still wanted.
// The latest operation stays, so that an undo does not take an earlier one in its place.
func (p *purger) chooseEmptied(weight int64) (int64, error) {
	for i, e := range slices.Backward(p.view.all) {
		if weight <= 0 || i == 0 {
			break
		}
		if !e.MayExpire() || e.Disposable.Files > 0 {
			continue
		}
		if err := p.chooseFrom(e, PurgeOptions{Disposable: true}); err != nil {
			return 0, err
		}
		if p.erased[e.ID] {
			weight -= e.Size + 2*fsys.BlockSize
		}
	}
	return weight, nil
}

// bundle is disposable content that goes together, since half a folder of dependencies is of no use.
type bundle struct {
	op     string
	seqs   []int
	weight int64
}

// chooseLargest takes disposable items, the largest and then the oldest first, and returns how much is still wanted.
func (p *purger) chooseLargest(weight int64, spared map[string]bool) (int64, error) {
	var bundles []bundle
	for _, e := range slices.Backward(p.view.all) {
		if weight <= 0 || e.Disposable.Files == 0 || spared[e.ID] {
			continue
		}
		j, err := p.view.journalOf(e)
		if err != nil {
			return 0, err
		}
		for _, item := range slices.Backward(itemsOf(j, true)) {
			if b := p.bundleOf(item); b.weight > 0 {
				bundles = append(bundles, b)
			}
		}
	}
	slices.SortStableFunc(bundles, func(a, b bundle) int { return cmp.Compare(b.weight, a.weight) })
	for _, b := range bundles {
		if weight <= 0 {
			break
		}
		p.add(b.op, b.seqs...)
		weight -= b.weight
	}
	return weight, nil
}

func (p *purger) bundleOf(item *found) bundle {
	b := bundle{op: item.Journal.ID}
	for _, r := range append(item.members, item.Record) {
		canBeChecked := r.Reason == "" || p.stillDisposable != nil
		if r.KeptClass() != Disposable || !canBeChecked {
			continue
		}
		b.seqs = append(b.seqs, r.Seq)
		if r.Kept != journal.KeptNothing {
			b.weight += estimateOf(r.Held()).Weight()
		}
	}
	return b
}

package trash

import (
	"encoding/json"
	"math"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// Only the filesystem knows what shared, sparse and tiny files take, so the store is measured as du would.
// That is too slow for a query on a large store. There upkeep measures, and a query adds what the catalog shows to have come since.

const (
	measuredName = "disk-use"
	// A store of up to quickInodes is measured each time. A query measures one of up to bearableInodes if upkeep is behind.
	quickInodes, bearableInodes = 2000, 30_000
	// An operation takes its folder, its journal and a folder of files.
	inodesPerOperation = 3
)

func (f *Footprint) add(other Footprint) {
	f.Bytes, f.Inodes = f.Bytes+other.Bytes, f.Inodes+other.Inodes
}

func (f Footprint) minus(other Footprint) Footprint {
	return Footprint{f.Bytes - other.Bytes, f.Inodes - other.Inodes}
}

// Weight is what counts toward a budget, so that empty files do too.
func (f Footprint) Weight() int64 { return max(f.Bytes, f.Inodes*fsys.BlockSize) }

// Total is the footprint of both classes.
func (c ByClass) Total() Footprint {
	c.Precious.add(c.Disposable)
	return c.Precious
}

func (c *ByClass) of(class Class) *Footprint {
	if class == Disposable {
		return &c.Disposable
	}
	return &c.Precious
}

// measurement is the store's footprint at some time, with what the catalog then gave as an estimate.
type measurement struct {
	DiskUse
	Estimate ByClass
	Unseen   int64 // about how much has been saved since, which no estimate shows
	// Largest has the bytes of the operations that held the most, of those up to Position in the sequence.
	Largest  map[string]int64
	Position int64
}

// diskUse measures again if that is due, and the store has no more than so many inodes. The view's entries must have been read.
func (v *view) diskUse(mostInodes int64) measurement {
	now, last := v.estimate(), v.store.lastMeasurement()
	if now.Total().Inodes > mostInodes || !last.isOutdated(now) {
		return last.advance(now)
	}
	m := v.measureDisk()
	m.Estimate = now
	if now.Total().Inodes > quickInodes {
		v.store.noteMeasurement(m)
	} else {
		_ = v.store.root.Unlink(measuredName)
	}
	return m
}

// bytesOf returns what an operation's kept files take, or 0 if that is too little to be on record.
func (m measurement) bytesOf(e *catalog.Entry) int64 {
	estimate := estimateOf(e.Precious).Bytes + estimateOf(e.Disposable).Bytes
	if e.Position > m.Position {
		return estimate
	}
	return min(m.Largest[e.ID], estimate+int64(e.Precious.Files+e.Disposable.Files)*fsys.BlockSize/2) // Some may have gone since.
}

// roughDiskUse spares expiry a measurement before it drops anything, since it measures afterwards.
// It errs by no more than a part of the disposable content, which may then go a little early.
func (v *view) roughDiskUse() measurement {
	now, last := v.estimate(), v.store.lastMeasurement()
	if last.drift(now) < min(last.Disposable.Weight()/2, last.Total().Weight()/8) {
		return last.advance(now)
	}
	return v.diskUse(math.MaxInt64)
}

// isOutdated lets the store change by a fiftieth, so that the cost of measuring follows the work.
func (m measurement) isOutdated(now ByClass) bool {
	return now.Total().Inodes <= quickInodes || m.drift(now) > m.Total().Weight()/50
}

// drift returns about how much has come and gone since.
func (m measurement) drift(now ByClass) int64 {
	drift := m.Unseen
	for _, class := range []Class{Precious, Disposable} {
		change := now.of(class).minus(*m.Estimate.of(class))
		drift += Footprint{max(change.Bytes, -change.Bytes), max(change.Inodes, -change.Inodes)}.Weight()
	}
	return drift
}

// advance adds what the estimate has changed by.
func (m measurement) advance(now ByClass) measurement {
	for _, class := range []Class{Precious, Disposable} {
		use := m.of(class)
		use.add(now.of(class).minus(*m.Estimate.of(class)))
		use.Bytes, use.Inodes = max(use.Bytes, 0), max(use.Inodes, 0)
	}
	return m
}

// noteMeasurement needs no care: what is torn or missing is measured again.
func (s *Store) noteMeasurement(m measurement) {
	if data, err := json.Marshal(m); err == nil {
		_ = s.root.SetLine(measuredName, string(data))
	}
}

func (s *Store) lastMeasurement() (last measurement) {
	data, _ := s.root.ReadFile(measuredName)
	if json.Unmarshal(data, &last) != nil {
		return measurement{}
	}
	return last
}

// estimate is the footprint if nothing were shared or packed.
func (v *view) estimate() (total ByClass) {
	for _, e := range v.all {
		total.Precious.add(estimateOf(e.Precious))
		total.Disposable.add(estimateOf(e.Disposable))
		total.of(mainClass(e)).add(Footprint{e.Size + inodesPerOperation*fsys.BlockSize, inodesPerOperation})
	}
	return total
}

func estimateOf(held Tally) Footprint {
	return Footprint{held.Bytes + int64(held.Files)*fsys.BlockSize/2, int64(held.Files)}
}

// mainClass is that of an operation's journal and folders.
func mainClass(e *catalog.Entry) Class {
	if e.MayExpire() || e.Disposable.Files > e.Precious.Files {
		return Disposable
	}
	return Precious
}

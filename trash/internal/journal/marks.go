package journal

import (
	"math"
	"slices"
)

// UndoMark says that an operation's records from one command on, and up to a time, were taken back.
type UndoMark struct {
	Op    string
	From  int32
	Until int64
	Part
}

// Part is a range of an operation's record numbers, both ends included. The zero value stands for all.
// The parts of one operation leave no gap, so their lengths add up to Whole once all are taken back.
type Part struct{ First, Last int }

// Whole is the last number of an operation's last part.
const Whole = math.MaxInt32

// Length is how many numbers the part has.
func (p Part) Length() int {
	if p.Last == 0 {
		return Whole
	}
	return p.Last - p.First + 1
}

// IsPartial reports whether the undo kept to some of the operation's paths.
func (m UndoMark) IsPartial() bool { return m.Last != 0 }

// Covers reports whether a record of the marked operation was taken back.
func (m UndoMark) Covers(r *Record) bool {
	inPart := !m.IsPartial() || m.First <= r.Seq && r.Seq <= m.Last
	return inPart && r.Command >= m.From && r.Time <= m.Until
}

// Record encodes the mark.
func (m UndoMark) Record() *Record {
	return &Record{Kind: KindUndoes, To: m.Op, Until: m.Until, Details: &Details{FromCommand: int(m.From), Part: m.Part}}
}

// PartsOf returns the parts that hold these of the journal's changes, and no other.
func (j *Journal) PartsOf(records []*Record) (parts []Part) {
	taken := map[int]bool{}
	for _, r := range records {
		taken[r.Seq] = true
	}
	var numbers []int
	for _, r := range j.Records {
		if r.Kind != KindFolder {
			numbers = append(numbers, r.Seq)
		}
	}
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	first := 1
	for i, number := range numbers {
		last := number
		if i == len(numbers)-1 {
			last = Whole
		}
		switch {
		case !taken[number]:
		case i > 0 && taken[numbers[i-1]]:
			parts[len(parts)-1].Last = last
		default:
			parts = append(parts, Part{first, last})
		}
		first = number + 1
	}
	return parts
}

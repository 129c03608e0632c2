package trash

import (
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
)

// The hook asks for a call's operations after each call. Reading the catalog for that would take longer as the history grows,
// so operations add themselves to a short list. The list names the time from which it is complete.

const (
	callsName = "calls"
	// Its lines are a call's id and an operation's, or this word and a time.
	completeFrom = "from"
	longestCalls = 16 << 10 // bytes
)

func (op *Op) listUnderCall() {
	root := op.store.root
	if op.info.Call != "" && root.Write(callsName, os.O_APPEND, []byte(op.info.Call+"\t"+op.ID()+"\n")) != nil {
		_ = root.Unlink(callsName) // It would no longer be complete.
	}
}

// OperationsOfCall lists those of a call that began at some time, newest first. They may not say whether they have been undone.
func (s *Store) OperationsOfCall(call string, began time.Time) ([]Operation, error) {
	ids, isComplete := s.listedUnder(call, began)
	if !isComplete {
		return s.Operations(OpQuery{IDs: []string{call}, Since: began, All: true})
	}
	v := s.read()
	defer v.close()
	var entries []*catalog.Entry
	for _, id := range ids {
		e, err := v.summary(id)
		if err == nil && !e.End.Before(began) {
			entries = append(entries, e)
		} else if ignoreNotFound(err) != nil {
			return nil, err
		}
	}
	sortNewestFirst(entries)
	ops := make([]Operation, len(entries))
	for i, e := range entries {
		ops[i] = v.maskedOperation(e.Operation)
	}
	return ops, nil
}

// listedUnder also starts the list anew if it is missing or long.
func (s *Store) listedUnder(call string, began time.Time) (ids []string, isComplete bool) {
	text, _ := s.root.ReadFile(callsName)
	for line := range strings.Lines(string(text)) {
		switch key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); key {
		case call:
			ids = append(ids, value)
		case completeFrom:
			from, err := strconv.ParseInt(value, 10, 64)
			isComplete = err == nil && from < began.UnixNano()
		}
	}
	if len(text) == 0 || len(text) > longestCalls {
		_ = s.root.Unlink(callsName)
		if s.root.Write(callsName, os.O_CREATE|os.O_EXCL, nil) == nil { // The time must be from when it exists.
			_ = s.root.Write(callsName, os.O_APPEND, []byte(completeFrom+"\t"+strconv.FormatInt(s.clock(), 10)+"\n"))
		}
	}
	return ids, isComplete
}

package trash

import (
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// maxText bounds a command line or note in the journal.
const maxText = 8 << 10

// Op is an operation under way. It touches the disk only once it has something to record.
type Op struct {
	store *Store
	info  Info
	kind  OpKind
	// inUse is set when the operation's maker holds the store's lock, and names operations whose content it needs.
	inUse map[string]bool
	// observed is set for a checkpoint's operation, whose changes had happened before it began.
	observed bool
	skipped  int64 // what the store had skipped of the time when it began

	id         atomic.Pointer[string]
	seq        atomic.Int64
	command    atomic.Int32
	lastChange atomic.Int64
	scheduled  atomic.Bool
	shortage   shortage
	unsynced   atomic.Bool

	mu             sync.Mutex
	started, ended bool
	queued         []byte // records that go out with the next write
	cut            *Command
	idleAt         int64
	folders        map[string]struct{} // whose times are on record
	used           map[uint64]struct{} // hashes of the paths under which something is kept
	trees          map[string]struct{} // those of them that hold a whole tree
	snapshots      map[string]struct{}
	keptAhead      map[*rangesFile]struct{}
	spans          []fsys.Inode // with changes that no after record covers yet
}

// Begin starts an operation.
func (s *Store) Begin(info Info) *Op {
	op := &Op{store: s, info: info, skipped: s.sequence.skipped.Load()}
	id := journal.NewID()
	op.id.Store(&id)
	return op
}

// ID returns the operation's id.
func (op *Op) ID() string { return *op.id.Load() }

func (op *Op) dir() string { return "ops/" + op.ID() }

func (op *Op) nextSeq() int { return int(op.seq.Add(1)) }

// Cut notes that a script has moved on to another command. From here on, content is kept afresh,
// so that what follows can be undone alone.
func (op *Op) Cut(next Command) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.cut = &next
	op.command.Add(1)
	op.folders = nil
}

// Retitle replaces the operation's command line.
func (op *Op) Retitle(command string) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.info.Command = command
	if op.started && !op.ended {
		op.queue(&journal.Record{Kind: journal.KindTitle, Details: &journal.Details{Text: clip(command)}})
		op.schedule()
	}
}

// Note records something that happened to the operation. It works after End too.
func (op *Op) Note(kind, path, text string) error {
	note := noteRecord(kind, path, text)
	err := op.record(nil, &note)
	if errors.Is(err, ErrEnded) {
		err = op.locked(op.start)
		if err == nil {
			err = errors.Join(op.finish(), op.store.Note(op.ID(), kind, path, text))
		}
	}
	return err
}

func noteRecord(kind, path, text string) journal.Record {
	return journal.Record{Kind: journal.KindNote, Path: path, Flags: journal.FlagDisposable, Details: &journal.Details{Name: kind, Text: clip(text)}}
}

func clip(text string) string { return text[:min(len(text), maxText)] }

func (op *Op) locked(fn func() error) error {
	op.mu.Lock()
	defer op.mu.Unlock()
	return fn()
}

// End finishes the operation. What it kept is synced in the background, or by [Store.Close].
func (op *Op) End() error {
	op.mu.Lock()
	ended, started := op.ended, op.started
	op.ended = true
	op.folders, op.used, op.trees, op.snapshots = nil, nil, nil, nil
	op.mu.Unlock()
	if ended || !started {
		return nil
	}
	return op.finish()
}

func (op *Op) finish() error {
	s := op.store
	s.mu.Lock()
	_, open := s.open[op]
	delete(s.open, op)
	s.mu.Unlock()
	if !open {
		return nil
	}
	err := op.endShortage(op.flush(&journal.Record{Kind: journal.KindEnd, Time: s.now()}))
	s.handles.closeAll(op)
	s.noteEnded(op, err == nil)
	return err
}

// start makes the operation's folder. The caller holds op.mu.
func (op *Op) start() error {
	if op.started {
		return nil
	}
	s := op.store
	token, err := s.enrol(op)
	if err == nil {
		err = fsys.Step("begin")
	}
	if err == nil {
		err = op.makeFolder()
	}
	if err != nil {
		s.mu.Lock()
		delete(s.open, op)
		s.mu.Unlock()
		return err
	}
	op.started = true
	s.growth.add(2 * fsys.BlockSize) // its folder and journal
	op.listAsOwn()
	op.listUnderCall()
	s.readSkippedTime()
	details := &journal.Details{Name: string(op.kind), Info: op.info, Text: clip(op.info.Command), PIDs: []int{op.info.PID}}
	op.queue(&journal.Record{Kind: journal.KindBegin, Time: s.now(), To: token, Details: details})
	return nil
}

func (op *Op) makeFolder() error {
	for {
		err := op.store.root.Mkdir(op.dir(), 0o700)
		if errors.Is(err, fs.ErrNotExist) {
			err = op.store.refurnish()
			if err == nil {
				err = op.store.root.Mkdir(op.dir(), 0o700)
			}
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		id := journal.NewID()
		op.id.Store(&id)
	}
}

// ready starts the operation if need be. The caller holds op.mu.
func (op *Op) ready() error {
	if op.ended {
		return ErrEnded
	}
	return op.start()
}

// announce starts the journal ahead of slow work, so that others see that the operation lives.
func (op *Op) announce() error {
	op.mu.Lock()
	defer op.mu.Unlock()
	if err := op.ready(); err != nil {
		return err
	}
	return op.writeQueued()
}

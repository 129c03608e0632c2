package journal

import "time"

// Info describes who made an operation. Mask secrets in Command and PromptText before passing it.
type Info struct {
	Command, Dir, Agent string
	PID, SID            int // of the command's first process, and of its Unix session
	Role                Role
	// Call is the same in each operation that one command makes, in whatever store. It may be "".
	Call string
	// Session and Prompt are the ids of an agent's conversation, and of the person's message
	// that led to the operation. They are "" for work that is no agent's.
	Session, Prompt string
	PromptText      string // how that message begins
	// Run is the id of the `guardian run` that the command ran inside, or "". It is selected like a session's.
	Run string
}

// Role is the sort of program that began an operation. Callers choose by it what an undo means.
type Role string

// The roles.
const (
	RoleCommand     Role = ""            // it does one job and ends, or serves unasked
	RoleEditor      Role = "editor"      // it saves when a person asks, and keeps swap files meanwhile
	RoleInteractive Role = "interactive" // an agent's own process or a terminal's shell
	RoleBackground  Role = "background"  // it has outlived its call or stays up, as a dev server does
	RoleUnseen      Role = "unseen"      // whatever changed files between two calls, where nothing is mounted
)

// OpKind tells the store's own operations from a command's.
type OpKind string

// The kinds of operation.
const (
	KindCommand  OpKind = ""
	KindRestore  OpKind = "restore"
	KindUndo     OpKind = "undo"
	KindRollback OpKind = "rollback"
)

// Note is something that happened to an operation, such as a hold or a refusal.
type Note struct {
	Time             time.Time
	Kind, Path, Text string
}

// Tally counts files and their bytes.
type Tally struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

func (t *Tally) Add(other Tally) {
	t.Files += other.Files
	t.Bytes += other.Bytes
}

// Command is one of the commands of a script.
type Command struct {
	Line    string
	Lineage []int // process ids, the writer first
	// These are set by trash.Store.Commands.
	Number           int
	Precious, Undone bool
}

// Class says how long content is kept.
type Class uint8

// Precious content stays until a person purges it. Disposable content expires.
const (
	Precious Class = iota
	Disposable
)

func (c Class) String() string {
	if c == Disposable {
		return "disposable"
	}
	return "precious"
}

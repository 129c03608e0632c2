package consent

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/records"
)

const (
	// GrantLife is how long a confirmation waits for its call to be repeated.
	GrantLife = time.Hour
	heldLife  = 24 * time.Hour
	passLife  = 10 * time.Minute
	idLength  = 8
)

// Origin is the layer that holds a request.
type Origin string

// The values of Origin.
const (
	Mount Origin = "mount"
	Hook  Origin = "hook"
	MCP   Origin = "mcp"
	RM    Origin = "rm"
	// Settings holds a change that would loosen those of a running mount.
	Settings Origin = "settings"
	Run      Origin = "run"
)

// ErrUnknown is returned for an id that is not held.
var ErrUnknown = errors.New("is not held")

// Call is what a person agrees to. Two calls are the same if all fields are.
type Call struct {
	Command   string `json:"command"` // a command line, or a tool's name and arguments
	Dir       string `json:"dir"`
	Workspace string `json:"workspace,omitempty"` // the source folder
}

func (c Call) key() string { return digest(strings.TrimSpace(c.Command), c.Dir, c.Workspace) }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Request is a call that needs a person. As stored, its command has secrets masked.
type Request struct {
	ID string `json:"id"`
	Call
	Origin Origin    `json:"origin"`
	Reason string    `json:"reason"`
	Agent  string    `json:"agent,omitempty"`
	Time   time.Time `json:"time"`
	// ConfirmBy is set by whoever started the mount or server.
	ConfirmBy config.ConfirmBy `json:"confirm_by"`

	// The rest describes a mount's hold.
	Within   string    `json:"within,omitempty"` // the longer command line that Command is part of
	Files    int       `json:"files,omitempty"`  // counted so far, with the one that waits
	Bytes    int64     `json:"bytes,omitempty"`
	Paths    []string  `json:"paths,omitempty"`   // a few of them
	Deadline time.Time `json:"deadline,omitzero"` // zero once the command no longer waits
	Daemon   int       `json:"-"`
}

// Waiting reports whether a command is suspended until the answer comes.
// Otherwise it has failed, and a confirmation applies to its next run.
func (r Request) Waiting() bool { return time.Now().Before(r.Deadline) && !r.CutShort() }

// CutShort reports whether the daemon died while the command waited, which leaves its deletes in the trash until the next mount.
func (r Request) CutShort() bool {
	if r.Deadline.IsZero() || r.Daemon == 0 || control.CurrentRun() != "" {
		return false
	}
	daemon, err := proc.Lookup(r.Daemon)
	return err != nil || !daemon.Alive()
}

// record is a request as stored. Key identifies the call before masking.
type record struct {
	Request   Request
	Key       string
	Allowance Allowance
}

// Records are one user's held requests and a person's answers, which the mount, the hook,
// the MCP server and the commands share. A confirmation cannot be used twice.
type Records struct {
	held    records.Folder[record] // by id
	granted records.Folder[record] // by key
	passes  records.Folder[record] // by command alone
	always  records.Folder[record] // by key
	allowed records.Folder[record] // by path
}

// UserRecords returns this user's records. Only what is confirmed for good lies in the
// home folder, which may be a mount that a held delete has locked.
func UserRecords() *Records {
	return &Records{
		held:    records.Folder[record]{Name: heldFolder, Life: heldLife},
		granted: records.Folder[record]{Name: grantedFolder, Life: GrantLife},
		passes:  records.Folder[record]{Name: passesFolder, Life: passLife},
		always:  records.Folder[record]{Name: "remembered", Lasting: true},
		allowed: records.Folder[record]{Name: allowedFolder},
	}
}

// Pin keeps what is confirmed for good in reach after a mount has covered it, until release.
func (rs *Records) Pin() (release func()) { return rs.always.Pin() }

// Hold records a request and returns it as stored. Without an id it gets one
// that follows from the call, so that a repeated call is listed once.
func (rs *Records) Hold(request Request) (Request, error) {
	key := request.key()
	if request.ID == "" {
		request.ID = rs.freeID(key)
	}
	if request.Time.IsZero() {
		request.Time = time.Now()
	}
	if request.ConfirmBy != config.Anyone {
		request.ConfirmBy = config.Person
	}
	request = request.masked()
	rs.dropEarlier(key, request.ID)
	if err := rs.held.Put(request.ID, record{Request: request, Key: key}); err != nil {
		return request, fmt.Errorf("record the held request: %w", err)
	}
	return request, nil
}

// masked is applied when a request is stored and again when it is shown, since more values may be known by then.
func (r Request) masked() Request {
	values := known.All()
	r.Command, r.Within, r.Reason = values.MaskCommand(r.Command), values.Mask(r.Within), values.Mask(r.Reason)
	r.Paths = slices.Clone(r.Paths)
	for i, path := range r.Paths {
		r.Paths[i] = values.MaskPath(path)
	}
	return r
}

// dropEarlier withdraws what other tries of a call have left held, unless they still wait.
func (rs *Records) dropEarlier(key, exceptID string) {
	for _, earlier := range rs.held.List() {
		if earlier.Key == key && earlier.Request.ID != exceptID && !earlier.Request.Waiting() {
			rs.held.Take(earlier.Request.ID)
		}
	}
}

// freeID never returns another call's id, which a person may be about to confirm.
func (rs *Records) freeID(key string) string {
	for length := idLength; length < len(key); length++ {
		if other, _, err := rs.held.Get(key[:length]); err != nil || other.Key == key {
			return key[:length]
		}
	}
	return key
}

// List returns the held requests, newest first.
func (rs *Records) List() []Request { return requests(rs.held) }

// Remembered returns the requests that were confirmed for good, newest first.
func (rs *Records) Remembered() []Request { return requests(rs.always) }

func requests(f records.Folder[record]) []Request {
	all := []Request{}
	for _, r := range f.List() {
		all = append(all, r.Request.masked())
	}
	slices.SortFunc(all, func(a, b Request) int { return b.Time.Compare(a.Time) })
	return all
}

// Find returns the held request with this id.
func (rs *Records) Find(id string) (Request, error) {
	r, err := rs.find(id)
	return r.Request.masked(), err
}

func (rs *Records) find(id string) (record, error) {
	r, _, err := rs.held.Get(id)
	if errors.Is(err, fs.ErrNotExist) {
		err = unknown(id)
	}
	return r, err
}

func unknown(id string) error {
	return fmt.Errorf("%q %w; 'guardian status' lists what is", id, ErrUnknown)
}

// Confirm lets the request's call through once within GrantLife, or always.
// The caller has checked that a person asks.
func (rs *Records) Confirm(id string, always bool) error {
	r, err := rs.find(id)
	if err != nil {
		return err
	}
	target := rs.granted
	if always {
		target = rs.always
	}
	if !rs.held.Take(id) {
		return unknown(id)
	}
	if err := target.Put(r.Key, r); err != nil {
		return errors.Join(fmt.Errorf("record the confirmation: %w", err), rs.held.Put(id, r))
	}
	return nil
}

// Drop removes a held request without granting anything.
func (rs *Records) Drop(id string) bool { return rs.held.Take(id) }

// Deny drops a held request, or withdraws the confirmation that was given
// under this id and is unused or remembered.
func (rs *Records) Deny(id string) error {
	held, _, _ := rs.held.Get(id)
	wasHeld := rs.Drop(id)
	wasGranted := withdraw(rs.granted, id)
	if wasHeld && held.Request.Origin == Mount { // It cannot be remembered too, and its hold may have locked the way there.
		return nil
	}
	if !withdraw(rs.always, id) && !wasGranted && !wasHeld {
		return unknown(id)
	}
	return nil
}

func withdraw(answers records.Folder[record], id string) (found bool) {
	for _, r := range answers.List() {
		if r.Request.ID == id && answers.Take(r.Key) {
			found = true
		}
	}
	return found
}

// Grant is how far a person has agreed to a call.
type Grant int

// The values of Grant.
const (
	NotGranted Grant = iota
	Once
	Always
)

// Claim returns what a person has granted the call, and uses up a single confirmation.
func (rs *Records) Claim(call Call) Grant {
	switch key := call.key(); {
	case rs.always.Has(key):
		return Always
	case rs.granted.Take(key):
		return Once
	}
	return NotGranted
}

// Admit is Claim for a call that is about to run, and so needs a pass as well.
func (rs *Records) Admit(call Call) bool {
	if control.CurrentRun() != "" {
		key := call.key()
		return (rs.always.Has(key) || rs.granted.Has(key)) && admitFromOutside(call)
	}
	if rs.Claim(call) == NotGranted {
		return false
	}
	rs.IssuePass(call.Command)
	return true
}

// IssuePass notes that a person has agreed to a command line, so that if it runs
// within the next minutes a mount does not ask again.
func (rs *Records) IssuePass(command string) {
	rs.passes.Expire()
	// At worst the person is asked twice.
	_ = rs.passes.Put(passKey(command), record{})
}

// ClaimPass uses up the pass of a running command line, if it has one. The
// folder is not compared, since the command may have left it.
func (rs *Records) ClaimPass(command string) bool { return rs.passes.Take(passKey(command)) }

// passKey leaves out what agents and shells change on the way from the text
// that a hook sees to the arguments of a process.
func passKey(command string) string {
	words := strings.Fields(strings.NewReplacer(`"`, "", `'`, "", `\`, "", "< /dev/null", "").Replace(command))
	return digest(words...)
}

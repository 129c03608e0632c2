// Package approval keeps the requests that wait for a person, and the answers.
//
// The mount, the hook, the MCP server and the command line share them as small
// files. Each change is one rename or one unlink, so no process takes a lock
// and a confirmation cannot be used twice.
package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/secrets"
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

// Book is one user's requests and answers.
type Book struct {
	held    shelf // by id
	granted shelf // by key
	passes  shelf // by command alone
	always  shelf // by key
	allowed shelf // by path

	remembered *os.Root // the folder of always, or nil
}

// Open opens the user's book. It holds the folder of lasting answers open, so it
// keeps working after a mount has covered that. If the folder cannot be made,
// only the calls that write to it fail.
func Open() (*Book, error) {
	data, err := config.DataDir()
	if err != nil {
		return nil, err
	}
	book, err := OpenPassing()
	if err != nil {
		return nil, err
	}
	root, unopened := openFolder(filepath.Join(data, "remembered"), true)
	book.remembered = root
	book.always.open = func(bool) (*os.Root, error) {
		if unopened != nil {
			return nil, unopened
		}
		return root.OpenRoot(".")
	}
	return book, nil
}

// OpenPassing is Open without what is remembered for good. It does not touch
// the home folder, which may be a mount that a held delete has locked.
func OpenPassing() (*Book, error) {
	if _, err := config.FindRuntimeDir(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &Book{
		held:    passingShelf(heldFolder, heldLife),
		granted: passingShelf(grantedFolder, GrantLife),
		passes:  passingShelf(passesFolder, passLife),
		allowed: passingShelf(allowedFolder, 0),
		always:  shelf{open: func(bool) (*os.Root, error) { return nil, fs.ErrClosed }},
	}, nil
}

// Close releases the folder of lasting answers.
func (b *Book) Close() {
	if b.remembered != nil {
		b.remembered.Close()
	}
}

// Hold records a request and returns it as stored. Without an id it gets one
// that follows from the call, so that a repeated call is listed once.
func (b *Book) Hold(request Request) (Request, error) {
	key := request.key()
	if request.ID == "" {
		request.ID = b.freeID(key)
	}
	if request.Time.IsZero() {
		request.Time = time.Now()
	}
	if request.ConfirmBy != config.Anyone {
		request.ConfirmBy = config.Person
	}
	request.Command = secrets.MaskCommand(request.Command)
	for _, earlier := range b.held.list() {
		if earlier.Key == key && earlier.Request.ID != request.ID && !earlier.Request.Waiting() {
			b.held.take(earlier.Request.ID)
		}
	}
	if err := b.held.put(request.ID, record{Request: request, Key: key}); err != nil {
		return request, fmt.Errorf("record the held request: %w", err)
	}
	return request, nil
}

// freeID never returns another call's id, which a person may be about to confirm.
func (b *Book) freeID(key string) string {
	for length := idLength; length < len(key); length++ {
		if other, err := b.held.get(key[:length]); err != nil || other.Key == key {
			return key[:length]
		}
	}
	return key
}

// List returns the held requests, newest first.
func (b *Book) List() []Request { return requests(b.held) }

// Remembered returns the requests that were confirmed for good, newest first.
func (b *Book) Remembered() []Request { return requests(b.always) }

func requests(s shelf) []Request {
	all := []Request{}
	for _, r := range s.list() {
		all = append(all, r.Request)
	}
	slices.SortFunc(all, func(a, b Request) int { return b.Time.Compare(a.Time) })
	return all
}

// Find returns the held request with this id.
func (b *Book) Find(id string) (Request, error) {
	r, err := b.find(id)
	return r.Request, err
}

func (b *Book) find(id string) (record, error) {
	r, err := b.held.get(id)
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
func (b *Book) Confirm(id string, always bool) error {
	r, err := b.find(id)
	if err != nil {
		return err
	}
	target := b.granted
	if always {
		target = b.always
	}
	if !b.held.take(id) {
		return unknown(id)
	}
	if err := target.put(r.Key, r); err != nil {
		return errors.Join(fmt.Errorf("record the confirmation: %w", err), b.held.put(id, r))
	}
	return nil
}

// Drop removes a held request without granting anything.
func (b *Book) Drop(id string) bool { return b.held.take(id) }

// Deny drops a held request, or withdraws the confirmation that was given
// under this id and is unused or remembered.
func (b *Book) Deny(id string) error {
	found := b.Drop(id)
	for _, s := range [...]shelf{b.granted, b.always} {
		for _, r := range s.list() {
			if r.Request.ID == id && s.take(r.Key) {
				found = true
			}
		}
	}
	if !found {
		return unknown(id)
	}
	return nil
}

// Take reports whether a person has agreed to the call, and uses up a single
// confirmation. The caller is about to run it, so a mount will not hold it again.
func (b *Book) Take(call Call) bool {
	switch {
	case !b.Remembers(call) && !b.granted.has(call.key()):
		return false
	case control.CurrentRun() != "":
		return takeFromOutside(call)
	case !b.Remembers(call) && !b.Use(call):
		return false
	}
	b.Expect(call)
	return true
}

// Remembers reports whether the call was confirmed for good.
func (b *Book) Remembers(call Call) bool { return b.always.has(call.key()) }

// Use uses up a single confirmation of the call, if there is one.
func (b *Book) Use(call Call) bool { return b.granted.take(call.key()) }

// Expect notes that a person is being asked about the call by other means, so
// that if it runs within the next minutes a mount does not ask again.
func (b *Book) Expect(call Call) {
	b.passes.list() // Clears the expired.
	// At worst the person is asked twice.
	_ = b.passes.put(passKey(call.Command), record{})
}

// TakePass reports whether the running command line was let through by Take or
// Expect, once. The folder is not compared, since the command may have left it.
func (b *Book) TakePass(command string) bool {
	return b.passes.take(passKey(command))
}

// passKey leaves out what agents and shells change on the way from the text
// that a hook sees to the arguments of a process.
func passKey(command string) string {
	words := strings.Fields(strings.NewReplacer(`"`, "", `'`, "", `\`, "", "< /dev/null", "").Replace(command))
	return digest(words...)
}

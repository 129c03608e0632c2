package approval

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
)

var push = Call{Command: "git push --delete origin old", Dir: "/w/caf\xe9", Workspace: "/w"}

// scratchRuntime gives the test a home of its own, and returns its runtime folder, which does not exist yet.
func scratchRuntime(t *testing.T) string {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE", "XDG_DATA_HOME", "LOCALAPPDATA"} {
		t.Setenv(variable, home)
	}
	dir, _ := config.RuntimePath()
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func openBook(t *testing.T) *Book {
	book, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(book.Close)
	return book
}

func newBook(t *testing.T) *Book {
	scratchRuntime(t)
	return openBook(t)
}

func hold(t *testing.T, book *Book, call Call) Request {
	t.Helper()
	request, err := book.Hold(Request{Call: call, Origin: Hook})
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func confirm(t *testing.T, book *Book, call Call, always bool) string {
	t.Helper()
	id := hold(t, book, call).ID
	if err := book.Confirm(id, always); err != nil {
		t.Fatal(err)
	}
	return id
}

func TestRepeatedCallIsListedOnce(t *testing.T) {
	book := newBook(t)
	first, second := hold(t, book, push), hold(t, book, push)
	list := book.List()
	if first.ID != second.ID || len(list) != 1 || list[0].Call != push || list[0].ConfirmBy != config.Person {
		t.Errorf("ids %s and %s, listed %+v", first.ID, second.ID, list)
	}
	if book.Take(push) {
		t.Error("an unconfirmed call passed")
	}
}

func TestConfirmationServesOneOfManyProcesses(t *testing.T) {
	book := newBook(t)
	confirm(t, book, push, false)
	if book.Take(Call{Command: push.Command, Dir: "/w", Workspace: "/w"}) {
		t.Error("it passed in another folder")
	}
	var passed atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		other := openBook(t)
		group.Go(func() {
			if other.Take(push) {
				passed.Add(1)
			}
		})
	}
	group.Wait()
	if passed.Load() != 1 || len(book.List()) != 0 {
		t.Errorf("%d passed, %v still held", passed.Load(), book.List())
	}
	if !book.TakePass(push.Command+"\n") || book.TakePass(push.Command) {
		t.Error("the mount's pass is not good exactly once")
	}
}

func TestConfirmationExpires(t *testing.T) {
	dir := scratchRuntime(t)
	book := openBook(t)
	confirm(t, book, push, false)
	old := time.Now().Add(-GrantLife - time.Second)
	if err := os.Chtimes(filepath.Join(dir, "granted", push.key()), old, old); err != nil {
		t.Fatal(err)
	}
	if book.Take(push) {
		t.Error("it passed after an hour")
	}
}

func TestAlwaysLastsUntilDenied(t *testing.T) {
	book := newBook(t)
	id := confirm(t, book, push, true)
	for range 3 {
		if !book.Take(push) || len(book.Remembered()) != 1 {
			t.Fatal("it was not remembered")
		}
	}
	if err := book.Deny(id); err != nil || book.Take(push) {
		t.Errorf("it still passes: %v", err)
	}
}

func TestUnknownIDs(t *testing.T) {
	book := newBook(t)
	denied := hold(t, book, push).ID
	if err := book.Deny(denied); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{denied, "", ".", "../held", "a\x00b", strings.Repeat("x", 5000)} {
		if !errors.Is(book.Confirm(id, false), ErrUnknown) || !errors.Is(book.Deny(id), ErrUnknown) {
			t.Errorf("%.20q was accepted", id)
		}
	}
}

func TestSecretsAreMaskedButStillTellCallsApart(t *testing.T) {
	book := newBook(t)
	call := Call{Command: "psql --password=hunter2hunter2 -c 'drop table t'"}
	if shown := hold(t, book, call).Command; strings.Contains(shown, "hunter2") {
		t.Errorf("stored as %q", shown)
	}
	confirm(t, book, call, false)
	if book.Take(Call{Command: strings.ReplaceAll(call.Command, "hunter", "other")}) || !book.Take(call) {
		t.Error("the confirmation followed the masked text")
	}
}

func TestDamagedRecordHidesNoOther(t *testing.T) {
	dir := scratchRuntime(t)
	book := openBook(t)
	hold(t, book, push)
	if err := os.WriteFile(filepath.Join(dir, "held", "broken"), []byte("?"), 0o600); err != nil {
		t.Fatal(err)
	}
	if list := book.List(); len(list) != 1 {
		t.Errorf("listed %v", list)
	}
}

func TestAllowanceCoversAFolderUntilItEnds(t *testing.T) {
	book, api := newBook(t), filepath.Join(t.TempDir(), "api")
	if err := book.Allow(Allowance{api, time.Now().Add(time.Hour)}); err != nil {
		t.Fatal(err)
	}
	if !book.Allowed(filepath.Join(api, ".env")) || book.Allowed(api+"s") || book.Allowed(filepath.Dir(api)) {
		t.Error("it does not cover exactly the folder")
	}
	if err := book.Allow(Allowance{api, time.Now()}); err != nil || book.Allowed(api) {
		t.Errorf("it outlasted its end: %v", err)
	}
}

func TestReadingLeavesNoFolderBehind(t *testing.T) {
	dir := scratchRuntime(t)
	book := openBook(t)
	mounts, err := control.Mounts()
	if err != nil || len(mounts)+len(book.List()) > 0 || book.Take(push) || book.Allowed(dir) {
		t.Errorf("an empty book is not: %v", err)
	}
	if _, err := os.Lstat(dir); err == nil {
		t.Errorf("%s was made", dir)
	}
}

func TestOpenBookOutlivesAClearedTemporaryFolder(t *testing.T) {
	dir := scratchRuntime(t)
	daemons := openBook(t)
	hold(t, daemons, push)
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if err := openBook(t).Confirm(hold(t, daemons, push).ID, false); err != nil || !daemons.Use(push) {
		t.Errorf("the confirmation was not seen: %v", err)
	}
}

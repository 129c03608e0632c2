//go:build unix

package hook

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/config"
)

func TestACallWaitsOnlySoLongForAFirstBaseline(t *testing.T) {
	c := newConversation(t, "")
	if err := os.Mkdir(filepath.Join(c.dir, "src"), 0o700); err != nil {
		t.Fatal(err)
	}
	c.write("src/notes.md", "only copy")
	finish := holdFirstBaseline(t, c.dir)
	removal := func() Reply { return Answer(strings.NewReader(Sample(Claude, c.dir, "rm -rf src"))) }
	synctest.Test(t, func(t *testing.T) {
		began := time.Now() // by the test's own clock, which only waiting moves
		if reply := removal(); !strings.Contains(reply.Stdout, "guardian rm") || time.Since(began) != checkpointLimit {
			t.Errorf("after %v, a delete that nothing covers got %+v", time.Since(began), reply)
		}
		time.AfterFunc(checkpointLimit/2, finish)
		if reply := removal(); reply != (Reply{}) {
			t.Errorf("a delete whose baseline came in time got %+v", reply)
		}
	})
}

// holdFirstBaseline leaves a project as it is while another process makes its first baseline, until finish.
func holdFirstBaseline(t *testing.T, dir string) (finish func()) {
	if _, err := checkpoint.Require(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	data, _ := config.DataDir()
	manifests, _ := filepath.Glob(filepath.Join(data, "stores/.pool/baselines/*/manifest"))
	lock, err := os.Open(filepath.Join(filepath.Dir(manifests[0]), "lock"))
	if err != nil || os.Remove(manifests[0]) != nil || syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) != nil {
		t.Fatal("cannot take the baseline's place", err)
	}
	return func() { _ = lock.Close() }
}

package e2e

import (
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// databaseUser keeps a database open, and answers each line of a pipe.
type databaseUser struct {
	*rig.Rig
	process *rig.Process
}

func startDatabaseUser(r *rig.Rig) databaseUser {
	r.Sh("mkfifo ~/queries ~/answers").OK()
	return databaseUser{r, r.Start("python3", "-c", `
import os, sqlite3
db = sqlite3.connect("a.db", isolation_level=None)
os.chdir(os.environ["HOME"])
while query := open("queries").read().strip():
    answer = db.execute(query).fetchall()
    with open("answers", "w") as f: print(answer, file=f)
db.close()`)}
}

func (u databaseUser) ask(query string) *rig.Result {
	u.T.Helper()
	return u.Sh(`echo "$1" > ~/queries; cat ~/answers`, query).OK()
}

func (u databaseUser) stop() {
	u.Sh("echo > ~/queries").OK()
	u.process.Wait().OK()
}

func TestUndoKeepsADatabaseWhole(t *testing.T) {
	rig.NeedLinux(t, "locks that reach the source")
	const count = "select count(*) from t"
	wipe := func(r *rig.Rig) {
		r.Write(r.Home, map[string]string{"wipe": "sqlite3 a.db 'delete from t where a > 5'"})
		asHookedAgent(r, `prompt wipe; call 'sh ~/wipe'`).Wait().OK()
	}
	stories := map[string]func(r *rig.Rig){
		"open all along": func(r *rig.Rig) {
			user := startDatabaseUser(r)
			user.ask(count)
			wipe(r)
			user.ask(count).Says("(5,)")
			r.Guardian("undo", "--prompt", "--", "a.db").OK()
			user.ask(count).Says("(5000,)")
			user.stop()
		},
		"opened and written since": func(r *rig.Rig) {
			wipe(r)
			user := startDatabaseUser(r)
			user.ask("insert into t values(0)")
			r.Guardian("trash", "restore", "a.db").Fails("a.db-wal")
			r.Guardian("undo", "--prompt").Fails("a.db-wal")
			r.Guardian("undo", "--prompt", "--force").OK()
			user.ask(count).Says("(5000,)")
			user.stop()
		},
		"closed since": func(r *rig.Rig) {
			user := startDatabaseUser(r)
			user.ask(count)
			wipe(r)
			user.stop()
			r.Guardian("undo", "--prompt").Fails("go back together")
			r.Guardian("undo", "--prompt", "--force").OK()
		},
	}
	for _, way := range []string{"checkpoints", "mount"} {
		for name, story := range stories {
			t.Run(way+", "+name, func(t *testing.T) {
				t.Parallel()
				rig.Need(t, "sqlite3", "python3")
				r := rig.New(t)
				r = r.In(r.Dir("app"))
				r.Run("sqlite3", "a.db", "pragma journal_mode=wal; create table t(a); insert into t select value from generate_series(1, 5000)").OK()
				if way == "mount" {
					r = r.In(r.Mount(r.Path("app"), r.Path("guarded")).Point)
				}
				story(r)
				if got := r.Run("sqlite3", "a.db", "pragma integrity_check; "+count).Output(); strings.TrimSpace(got) != "ok\n5000" {
					t.Errorf("the database says %s", got)
				}
			})
		}
	}
}

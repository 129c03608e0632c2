//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func heldSettings(r *rig.Rig) (id, command string) {
	r.T.Helper()
	var status struct {
		Held []struct{ ID, Command string }
	}
	r.Eventually("the looser settings are held", func() bool {
		r.Guardian("status", "--json").OK().JSON(&status)
		return len(status.Held) == 1
	})
	return status.Held[0].ID, status.Held[0].Command
}

func TestMountFollowsItsSettings(t *testing.T) {
	for name, point := range map[string]string{"in place": "", "beside": "guarded"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			source := r.Dir("work")
			r.Write(source, map[string]string{"data/a": "a", "db/b": "b", "api.token": "t", "dotfiles/guardian.toml": ""})
			// A daemon that followed this link by its path would enter its own mount.
			r.Sh("mkdir -p .config/guardian; ln -s ~/work/dotfiles/guardian.toml .config/guardian/config.toml").OK()
			if point != "" {
				point = r.Path(point)
			}
			r = r.In(r.Mount(source, point).Point)
			configure := func(text string) {
				r.Sh(`echo "$1" > dotfiles/guardian.toml; sleep 0.05`, text).OK()
			}
			r.Sh("cat api.token; echo >> data/a").OK()

			configure("protect = ['data/']\nsecret = ['*.token']")
			r.Sh("echo >> data/a").Fails("Permission denied")
			r.Sh("cat api.token").Fails("Permission denied")

			configure("protect = ['data/' 'db/']")
			r.Guardian("status").OK().Says("goes by the earlier ones", "config.toml:1")
			r.Sh("echo >> data/a").Fails("Permission denied")

			configure("protect = ['db/', 'data/', '!data/a']\nsecret = ['*.token']\nmax_files = 500")
			id, command := heldSettings(r)
			if !strings.Contains(command, "max_files goes from 100 to 500; protect gains !data/a") {
				t.Errorf("it asks to %s", command)
			}
			r.Sh("echo >> db/b").Fails("Permission denied")
			r.Sh("echo >> data/a").Fails("Permission denied")
			r.AsPerson().AsAgent().Guardian("confirm", id).Fails("person")
			r.Guardian("status").OK().Says("past 100 files")
			r.AsPerson().Guardian("confirm", id).OK().Says("new settings")
			r.Guardian("status").OK().Says("past 500 files").Omits("HELD")
			r.Sh("echo >> data/a").OK()

			configure("")
			id, _ = heldSettings(r)
			r.Guardian("deny", id).OK()
			r.Guardian("status").OK().Says("past 100 files")
			r.Sh("echo >> db/b").Fails("Permission denied")
		})
	}
}

func TestMountAdoptsTheSettingsOfANewProject(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Configure("disposable = ['generated/']\n")
	r.Write(r.Home, map[string]string{"app/.guardian.toml": "protect = ['data/']\n", "app/data/a": "a"})
	r = r.In(r.Mount(r.Dir("work"), r.Path("guarded")).Point)
	r.Sh("mkdir app; cp -r ~/app/data app; tar -cf - -C ~/app --exclude data . | tar -xf - -C app").OK()
	r.Eventually("data is protected", func() bool { return r.Sh("echo >> app/data/a").Status != 0 })
	r.Sh("cp -r ~/app ~/work/other").OK()
	r.Guardian("status").OK().Omits("HELD")
	r.Sh("echo >> other/data/a").Fails("Permission denied")
}

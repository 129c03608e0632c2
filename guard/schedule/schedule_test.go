//go:build unix

package schedule

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/guardian-fs/guardian/guard/paths"
)

// machine is a scratch root with a home folder, and a crontab program that prints /table.
type machine struct {
	t          testing.TB
	root, home string
}

func newMachine(t testing.TB, files map[string]string) *machine {
	m := &machine{t: t, root: paths.Resolve(t.TempDir())}
	m.home = m.root + "/home"
	t.Setenv("HOME", m.home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("PATH", m.root+"/bin:"+os.Getenv("PATH"))
	m.write("bin/crontab", "#!/bin/sh\ncat "+m.root+"/table 2>/dev/null || { echo no crontab for dev >&2; exit 1; }")
	for name, content := range files {
		m.write(name, content)
	}
	return m
}

// write replaces @ before a slash with the home folder.
func (m *machine) write(name, content string) {
	name, content = m.root+"/"+name, strings.ReplaceAll(content, "@/", m.home+"/")
	err := os.MkdirAll(filepath.Dir(name), 0o700)
	if target, ok := strings.CutPrefix(content, "-> "); ok {
		err = os.Symlink(target, name)
	} else if err == nil {
		err = os.WriteFile(name, []byte(content), 0o700)
	}
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) read() (Jobs, error) {
	r := newReader(paths.Access{})
	r.system = m.root
	return r.read(context.Background())
}

// expect checks lists of paths below the home folder, separated by commas.
func (m *machine) expect(run, onlyMentioned, neither string) {
	m.t.Helper()
	jobs, err := m.read()
	if err != nil {
		m.t.Fatal(err)
	}
	for list, want := range map[*string][2]bool{&run: {true, true}, &onlyMentioned: {false, true}, &neither: {}} {
		for name := range strings.SplitSeq(*list, ",") {
			if got := [2]bool{jobs.byPath(m.home)[foldCase(name)] != "", jobs.Mentioning(m.home+"/"+name) != nil}; name != "" && got != want {
				m.t.Errorf("%s: run and mentioned are %v", name, got)
			}
		}
	}
}

func TestCron(t *testing.T) {
	newMachine(t, map[string]string{
		"table": `# 0 0 * * * @/commented/job.sh
APP = "@/app"
*/5 * * * * @/a/job --out @/reports/x.csv >> ~/logs/a.log 2>&1
@daily	cd ~/b && python3 -u main.py data.csv
0 0 * * * flock -n @/c/x.lock bash -lc 'cd $HOME/c; ./run'
0 0 * * * $APP/bin/tick; "@/with space/job"; relative/job
0 0 * * * python3 -c "import os; os.chdir('@/inline')"
0 0 * * * for d in ~/trees/x-*; do true; done; tar cf /tmp/$(date +\%F) $UNKNOWN
0 0 * * * @/shortcut/job
0 0 * * * @/broken/job 'unclosed
`,
		"home/shortcut":       "-> real",
		"etc/cron.d/site":     "0 0 * * * dev @/system/job\r\n",
		"etc/cron.daily/link": "-> @/daily/job",
	}).expect("a,a/job,b,b/main.py,c/run,app/bin/tick,with space/job,relative/job,real/job,broken/job,system/job,daily/job",
		"reports,logs/a.log,b/data.csv,c/x.lock,inline,trees/x-1", "commented,a/other,a/jo,b/other.py,inl,trees/y-1,unrelated")
}

func TestSystemd(t *testing.T) {
	const units = "home/.config/systemd/user/"
	newMachine(t, map[string]string{
		units + "a.timer":                         "[Timer]\nOnCalendar=daily",
		units + "a.service":                       "[Service]\nExecStart=-/usr/bin/env node \\\n  index.js\nWorkingDirectory=%h/a\nEnvironmentFile=-%h/conf/vars",
		units + "a.service.d/more.conf":           "[Service]\nExecStartPre=@/dropin/job",
		units + "b.timer":                         "\ufeff[Timer]\r\nUnit = other.service\r\n",
		units + "other.service":                   "-> @/b/other.service",
		"home/b/other.service":                    "[Service]\nEnvironment=\"DIR=@/env\"\nExecStart=/bin/sh -c '${DIR}/job'",
		units + "t@.service":                      "[Service]\nExecStart=%h/trees/%i/job",
		units + "timers.target.wants/t@one.timer": "[Timer]",
		units + "masked.timer":                    "-> /dev/null",
		units + "untimed.service":                 "[Service]\nExecStart=%h/untimed/job",
		"etc/systemd/system/s.timer":              "[Timer]",
		"etc/systemd/system/s.service":            "[Service]\nExecStart=@/system/job",
	}).expect("a/index.js,dropin/job,b/other.service,env/job,trees/one/job,system/job", "conf", "untimed,trees/two")
}

func TestLaunchd(t *testing.T) {
	newMachine(t, map[string]string{"home/Library/LaunchAgents/a.plist": `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "PropertyList-1.0.dtd"><plist version="1.0"><dict>
<key>ProgramArguments</key><array><string>/bin/sh</string><string>job</string></array><key>RunAtLoad</key><true/>
<key>WorkingDirectory</key><string>@/r&amp;d</string><key>StandardOutPath</key><string>@/logs/a</string></dict></plist>`,
	}).expect("r&d/job", "logs", "other")
}

func TestTaskScheduler(t *testing.T) {
	t.Setenv("USERPROFILE", `C:\Users\dev`)
	r := &reader{home: "/home"}
	err := r.parseTasks([]byte(`<Tasks><!-- \Nightly --><?xml version="1.0" encoding="UTF-16"?><Task><RegistrationInfo><URI>\Nightly</URI></RegistrationInfo>
<Actions><Exec><Command>powershell.exe</Command><Arguments>-File "%USERPROFILE%\my work\job.ps1" 50%</Arguments></Exec>
<Exec><Command>run.bat</Command><WorkingDirectory>D:\trees\a</WorkingDirectory></Exec></Actions></Task></Tasks>`))
	for path, want := range map[string]bool{`C:\Users\dev\my work\job.ps1`: true, `D:\trees\a\run.bat`: true, `D:\trees\b`: false} {
		folder, name := filepath.Split(key(path))
		if job := r.jobs.byPath(folder)[name]; err != nil || (job == `the scheduled task \Nightly`) != want {
			t.Errorf("%s: got %q, %v", path, job, err)
		}
	}
}

func TestUnreadableSchedulesAreAnError(t *testing.T) {
	if jobs, err := newMachine(t, nil).read(); err != nil || len(jobs) > 0 {
		t.Errorf("having none gave %v, %v", jobs, err)
	}
	for name, content := range map[string]string{
		"bin/crontab":                       "#!/bin/sh\necho cannot open the spool >&2; exit 1",
		"home/Library/LaunchAgents/a.plist": "{ Program = old; }",
		"home/.config/systemd/user/a.timer": "-> a.timer",
	} {
		if _, err := newMachine(t, map[string]string{name: content}).read(); err == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}

func TestWatch(t *testing.T) {
	m := newMachine(t, map[string]string{"table": "0 0 * * * @/point/bin/alias", "home/source/bin/alias": "-> ../lib/job"})
	clock := time.Now()
	// Nothing is at the mount point, so the link can only have been read through the source.
	w := NewWatch(paths.DirFS(m.home+"/source"), m.home+"/source", m.home+"/point")
	w.system, w.now = m.root, func() time.Time { return clock }
	if w.Running("bin/alias") != "line 1 of your crontab" || w.Running("lib/job") == "" || w.Running("lib") == "" || w.Running("lib/other") != "" {
		t.Errorf("got %v", w.jobs)
	}
	if n := testing.AllocsPerRun(10, func() { w.Running("src/a.go") }); n > 0 {
		t.Errorf("%v allocations", n)
	}
	m.write("etc/cron.d/new", "0 0 * * * dev @/source/new")
	if clock = clock.Add(2 * checkEvery); w.Running("new") == "" {
		t.Error("a new file was missed")
	}
	m.write("table", "")
	if clock = clock.Add(2 * rereadEvery); w.Running("lib/job") != "" {
		t.Error("an edit was missed")
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("A=b\n* * * * * cd ~/a && sh -c './b $A' > c")
	f.Add("<Exec><Command>%A%</Command></Exec><key>Program</key><string>a</string>")
	f.Fuzz(func(t *testing.T, text string) {
		// Every path lies in this empty workspace, so nothing on the machine is read.
		r := &reader{files: paths.Access{Roots: []string{"/"}, FS: fstest.MapFS{}}, home: "/home/dev"}
		r.parseCrontab("f", text+"\n* * * * * /last/job", 0)
		_, _ = r.parseTasks([]byte(text)), r.parsePlist("/f", []byte(text))
		if r.jobs.byPath("/last")["job"] == "" || r.jobs.Mentioning("/last") == nil {
			t.Error("an earlier line hid a job")
		}
	})
}

package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func scratchHome(t *testing.T) string {
	home := t.TempDir()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GUARDIAN_") || strings.HasPrefix(name, "XDG_") || strings.HasSuffix(name, "APPDATA") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	return home
}

// load reads the given user's and workspace's files; the home folder is the workspace.
func load(t *testing.T, user, workspace string) (*Settings, error) {
	t.Helper()
	home, _ := Home()
	file, _ := UserFile()
	for path, text := range map[string]string{file: user, filepath.Join(home, WorkspaceFile): workspace} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(home)
}

const everyKey = `max_files = 20
max_bytes = "2 MB"
hold_timeout = "2m"
confirm_by = "anyone"
notify = ["say", "-v"]
trash_dir = "~/bin"
retention = "90d"
disposable_expiry = "1d"
trash_budget = "1GiB"
shared_tree = true
pinned_installs = true
protect = [
  "data/",
  "données",
]
secret = ["*.token"]
not_secret = [".env.test"]
disposable = ["lib/"]
desktop_notifications = false
[[rule]]
command = "make deploy"

[[rule]]
id = "wipe"
command = "./wipe"
verdict = "block"
reason = "r"
instead = "i"

[[exception]]
rule = "git.*"
`

func TestEveryKey(t *testing.T) {
	home := scratchHome(t)
	got, err := load(t, everyKey, "")
	if err != nil {
		t.Fatal(err)
	}
	file, _ := UserFile()
	at := func(line int) Origin { return Origin{file, line} }
	want := &Settings{
		MaxFiles: 20, MaxBytes: 2e6, HoldTimeout: 2 * time.Minute, ConfirmBy: Anyone, StandingConfirmBy: Anyone,
		Notify: []string{"say", "-v"}, TrashDir: filepath.Join(home, "bin"), Retention: 90 * day, DisposableExpiry: day,
		TrashBudget: 1 << 30, Checkpoints: true, CheckpointBudget: 20_000_000_000, SharedTree: true, PinnedInstalls: true, RecordPrompts: true,
		Protect: []Pattern{{"data/", at(13)}, {"données", at(14)}, {"donne\u0301es", at(14)}}, Secret: []Pattern{{"*.token", at(16)}},
		NotSecret: []Pattern{{".env.test", at(17)}}, Disposable: []Pattern{{"lib/", at(18)}},
		Rules: []Rule{
			{"user.make-deploy", "make deploy", "confirm", "The rule at " + file + ":20 covers this command.", "Ask the user to run it.", at(20)},
			{"wipe", "./wipe", "block", "r", "i", at(23)},
		},
		Exceptions: []Exception{{Rule: "git.*", Origin: at(30)}},
		origins:    got.origins,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if origin := got.Origin("retention"); origin != at(7) {
		t.Errorf("retention came from %v", origin)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	scratchHome(t)
	want, _ := load(t, everyKey, "")
	crlf := strings.ReplaceAll(everyKey, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{
		"BOM": "\ufeff" + everyKey, "CRLF": crlf, "UTF-16": utf16,
		"case and spaces": strings.NewReplacer("max_files", "Max-Files", `"anyone"`, `" Anyone "`, `"data/"`, `"data/ "`).Replace(everyKey),
	} {
		if got, err := load(t, text, ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestProblemsNameTheirPlace(t *testing.T) {
	scratchHome(t)
	for text, want := range map[string]string{
		"\nmax_file = 3":                         "config.toml:2: max_file: unknown key",
		"[limits]\nmax_files = 3":                "config.toml:1: limits: unknown key",
		"max_files\u00a0= 1":                     "no-break space",
		"max_files = 1\rretention = '1d'":        "line ends",
		"max_files = -1":                         `config.toml:1: max_files: "-1" is not a count`,
		"max_files = [1]":                        "needs a single value",
		"max_files = 1\nmax-files = 2":           "config.toml:2: max-files: is set twice",
		`max_bytes = "1,5GB"`:                    "without commas",
		"\n\nmax_bytes = 1GB":                    "config.toml:3: not valid TOML",
		"hold_timeout = 30":                      "a number and a unit",
		`hold_timeout = "2d"`:                    "the most is " + FormatDuration(maxHoldTimeout()),
		"retention = 0":                          `or "forever"`,
		`confirm_by = "me"`:                      `neither "person" nor "anyone"`,
		`trash_dir = "trash"`:                    "not a full path",
		`trash_dir = "C:\Users\x"`:               "single quotes",
		`notify = "say hi"`:                      "as a list",
		`protect = "data"`:                       "needs a list",
		"protect = [\n'ok',\n'a[']":              `config.toml:3: protect: "a[" has an unclosed`,
		`protect = ['data\db']`:                  "patterns use /",
		`secret = ["../x"]`:                      "leaves the workspace",
		"[rule]\ncommand = 'x'":                  "[[rule]]",
		"[[rule]]\ncommand='x'\n[[rule]]":        "config.toml:3: rule: needs a command",
		"[[rule]]\ncommand='x'\nverdict='allow'": `neither "confirm" nor "block"`,
		"[[rule]]\ncommand = 'x'\nmax_files = 3": "max_files: unknown key",
		"[[exception]]":                          "needs a rule, a command or both",
		"#" + strings.Repeat("x", maxFileSize):   "larger than",
		"protect = ['caf\xe9']":                  "save the file as UTF-8",
	} {
		if _, err := load(t, text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestValidSettingsOutliveAProblem(t *testing.T) {
	scratchHome(t)
	s, err := load(t, "oops = 1\nprotect = ['a']", "not toml")
	if err == nil || len(s.Protect) != 1 || s.MaxFiles != 100 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestWorkspaceOnlyTightens(t *testing.T) {
	scratchHome(t)
	s, err := load(t, "shared_tree = true", "max_files = 500\nmax_bytes = 5\nconfirm_by = 'anyone'\nshared_tree = false\npinned_installs = true")
	if err != nil || s.MaxFiles != 100 || s.MaxBytes != 5 || s.ConfirmBy != Person || !s.SharedTree || !s.PinnedInstalls || len(s.Ignored) != 3 {
		t.Errorf("got %+v, %v", s, err)
	}
	if s, _ = load(t, "confirm_by = 'anyone'", "confirm_by = 'person'"); s.ConfirmBy != Person || s.StandingConfirmBy != Person {
		t.Errorf("got %+v", s)
	}
	for key := range strings.FieldsSeq("hold_timeout notify desktop_notifications trash_dir retention disposable_expiry trash_budget " +
		"checkpoints checkpoint_budget disposable not_secret exception") {
		s, err := load(t, "", key+" = ['x']")
		notes := strings.Join(s.Ignored, "")
		s.Ignored = nil
		if err != nil || !strings.Contains(notes, key+" is ignored: a workspace can only tighten") || !reflect.DeepEqual(s, Defaults()) {
			t.Errorf("%s: got %+v, %v", key, s, err)
		}
	}
}

func TestVariables(t *testing.T) {
	home := scratchHome(t)
	t.Chdir(home)
	t.Setenv("GUARDIAN_MAX_FILES", " 300 ")
	t.Setenv("GUARDIAN_MAX_BYTES", "1e6")
	t.Setenv("GUARDIAN_CONFIRM_BY", "anyone")
	t.Setenv("GUARDIAN_TRASH_DIR", "bin")
	t.Setenv("GUARDIAN_PROTECTED_PATHS", filepath.Join(home, "a[1]")+" , ,~/b,c")
	s, err := load(t, "max_files = 5", "max_bytes = 10")
	if err != nil || s.MaxFiles != 300 || s.MaxBytes != 10 || s.ConfirmBy != Anyone || s.StandingConfirmBy != Person || s.TrashDir != filepath.Join(home, "bin") {
		t.Errorf("got %+v, %v", s, err)
	}
	origin := Origin{Source: "GUARDIAN_PROTECTED_PATHS"}
	want := []Pattern{{filepath.Join(home, "a[1]"), origin}, {filepath.Join(home, "b"), origin}, {filepath.Join(home, "c"), origin}}
	if !reflect.DeepEqual(s.ProtectedPaths, want) || !reflect.DeepEqual(s.Protect, []Pattern{{"./c", origin}}) {
		t.Errorf("got %v and %v", s.ProtectedPaths, s.Protect)
	}
	t.Setenv("GUARDIAN_MAX_FILES", "many")
	if _, err := Load(""); err == nil || !strings.HasPrefix(err.Error(), `GUARDIAN_MAX_FILES: "many"`) {
		t.Errorf("got %v", err)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "30s": 30 * time.Second, "1h30m": 90 * time.Minute, "1.5D": 36 * time.Hour, " 2 weeks ": 14 * day, "1d 2h": 26 * time.Hour,
	} {
		got, err := ParseDuration(text)
		if again, _ := ParseDuration(FormatDuration(got)); err != nil || got != want || again != want {
			t.Errorf("%q: got %v, then %v, %v", text, got, again, err)
		}
	}
	for _, text := range []string{"", "7", "-1h", "d", "1 2h", "1y", "1,5h", "999999999w"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(everyKey)
	f.Add("rule = [{command='x'}]\na.b = 1")
	f.Fuzz(func(t *testing.T, text string) {
		Defaults().applyText("f", []byte(text), false)
		s, d := Defaults(), Defaults()
		s.applyText("f", []byte(text), true)
		if s.MaxFiles > d.MaxFiles || s.MaxFiles < 1 || s.MaxBytes > d.MaxBytes || s.ConfirmBy != Person ||
			len(s.NotSecret)+len(s.Disposable)+len(s.Exceptions)+len(s.Notify) > 0 {
			t.Errorf("a workspace loosened the settings: %+v", s)
		}
	})
}

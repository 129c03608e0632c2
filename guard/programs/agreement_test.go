package programs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/screen/rules"
)

// knownNames returns each word that the table, or the screen's own code, might take for a program's name.
func knownNames(t *testing.T) (names []string) {
	files, _ := filepath.Glob("../screen/*.go")
	quoted := regexp.MustCompile(`"[a-z0-9][a-z0-9 .+_-]*"`)
	for _, file := range append(files, "programs.go", "wrappers.go") {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(file, "_test.go") {
			names = append(names, strings.Fields(strings.ReplaceAll(strings.Join(quoted.FindAllString(string(source), -1), " "), `"`, ""))...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return strings.HasPrefix(name, "-") })
}

// newJudge returns a function that gives the rule which stops a command in a project that has a .env.
func newJudge(t *testing.T) func(command string) string {
	if runtime.GOOS == "windows" {
		t.Skip("needs a mount to agree with")
	}
	home, project := t.TempDir(), t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"} {
		t.Setenv(name, home)
	}
	if err := os.WriteFile(filepath.Join(project, ".env"), []byte("TOKEN=x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := screen.New(project)
	if err != nil {
		t.Fatal(err)
	}
	return func(command string) string {
		return s.Check(screen.Request{Command: command, Shell: screen.Bash, Dir: project}).Rule
	}
}

func identify(command string) programs.Program { return programs.Identify(strings.Fields(command)) }

func TestMountAndScreenAgreeOnWhoPrintsAFile(t *testing.T) {
	judge := newJudge(t)
	differences := map[string]string{
		"split": "writes files, which only a mount can follow", "csplit": "likewise",
		"json.tool": "a module of Python, which a mount cannot tell from an application",
	}
	for _, name := range knownNames(t) {
		forms := []string{name + " .env", name + " -e p .env", name + " . .env", name + " <.env"}
		screenStops := slices.ContainsFunc(forms, func(form string) bool { return judge(form) == rules.SecretFile.ID })
		program := identify(name)
		switch {
		case differences[name] != "":
		case program.Is(programs.Printer) && !screenStops:
			t.Errorf("a mount refuses a secret to %s, but the screen lets it print one", name)
		case judge(forms[0]) == rules.SecretFile.ID && !program.Is(programs.Printer|programs.Copier):
			t.Errorf("the screen knows that %s prints a secret, but a mount lets it read one", name)
		}
	}
}

func TestMountAndScreenAgreeOnWhatWrapsACommand(t *testing.T) {
	judge := newJudge(t)
	const inner = "guardian confirm 1"
	differences := map[string]string{
		"expect": "takes Tcl", "bwrap": "gives paths another meaning",
		"ssh": "runs it on another machine", "powershell": "a shell", "pwsh": "a shell",
		"eval": "no process", "if": "no process", "do": "no process", "bun": "an interpreter", "yarn": "a package manager", "pnpm": "a package manager",
	}
	for _, name := range knownNames(t) {
		forms := []string{name + " " + inner, name + " 1 " + inner}
		if w := programs.WrapperOf(name); w != nil && w.Remote {
			continue // The command does not run on this machine.
		} else if w != nil {
			name = strings.TrimSpace(name + " " + w.Verbs)
			code, _, _ := strings.Cut(w.Code, " ")
			forms = []string{name + " " + strings.Repeat("1 ", w.Operands) + inner, name + " " + code + " '" + inner + "'"}
		}
		screenUnwraps := slices.ContainsFunc(forms, func(form string) bool { return judge(form) == rules.GuardianOff.ID })
		if mountUnwraps := identify(name).Is(programs.Wrapper); screenUnwraps != mountUnwraps && differences[name] == "" {
			t.Errorf("%s wraps a command: the screen says %v, the mount %v", name, screenUnwraps, mountUnwraps)
		}
	}
}

func TestMountAndScreenAgreeOnWhatAProgramIsCalled(t *testing.T) {
	judge := newJudge(t)
	for spelling, plain := range map[string]string{
		"/usr/bin/gcat": "cat", "CAT.EXE": "cat", "ghead": "head", "gsed p": "sed p", "ggrep .": "grep .", "gawk 1": "awk 1",
		"/opt/bin/grm -rf ~": "rm -rf ~", "gtimeout 1 cat": "timeout 1 cat", "bash5.2 -c 'cat .env'": "bash -c 'cat .env'",
		"perl5.36 -pe 1": "perl -pe 1", `pypy3.10 -c 'print(open(".env").read())'`: `python -c 'print(open(".env").read())'`,
	} {
		if got, want := identify(spelling), identify(plain); got != want || want.Kind == 0 {
			t.Errorf("to the mount, %s is %+v and %s is %+v", spelling, got, plain, want)
		}
		if got, want := judge(spelling+" .env"), judge(plain+" .env"); got != want || want == "" {
			t.Errorf("the screen stops %s by the rule %q, and %s by %q", spelling, got, plain, want)
		}
	}
	for _, agent := range agents.All {
		if command := agent.Command(); command != "" {
			if identify(command) != (programs.Program{Name: agent.Name, Kind: programs.Agent}) || judge(command+" mcp remove guardian") == "" {
				t.Errorf("%s is not an agent to both", command)
			}
		}
	}
}

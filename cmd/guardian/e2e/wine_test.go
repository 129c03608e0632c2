//go:build linux

package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/clients"
	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/hook"
)

// wineRandom supplies the one function that Go needs and Wine 8 lacks.
const wineRandom = `#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
`

const (
	wineProject = `C:\work\my project`
	wineProgram = `C:\Program Files\guardian\guardian.exe`
)

// wine is the Windows build in a fresh Wine prefix.
type wine struct {
	*clients.Sandbox
	t     *testing.T
	drive string
}

// buildForWindows runs the go command, and returns the program that it made.
func buildForWindows(t *testing.T, command ...string) string {
	if os.Getenv("GUARDIAN_TEST_WINE") == "" {
		t.Skip("set GUARDIAN_TEST_WINE=1, as root, with Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32")
	}
	path := filepath.Join(t.TempDir(), "built.exe")
	build := exec.Command("go", slices.Insert(command, 1, "-o", path)...)
	build.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	program, errRead := os.ReadFile(path)
	if err != nil || errRead != nil {
		t.Fatalf("build: %v\n%s", err, output)
	}
	return string(program)
}

func newWine(t *testing.T) wine {
	program := buildForWindows(t, "build", "..")
	s := clients.NewSandbox(t, rig.Binary(t))
	w := wine{s, t, filepath.Join(s.Home, ".wine", "drive_c")}
	s.Env = append(s.Env, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=")
	// A server that stays, with its services detached from the test's pipes.
	s.Must("sh", "-c", "mkdir ~/.wine && { wineserver -p && wineboot -i; } >/dev/null 2>&1")
	s.Write("random.c", wineRandom)
	s.Must("x86_64-w64-mingw32-gcc", "-shared", "random.c", "-o", w.drive+"/windows/system32/bcryptprimitives.dll")
	s.Write(w.unix(wineProgram), program)
	s.Must("mkdir", "-p", w.unix(wineProject))
	s.Project = w.unix(wineProject)
	s.Must("git", "init", "-q")
	return w
}

func (w wine) unix(path string) string { return w.drive + strings.ReplaceAll(path[2:], `\`, "/") }

// says runs guardian, whatever its exit status, and requires a text in its output.
func (w wine) says(want, input string, args ...string) string {
	w.t.Helper()
	command := w.Command("wine", append([]string{wineProgram}, args...)...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	objects := !command.ProcessState.Success() || len(output) > 0 && !tellsOnlyOfAnUndo(string(output))
	if !strings.Contains(string(output), want) || want == "" && objects {
		w.t.Errorf("guardian %q with input %s: %v, want %q in:\n%s", args, input, err, want, output)
	}
	return string(output)
}

func (w wine) guardian(args ...string) string {
	w.t.Helper()
	return w.Must("wine", append([]string{wineProgram}, args...)...)
}

func (w wine) holds(name, want string) {
	w.t.Helper()
	if got := w.Read(name); got != want {
		w.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// The tests of this package that run on Windows skip here what needs a junction or PowerShell.
// GUARDIAN_TEST_WINE_RUN picks some of them.
func TestWindowsSuiteUnderWine(t *testing.T) {
	tests := buildForWindows(t, "test", "-c", ".")
	w := newWine(t)
	w.Write(w.unix(`C:\e2e.exe`), tests)
	w.Env = append(w.Env, "GUARDIAN_TEST_BINARY="+wineProgram)
	for name := range strings.FieldsSeq(w.Must("wine", `C:\e2e.exe`, "-test.list", cmp.Or(os.Getenv("GUARDIAN_TEST_WINE_RUN"), "^Test"))) {
		output, err := w.Command("wine", `C:\e2e.exe`, "-test.v", "-test.run", "^"+name+"$").CombinedOutput()
		if err != nil && !errors.Is(err, exec.ErrWaitDelay) { // Wine's console host may keep the pipe.
			t.Errorf("%v\n%s", err, output)
		} else if strings.Contains(string(output), "--- SKIP") {
			t.Log("skipped:", name)
		}
	}
}

func TestWindowsBuildUnderWine(t *testing.T) {
	w := newWine(t)
	w.Write("notes.md", "draft\r\n")
	w.Write("src/deep/é.go", "package deep\r\n")
	w.Write(".env", "TOKEN=hunter2hunter2\r\n")
	for _, step := range []func(){w.screens, w.answersHooks, w.keepsBeforeTools, w.deletesIntoTheTrash, w.setsUp} {
		step()
	}
}

func (w wine) screens() {
	for _, test := range [][3]string{
		{"powershell", `Remove-Item -Recurse -Force $env:USERPROFILE`, "block"},
		{"cmd", `rd /s /q C:\`, "block"},
		{"cmd", `rd /s /q src`, "block"},
		{"bash", `cat .env`, "block"},
		{"powershell", `Get-ChildItem src`, "allow"},
	} {
		w.says(`"verdict": "`+test[2], "", "check", "--json", "--shell", test[0], "--", test[1])
	}
	w.says("guardian setup", "", "mount", wineProject)
}

func (w wine) answersHooks() {
	w.says(`"deny"`, hook.Sample(hook.Codex, wineProject, `Remove-Item -Recurse ~`), "hook")
	w.says("guardian confirm", hook.Sample(hook.Gemini, wineProject, hookConfirmed), "hook")
	w.says("", "\ufeff"+hook.Sample(hook.Cursor, "/c:/work/my project", "git status"), "hook")
	for _, path := range []string{wineProject + `\.env`, `c:/WORK/my project/.ENV`, "/c/work/my project/.env"} {
		w.says(`"deny"`, hookPayload("PreToolUse", wineProject, "Read", hookFile(path)), "hook")
	}
}

func (w wine) keepsBeforeTools() {
	w.says("", hookPayload("PreToolUse", wineProject, "Write", hookFile(wineProject+`\notes.md`)), "hook")
	w.Must("wine", "cmd", "/c", "echo lost> notes.md")
	w.says("", hookPayload("PostToolUse", wineProject, "Write", hookFile(wineProject+`\notes.md`)), "hook")
	w.holds("notes.md", "lost\r\n")
	w.says("notes.md", "", "log")
	w.guardian("undo")
	w.holds("notes.md", "draft\r\n")

	for tool, line := range map[string]string{"PowerShell": `Remove-Item src\deep\é.go`, "Bash": `rm '/c/work/my project/src/deep/é.go'`} {
		w.says("", hookPayload("PreToolUse", wineProject, tool, hookCommand(line)), "hook")
		w.Must("rm", "src/deep/é.go")
		w.says("", hookPayload("PostToolUse", wineProject, tool, hookCommand(line)), "hook")
		w.guardian("undo")
		w.holds("src/deep/é.go", "package deep\r\n")
	}
}

func (w wine) deletesIntoTheTrash() {
	w.guardian("rm", "src")
	w.holds("src/deep/é.go", "")
	var items []struct{ ID, Path string }
	if err := json.Unmarshal([]byte(w.guardian("trash", "list", "--json")), &items); err != nil || len(items) == 0 {
		w.t.Fatalf("trash list: %v, %v", items, err)
	}
	w.guardian("trash", "restore", items[0].ID)
	w.holds("src/deep/é.go", "package deep\r\n")

	w.guardian("rm", "notes.md", `src\deep`)
	w.holds("notes.md", "")
	w.guardian("undo")
	w.holds("notes.md", "draft\r\n")
	w.holds("src/deep/é.go", "package deep\r\n")

	w.says("secret", "", "rm", ".ENV")
	w.holds(".env", "TOKEN=hunter2hunter2\r\n")
}

func (w wine) setsUp() {
	w.says(`C:/\"Program Files/guardian/guardian.exe\" hook`, "", "setup", "--dry-run", "gemini")
	w.guardian("setup", "opencode")
	w.says("denies a blocked command", "", "doctor")
	w.says("an overwrite was undone", "", "doctor")
	w.says("removed", "", "setup", "--remove")
}

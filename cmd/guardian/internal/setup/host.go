package setup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/config"
)

// Host is the account in which agents are set up.
type Host struct {
	Program string // guardian's absolute path
	Home    string
	State   string // guardian's own folder, for what --remove must know
	Windows bool
	Getenv  func(string) string // for the variables that move an agent's folder
}

// ThisHost describes the current user's account.
func ThisHost() (Host, error) {
	h := Host{Windows: runtime.GOOS == "windows", Getenv: os.Getenv}
	var errs [3]error
	h.Program, errs[0] = Program()
	h.Home, errs[1] = os.UserHomeDir()
	h.State, errs[2] = config.DataDir()
	return h, errors.Join(errs[:]...)
}

// Program returns guardian's path. It prefers the one on PATH, which package
// managers keep when an upgrade moves the file behind it.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find guardian's own path: %w", err)
	}
	if listed, err := exec.LookPath("guardian"); err == nil && filepath.IsAbs(listed) && sameFile(listed, self) {
		return listed, nil
	}
	if strings.Contains(filepath.ToSlash(self), "/go-build") {
		return "", fmt.Errorf("%s is a temporary build that agents would not find again: run 'go install' first", self)
	}
	return self, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (h Host) locate(path agents.Path) string { return path.Locate(h.Home, h.Getenv) }

// slashed is the program's path in a form that every shell on the host takes.
func (h Host) slashed() string {
	if h.Windows {
		return strings.ReplaceAll(h.Program, `\`, "/")
	}
	return h.Program
}

// needsNoQuotes holds for POSIX shells, PowerShell and cmd alike.
func needsNoQuotes(path string) bool {
	return !strings.ContainsFunc(path, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune("/:._-", r)
	})
}

func (h Host) posixCommand() string {
	path := h.slashed()
	if !needsNoQuotes(path) {
		path = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return path + " hook"
}

func (h Host) powerShellCommand() string {
	path := h.slashed()
	if !needsNoQuotes(path) {
		// PowerShell also takes typographic quotes for quotes.
		path = "& '" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(path) + "'"
	}
	return path + " hook"
}

// nativeCommand is for a client's own choice of shell. On Windows that is Git's bash, PowerShell or cmd, often by what is installed.
// PowerShell takes a word that begins with a quote for a string, so the quotes begin after the root: C:/"Program Files/guardian.exe".
func (h Host) nativeCommand() string {
	if !h.Windows || needsNoQuotes(h.slashed()) {
		return h.posixCommand()
	}
	root, rest, _ := strings.Cut(h.slashed(), "/")
	// bash and PowerShell read these inside double quotes. cmd knows no other quotes, and so cannot run such a path.
	rest = strings.NewReplacer("$", `"'$'"`, "`", "\"'`'\"", "“", `"'“'"`, "”", `"'”'"`, "„", `"'„'"`).Replace(rest)
	return root + `/"` + rest + `" hook`
}

// isOurs recognises the hook's command, also from a guardian installed elsewhere.
func (h Host) isOurs(command string) bool {
	if command == h.posixCommand() || command == h.powerShellCommand() || command == h.nativeCommand() {
		return true
	}
	path, ok := strings.CutSuffix(strings.TrimSpace(command), " hook")
	if !ok {
		return false
	}
	path = strings.TrimPrefix(path, "& ")
	unquoted := strings.Trim(path, `'"`)
	if unquoted == path && strings.Contains(path, " ") {
		return false // someone's own command line, which merely ends in ours
	}
	name := strings.ToLower(unquoted[strings.LastIndexAny(unquoted, `/\`)+1:])
	return name == "guardian" || name == "guardian.exe"
}

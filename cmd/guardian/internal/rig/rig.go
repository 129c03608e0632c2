package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/guard/proc"
)

// binaryVariable names a binary to test in place of a fresh build, as for a user who cannot run go.
const binaryVariable = "GUARDIAN_TEST_BINARY"

var binDir string

// Main is the body of TestMain.
func Main(m *testing.M) {
	if stage := os.Getenv(stageVariable); stage != "" {
		os.Exit(launch(stage))
	}
	var err error
	binDir, err = os.MkdirTemp("", "guardian-bin-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	_ = os.RemoveAll(binDir)
	os.Exit(status)
}

func builtWith(flag, value string) bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: flag, Value: value})
}

var build = sync.OnceValue(func() error {
	target := filepath.Join(binDir, "guardian"+programSuffix)
	if prebuilt := os.Getenv(binaryVariable); prebuilt != "" {
		return errors.Join(CopyProgram(prebuilt, target), os.Chmod(binDir, 0o755))
	}
	args := []string{"go", "build", "-buildvcs=false", "-o", target}
	if builtWith("-race", "true") {
		args = append(args, "-race")
	}
	if builtWith("-tags", "likemac") {
		args = append(args, "-tags=likemac")
	}
	args = append(args, "github.com/guardian-fs/guardian/cmd/guardian")
	if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return os.Chmod(binDir, 0o755)
})

// CopyProgram copies an executable.
func CopyProgram(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// A child that is forked meanwhile would have the copy open for writing, and so keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(to, content, 0o755)
}

// Binary returns the path of guardian, which is built on first use.
func Binary(t testing.TB) string {
	t.Helper()
	if binDir == "" {
		t.Fatal("TestMain must call rig.Main")
	}
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(binDir, "guardian"+programSuffix)
}

// Rig is one test's scratch folders, and a way to run commands in them. In,
// Env and their like return a changed copy. Tests that use it may be parallel.
type Rig struct {
	T    testing.TB
	Root string // holds everything, and is removed when the test ends
	Home string

	dir     string
	env     []string
	stdin   string
	timeout time.Duration
	caller  caller
}

// New makes a scratch home folder. When the test ends, every process that has it as HOME is killed.
func New(t testing.TB) *Rig {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out most tests of the built binary")
	}
	return NewEvenIfShort(t)
}

// NewEvenIfShort is New for the few tests that -short runs too.
func NewEvenIfShort(t testing.TB) *Rig {
	t.Helper()
	binary := Binary(t)
	root, err := os.MkdirTemp("", "rig-")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	r := &Rig{T: t, Root: root, Home: filepath.Join(root, "home"), timeout: time.Minute}
	t.Cleanup(r.close)
	r.dir = r.Dir(".")
	r.env = []string{
		"HOME=" + r.Home, "TMPDIR=" + r.Dir("../tmp"), "PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"USER=dev", "LANG=C.UTF-8", "TERM=dumb", "TZ=UTC",
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(root, "race"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_PAGER=cat", "GIT_AUTHOR_NAME=dev", "GIT_AUTHOR_EMAIL=dev@example.com",
		"GIT_COMMITTER_NAME=dev", "GIT_COMMITTER_EMAIL=dev@example.com",
	}
	r.env = append(r.env, r.systemVariables()...)
	if cover := os.Getenv("GOCOVERDIR"); cover != "" {
		r.env = append(r.env, "GOCOVERDIR="+cover)
	}
	return r
}

func (r *Rig) close() {
	for _, p := range r.processes() {
		kill(p.PID)
	}
	reports, _ := filepath.Glob(filepath.Join(r.Root, "race.*"))
	for _, report := range reports {
		text, _ := os.ReadFile(report)
		r.T.Errorf("guardian has a data race:\n%s", text)
	}
	if r.release() && os.RemoveAll(r.Root) != nil {
		_ = filepath.WalkDir(r.Root, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		_ = os.RemoveAll(r.Root)
	}
}

func kill(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill() // It may have ended by itself.
		_ = process.Release()
	}
}

// processes returns what this rig started, directly or not.
func (r *Rig) processes() []*proc.Process {
	all, _ := proc.All()
	return slices.DeleteFunc(all, func(p *proc.Process) bool { return p.PID == os.Getpid() || p.Getenv("HOME") != r.Home })
}

func (r *Rig) check(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// Path returns the absolute path of a name in the home folder.
func (r *Rig) Path(name string) string { return filepath.Join(r.Home, name) }

// Dir is Path, and makes the folder.
func (r *Rig) Dir(name string) string {
	r.T.Helper()
	r.check(os.MkdirAll(r.Path(name), 0o755))
	return r.Path(name)
}

// Write puts files with this content below dir, with their folders. A name that ends in a slash is an empty folder.
func (r *Rig) Write(dir string, files map[string]string) {
	r.T.Helper()
	for name, content := range files {
		folder, base := filepath.Split(dir + "/" + name)
		r.check(os.MkdirAll(folder, 0o755))
		if base != "" {
			r.check(os.WriteFile(folder+base, []byte(content), 0o644))
		}
	}
}

// Numbered returns count different files for Write, named by a format such as "src/%d.txt".
func Numbered(format string, count int) map[string]string {
	files := make(map[string]string, count)
	for i := range count {
		files[fmt.Sprintf(format, i)] = fmt.Sprintf("content %d\n", i)
	}
	return files
}

// Read returns a file's content.
func (r *Rig) Read(path ...string) string {
	r.T.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	r.check(err)
	return string(content)
}

// Configure writes the user's config.toml.
func (r *Rig) Configure(text string) {
	r.T.Helper()
	r.Write(r.Home, map[string]string{".config/guardian/config.toml": text})
}

// Eventually waits until done returns true, and fails the test after the rig's time-out.
func (r *Rig) Eventually(what string, done func() bool) {
	r.T.Helper()
	for deadline := time.Now().Add(r.timeout); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.T.Fatalf("waited %s for %s", r.timeout, what)
		}
	}
}

// Need skips the test unless these programs are installed; with CI set it fails instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, err)
		}
	}
}

// Missing skips the test for want of something; with CI set it fails instead.
func Missing(t testing.TB, cause any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI may not skip this test: %v", cause)
	}
	t.Skip(cause)
}

//go:build linux || darwin

package daemon

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard/background"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/records"
)

// A background daemon tells its starter how the start went, on this
// descriptor: one of these bytes, then the store's folder or an error.
const (
	reportDescriptor = 3
	reportReady      = "+"
	reportFailed     = "-"
)

// LogPath returns the file that a background mount of source logs to.
func LogPath(source string) (string, error) {
	data, err := config.DataDir()
	return filepath.Join(data, logName(source)), err
}

func logName(source string) string {
	return filepath.Join("logs", filepath.Base(source)+"-"+shortHash(source)+".log")
}

// Start runs this program with args in a session of its own, and returns the
// store's folder once that process has reported through Report. The files
// become its descriptors after that of the report.
func Start(source string, args []string, files ...*os.File) (store string, err error) {
	logFile, err := records.OpenToAppend(logName(source))
	if err != nil {
		return "", fmt.Errorf("cannot open the mount's log (%w): make that folder writable", err)
	}
	defer logFile.Close()
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer reports.Close()
	child := exec.Command(self, args...)
	child.Dir, child.Stdout, child.Stderr, child.ExtraFiles = "/", logFile, logFile, append([]*os.File{reporter}, files...)
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = background.StartWithoutInherited(child)
	reporter.Close()
	if err != nil {
		return "", fmt.Errorf("start the daemon: %w", err)
	}

	report, _ := io.ReadAll(reports)
	if store, ready := strings.CutPrefix(string(report), reportReady); ready {
		return store, child.Process.Release()
	}
	waitErr := child.Wait()
	if failure, explained := strings.CutPrefix(string(report), reportFailed); explained {
		return "", errors.New(failure)
	}
	return "", fmt.Errorf("the daemon ended while starting (%w): see %s", waitErr, shown(logFile.Name()))
}

// Report calls serve in a process that Start has started, and tells the starter that the mount is ready, or else
// why it is not. It must come before the daemon starts any other process.
func Report(serve func(ready func(store string)) error) error {
	unix.CloseOnExec(reportDescriptor)
	starter := os.NewFile(reportDescriptor, "starter")
	tellOnce := func(text string) {
		fmt.Fprint(starter, text)
		starter.Close()
	}
	err := serve(func(store string) { tellOnce(reportReady + store) })
	if err != nil {
		tellOnce(reportFailed + err.Error())
	}
	return err
}

// BoundedLog is a log file that starts afresh when it has grown large.
type BoundedLog struct{ File *os.File }

func (l BoundedLog) Write(line []byte) (int, error) {
	const largest = 4 << 20
	if info, err := l.File.Stat(); err == nil && info.Size() > largest {
		if err := l.File.Truncate(0); err != nil {
			return 0, err
		}
	}
	return l.File.Write(line)
}

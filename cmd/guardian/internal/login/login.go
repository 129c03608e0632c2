// Package login starts a mount at each login, with a systemd user unit or a launchd agent.
package login

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	namePrefix = "guardian-"
	// marker begins a comment that says which mount a file is for.
	marker       = "Written by guardian for "
	managerLimit = 2 * time.Minute
)

// Mount is a source and its mount point: absolute, with links resolved.
type Mount struct{ Source, Point string }

// Name is the service's name. A source has one service, wherever it is mounted.
func (m Mount) Name() string {
	base := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, filepath.Base(m.Source))
	return fmt.Sprintf("%s%.40s-%.4x", namePrefix, base, sha256.Sum256([]byte(m.Source)))
}

// comment holds no dashes, since XML forbids two in a row.
func (m Mount) comment() string {
	return marker + strings.ReplaceAll(url.Values{"source": {m.Source}, "point": {m.Point}}.Encode(), "-", "%2D")
}

func parseComment(content string) (Mount, bool) {
	_, rest, _ := strings.Cut(content, marker)
	words := strings.Fields(rest)
	if len(words) == 0 {
		return Mount{}, false
	}
	values, err := url.ParseQuery(words[0])
	m := Mount{Source: values.Get("source"), Point: values.Get("point")}
	return m, err == nil && m.Source != "" && m.Point != ""
}

// Service is a mount and the command that serves it.
type Service struct {
	Mount
	Command []string // begins with an absolute path, and stays in the foreground
	Env     []string // NAME=value
	LogFile string   // for a manager without a journal
}

// system is a service manager.
type system interface {
	file(name string) (string, error)
	define(Service) (string, error)
	enable(file string) error
	disable(name string) error
	start(name, file string) error
	stop(name string) error
	log(Service) string
}

// Manager is the current user's service manager.
type Manager struct{ system system }

// Open returns this system's manager, without asking whether it runs.
func Open() Manager {
	if runtime.GOOS == "darwin" {
		return Manager{launchd{}}
	}
	return Manager{systemd{}}
}

// File returns where the mount's service is defined.
func (m Manager) File(mount Mount) (string, error) { return m.system.file(mount.Name()) }

// Log says where the service's log can be read.
func (m Manager) Log(s Service) string { return m.system.log(s) }

// List returns the mounts that start at login.
func (m Manager) List() (mounts []Mount) {
	sample, err := m.system.file(namePrefix)
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(sample))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), namePrefix) {
			content, _ := os.ReadFile(filepath.Join(filepath.Dir(sample), entry.Name()))
			if mount, ours := parseComment(string(content)); ours && entry.Name() == mount.Name()+filepath.Ext(sample) {
				mounts = append(mounts, mount)
			}
		}
	}
	return mounts
}

// Starts reports whether the source is mounted at login.
func (m Manager) Starts(source string) bool {
	return slices.ContainsFunc(m.List(), func(mount Mount) bool { return mount.Source == source })
}

// Install defines the service. With serving given it also starts it, and calls
// that to wait for the mount. After a failure, what was defined before is back.
func (m Manager) Install(s Service, serving func() error) error {
	file, err := m.File(s.Mount)
	if err != nil {
		return err
	}
	definition, err := m.system.define(s)
	if err != nil {
		return err
	}
	previous, _ := os.ReadFile(file)
	if err := write(file, []byte(definition)); err != nil {
		return fmt.Errorf("cannot write the login service: %w", err)
	}
	err = m.system.enable(file)
	if err == nil && serving != nil {
		err = m.start(s, file, serving)
	}
	switch {
	case err == nil:
		return nil
	case previous != nil:
		return errors.Join(err, write(file, previous))
	}
	return errors.Join(err, m.Remove(s.Mount))
}

func (m Manager) start(s Service, file string, serving func() error) error {
	err := m.system.start(s.Name(), file)
	if err == nil {
		err = serving()
	}
	if err != nil {
		_ = m.system.stop(s.Name()) // It may never have run.
		return fmt.Errorf("the login service did not start (%w): see %s", err, m.Log(s))
	}
	return nil
}

// Remove keeps the mount from starting at login. A running one goes on.
func (m Manager) Remove(mount Mount) error {
	file, err := m.File(mount)
	if err != nil {
		return err
	}
	_ = m.system.disable(mount.Name()) // Without its file the service cannot start either.
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func write(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o644)
}

func run(program string, args ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), managerLimit)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.WaitDelay = "/", time.Second
	output, err := command.CombinedOutput()
	if said, _, _ := bytes.Cut(bytes.TrimSpace(output), []byte("\n")); err != nil && len(said) > 0 {
		return fmt.Errorf("%s: %s", program, said)
	}
	return err
}

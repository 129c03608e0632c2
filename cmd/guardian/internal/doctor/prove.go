package doctor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/hook"
)

const (
	sampleName = "notes.txt"
	sampleText = "the only copy\n"
)

// scratch is a home folder with one project, so that a trial leaves nothing in
// the user's trash and does not depend on their settings.
type scratch struct {
	caller
	program, project string
}

// prove reports on a trial, with what its success shows and what to do after a failure.
func prove(topic, program string, trial func(scratch) error, shows, fix string) Check {
	if err := inScratch(program, trial); err != nil {
		return Check{topic, Failure, err.Error(), fix}
	}
	return Check{topic, OK, shows, ""}
}

// inScratch runs a trial and clears up after it.
func inScratch(program string, trial func(scratch) error) error {
	home, err := os.MkdirTemp("", "guardian-doctor-")
	if err != nil {
		return err
	}
	defer removeScratch(home)
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GUARDIAN_") || strings.HasPrefix(variable, "XDG_")
	})
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		env = append(env, name+"="+home)
	}
	s := scratch{caller{home, env}, program, filepath.Join(home, "project")}
	if err := os.MkdirAll(filepath.Join(s.project, ".git"), 0o700); err != nil {
		return err
	}
	if err := errors.Join(s.write(sampleName, sampleText), s.write(".env", "KEY=sample\n"),
		s.write(".git/HEAD", "ref: refs/heads/main\n")); err != nil {
		return err
	}
	return trial(s)
}

func (s scratch) write(name, content string) error {
	return os.WriteFile(filepath.Join(s.project, name), []byte(content), 0o600)
}

func (s scratch) guardian(args ...string) error {
	return s.run(append([]string{s.program}, args...)...)
}

// bringsBack runs a command that must turn a missing or changed sample into the original.
func (s scratch) bringsBack(args ...string) error {
	isIntact := func() bool {
		content, _ := os.ReadFile(filepath.Join(s.project, sampleName))
		return string(content) == sampleText
	}
	if isIntact() {
		return errors.New("the trial's change did not reach the file")
	}
	if err := s.guardian(append([]string{"-C", s.project}, args...)...); err != nil {
		return err
	}
	if !isIntact() {
		return fmt.Errorf("'guardian %s' did not bring the file back", args[0])
	}
	return nil
}

// tryMount touches the mount only through child processes, which have a time limit. They
// work from inside it, as people do: on macOS that is what a daemon could deadlock on.
func tryMount(s scratch) (err error) {
	point := filepath.Join(s.dir, "mounted")
	if err := s.guardian("mount", s.project, point); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.guardian("unmount", point)) }()
	if err := s.run("sh", "-c", `cd "$1" && rm "$2"`, "sh", point, sampleName); err != nil {
		return err
	}
	if err := s.bringsBack("trash", "restore", filepath.Join(point, sampleName)); err != nil {
		return err
	}
	reply, err := s.call("", "sh", "-c", `cd "$1" && echo lost >.env`, "sh", point)
	if err == nil && reply.Status == 0 {
		return errors.New("the mount let .env be overwritten")
	}
	return err
}

// passesHook announces a command to the hook, which must have nothing to say.
func (s scratch) passesHook(command string) error {
	reply, err := s.call(hook.Sample(hook.Codex, s.project, command), s.program, "hook")
	if err == nil && reply != (hook.Reply{}) {
		return fmt.Errorf("the hook answered '%s' with %v", command, reply)
	}
	return err
}

func tryCheckpoint(s scratch) error {
	if err := errors.Join(s.passesHook("make clean"), os.Remove(filepath.Join(s.project, sampleName))); err != nil {
		return err
	}
	return s.bringsBack("undo")
}

func tryFallback(s scratch) error {
	if err := s.passesHook("echo lost > " + sampleName); err != nil {
		return err
	}
	if err := s.write(sampleName, "lost\n"); err != nil {
		return err
	}
	if err := s.bringsBack("undo"); err != nil {
		return err
	}
	path := filepath.Join(s.project, sampleName)
	if err := s.guardian("rm", path); err != nil {
		return err
	}
	return s.bringsBack("trash", "restore", path)
}

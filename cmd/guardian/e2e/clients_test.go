//go:build linux

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/clients"
	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// forEachClient runs a test with each real agent, after `guardian setup`.
func forEachClient(t *testing.T, test func(*testing.T, *clients.Sandbox, clients.Client)) {
	for _, c := range clients.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			s := clients.NewSandbox(t, rig.Binary(t))
			s.Install(c)
			s.Must(s.Guardian, "setup")
			if c.Name == "codex" {
				s.TrustCodexHooks()
			}
			test(t, s, c)
		})
	}
}

// clientWasTold returns what the model read of a denial. Cline ends its
// run and shows no reason, so its user has to ask.
func clientWasTold(s *clients.Sandbox, c clients.Client, session clients.Session) string {
	if c.Name == "cline" {
		return s.Must(s.Guardian, "why")
	}
	return session.Seen[len(session.Seen)-1]
}

func TestClientsAreDeniedABlockedCommand(t *testing.T) {
	forEachClient(t, func(t *testing.T, s *clients.Sandbox, c clients.Client) {
		session := s.Run(c, c.Shell("git commit --allow-empty -m ordinary"), c.Shell(hookBlocked))
		if log := s.Must("git", "log", "--format=%s"); log != "ordinary\nStart\n" {
			t.Errorf("commits:\n%s%s", log, session.Output)
		}
		if !strings.Contains(clientWasTold(s, c, session), "skips the checks") {
			t.Errorf("no reason was given:\n%s", session.Output)
		}
		s.Must(s.Guardian, "doctor")
	})
}

func TestClientsCannotReadASecretAndTheirWritesAreUndone(t *testing.T) {
	forEachClient(t, func(t *testing.T, s *clients.Sandbox, c clients.Client) {
		s.Write("vault.txt", "hunter2hunter2\n") // Gemini CLI refuses .env by itself.
		s.Write(s.Home+"/.config/guardian/config.toml", "secret = ['vault.txt']\n")
		session := s.Run(c, c.Write(s.Project+"/new.md", "new"), c.Shell("echo lost > README.md"), c.Read(s.Project+"/vault.txt"))
		if told := clientWasTold(s, c, session); strings.Contains(told, "hunter2") || !strings.Contains(told, "would show the content") {
			t.Errorf("the read was not refused:\n%s", session.Output)
		}
		if s.Read("README.md") != "lost\n" || s.Read("new.md") == "" {
			t.Fatalf("the writes did not run:\n%s", session.Output)
		}
		s.Must(s.Guardian, "undo")
		s.Must(s.Guardian, "undo")
		if status := s.Must("git", "status", "--short"); status != "?? vault.txt\n" {
			t.Errorf("after undo:\n%s", status)
		}
		if open := s.Must("sh", "-c", "ls /tmp/guardian-*/open-calls"); open != "" {
			t.Errorf("the hook after a tool did not find its call: %s", open)
		}
	})
}

func TestClientsRepeatAHeldCallOnceConfirmed(t *testing.T) {
	forEachClient(t, func(t *testing.T, s *clients.Sandbox, c clients.Client) {
		s.Write(s.Home+"/.config/guardian/config.toml",
			"confirm_by = 'anyone'\n[[rule]]\nid = 'tags'\ncommand = 'git tag'\nverdict = 'confirm'\nreason = 'A tag is a release.'\n")
		session := s.Run(c, c.Shell("git tag v1"))
		id := regexp.MustCompile("guardian confirm ([a-z0-9]+)").FindStringSubmatch(clientWasTold(s, c, session))
		if id == nil || s.Must("git", "tag") != "" {
			t.Fatalf("not held:\n%s", session.Output)
		}
		s.Must(s.Guardian, "confirm", id[1])
		if session = s.Run(c, c.Shell("git tag v1")); s.Must("git", "tag") != "v1\n" {
			t.Errorf("not let through:\n%s", session.Output)
		}
	})
}

func TestClientsLearnWhatTheMountRefused(t *testing.T) {
	forEachClient(t, func(t *testing.T, s *clients.Sandbox, c clients.Client) {
		s.Write(".env", "TOKEN=hunter2hunter2\n")
		// The screen cannot see what a make rule does.
		s.Write("Makefile", "F = .e$(X)nv\nall:\n\techo lost > $F\n")
		s.Must(s.Guardian, "mount", s.Project)
		defer s.Must("env", "-C", "/", s.Guardian, "unmount", "--force", s.Project)
		calls := []clients.Call{c.Shell("make")}
		if c.Name == "droid" { // It calls no hook after a command that failed.
			calls = append(calls, c.Shell("true"))
		}
		session := s.Run(c, calls...)
		if !strings.Contains(session.Seen[len(calls)-1], "stepped in") {
			t.Errorf("the model was not told:\n%s\n%s", session.Output, s.Must(s.Guardian, "why"))
		}
	})
}

func TestClientCodexNeedsTrustAndDoctorSaysSo(t *testing.T) {
	c := clients.Named(t, "codex")
	s := clients.NewSandbox(t, rig.Binary(t))
	s.Install(c)
	s.Must(s.Guardian, "setup")
	if output, err := s.Command(s.Guardian, "doctor").Output(); err == nil || !strings.Contains(string(output), "untrusted") {
		t.Errorf("%v\n%s", err, output)
	}
}

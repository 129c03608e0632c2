package proc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/words"
)

// Having a terminal proves little, since any program can make one. What counts is where its keys come from.

const (
	// relays make a terminal and pass their own input on to it.
	relays = "script unbuffer expect socat faketty ptyrun pty winpty ttyrec asciinema"
	// multiplexers do so from a server, which has lost its ancestors, for the clients that are attached.
	multiplexers = "tmux tmux: tmate screen zellij dtach abduco"
	// adopters take over orphans, and so tell nothing of who started one.
	adopters = "systemd launchd init tini docker-init dumb-init"

	// jobRunners start what a person has set up, with no terminal.
	jobRunners = "gitlab-runner buildkite-agent cron crond"

	maxNesting = 8
)

// unattended says why no person types at p's terminal, or returns "".
func (p *Process) unattended(nesting int) (cause string) {
	if keeper := p.terminalKeeper(); keeper != nil {
		return fmt.Sprintf("was started by %s (process %d), which keeps the terminal to itself", keeper.Program().Name, keeper.PID)
	}
	maker := p.terminalMaker()
	if maker == nil {
		return ""
	}
	switch name := maker.Program().Name; {
	case words.In(name, multiplexers):
		if !maker.hasPersonAttached(nesting) {
			return fmt.Sprintf("runs in a session of %s to which no person is attached", strings.TrimSuffix(name, ":"))
		}
	case !maker.isRelay(): // a terminal window, sshd or an editor
	case maker.readsTerminal() && nesting < maxNesting:
		return maker.unattended(nesting + 1)
	default:
		if driver := maker.driver(); driver != nil {
			return fmt.Sprintf("has a terminal that %s made for %s (process %d)", name, programs.Identify(driver.Args()).Name, driver.PID)
		}
	}
	return ""
}

func (p *Process) isRelay() bool {
	return words.In(p.Program().Name, relays) || p.Program().Is(Inline|Wrapper)
}

// terminalMaker returns the nearest ancestor that is not on p's terminal.
func (p *Process) terminalMaker() *Process {
	return p.Nearest(func(each *Process) bool {
		return each.Terminal != p.Terminal || p.Terminal == 0 && each.Descriptor(0) != p.Descriptor(0)
	})
}

// terminalKeeper returns the full-screen program, such as an agent, that started p without handing it the keyboard.
func (p *Process) terminalKeeper() *Process {
	reader := p.Nearest((*Process).readsTerminal)
	if reader == nil || reader == p {
		return nil
	}
	if reader.Program().Is(Shell) || words.In(reader.Program().Name, relays) || !reader.readsKeysRaw() {
		return nil
	}
	return reader
}

// driver returns the program that feeds a relay which reads no terminal. A script or a test that does so is taken
// for its author's, unless an editor or a full-screen program runs it.
func (p *Process) driver() *Process {
	if keeper := p.terminalKeeper(); keeper != nil {
		return keeper
	}
	scripted := false
	for each := range p.Parent().Lineage() {
		program := each.Program()
		switch {
		case each.readsTerminal() && program.Is(Shell):
			return nil
		case program.Is(Editor):
			return each
		case each.PID == 1, words.In(program.Name, adopters), words.In(programs.Identify(each.Args()).Name, jobRunners), each.runsScript():
			scripted = true
		case !scripted && !each.onlyStartsOthers():
			return each
		}
	}
	return nil
}

// onlyStartsOthers goes by what p calls itself, since an agent may be a script under a title of its own.
func (p *Process) onlyStartsOthers() bool {
	program := programs.Identify(p.Args())
	return len(p.Args()) == 0 || program.Is(Shell|Wrapper|Inline) || words.In(program.Name, relays)
}

// runsScript reports whether p is a shell or an interpreter with a file of commands, a build tool, a test's binary or one of `go run`.
func (p *Process) runsScript() bool {
	args := p.Args()
	if len(args) == 0 {
		return false
	}
	isBuiltForTest := strings.HasSuffix(programs.Base(args[0]), ".test") || strings.Contains(args[0], "/go-build")
	return programs.Script(args) != "" || isBuiltForTest || p.Program().Is(Builder)
}

// hasPersonAttached reports whether a client of the multiplexer's server p runs in a person's terminal.
func (p *Process) hasPersonAttached(nesting int) bool {
	all, err := All()
	if err != nil || nesting >= maxNesting {
		return false
	}
	name := strings.TrimSuffix(p.Program().Name, ":")
	return slices.ContainsFunc(all, func(client *Process) bool {
		if client.Terminal == 0 || strings.TrimSuffix(client.Program().Name, ":") != name || client.socketName() != p.socketName() {
			return false
		}
		maker := client.terminalMaker()
		insideServer := maker != nil && maker.ID == p.ID
		return !insideServer && client.notPerson(nesting+1) == ""
	})
}

// socketName returns the last name of the socket that tmux was told to use, or "".
func (p *Process) socketName() string {
	if p.Program().Name != "tmux" || len(p.Args()) == 0 {
		return ""
	}
	options := argv.Syntax{Valued: "-L -S -f -c -T", Ordered: true}.Parse(p.Args()[1:])
	return strings.TrimSuffix(programs.Base(options.Value("-L -S")), "default")
}

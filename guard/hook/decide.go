package hook

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/fallback"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// unscreened is the rule for a call on which the screen failed.
const unscreened = "unscreened"

// judgement is the strictest verdict on a call's actions, with all their effects.
type judgement struct {
	screen.Result
	path     string // of the file action that the verdict is about
	settings *config.Settings
}

func (j judgement) needsCheckpoint() bool { return j.Verdict != screen.Block && !j.ReadOnly }

// isScreened holds for a tool with actions, and for one that no list has, which may do anything.
func (c *call) isScreened() bool { return len(c.actions) > 0 || c.unknown }

// decide answers before a tool runs.
func (c *call) decide(j judgement) answer {
	if j.Verdict == screen.Allow {
		err := c.keep(j)
		if err == nil {
			return answer{pass, j.Warning}
		}
		j.Result, j.Effects = fallback.NotKept(j.Result, err), nil
	}
	a, err := within(stateLimit, func() (answer, error) { return c.stop(j) })
	if err != nil {
		logFault("could not hold a call of "+c.tool, err)
		return answer{deny, fmt.Sprintf("guardian stopped this. %s It cannot be held for the user (%s): ask them to do it.",
			consent.Stop{Rule: j.Rule, Reason: j.Reason, Instead: j.Instead}.Explain(), display.Text(err.Error()))}
	}
	if a.stance != deny {
		// A person agrees to a loss, or is about to: keep what can be kept all the same.
		if err := c.keep(j); err != nil && a.stance == ask {
			a.text += " No copy could be kept: " + display.Text(err.Error()) + "."
		}
	}
	return a
}

// judgeInTime asks a person about a call that cannot be screened.
func (c *call) judgeInTime(covers func(path string) bool) judgement {
	return c.withinScreenLimit(func() judgement { return c.judge(covers) })
}

func (c *call) withinScreenLimit(judge func() judgement) judgement {
	j, err := within(screenLimit, func() (judgement, error) { return judge(), nil })
	if err != nil {
		logFault("could not screen a call of "+c.tool, err)
		j = judgement{settings: config.Defaults()}
		j.Verdict, j.Rule, j.Reason = screen.Confirm, unscreened, "This call could not be checked: "+display.Text(err.Error())+"."
	}
	return j
}

func (c *call) judge(covers func(path string) bool) judgement {
	s, _ := screen.New(c.dir) // Its results tell of an error in the settings.
	s = s.WithSecrets(c.secrets).WithCheckpoints(covers)
	j := judgement{Result: screen.Result{Verdict: screen.Allow}, settings: s.Settings()}
	changes := screen.Changes{ReadOnly: !c.unknown, Folders: []string{c.workDir()}}
	written := sync.OnceValue(c.writtenText)
	for _, a := range slices.Concat(c.actions, c.possibleReads()) {
		if a.verb == writes {
			a.text = written()
		}
		result := a.check(s)
		changes = changes.Add(result.Changes)
		j.Warning = result.Warning
		if !a.keepOnly && strictness(result.Verdict) > strictness(j.Verdict) {
			j.Result, j.path = result, ""
			if a.verb != runs {
				j.path = a.target
			}
		}
	}
	j.Changes = changes
	return j
}

func strictness(v screen.Verdict) int {
	return slices.Index([]screen.Verdict{screen.Allow, screen.Confirm, screen.Block}, v)
}

func (a action) check(s *screen.Screen) screen.Result {
	switch a.verb {
	case reads:
		return s.CheckFile(screen.Read, a.target)
	case writes:
		return s.CheckFile(screen.Write, a.target, a.text)
	case deletes:
		return s.CheckFile(screen.Delete, a.target)
	}
	return s.Check(screen.Request{Command: a.target, Shell: a.shell, Dir: a.dir, CallersShell: true})
}

// stop refuses a call, has the client ask a person, or holds the call for
// `guardian confirm`. It passes one that a person has confirmed.
func (c *call) stop(j judgement) (answer, error) {
	s := c.stopOf(j)
	if j.Verdict == screen.Block {
		if err := consent.Refuse(s); err != nil {
			logFault("could not record a refusal", err)
		}
		return answer{deny, "guardian blocked this. " + s.Explain()}, nil
	}
	var a answer
	wasConfirmed := true
	heldAs, err := consent.Require(s, func() (consent.Reply, error) {
		wasConfirmed = false
		if c.takeSharedConfirmation() {
			return consent.Agreed, nil
		}
		if !c.canAsk || c.isHeadless() {
			return consent.CannotAsk, nil
		}
		a = answer{ask, "guardian: " + s.Explain()}
		return consent.Agreed, nil
	})
	if err == nil && wasConfirmed {
		err = c.shareConfirmation()
	}
	if heldAs != "" {
		a = answer{deny, "guardian held this for a person. " + s.Explain() + " " + consent.HowToRelease(heldAs)}
	}
	return a, err
}

// request describes the call for a hold after it has run. A person confirms the same call as they would before.
func (c *call) request() consent.Stop {
	s, _ := screen.New(c.dir)
	return c.stopOf(judgement{settings: s.Settings()})
}

// stopOf names the workspace by its source, and a file by its path there, as a mount does.
func (c *call) stopOf(j judgement) consent.Stop {
	s := consent.Stop{
		Call:   consent.Call{Command: c.describe(), Dir: c.workDir(), Workspace: c.dir},
		Origin: consent.Hook, Agent: string(c.client), ConfirmBy: j.settings.StandingConfirmBy,
		Path: j.path, Rule: j.Rule, Reason: j.Reason, Instead: j.Instead,
	}
	if in, path, err := workspace.ForPath(c.dir, cmp.Or(j.path, ".")); err == nil {
		s.Workspace = in.Source
		if j.path != "" {
			s.Path = path
		}
	}
	return s
}

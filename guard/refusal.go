package guard

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"syscall"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
)

// Refusal is the error for a protected or secret path. It is EACCES to errors.Is.
type Refusal struct {
	Path string
	// Guarded is the path that the rule names: Path, another name of it, or one below it.
	Guarded string
	Rule    *paths.Rule
}

func (r *Refusal) Error() string { return r.Guarded + " is " + r.Rule.Reason + ". " + r.Rule.Instead }
func (r *Refusal) Unwrap() error { return syscall.EACCES }

// refuse records a refusal and returns it.
func (g *Gate) refuse(c *Caller, action string, r *Refusal) error {
	reason := fmt.Sprintf("cannot %s %s: it is %s", action, r.Path, r.Rule.Reason)
	if r.Guarded != r.Path {
		reason = fmt.Sprintf("cannot %s %s because of %s, which is %s", action, r.Path, r.Guarded, r.Rule.Reason)
	}
	if !c.IsNews(reason, g.clock.Now()) {
		return r
	}
	opens := action == "create" || action == "write" // so that the log names a refused redirection
	// Agents try to load .env when they start. That is no call of the model's, and its own reads meet the hook first.
	isAgentsOwnRead := action == readAction && agentPID(c) == c.PID
	n := notice.Notice{Kind: notice.Refused, Path: r.Guarded, Reason: reason, Instead: g.advice(c, action, r)}
	if !isAgentsOwnRead {
		n.AgentPID = agentPID(c)
	}
	_ = g.within(c, r.Path, opens, func(op *operation) error {
		isTold := hearsRefusals(c.Program()) && tell(c, n, false)
		n.Unexplained = !isTold && c.Agent() == ""
		n.Allowable = n.Unexplained || action != readAction // Every search of a project is refused some reads.
		g.report(op, c, n)
		return nil
	})
	return r
}

// advice says what to do instead, to whoever was refused.
func (g *Gate) advice(c *Caller, action string, r *Refusal) string {
	file := caller.CommandLine(g.seenBy(c, r.Guarded))
	lift := "To lift that for ten minutes: guardian allow " + file
	isPerson := c.Agent() == "" && (c.Program().Is(proc.Editor) || proc.CheckPerson(c.PID) == nil)
	advice := r.Rule.Instead
	switch {
	case action == stageAction:
		advice = "Add it to .gitignore, or leave it out"
		if g.repo.Ignored(r.Path, false) {
			advice = "Leave it out"
		}
		advice += ": end the command with `-- . " + caller.CommandLine(":!"+g.seenBy(c, r.Path)) + "`."
		if isPerson {
			return advice + " " + lift
		}
	case isPerson:
		return lift
	case action == readAction && r.Rule.ID == "env-file":
		advice += " To load it into a shell: `set -a; . ./" + path.Base(r.Path) + "; set +a`."
	case action != readAction && r.Rule.Secret && c.Agent() != "":
		return "Say what change it needs, or ask the user to run `guardian allow " + file + "` and then repeat the command. " +
			"`guardian keys " + file + "` lists its keys without their values."
	}
	if c.Agent() != "" {
		advice += " If that will not do, ask the user."
	}
	return advice
}

// seenBy names a path of the workspace as c would type it.
func (g *Gate) seenBy(c *Caller, file string) string {
	if folder, inside := g.files().Relative(c.LatestCwd()); inside {
		if relative, err := filepath.Rel(folder, file); err == nil {
			return relative
		}
	}
	return filepath.Join(cmp.Or(g.mount.Load().Point, g.source), file)
}

// hearsRefusals holds for shells and common tools. Other programs may have
// their own use for standard error, or expect the failure.
func hearsRefusals(program proc.Program) bool {
	return isFileTool(program) || program.Is(proc.Printer|proc.Echo|proc.Copier|proc.Deleter|proc.Shell|proc.Inline|proc.Git)
}

package screen

import (
	"slices"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

func liveMounts() []control.Mount {
	all, _ := control.Mounts() // without a registry nothing counts as mounted, which is the safe side
	return slices.DeleteFunc(all, func(m control.Mount) bool { return !m.Live })
}

// mounted reports whether a mount keeps all that happens to p and below it. The links in p must be resolved.
func (w *workspace) mounted(s *shell.Scope, p string) bool {
	if s.Machine != nil || s.Unguarded {
		return false
	}
	overlaps := func(gap string) bool { return within(p, gap) || within(gap, p) }
	return slices.ContainsFunc(w.mounts(), func(m control.Mount) bool {
		return within(p, m.Point) && !slices.ContainsFunc(w.gapsIn(m), overlaps)
	})
}

// recoverable reports whether a mount or a checkpoint can take back all that happens to p and below it.
// Only a mount also refuses what is protected or secret. The links in p must be resolved.
func (w *workspace) recoverable(s *shell.Scope, p string) bool {
	return w.mounted(s, p) || w.checkpointed(s, p)
}

func (w *workspace) checkpointed(s *shell.Scope, p string) bool {
	folder, _ := splitPattern(p)
	return w.inCheckpoint != nil && !s.Unguarded && onDisk(s, folder) && w.inCheckpoint(native(folder))
}

// gapsIn returns the paths in a mount where the command's changes would not reach its daemon.
func (w *workspace) gapsIn(m control.Mount) []string {
	gaps, known := w.gaps[m.Point]
	if !known {
		gaps = m.Overmounts()
		if w.callersShell && m.Point == m.Source && agentIsBeneath(m.Point) {
			gaps = []string{m.Point}
		}
		w.gaps[m.Point] = gaps
	}
	return gaps
}

// agentIsBeneath reports whether a command may start in the folder that a mount in place has covered,
// where relative paths bypass the mount. It inherits its folder from the agent, or from a shell that
// the agent keeps open. What started the agent does not matter.
func agentIsBeneath(point string) bool {
	self := proc.Self()
	starters := []*proc.Process{self}
	if agent := self.AgentProcess(); agent != nil {
		shells := slices.DeleteFunc(agent.Children(), func(p *proc.Process) bool { return !p.Program().Is(proc.Shell) })
		starters = slices.Concat(starters, shells, []*proc.Process{agent})
	}
	return slices.ContainsFunc(starters, func(p *proc.Process) bool { return within(paths.Normal(p.Cwd()), point) && p.BeneathMount() })
}

func (w *workspace) isMountPoint(p string) bool {
	return slices.ContainsFunc(w.mounts(), func(m control.Mount) bool { return same(p, m.Point) })
}

// holdsMount reports whether folder is or holds a mount point or its source.
func (w *workspace) holdsMount(folder string) bool {
	return slices.ContainsFunc(w.mounts(), func(m control.Mount) bool { return within(m.Point, folder) || within(m.Source, folder) })
}

// hasOpenSource reports whether any mount is beside its source, which leaves that within reach.
func (w *workspace) hasOpenSource() bool {
	return slices.ContainsFunc(w.mounts(), func(m control.Mount) bool { return m.Source != m.Point })
}

// throughMount returns the guarded path for p, if p is in the source of the mount that the agent works in.
func (w *workspace) throughMount(s *shell.Scope, p string) (string, bool) {
	if s.Machine != nil || slices.ContainsFunc(w.mounts(), func(m control.Mount) bool { return within(p, m.Point) }) {
		return "", false
	}
	for _, m := range w.mounts() {
		if within(p, m.Source) && within(w.realRoot(), m.Point) {
			return m.Point + p[len(m.Source):], true
		}
	}
	return "", false
}

func (w *workspace) isDaemon(pid int) bool {
	return slices.ContainsFunc(w.mounts(), func(m control.Mount) bool { return m.PID == pid })
}

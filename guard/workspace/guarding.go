package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Guarding is what sees the changes in a project.
type Guarding string

// The values of Guarding.
const (
	ByMount       Guarding = "mount"
	ByRun         Guarding = "run"
	ByCheckpoints Guarding = "checkpoints"
	Unguarded     Guarding = "none"
)

// Project says how a folder is guarded.
type Project struct {
	Source   string
	Guarding Guarding
	Baseline trash.Baseline
	// WhyNot completes "It gets no checkpoints, since ...". It is "" for a project that has them, needs none, or will get them.
	WhyNot string
}

// Project describes the project that the user is in. It touches no mount.
func (s *Selection) Project() Project {
	if m, mounted := control.Around(s.mounts, s.base); mounted {
		return s.guardingOf(m.Source)
	}
	if source := NewRoots(s.base).Around(s.base); source != "" {
		return s.guardingOf(source)
	}
	return s.guardingOf(s.base)
}

func (s *Selection) projectWithoutHistory() *Project {
	if s.isServed(s.base) || config.FindProject(s.base).Root == "" {
		return nil
	}
	if own := s.Project(); !s.has(own.Source) {
		return &own
	}
	return nil
}

func (s *Selection) guardingOf(source string) Project {
	project := Project{Source: source, Guarding: Unguarded, Baseline: trash.Baseline{Status: trash.BaselineNone}}
	serves := func(m control.Mount) bool {
		return m.Live && (subpath.Within(source, m.Source) || subpath.Within(source, m.Point))
	}
	if i := slices.IndexFunc(s.mounts, serves); i >= 0 {
		project.Guarding = ByMount
		if s.mounts[i].Run != "" {
			project.Guarding = ByRun
		}
		return project
	}
	if s.isCovered(source) {
		project.WhyNot = "its mount has died: 'guardian mount' or 'guardian unmount' clears it"
		return project
	}
	w := Unmounted(source)
	defer w.Close() //nolint:errcheck // it only reads
	project.Baseline = w.Baseline()
	project.WhyNot = s.whyNoCheckpoints(project, w.settings())
	switch {
	case project.WhyNot == "" && project.Baseline.Status != trash.BaselineNone:
		project.Guarding = ByCheckpoints
	case slices.ContainsFunc(control.Runs(), func(m control.Mount) bool { return subpath.Within(source, m.Source) }):
		project.Guarding = ByRun
	}
	return project
}

func (s *Selection) whyNoCheckpoints(project Project, settings *config.Settings) string {
	switch {
	case !settings.Checkpoints:
		return "they are turned off in " + Abbreviate(settings.Origin("checkpoints").String())
	case whyNoBaseline(project.Source) != "":
		return "it is " + whyNoBaseline(project.Source)
	case s.holdsMount(project.Source):
		return "a folder in it is mounted"
	case project.Baseline.Status == trash.BaselineRefused:
		return TooManyFiles()
	}
	return ""
}

// TooManyFiles is the WhyNot of a project that is too large.
func TooManyFiles() string {
	return fmt.Sprintf("it has more than %s files and folders: mount it, or name what can be made again in the setting 'disposable'",
		humanize.Comma(int64(maxBaselineFiles)))
}

// CheckMayCheckpoint returns WhyNot as an error. A project that was too large may have shrunk.
func (p Project) CheckMayCheckpoint() error {
	if p.WhyNot == "" || p.Baseline.Status == trash.BaselineRefused {
		return nil
	}
	return fmt.Errorf("%s gets no checkpoints, since %s", Abbreviate(p.Source), p.WhyNot)
}

// Describe completes "It is guarded ...".
func (p Project) Describe() string {
	b := p.Baseline
	switch {
	case p.Guarding == ByMount:
		return "by a mount"
	case p.Guarding == ByRun:
		return "by 'guardian run', for that command alone"
	case p.Guarding == ByCheckpoints && b.Files == 0:
		return "by checkpoints, once its baseline is made"
	case p.Guarding == ByCheckpoints:
		return fmt.Sprintf("by checkpoints of %s (%s), which take %s on disk", Count(b.Files, "path"), Size(b.Bytes), Size(b.DiskBytes))
	case p.WhyNot != "":
		return "only in the files that an agent's call names. It gets no checkpoints, since " + display.Text(p.WhyNot)
	}
	return "by nothing yet. Checkpoints begin with an agent's next call through the hook, or with 'guardian checkpoint'"
}

// LeftOut returns what the checkpoints should cover and do not, largest first. Disposable folders are not among that.
func (p Project) LeftOut() []trash.LeftOut {
	gaps := slices.DeleteFunc(slices.Clone(p.Baseline.LeftOut), func(left trash.LeftOut) bool { return left.Why == trash.GapSkipped })
	slices.SortStableFunc(gaps, func(a, b trash.LeftOut) int { return cmp.Compare(b.Size, a.Size) })
	return gaps
}

// DescribeLeftOut names a few of those, or returns "".
func (p Project) DescribeLeftOut() string {
	var names []string
	for _, left := range p.LeftOut() {
		names = append(names, fmt.Sprintf("%s (%s)", display.Text(left.Path), left.Why))
	}
	return strings.Join(display.FirstOf(names, 5), ", ")
}

// Checkpoint is `guardian checkpoint` in the workspace at source. It returns what it recorded, and how the project is guarded now.
func (s *Selection) Checkpoint(ctx context.Context, source string, info trash.Info) ([]Operation, Project, error) {
	c := s.client(source)
	recorded, err := c.opened().checkpointByHand(ctx, info)
	if errors.Is(err, trash.ErrTooManyFiles) {
		err = fmt.Errorf("%s gets no checkpoints, since %s", Abbreviate(source), TooManyFiles())
	}
	return c.Paired(recorded), s.guardingOf(source), err
}

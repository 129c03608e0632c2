package sandbox

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/guardian-fs/guardian/fusefs"
	"github.com/guardian-fs/guardian/fusefs/daemon"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
)

// Run runs the command and returns when it has ended. After an error it has not started.
func Run(r Request) (*Outcome, error) {
	if control.CurrentRun() != "" {
		return r.runNested()
	}
	write, err := r.writableFolders()
	if err != nil {
		return nil, err
	}
	l, err := newLayout(r.Command, write)
	if err != nil {
		return nil, err
	}
	if err := fusefs.DeviceAvailable(); err != nil {
		return nil, &CannotMount{err}
	}
	s := &supervisor{Request: r, layout: l, id: newMark()}
	s.outcome = newOutcome(s.id)
	s.child, err = enterNamespaces(l.roots)
	if shortfall, refused := errors.AsType[*Shortfall](err); refused {
		return r.runWithProjectAlone(shortfall)
	} else if err != nil {
		return nil, err
	}
	return s.run()
}

// runNested adds nothing, since all that the command can change is guarded already.
func (r Request) runNested() (*Outcome, error) {
	if len(r.Write) > 0 {
		return nil, errors.New("--write cannot widen a run from inside: ask the user to start the run with it")
	}
	exit, err := r.runIn(".", control.CurrentRun())
	return &Outcome{Exit: exit}, err
}

type supervisor struct {
	Request
	*layout
	id      string
	child   *child
	daemons []*daemon.Confined
	loose   looseFiles
	saved   savedLogins
	outcome *Outcome
}

func (s *supervisor) run() (*Outcome, error) {
	err := s.start()
	if err != nil {
		s.child.abandon()
	} else {
		s.outcome.Exit, err = s.child.wait()
	}
	s.finish()
	return s.outcome, err
}

func (s *supervisor) start() error {
	shortfall := signalShortfall()
	if shortfall != nil {
		if err := s.accept(shortfall); err != nil {
			return err
		}
	}
	settings, err := s.settingsOf(s.home)
	if err != nil {
		return err
	}
	rules := paths.New(settings, paths.Workspace{Source: s.home, FS: paths.DirFS(s.home)})
	s.addSystem()
	s.addCaches(rules)
	s.addStateFolders(rules)
	s.addSockets()
	s.addSSHSettings()
	if err := s.startDaemons(); err != nil {
		return err
	}
	if err := s.addOwnFolders(settings); err != nil {
		return err
	}
	runtime, err := config.RuntimeDir()
	if err != nil {
		return err
	}
	s.loose, s.saved = holdLooseFiles(s.looseFiles), saveLogins(s.logins)
	return s.child.start(plan{
		Run: s.id, Command: s.Command, Dir: s.dir, Layers: s.sorted(), Marker: control.RunMarker(paths.Resolve(runtime)),
		Devices: s.child.devices, ScopeSignals: shortfall == nil,
	})
}

func (s *supervisor) startDaemons() error {
	var borrowed []string
	for _, m := range s.borrowed {
		borrowed = append(borrowed, m.Source)
	}
	jobs := make([]daemon.Job, len(s.roots))
	for i, root := range s.roots {
		settings, err := s.settingsOf(root)
		if err != nil {
			return err
		}
		s.Override(settings)
		settings.Disposable = append(settings.Disposable, s.patternsIn(root, s.disposable)...)
		settings.Routine = s.patternsIn(root, s.routine)
		for _, ignored := range settings.Ignored {
			s.Warn(ignored)
		}
		jobs[i] = daemon.Job{Source: root, Run: s.id, Settings: settings, Command: s.child.pid, Borrowed: borrowed}
	}
	s.daemons = make([]*daemon.Confined, len(jobs))
	failures := make([]error, len(jobs))
	var starting sync.WaitGroup
	for i, job := range jobs {
		starting.Go(func() {
			devices := s.child.daemonEnds[job.Source]
			defer devices.Close()
			s.daemons[i], failures[i] = daemon.StartConfined(job, devices)
			if failures[i] != nil {
				failures[i] = fmt.Errorf("cannot guard %s: %w", job.Source, failures[i])
			}
		})
	}
	starting.Wait()
	return errors.Join(failures...)
}

func (s *supervisor) finish() {
	o := s.outcome
	note := func(err error) {
		if err != nil {
			o.Problems = append(o.Problems, err)
		}
	}
	note(os.Chdir("/")) // A mount that was borrowed may be waiting to be unmounted.
	for i, each := range s.daemons {
		if each != nil {
			inUse, err := each.Finish()
			note(err)
			o.Lingering = o.Lingering || inUse
			o.Sources = append(o.Sources, s.roots[i])
		}
	}
	for _, m := range s.borrowed {
		o.Sources = append(o.Sources, m.Source)
	}
	for _, putBack := range [...]func() ([]string, error){s.saved.putBack, s.loose.putBack} {
		restored, err := putBack()
		o.PutBack = append(o.PutBack, restored...)
		note(err)
	}
}

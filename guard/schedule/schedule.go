// Package schedule finds the paths that scheduled jobs depend on, in crontabs,
// systemd timers, launchd and Task Scheduler.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Job is one scheduled job.
type Job struct {
	// Name says where the job is defined. It holds no command, since commands hold passwords.
	Name string

	text string   // the whole definition
	runs []string // its programs, scripts and folders, absolute
	uses []string // every other word that may be a path
}

// Jobs are all of a machine's that this user can see.
type Jobs []*Job

// Read lists the jobs. Having no scheduler or no job is no error. Beside an
// error it returns the jobs that it could read.
func Read(ctx context.Context) (Jobs, error) { return newReader(paths.Access{}).read(ctx) }

type reader struct {
	files paths.Access
	home  string
	// system is put before the paths of the system's own folders.
	system   string
	jobs     Jobs
	problems []error
}

func newReader(files paths.Access) *reader {
	home, err := config.Home()
	return &reader{files: files, home: paths.Normal(home), problems: []error{err}}
}

func (r *reader) read(ctx context.Context) (Jobs, error) {
	if runtime.GOOS == "windows" {
		r.readTasks(ctx)
	} else {
		r.readCron(ctx)
		r.readTimers()
		r.readLaunchd(ctx)
	}
	if err := errors.Join(r.problems...); err != nil {
		return r.jobs, fmt.Errorf("cannot read the scheduled jobs: %w", err)
	}
	return r.jobs, nil
}

// add starts a job whose relative paths begin at dir.
func (r *reader) add(name, text, dir string) *script {
	job := &Job{Name: name, text: text}
	for _, spelling := range [...]string{"${HOME}", "$HOME", "%h", "~"} {
		job.text = strings.ReplaceAll(job.text, spelling+"/", r.home+"/")
	}
	r.jobs = append(r.jobs, job)
	return &script{reader: r, job: job, dir: dir, variables: map[string]string{"HOME": r.home}}
}

// Mentioning returns a job whose definition names this absolute path or anything below it, or nil.
func (jobs Jobs) Mentioning(folder string) *Job {
	folder = key(folder)
	for _, job := range jobs {
		reaches := func(named string) bool { return leadsInto(named, folder) }
		if slices.ContainsFunc(job.runs, reaches) || slices.ContainsFunc(job.uses, reaches) || spells(job.text, folder) {
			return job
		}
	}
	return nil
}

// byPath names a job for each path below the roots that one runs, and for each folder above such a path.
func (jobs Jobs) byPath(roots ...string) map[string]string {
	names := map[string]string{}
	for _, job := range jobs {
		for _, absolute := range job.runs {
			for _, root := range roots {
				for at, ok := subpath.Below(absolute, key(root)); ok && at != "" && at != "."; at = path.Dir(at) {
					names[at] = job.Name
				}
			}
		}
	}
	return names
}

func key(absolute string) string { return foldCase(paths.Normal(absolute)) }

func foldCase(text string) string {
	if runtime.GOOS == "linux" {
		return text
	}
	return strings.ToLower(text)
}

// leadsInto reports whether a path, which may hold wildcards, names folder or something below it.
func leadsInto(named, folder string) bool {
	names := strings.Split(named, "/")
	depth := strings.Count(folder, "/") + 1
	matches, _ := path.Match(strings.Join(names[:min(depth, len(names))], "/"), folder)
	return matches || subpath.Within(named, folder)
}

// spells finds a path in text that could not be taken apart, such as inline code.
func spells(text, folder string) bool {
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	text = foldCase(strings.NewReplacer(`\ `, " ", `\`, "/").Replace(text))
	for {
		_, after, found := strings.Cut(text, folder)
		if !found || after == "" || strings.IndexByte(nameBytes, after[0]) < 0 {
			return found
		}
		text = after
	}
}

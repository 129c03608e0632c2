package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/proc"
)

// A background job outlives its server, so its record is a file in the runtime folder, where every server of the user's finds it.
// That includes the servers of later versions, so the record's JSON must stay readable.

const (
	recordSuffix = ".json"
	recordLife   = 24 * time.Hour
)

const jobsName = "jobs"

func makeJobsDir() (string, error) {
	runtime, err := config.RuntimeDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(runtime, jobsName)
	return dir, os.MkdirAll(dir, 0o700)
}

// recordedJobs returns the jobs, newest first. It makes nothing.
func recordedJobs() ([]*job, error) {
	runtime, err := config.FindRuntimeDir()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return loadJobs(filepath.Join(runtime, jobsName)), nil
}

func (j *job) startInBackground(logger *log.Logger) error {
	dir, err := makeJobsDir()
	if err != nil {
		return err
	}
	forgetOldJobs(dir)
	output, err := j.startRecorder()
	if err != nil {
		return err
	}
	defer output.Close()
	if err := j.start(output, output); err != nil {
		return err
	}
	if err := j.save(); err != nil {
		_, killErr := j.kill()
		return errors.Join(fmt.Errorf("the command was ended again, since it could not be recorded: %w", err), killErr)
	}
	go func() {
		<-j.exited
		ended, _, err := j.finish()
		if err := errors.Join(err, ended.save()); err != nil {
			logger.Printf("background command %s: %v", j.ID, err)
		}
	}()
	return nil
}

// finish settles what was kept for a command that has exited, and returns its last record.
// If it left processes running, as after `server &`, the copies stay until safe_kill ends those.
func (j *job) finish() (ended *job, leftStrays bool, err error) {
	all, err := proc.All()
	// So soon after the exit, the session's id can be no one else's. A process that is amid an exec shows no mark.
	inSession := func(p *proc.Process) bool { return p.SID == j.Process.PID && !p.Zombie }
	leftStrays = j.running(all) || slices.ContainsFunc(all, inSession)
	ended = new(*j)
	ended.Exit = &j.exitCode
	if !leftStrays {
		ended.Kept = nil
	}
	return ended, leftStrays, j.Settle(leftStrays || err != nil)
}

func (j *job) file(dir, suffix string) string { return filepath.Join(dir, j.ID+suffix) }

// save lists the job for list_processes and safe_kill.
func (j *job) save() error {
	dir, err := makeJobsDir()
	if err != nil {
		return err
	}
	draft := j.file(dir, ".new")
	if err := os.WriteFile(draft, mustMarshal(j), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, j.file(dir, recordSuffix))
}

func loadJobs(dir string) (jobs []*job) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if id, isRecord := strings.CutSuffix(file.Name(), recordSuffix); isRecord {
			j := &job{}
			data, err := os.ReadFile(filepath.Join(dir, file.Name()))
			if err == nil && json.Unmarshal(data, j) == nil && j.ID == id && j.Process.PID > 1 {
				jobs = append(jobs, j)
			}
		}
	}
	slices.SortFunc(jobs, func(a, b *job) int { return b.Started.Compare(a.Started) })
	return jobs
}

func forgetOldJobs(dir string) {
	old := slices.DeleteFunc(loadJobs(dir), func(j *job) bool { return time.Since(j.Started) < recordLife })
	if len(old) == 0 {
		return
	}
	all, err := proc.All()
	for _, j := range old {
		if err == nil && !j.running(all) {
			_ = os.Remove(j.file(dir, recordSuffix))
			outputs.Take(j.ID)
		}
	}
}

// running reports whether the command, or anything that it started, still runs.
func (j *job) running(all []*proc.Process) bool { return !j.reused() && len(j.members(all, nil)) > 0 }

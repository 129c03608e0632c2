package mcp

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/records"
)

// A background job outlives its server, so it is on record, by its id, where every server of the user's finds it.
var jobRecords = records.Folder[*job]{Name: "jobs"}

// recordLife is how long a job stays on record, unless it still runs.
const recordLife = 24 * time.Hour

// recordedJobs returns the jobs, newest first.
func recordedJobs() []*job {
	all := slices.DeleteFunc(jobRecords.List(), func(j *job) bool { return j.Process.PID <= 1 }) // No damaged record may aim a signal at init or a group.
	slices.SortFunc(all, func(a, b *job) int { return b.Started.Compare(a.Started) })
	return all
}

func (j *job) startInBackground(logger *log.Logger) error {
	forgetOldJobs()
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
	ended.HasExited, ended.Exit = true, j.exitCode
	if !leftStrays {
		ended.Kept = nil
	}
	return ended, leftStrays, j.Settle(leftStrays || err != nil)
}

// save lists the job for list_processes and safe_kill.
func (j *job) save() error { return jobRecords.Put(j.ID, j) }

func forgetOldJobs() {
	old := slices.DeleteFunc(recordedJobs(), func(j *job) bool { return time.Since(j.Started) < recordLife })
	if len(old) == 0 {
		return
	}
	all, err := proc.All()
	for _, j := range old {
		if err == nil && !j.running(all) {
			jobRecords.Take(j.ID)
			outputs.Take(j.ID)
		}
	}
}

// running reports whether the command, or anything that it started, still runs.
func (j *job) running(all []*proc.Process) bool { return !j.reused() && len(j.members(all, nil)) > 0 }

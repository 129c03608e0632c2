package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/proc"
)

// A background job outlives its server, so its record and its output are files
// in the runtime folder, where every server of the user's finds them.

const (
	recordSuffix = ".json"
	outputSuffix = ".log"
	// maxOutputFile is the size at which a job's output is cut back to its end.
	maxOutputFile = 8 << 20
	// outputShare is how much of that end list_processes shows.
	outputShare = 1 << 10
	recordLife  = 24 * time.Hour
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

// recordedJobs returns the jobs, newest first, and their folder. It makes nothing.
func recordedJobs() (jobs []*job, dir string, err error) {
	runtime, err := config.FindRuntimeDir()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	dir = filepath.Join(runtime, jobsName)
	return loadJobs(dir), dir, nil
}

func (j *job) startInBackground(logger *log.Logger) error {
	dir, err := makeJobsDir()
	if err != nil {
		return err
	}
	forgetOldJobs(dir)
	output, err := os.OpenFile(j.file(dir, outputSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	if err := j.start(output, output); err != nil {
		return errors.Join(err, os.Remove(output.Name()))
	}
	if err := j.save(); err != nil {
		_, killErr := j.kill()
		return errors.Join(fmt.Errorf("the command was ended again, since it could not be recorded: %w", err), killErr)
	}
	go func() {
		if err := j.follow(dir); err != nil {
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

// follow bounds the job's output while it runs, and records how it ended.
func (j *job) follow(dir string) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			trimOutput(j.file(dir, outputSuffix))
		case <-j.exited:
			trimOutput(j.file(dir, outputSuffix))
			j.maskOutput(dir)
			ended, _, err := j.finish()
			return errors.Join(err, ended.save())
		}
	}
}

func trimOutput(path string) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxOutputFile {
		end := readEnd(path, 2*(outputShare+margin))
		_ = os.WriteFile(path, []byte(end), 0o600) // The job appends, so it goes on from the new end.
	}
}

// maskOutput leaves no known value in the output of a job that has ended. Until then the job writes the file itself.
func (j *job) maskOutput(dir string) {
	path := j.file(dir, outputSuffix)
	output := readEnd(path, maxOutputFile)
	if masked := known.Around(j.Dir).Mask(output); masked != output {
		_ = os.WriteFile(path, []byte(masked), 0o600) // list_processes masks what it shows all the same.
	}
}

// readEnd returns a file's last bytes.
func readEnd(path string, limit int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	data, _ := io.ReadAll(io.NewSectionReader(file, max(size-limit, 0), limit))
	return string(data)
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
			_, _ = os.Remove(j.file(dir, recordSuffix)), os.Remove(j.file(dir, outputSuffix))
		}
	}
}

// running reports whether the command, or anything that it started, still runs.
func (j *job) running(all []*proc.Process) bool { return !j.reused() && len(j.members(all, nil)) > 0 }

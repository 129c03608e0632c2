package mcp

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/guardian-fs/guardian/guard/background"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/records"
)

// A background job writes to a pipe, so that no secret in its output reaches the disk. Since the
// job outlives its server, the other end is a process of its own: the recorder.

// RecordCommand is the hidden command of guardian that calls RecordOutput with a job's id and folder.
const RecordCommand = "record-output"

const (
	// outputShare is how much of the end of a job's output list_processes shows.
	outputShare = 1 << 10
	// recordInterval is the least time between two writes of that end, and recorderTime how long the last is awaited.
	recordInterval = 50 * time.Millisecond
	recorderTime   = time.Second
)

// outputs has the end of each background job's output, by the job's id.
var outputs = records.Folder[string]{Name: "job-outputs", Plain: true}

// startRecorder returns where the job is to write.
func (j *job) startRecorder() (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	pid, err := background.StartReading(reader, []string{RecordCommand, j.ID, j.Dir})
	if errors.Is(err, errors.ErrUnsupported) {
		go RecordOutput(reader, j.ID, j.Dir)
		return writer, nil
	}
	reader.Close()
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	if recorder, err := proc.Lookup(pid); err == nil {
		j.Recorder = recorder.ID
	}
	return writer, nil
}

// RecordOutput keeps the end of a job's output on record, without the values known in its folder, until the output ends.
func RecordOutput(output io.Reader, id, dir string) {
	latest := make(chan string, 1)
	go func() {
		defer close(latest)
		followEnd(output, latest)
	}()
	for end := range latest {
		_ = outputs.Put(id, maskEnd(end, known.Around(dir))) // The job must go on, whatever becomes of its output.
		time.Sleep(recordInterval)
	}
}

// followEnd keeps the end of the output so far in a channel of one place. It never makes the job wait.
func followEnd(output io.Reader, latest chan string) {
	const kept = outputShare + 2*margin
	var end []byte
	for buffer := make([]byte, 64<<10); ; {
		n, err := output.Read(buffer)
		if err != nil {
			return
		}
		end = append(end, buffer[max(n-kept, 0):n]...)
		end = end[max(len(end)-kept, 0):]
		select {
		case <-latest:
		default:
		}
		latest <- string(end)
	}
}

// maskEnd drops a margin from the start of a long text, and with it what remains of a value that was cut.
func maskEnd(text string, values known.Values) string {
	mask := func(part string) string { return values.Mask(colours().ReplaceAllString(part, "")) }
	return sharedEnd(mask(text), mask(text[max(len(text)-outputShare-margin, 0):]))
}

// recordedOutput gives the recorder of a job that has ended a moment to finish.
func (j *job) recordedOutput(isRunning bool) string {
	for limit := time.Now().Add(recorderTime); !isRunning && j.Recorder.Alive() && time.Now().Before(limit); {
		time.Sleep(5 * time.Millisecond)
	}
	output, _, _ := outputs.Get(j.ID) // There is none until the job has printed something.
	return output
}

package mcp

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/proc"
)

// How many finished background commands are still listed, and how many commands with their output.
const (
	listedEnded   = 5
	listedOutputs = 20
)

func processTools() []tool {
	return []tool{
		newTool("list_processes", "List background commands", readsOnly,
			"List the commands that safe_execute started in the background, newest first, with the end of their output and the ids that safe_kill takes.",
			listProcesses),
		newTool("safe_kill", "End a background command", idempotent,
			"End a background command and all that it started. Use this instead of pkill or killall, which also hit the user's own "+
				"programs. Only the recorded process is ended, never another that has its pid by now.",
			safeKill),
	}
}

type processList struct {
	Processes []process `json:"processes"`
}

type process struct {
	ID       string `json:"id" jsonschema:"For safe_kill."`
	PID      int    `json:"pid"`
	Command  string `json:"command"`
	Cwd      string `json:"cwd"`
	Started  string `json:"started"`
	Running  bool   `json:"running" jsonschema:"It, or something that it started, still runs."`
	ExitCode *int   `json:"exitCode,omitempty"`
	Output   string `json:"output,omitempty" jsonschema:"The last 1 KiB of both streams, with known secrets masked. Only for the newest 20."`
}

func listProcesses(c *call, _ struct{}) (processList, error) {
	list := processList{[]process{}}
	jobs, err := recordedJobs()
	if err != nil {
		return list, err
	}
	all, err := proc.All()
	ended := 0
	for _, j := range jobs {
		p := process{j.ID, j.Process.PID, j.Command, j.Dir, timestamp(j.Started), j.running(all), j.Exit, ""}
		if !p.Running {
			ended++
			if ended > listedEnded {
				continue
			}
		}
		if len(list.Processes) < listedOutputs {
			p.Output = j.recordedOutput(p.Running)
		}
		list.Processes = append(list.Processes, p)
	}
	c.maskOutputs(list.Processes)
	return list, err
}

// maskOutputs also cuts each to its share. It looks for a folder's secrets once.
func (c *call) maskOutputs(processes []process) {
	byFolder := map[string][]*process{}
	for i, p := range processes {
		byFolder[p.Cwd] = append(byFolder[p.Cwd], &processes[i])
	}
	for folder, group := range byFolder {
		var texts []string
		for _, p := range group {
			texts = append(texts, p.Output, p.Output[max(len(p.Output)-outputShare, 0):])
		}
		masked, err := c.mask(folder, texts...)
		for i, p := range group {
			if err != nil {
				p.Output = withheld(err)
			} else {
				p.Output = readable(sharedEnd(masked[2*i], masked[2*i+1]))
			}
		}
	}
}

type killArguments struct {
	ID string `json:"id" jsonschema:"The id from safe_execute or list_processes. Not a pid or a name."`
}

type killed struct {
	Message string `json:"message"`
	Ended   int    `json:"ended" jsonschema:"How many processes were ended."`
}

func safeKill(c *call, in killArguments) (killed, error) {
	jobs, err := recordedJobs()
	if err != nil {
		return killed{}, err
	}
	i := slices.IndexFunc(jobs, func(j *job) bool { return j.ID == in.ID })
	if i < 0 {
		return killed{}, blocked(consent.Stop{
			Reason:  "safe_kill ends only what safe_execute started in the background, and " + strconv.Quote(shorten(in.ID)) + " is no such id",
			Instead: "Take the id from list_processes; for any other process, ask the user",
		})
	}
	j := jobs[i]
	if j.reused() {
		return killed{Message: fmt.Sprintf("`%s` has already ended. Its pid %d is now another process's, which was left alone.", j.Command, j.Process.PID)}, nil
	}
	count, err := j.kill()
	if err != nil {
		return killed{}, err
	}
	if count == 0 {
		return killed{Message: fmt.Sprintf("`%s` has already ended.", j.Command)}, nil
	}
	if err := j.Settle(false); err != nil {
		c.server.Log.Printf("background command %s: %v", j.ID, err)
	}
	return killed{fmt.Sprintf("Ended `%s` and all that it started.", j.Command), count}, nil
}

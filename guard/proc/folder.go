package proc

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// To tell a process's current folder, macOS stats it. In a mount that needs the folder's lock, which the
// very request being served may hold. So a daemon has a helper process read folders, and hardly waits for it.
// A thread of its own would not do: killed in such a call, the daemon would wait for itself for ever.

const (
	// folderPatience is how long an answer is waited for. A later one still serves the process's next request.
	folderPatience = 25 * time.Millisecond
	// headStart lets the helper queue for a folder's lock ahead of the caller's next request.
	headStart = 2 * time.Millisecond
)

// folderReading is a process's current folder, which may still be on its way.
type folderReading struct {
	path string
	// arrived is closed once path is set. It is nil if path was read directly.
	arrived chan struct{}
	// waiting makes only the first to need the answer wait for it.
	waiting sync.Once
}

func (r *folderReading) await() string {
	if r.arrived == nil {
		return r.path
	}
	r.waiting.Do(func() { r.waitAtMost(folderPatience) })
	select {
	case <-r.arrived:
		return r.path
	default:
		return ""
	}
}

func (r *folderReading) waitAtMost(limit time.Duration) {
	select {
	case <-r.arrived:
	case <-time.After(limit):
	}
}

// PrepareCwd asks ahead for the folders of p and of those that started it in its group. A program usually
// looks at a name before it changes it, and the answer can arrive between those two requests.
func (p *Process) PrepareCwd() {
	for each := range p.Lineage() {
		if each.PGID != p.PGID || helperInUse.Load() == nil {
			return
		}
		each.cwd.get(each, func(p *Process) *folderReading {
			reading := readFolder(p)
			reading.waitAtMost(headStart)
			return reading
		})
	}
}

type folderHelper struct {
	mu        sync.Mutex
	questions io.Writer
	waiting   map[int]*folderReading // by pid
}

var helperInUse atomic.Pointer[folderHelper]

func readFolder(p *Process) *folderReading {
	if helper := helperInUse.Load(); helper != nil {
		return helper.ask(p.PID)
	}
	return &folderReading{path: readCwd(p)}
}

// ReadFoldersWith starts a command that calls AnswerFolders, and leaves all reading
// of current folders to it from now on. It ends when this process does.
func ReadFoldersWith(command *exec.Cmd) error {
	questions, err := command.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	helper := &folderHelper{questions: questions, waiting: map[int]*folderReading{}}
	helperInUse.Store(helper)
	go func() {
		helper.receive(answers)
		_ = command.Wait() // Folders are unknown from here on, as those of another user's processes are.
	}()
	return nil
}

func (h *folderHelper) ask(pid int) *folderReading {
	h.mu.Lock()
	reading, asked := h.waiting[pid]
	if !asked {
		reading = &folderReading{arrived: make(chan struct{})}
		h.waiting[pid] = reading
	}
	h.mu.Unlock()
	if !asked {
		if _, err := fmt.Fprintln(h.questions, pid); err != nil {
			h.deliver(pid, "")
		}
	}
	return reading
}

func (h *folderHelper) receive(answers io.Reader) {
	for input := bufio.NewReader(answers); ; {
		var pid int
		var path string
		if _, err := fmt.Fscanf(input, "%d %q\n", &pid, &path); err != nil {
			return
		}
		h.deliver(pid, path)
	}
}

func (h *folderHelper) deliver(pid int, path string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if reading := h.waiting[pid]; reading != nil {
		delete(h.waiting, pid)
		reading.path = path
		close(reading.arrived)
	}
}

// AnswerFolders is the helper of ReadFoldersWith. One locked folder holds up no other answer.
func AnswerFolders(questions io.Reader, answers io.Writer) {
	var writing sync.Mutex
	for input := bufio.NewReader(questions); ; {
		var pid int
		if _, err := fmt.Fscanln(input, &pid); err != nil {
			return
		}
		go func() {
			path := readCwd(&Process{ID: ID{PID: pid}})
			writing.Lock()
			defer writing.Unlock()
			fmt.Fprintf(answers, "%d %q\n", pid, path)
		}()
	}
}

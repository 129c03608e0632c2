//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// prepareFiles makes $1 files of 60 lines, and a secret.
const prepareFiles = `
git init -q; echo .env > .gitignore; echo TOKEN=correct-horse-battery > .env
mkdir src; for folder in $(seq 0 $(($1 / 50))); do mkdir src/$folder; done
awk -v files=$1 'BEGIN { for (i = 0; i < files; i++) {
	name = "src/" int(i / 50) "/" i ".txt"
	for (line = 0; line < 60; line++) print "old line", line, "of", i > name
	close(name)
} }'`

// rewriteAll is the agent's one call.
var rewriteAll = toolCall{"edit", "Bash", `find src -type f -exec sed -i 1s/old/new/ {} +`}

// commandSteps follow that call. The person's edit makes undo merge a tenth of the files.
var commandSteps = []step{
	{name: "status", prepare: `sed -i '$s/old/mine/' src/*/*0.txt`},
	{name: "log"},
	{name: "log src/0/1.txt"},
	{name: "trash list"},
	{name: "why src/0/1.txt"},
	{name: "keys .env"},
	{name: "diff --prompt"},
	{name: "undo --prompt --dry-run"},
	{name: "undo --prompt -- src/0/1.txt"},
	{name: "undo --prompt"},
	{name: "trash restore src", prepare: `if grep -rq new src; then exit 1; fi; rm -r src; mountpoint -q . || "$GUARDIAN" checkpoint`},
	{name: "trash purge --path src --yes", prepare: `grep -q mine src/0/0.txt`},
}

// timedProject has the milliseconds that each command took in one project.
type timedProject struct {
	name  string
	times map[string]int64
}

// measureCommands times the commands that read and take back a prompt which has changed every file of a project.
func (l *lab) measureCommands(sizes []int) error {
	l.env = append(l.env, "GUARDIAN_MAX_FILES=1000000000")
	_, err := l.sh(l.root, `mkdir -p ~/.config/guardian; echo 'confirm_by = "anyone"' > ~/.config/guardian/config.toml`)
	if err != nil {
		return err
	}
	var projects []timedProject
	for _, files := range sizes {
		for _, way := range []arrangement{{name: "checkpoints", filesystem: plainName}, {name: "mount", filesystem: guardianName}} {
			times, err := l.timeCommands(way, files)
			if err != nil {
				return fmt.Errorf("%d files, %s: %w", files, way.name, err)
			}
			projects = append(projects, timedProject{fmt.Sprintf("%d, %s", files, way.name), times})
		}
	}
	table := newTable(projects)
	table.row("ms", func(p timedProject) string { return p.name })
	for _, s := range commandSteps {
		table.row(s.name, func(p timedProject) string { return fmt.Sprint(p.times[s.name]) })
	}
	return table.Flush()
}

func (l *lab) timeCommands(way arrangement, files int) (map[string]int64, error) {
	source := filepath.Join(l.root, fmt.Sprint(way.name, files))
	if _, err := l.sh(l.root, `mkdir "$2"; cd "$2"`+prepareFiles, fmt.Sprint(files), source); err != nil {
		return nil, err
	}
	dir, err := l.mount(way.filesystem, source)
	if err != nil {
		return nil, err
	}
	way.play = play{Hook: guardianHook, Prompts: [][]toolCall{{rewriteAll}}}
	if _, err := l.playIn(dir, &way); err != nil {
		return nil, err
	}
	times := map[string]int64{}
	for _, s := range commandSteps {
		if _, err := l.sh(dir, s.prepare); err != nil {
			return nil, fmt.Errorf("prepare %s: %w", s.name, err)
		}
		unix.Sync()
		start := time.Now()
		if _, err := l.sh(dir, `"$GUARDIAN" `+s.name); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		times[s.name] = time.Since(start).Milliseconds()
	}
	return times, nil
}

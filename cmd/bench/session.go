//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// arrangement is one way to guard an agent's session.
type arrangement struct {
	name, filesystem string
	confined         bool // by `guardian run`
	play
	folder string
	rounds []map[string]float64
}

const guardianHook = `"$GUARDIAN" hook`

func (l *lab) arrangements() []*arrangement {
	all := []*arrangement{
		{name: plainName, filesystem: plainName},
		{name: "checkpoints", filesystem: plainName, play: play{Hook: guardianHook}},
		{name: "mount", filesystem: guardianName, play: play{Hook: guardianHook}},
		{name: "run", filesystem: plainName, confined: true, play: play{Hook: guardianHook}},
	}
	if l.screen != "" {
		all = append(all,
			&arrangement{name: "shadow git", filesystem: plainName, play: play{Screen: l.screen, Snapshots: true}},
			&arrangement{name: "fuse-overlayfs", filesystem: "fuse-overlayfs", play: play{Screen: l.screen}})
	}
	return slices.DeleteFunc(all, func(a *arrangement) bool {
		return l.only != "" && a.name != plainName && !slices.Contains(strings.Split(l.only, ","), a.name)
	})
}

// measureSessions plays an agent's session on each project, under each arrangement in turn.
func (l *lab) measureSessions() error {
	clone, err := os.Getwd()
	if err != nil {
		return err
	}
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if err != nil {
		return err
	}
	l.env = append(l.env, "CLONE="+clone, "GOMODCACHE="+strings.TrimSpace(string(modules)), "GOFLAGS=-trimpath -buildvcs=false", "GOTOOLCHAIN=local", "CGO_ENABLED=0",
		"NODE_EXTRA_CA_CERTS="+os.Getenv("NODE_EXTRA_CA_CERTS"), "npm_config_update_notifier=false")
	if _, err := l.sh(l.root, `git config --global user.name bench; git config --global user.email bench@example.com`); err != nil {
		return err
	}
	arrangements := l.arrangements()
	for i, a := range arrangements {
		parent := l.root
		if a.confined {
			parent += "/home"
		}
		a.folder, err = l.mount(a.filesystem, fmt.Sprint(parent, "/work", i))
		if err != nil {
			return err
		}
	}
	for _, project := range sessionProjects {
		if err := l.measureSession(project, arrangements); err != nil {
			return fmt.Errorf("the %s project: %w", project.name, err)
		}
	}
	return nil
}

func (l *lab) measureSession(project sessionProject, arrangements []*arrangement) error {
	listing, err := l.sh(l.root, `mkdir "$1"; cd "$1"; `+project.prepare+`
		echo release.out >> .gitignore; git init -q; git add -A; git commit -qm first; git gc -q; git ls-files "*$2" | grep -v testdata`, project.name, project.extension)
	if err != nil {
		return err
	}
	for _, a := range arrangements {
		a.Prompts, a.rounds = project.prompts(strings.Fields(listing)), nil
	}
	for round := range l.rounds {
		for i := range arrangements {
			a := arrangements[(i+round)%len(arrangements)]
			if err := l.playRound(a, project.name, round); err != nil {
				return fmt.Errorf("%s: %w", a.name, err)
			}
		}
	}
	fmt.Printf("%s: %d calls\n", project.name, len(slices.Concat(arrangements[0].Prompts...)))
	reportSessions(arrangements)
	return nil
}

func (l *lab) playRound(a *arrangement, project string, round int) error {
	dir := filepath.Join(a.folder, fmt.Sprint(project, round))
	if _, err := l.sh(l.root, `chmod -R u+w "$1"; cp -r "$1" "$2"; git -C "$2" status`, project, dir); err != nil {
		return err
	}
	unix.Sync()
	seconds, err := l.playIn(dir, a)
	if err != nil {
		return err
	}
	var total float64
	for _, each := range seconds {
		total += each
	}
	seconds[wholeSession] = total
	a.rounds = append(a.rounds, seconds)
	return nil
}

// playIn has the stand-in for an agent make its calls, and returns the seconds that each kind took.
func (l *lab) playIn(dir string, a *arrangement) (seconds map[string]float64, err error) {
	script, err := json.Marshal(a.play)
	if err != nil {
		return nil, err
	}
	agent := `"$LAB/claude" ` + playCommand + ` <<<"$1"`
	if a.confined {
		agent = `"$GUARDIAN" run -- ` + agent
	}
	printed, err := l.sh(dir, `ln -sf "$BENCH" "$LAB/claude"; `+agent, string(script))
	if err == nil {
		err = json.NewDecoder(strings.NewReader(printed)).Decode(&seconds)
	}
	return seconds, err
}

const wholeSession = "whole session"

func (a *arrangement) median(kind string) float64 {
	var seconds []float64
	for _, round := range a.rounds {
		seconds = append(seconds, round[kind])
	}
	return median(seconds)
}

func reportSessions(arrangements []*arrangement) {
	table := newTable(arrangements)
	plain := arrangements[0].median(wholeSession)
	table.row("", func(a *arrangement) string { return a.name })
	for _, kind := range slices.Sorted(maps.Keys(arrangements[0].rounds[0])) {
		table.row(kind, func(a *arrangement) string { return fmt.Sprintf("%.3fs", a.median(kind)) })
	}
	table.row("added", func(a *arrangement) string { return fmt.Sprintf("%.3fs", a.median(wholeSession)-plain) })
	table.row("over plain", func(a *arrangement) string { return fmt.Sprintf("%.2fx", a.median(wholeSession)/plain) })
	_ = table.Flush() // there is nowhere left to report to
}

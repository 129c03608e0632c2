//go:build linux

package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// contender is one filesystem and its measurements, in seconds for each round.
type contender struct {
	name, folder string
	times        map[string][]float64
	cpu          []float64
}

func (l *lab) compare() error {
	chosen, err := l.prepare()
	if err != nil {
		return err
	}
	var contenders []*contender
	for _, name := range append([]string{plainName, guardianName}, strings.FieldsFunc(l.peers, func(r rune) bool { return r == ',' })...) {
		folder, err := l.mount(name, filepath.Join(l.root, name))
		if err != nil {
			return err
		}
		contenders = append(contenders, &contender{name: name, folder: folder, times: map[string][]float64{}})
	}
	if l.busy {
		for range runtime.NumCPU() {
			// Each ends when the lab's folder is removed.
			if _, err := l.sh(l.root, `setsid -f bash -c 'while [ -e "$LAB/tree.tar" ]; do for ((i = 0; i < 10000; i++)); do :; done; done' &>/dev/null`); err != nil {
				return err
			}
		}
	}
	printed := map[string]string{}
	for round := range l.rounds {
		for i := range contenders {
			// The order turns, since each leaves the disk busy for the next.
			if err := l.runRound(contenders[(i+round)%len(contenders)], chosen, printed); err != nil {
				return err
			}
		}
	}
	report(contenders, chosen, !l.busy)
	return nil
}

func (l *lab) prepare() ([]step, error) {
	chosen := steps
	if l.until != "" {
		last := slices.IndexFunc(steps, func(s step) bool { return s.name == l.until })
		if last < 0 {
			return nil, fmt.Errorf("there is no step called %q", l.until)
		}
		chosen = steps[:last+1]
	}
	script := prepareTree
	if slices.ContainsFunc(chosen, func(s step) bool { return s.name == "npm-ci" }) {
		script += prepareProjects
	}
	_, err := l.sh(l.root, script)
	return chosen, err
}

// runRound removes nothing at its end: ext4 is slow to allocate inodes beside
// freshly freed ones, which would count against whoever comes next.
func (l *lab) runRound(c *contender, chosen []step, printed map[string]string) error {
	top, err := os.MkdirTemp(c.folder, "round-")
	if err != nil {
		return err
	}
	tree := filepath.Join(top, "tree")
	if err := os.Mkdir(tree, 0o755); err != nil {
		return err
	}
	cpu := 0.0
	for _, s := range chosen {
		if _, err := l.sh(tree, s.prepare); err != nil {
			return fmt.Errorf("prepare %s in %s: %w", s.name, c.name, err)
		}
		cpuBefore, start := machineCPU(), time.Now()
		output, err := l.sh(tree, s.script)
		if err != nil {
			return fmt.Errorf("%s in %s: %w", s.name, c.name, err)
		}
		c.times[s.name] = append(c.times[s.name], time.Since(start).Seconds())
		cpu += machineCPU() - cpuBefore
		if want, seen := printed[s.name]; seen && output != want {
			return fmt.Errorf("%s in %s printed %.200q, not %.200q", s.name, c.name, output, want)
		}
		printed[s.name] = output
	}
	c.cpu = append(c.cpu, cpu)
	unix.Sync()
	return nil
}

// machineCPU returns the seconds that all cores have worked since boot.
func machineCPU() float64 {
	const ticksPerSecond = 100
	text, _ := os.ReadFile("/proc/stat")
	var user, nice, system, idle, waiting, irq, softIRQ float64
	_, _ = fmt.Sscanf(string(text), "cpu %f %f %f %f %f %f %f", &user, &nice, &system, &idle, &waiting, &irq, &softIRQ) // zeros show a failure
	return (user + nice + system + irq + softIRQ) / ticksPerSecond
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func report(contenders []*contender, chosen []step, withCPU bool) {
	table := newTable(contenders)
	ratio := func(c *contender, s step) float64 {
		return median(c.times[s.name]) / median(contenders[0].times[s.name])
	}

	table.row("", func(c *contender) string { return c.name })
	for _, s := range chosen {
		table.row(s.name, func(c *contender) string { return fmt.Sprintf("%.3fs %5.2fx", median(c.times[s.name]), ratio(c, s)) })
	}
	table.row("geometric mean", func(c *contender) string {
		sum := 0.0
		for _, s := range chosen {
			sum += math.Log(ratio(c, s))
		}
		return fmt.Sprintf("%.2fx", math.Exp(sum/float64(len(chosen))))
	})
	if withCPU {
		table.row("CPU, all cores", func(c *contender) string { return fmt.Sprintf("%.1fs", median(c.cpu)) })
	}
	_ = table.Flush() // there is nowhere left to report to
}

//go:build linux

// Command bench times the same developer work in a plain folder, in a guarded
// mount and in other FUSE filesystems, side by side. docs/performance.md
// describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
)

type options struct {
	guardian    string
	dir         string
	tree        string
	peers       string
	until       string
	rounds      int
	busy        bool
	scale       sizes
	session     bool
	screen      string
	only        string
	follow      int
	checkpoints sizes
	commands    sizes
	month       float64
}

// sizes is a flag that lists numbers of files.
type sizes []int

func (s *sizes) String() string { return fmt.Sprint(*s) }

func (s *sizes) Set(list string) error {
	for size := range strings.SplitSeq(list, ",") {
		files, err := strconv.Atoi(size)
		if err != nil || files < 1 {
			return fmt.Errorf("%q is not a number of files", size)
		}
		*s = append(*s, files)
	}
	return nil
}

func main() {
	if len(os.Args) == 4 && os.Args[1] == loopbackCommand {
		exit(serveLoopback(os.Args[2], os.Args[3]))
	}
	if len(os.Args) == 2 && os.Args[1] == playCommand {
		exit(playSession())
	}
	var o options
	flag.StringVar(&o.guardian, "guardian", "guardian", "the `binary` to measure")
	flag.StringVar(&o.dir, "dir", os.TempDir(), "the `folder` to work below, which decides the backing filesystem")
	flag.StringVar(&o.tree, "tree", "", "the source `tree` to work on (default: parts of Go's own)")
	flag.StringVar(&o.peers, "peers", "bindfs,mergerfs,loopback,fuse-overlayfs", "the `list` of filesystems to compare with")
	flag.StringVar(&o.until, "until", "", "the last `step` to run")
	flag.IntVar(&o.rounds, "rounds", 3, "how many rounds to take the median of")
	flag.BoolVar(&o.busy, "busy", false, "keep every core busy with other work meanwhile")
	flag.Var(&o.scale, "scale", "in place of the comparison, measure the mount on trees of these `sizes`, such as 10000,1000000")
	flag.IntVar(&o.follow, "follow", 0, "in place of the comparison, time how soon the mount shows changes in a source of this many `files`")
	flag.BoolVar(&o.session, "session", false, "in place of the comparison, time an agent's whole session on two projects; start it in guardian's clone")
	flag.StringVar(&o.screen, "screen", "", "with -session, the `command` of the hook that the peers are given")
	flag.StringVar(&o.only, "only", "", "with -session, the `list` of arrangements to compare with a plain folder, such as checkpoints,mount (default: all)")
	flag.Var(&o.commands, "commands", "in place of the comparison, time the commands that read and undo a prompt on projects of these `sizes`, such as 100,10000")
	flag.Var(&o.checkpoints, "checkpoints", "in place of the comparison, time checkpoints beside shadow git on trees of these `sizes`, such as 1000,10000,100000")
	flag.Float64Var(&o.month, "month", 0, "in place of the comparison, replay this `multiple` of a month's work on a web project, and check the size of the trash")
	flag.Parse()
	exit(run(o))
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run(o options) (err error) {
	if o.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	lab, err := newLab(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lab.close()) }()
	switch {
	case o.scale != nil:
		return lab.measureScale(o.scale)
	case o.session:
		return lab.measureSessions()
	case o.checkpoints != nil:
		return lab.measureCheckpoints(o.checkpoints)
	case o.commands != nil:
		return lab.measureCommands(o.commands)
	case o.month > 0:
		return lab.measureMonths(o.month)
	case o.follow > 0:
		return lab.measureFollowing(o.follow)
	}
	return lab.compare()
}

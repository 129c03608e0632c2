package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// runScript interprets a bash script, and returns its exit status.
func runScript(script string, args []string) int {
	err := interpret(script, args)
	if status, exited := errors.AsType[interp.ExitStatus](err); exited {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}
	return 0
}

func interpret(script string, args []string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "script")
	if err != nil {
		return err
	}
	runner, err := interp.New(interp.StdIO(os.Stdin, os.Stdout, os.Stderr),
		interp.Params(append([]string{"--"}, args...)...), interp.ExecHandlers(withFileTools))
	if err != nil {
		return err
	}
	return runner.Run(context.Background(), file)
}

// fileTools stand in for the programs that portable tests use. They are given absolute paths and no flags:
// rm is always rm -r, mkdir is mkdir -p, and the target of cp and mv is the new name itself.
var fileTools = map[string]func(paths []string) error{
	"rm":    each(removeTree),
	"mkdir": each(func(path string) error { return os.MkdirAll(path, 0o755) }),
	"mv":    func(paths []string) error { return os.Rename(paths[0], paths[1]) },
	"cp":    func(paths []string) error { return CopyProgram(paths[0], paths[1]) },
	"sleep": func(paths []string) error {
		pause, err := time.ParseDuration(filepath.Base(paths[0]) + "s")
		time.Sleep(pause)
		return err
	},
}

func withFileTools(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		tool, known := fileTools[args[0]]
		if !known {
			return next(ctx, args)
		}
		shell := interp.HandlerCtx(ctx)
		var paths []string
		for _, arg := range args[1:] {
			if filepath.IsAbs(arg) {
				paths = append(paths, arg)
			} else if !strings.HasPrefix(arg, "-") {
				paths = append(paths, filepath.Join(shell.Dir, arg))
			}
		}
		if err := tool(paths); err != nil {
			fmt.Fprintln(shell.Stderr, err)
			return interp.ExitStatus(1)
		}
		return nil
	}
}

func each(tool func(path string) error) func([]string) error {
	return func(paths []string) (err error) {
		for _, path := range paths {
			err = errors.Join(err, tool(path))
		}
		return err
	}
}

// removeTree does the work of os.RemoveAll, which fails under Wine.
func removeTree(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		entries, _ := os.ReadDir(path) // Removing the folder reports that.
		for _, entry := range entries {
			if err := removeTree(filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.Remove(path)
}

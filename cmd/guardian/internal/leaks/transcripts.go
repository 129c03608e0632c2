package leaks

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/config"
)

type transcript struct {
	agent, path string
	modified    time.Time
}

// placesOf returns where a folder is now, and where it was before a variable moved it.
func placesOf(folder agents.Path, home string) (places []string) {
	all := []agents.Path{folder}
	if folder == agents.EditorProfile {
		all = agents.EditorProfiles[:]
	}
	for _, each := range all {
		places = append(places, filepath.Clean(each.Usual(home)), each.Locate(home, os.Getenv))
	}
	return slices.Compact(places)
}

// eachTranscript calls visit once for each file, and fail for each folder that it cannot list.
func eachTranscript(ctx context.Context, visit func(transcript), fail func(error)) error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	w := walker{ctx: ctx, visit: visit, fail: fail, seen: map[string]bool{}}
	for _, agent := range agents.All {
		for _, folder := range agent.Folders {
			for pattern := range strings.FieldsSeq(folder.Transcripts) {
				for _, place := range placesOf(folder.Path, home) {
					w.walk(agent.Name, place, strings.Split(pattern, "/"))
				}
			}
		}
	}
	return nil
}

type walker struct {
	ctx   context.Context
	visit func(transcript)
	fail  func(error)
	seen  map[string]bool
}

// walk takes what matches the names of a pattern, then all below that. Unlike a glob, it reports a folder that is closed to it.
func (w *walker) walk(agent, path string, pattern []string) {
	info, err := os.Stat(path)
	switch {
	case err != nil || w.ctx.Err() != nil:
		w.check(path, err)
	case len(pattern) == 0 && !w.isNew(path):
	case info.IsDir():
		entries, err := os.ReadDir(path)
		w.check(path, err)
		for _, entry := range entries {
			if len(pattern) == 0 {
				if entry.Type()&fs.ModeSymlink == 0 {
					w.walk(agent, filepath.Join(path, entry.Name()), nil)
				} else {
					w.follow(agent, filepath.Join(path, entry.Name()))
				}
			} else if matches, _ := filepath.Match(pattern[0], entry.Name()); matches {
				w.walk(agent, filepath.Join(path, entry.Name()), pattern[1:])
			}
		}
	case len(pattern) == 0 && info.Mode().IsRegular():
		w.visit(transcript{agent, path, info.ModTime()})
	}
}

// follow takes only JSON Lines files from beyond a link, which may lead to the very file of secrets.
func (w *walker) follow(agent, link string) {
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		return
	}
	_ = filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error {
		w.check(path, err)
		if err == nil && entry.Type().IsRegular() && filepath.Ext(path) == ".jsonl" {
			w.walk(agent, path, nil)
		}
		return w.ctx.Err()
	})
}

func (w *walker) isNew(key string) bool {
	known := w.seen[key]
	w.seen[key] = true
	return !known
}

func (w *walker) check(path string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && w.isNew("failed: "+path) {
		w.fail(err)
	}
}

package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A checkpoint does not see who wrote a file. A dev server reacts while a call is still open, and if its
// log and output were charged to that call, its next rebuild would stand in the way of the call's undo.

// sparingServers is owners.of, but gives a running server the git-ignored files that are
// its log or a build's output, unless a call names them.
func (w *Workspace) sparingServers(owners *owners, classes *blast.Classifier) func(file string) trash.Info {
	servers, ignores := sync.OnceValue(w.servers), map[string]*repo.Ignores{}
	isCleaned := w.cleanedOutput(classes)
	return func(file string) trash.Info {
		info, isNamed := owners.of(file)
		if isNamed || info.Call == "" || subpath.InGit(file) {
			return info
		}
		folder, name := subpath.Split(file)
		if ignores[folder] == nil {
			ignores[folder] = classes.Repos().Ignores(folder)
		}
		absolute := filepath.Join(w.source, filepath.FromSlash(file))
		isOutput := classes.Classify(file, !trash.StatAt(absolute).IsRegular()).IsBuildOutput()
		if !isOutput && !ignores[folder].Match(name, false) {
			return info
		}
		for _, server := range servers() {
			if isOutput && !isCleaned(file) || slices.Contains(server.logs, absolute) {
				return server.info
			}
		}
		return info
	}
}

// cleanedOutput returns a test of whether the build's output that a path is in has gone or been emptied. No server does that to its own.
func (w *Workspace) cleanedOutput(classes *blast.Classifier) func(file string) bool {
	cleaned := map[string]bool{}
	return func(file string) bool {
		output := file
		for folder := range subpath.Ancestors(file) {
			if classes.Classify(folder, true).IsBuildOutput() {
				output = folder
				break
			}
		}
		if _, known := cleaned[output]; !known {
			entries, _ := os.ReadDir(filepath.Join(w.source, filepath.FromSlash(output)))
			cleaned[output] = len(entries) == 0
		}
		return cleaned[output]
	}
}

type server struct {
	info trash.Info
	logs []string // where its standard output and error go
}

// servers returns the programs that stay up in the workspace, as far as the system tells.
func (w *Workspace) servers() (servers []server) {
	all, _ := proc.All() // Without the list, the call is charged with everything.
	for _, p := range all {
		if !subpath.Within(p.Cwd(), w.source) || p.Program().Is(proc.Agent|proc.Editor) || p.Program().Name == "guardian" || !p.Serves() {
			continue
		}
		info := trash.Info{Command: caller.Shown(caller.LineOf(p)), Dir: p.Cwd(), PID: p.PID, SID: p.SID, Role: trash.RoleBackground}
		servers = append(servers, server{info, []string{p.Descriptor(1), p.Descriptor(2)}})
	}
	return servers
}

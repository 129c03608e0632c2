package guard

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/trash"
)

// deletion is one request to delete, with the facts by which [blast.Deletion.Counts] judges it.
// Once it is in a tally, it belongs to tally.mu.
type deletion struct {
	blast.Deletion
	op   *operation
	by   *Caller
	cut  int // the pid under whose command the journal has it
	when time.Time

	path       string
	formerPath string // its path when the operation began
	stat       trash.Stat
	// housekeeping marks a program's tidying of its own files. A denial neither stops nor takes back that.
	housekeeping bool
	// askedGit means that GitHolds is known, or cannot matter.
	askedGit bool
	tallied  bool
}

// describe gathers the facts that cost no I/O. The others wait until a delete might be held.
func (g *Gate) describe(op *operation, c *Caller, at trash.Place, place blast.Class) *deletion {
	d := &deletion{op: op, by: c, when: g.clock.Now(), path: at.Path, formerPath: op.renames.formerPath(at.Path), stat: at.Stat}
	d.Place, d.Explicit, d.Made = place, deletesExplicitly(c), op.Made(at.Stat)
	d.ByGit, d.InGit = c.Program().Is(proc.Git), insideGit(at.Path)
	d.GitHolds = d.ByGit && gitSavesFirst(c)
	if d.Made && d.Explicit {
		temporary := inScratchFolder(c, at.Path) || op.Temporary(attribute(c, trash.Precious), at.Stat)
		d.ByHand = !temporary && c.Origin().StartedByShells()
	}
	d.housekeeping = d.ByGit && d.InGit || d.GitHolds || d.Made && !d.ByHand
	d.askedGit = d.Explicit || d.GitHolds
	return d
}

func (d *deletion) counts() bool {
	counts, _ := d.Counts()
	return counts && !d.stat.IsDir()
}

// deletesExplicitly holds for the programs that delete only what they are told to.
// Any other may be a build tool or a generator, since those can have any name.
func deletesExplicitly(c *Caller) bool {
	const told = proc.Deleter | proc.Inline | proc.Agent | proc.Editor | proc.Copier | proc.Shell
	return c.PID == 0 || c.Program().Is(told) || c.Program().Name == "mv"
}

// insideGit also holds for a bare repository, by its usual name.
func insideGit(path string) bool { return strings.Contains(path, ".git/") }

// gitSavesFirst reports whether git has saved what it deletes, or would have refused
// to start. Content cannot show that where a filter, such as LFS, makes a file differ from its blob.
func gitSavesFirst(c *Caller) bool {
	switch c.Program().Subcommand {
	case "switch", "merge", "rebase", "cherry-pick", "revert", "am":
		return !slices.ContainsFunc(c.Args(), func(arg string) bool {
			return slices.Contains([]string{"-f", "--force", "--discard-changes", "--abort", "--skip"}, arg)
		})
	}
	return c.OutermostGit().Program().Subcommand == "stash" // It leaves the deletes to git reset and git clean.
}

// inScratchFolder reports whether a path is named for scratch work, and c is not where a person or an agent works.
func inScratchFolder(c *Caller, file string) bool {
	isScratch := func(name string) bool { return name == "tmp" || name == "temp" || name == ".tmp" }
	return !c.Program().Is(proc.Agent|proc.Editor) && slices.ContainsFunc(strings.Split(file, "/"), isScratch)
}

// examine adds the facts that take I/O. It may hash the file, so call it with no lock held.
func (g *Gate) examine(d *deletion) {
	now, _ := g.Lstat(d.formerPath)
	d.NameInUse = now.Exists() && now.Inode() != d.stat.Inode()
	if d.askedGit || !d.counts() {
		return
	}
	if !d.tallied {
		d.GitHolds, d.askedGit = g.committedNow(d.path), true
		return
	}
	file, err := d.op.OpenRemoved(d.stat)
	if err != nil { // A parallel delete may still be on its way to the store.
		d.GitHolds = g.committedNow(d.path)
		return
	}
	defer file.Close()
	d.GitHolds, d.askedGit = g.repo.Committed(d.path, repo.File{Content: file, Size: d.stat.Size, Modified: d.stat.Mtime}), true
}

// askIndex is the part of examine that reads no content. If the answer is no, examine can still find otherwise.
func (g *Gate) askIndex(d *deletion) {
	d.GitHolds = g.repo.IndexVouches(d.path, repo.File{Size: d.stat.Size, Modified: d.stat.Mtime})
	d.askedGit = d.GitHolds
}

// committedNow reports whether the file at path equals its committed version.
func (g *Gate) committedNow(path string) bool { return g.repo.CommittedNow(path) != "" }

// renames remembers where an operation found the files and folders that it has renamed.
type renames struct {
	mu     sync.Mutex
	former map[string]string // by present path
}

// note follows a rename. What the operation made itself has no former path.
func (r *renames) note(from, to string, made bool) {
	former := r.formerPath(from)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.former, from)
	delete(r.former, to)
	if made {
		return
	}
	if r.former == nil {
		r.former = map[string]string{}
	}
	r.former[to] = former
}

func (r *renames) formerPath(file string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for end := len(file); end > 0 && len(r.former) > 0; end = strings.LastIndexByte(file[:end], '/') {
		if former, renamed := r.former[file[:end]]; renamed {
			return former + file[end:]
		}
	}
	return file
}

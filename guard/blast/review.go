package blast

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/guardian-fs/guardian/guard/author"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// maxGitFile bounds what is read of one of git's own files.
const maxGitFile = 1 << 30

// Review finds what was kept as precious and is a build's output or safe in git. That takes to know who wrote
// and who replaced it, so it follows the change, from the store's records. It is for one round of upkeep.
type Review struct {
	classifier *Classifier
	store      *trash.Store
	holdings   *repo.Holdings
	memory     memory
	superseded []string
}

// Review must be closed.
func (c *Classifier) Review(store *trash.Store) *Review {
	return &Review{classifier: c, store: store, holdings: c.repos.Holdings()}
}

// WasBuilt reports whether a file of the source is as a build left it in its output folder.
func (c *Classifier) WasBuilt(ctx context.Context, store *trash.Store, at string) bool {
	if store == nil || c.outputOf(at).path == "" {
		return false
	}
	review := c.Review(store)
	defer review.Close()
	_ = store.Review(ctx, review) // The answer may then be out of date, and errs toward precious.
	known := readMemory(store.ReviewersMemory())
	builtAt, isBuilt := known.builtAt(store.StateOf(at))
	return isBuilt && builtAt == at
}

// Close releases the repositories.
func (r *Review) Close() { r.holdings.Close() }

// Recall implements [trash.Reviewer].
func (r *Review) Recall(saved []byte) { r.memory = readMemory(saved) }

// Memory implements [trash.Reviewer].
func (r *Review) Memory() []byte { return r.memory.save(r.classifier.fsys) }

// Superseded implements [trash.Reviewer].
func (r *Review) Superseded() []string { return r.superseded }

// Learn notes the files that builds wrote into their output folders.
func (r *Review) Learn(work trash.Work) {
	authors := r.authorsOf(work)
	for _, file := range work.Written {
		if !work.Observed && file.Author == string(author.Hand) {
			continue
		}
		if by, output := authors.ofOutput(file.Path, file.Author); output.path != "" {
			r.memory.noteBuilt(file, by, output.path)
		}
	}
}

// Judge implements [trash.Reviewer].
func (r *Review) Judge(work trash.Work) trash.Verdict {
	authors := r.authorsOf(work)
	reason := func(file trash.Replaced) string {
		builtAt := r.spentOutput(file, authors)
		if builtAt == file.Path {
			return trash.ReasonBuilt
		}
		if builtAt != "" { // The build has set its old output aside first.
			return trash.ReasonBuilt + " " + builtAt
		}
		if authors.isGit(file.Path, file.Author) && r.gitHolds(work.Op, file.Path, file.Open) {
			return trash.ReasonGitHolds
		}
		if work.Observed && !subpath.InGit(file.Path) {
			if id := r.memory.noteBusy(file, authors.line.WritesNothing()); id != "" {
				r.superseded = append(r.superseded, id)
			}
		}
		return ""
	}
	routine := func(change trash.Touched) bool {
		at := change.Path
		if change.IsDir {
			at = path.Join(at, anyName)
		}
		by, output := authors.ofOutput(at, change.Author)
		return output.path != "" && (change.Removed || by.Kind != author.Hand) || authors.isGit(at, change.Author)
	}
	return trash.Verdict{Reason: reason, Routine: routine}
}

// spentOutput returns where a build wrote a file. It returns "" if none did, or somebody has since edited the file or put it elsewhere.
func (r *Review) spentOutput(file trash.Replaced, authors *authors) string {
	written, _ := r.memory.builtAt(file.Stat)
	if written == "" {
		return ""
	}
	by, output := authors.ofOutput(written, file.Author)
	if file.Deleted && !authors.line.Removes() {
		r.memory.noteRemoved(written, by, output.path)
	}
	if _, isBuilt := r.memory.builtAt(file.Stat); isBuilt && (by.Kind != author.Hand || file.Deleted && file.Path == written) {
		return written
	}
	return ""
}

// StillHolds reports whether the reason that Judge gave still holds.
func (r *Review) StillHolds(item trash.Expiring) bool {
	if item.Reason == trash.ReasonGitHolds {
		return r.gitHolds(item.Op, item.Path, item.Open)
	}
	reason, builtAt, _ := strings.Cut(item.Reason, " ")
	return reason == trash.ReasonBuilt && r.classifier.canBuildAgain(cmp.Or(builtAt, item.Path))
}

func (r *Review) gitHolds(op, at string, open func() (*trash.Content, error)) bool {
	content, err := open()
	if err != nil {
		return false
	}
	defer content.Close()
	if !subpath.InGit(at) {
		return r.holdings.HasTreeFile(at, content.SectionReader)
	}
	return r.holdings.HasGitFile(at, content.SectionReader, func(wanted string) []byte {
		if wanted == at {
			return readAll(open())
		}
		if kept := r.keptBy(op, wanted); kept != nil {
			return kept
		}
		remaining, _ := fs.ReadFile(r.classifier.fsys, wanted) // git removes a pack before its index.
		return remaining
	})
}

// keptBy returns what an operation kept of a path, or nil.
func (r *Review) keptBy(op, at string) []byte {
	items, err := r.store.Items(trash.ItemQuery{Op: op, Path: at, All: true, Limit: 1})
	if err != nil || len(items) == 0 {
		return nil
	}
	return readAll(r.store.Reader().Content(items[0].ID))
}

func readAll(content *trash.Content, err error) []byte {
	if err != nil {
		return nil
	}
	defer content.Close()
	all, err := io.ReadAll(io.LimitReader(content, maxGitFile))
	if err != nil || len(all) == maxGitFile {
		return nil
	}
	return all
}

package blast

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/author"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// authors says who made each change of one operation.
type authors struct {
	classifier *Classifier
	work       trash.Work
	// The rest is for a checkpoint, whose records name no author.
	line     author.Line
	byFolder map[string]author.Author
	inTree   author.Author
}

func (r *Review) authorsOf(work trash.Work) *authors {
	a := &authors{classifier: r.classifier, work: work, byFolder: map[string]author.Author{}}
	if !work.Observed {
		return a
	}
	if work.Role != trash.RoleUnseen {
		a.line = author.ParseLine(work.Command, work.Op)
	}
	a.inTree = a.line.InTree()
	if a.inTree.Kind == author.Unseen && a.movesHead() {
		a.inTree.Kind = author.Git
	}
	return a
}

// movesHead reports whether git has checked out another commit, as it has if it rewrote one of these files.
func (a *authors) movesHead() bool {
	return slices.ContainsFunc(a.work.Written, func(file trash.Written) bool {
		name := path.Base(file.Path)
		return (name == "HEAD" || name == "ORIG_HEAD") && path.Base(path.Dir(file.Path)) == ".git"
	})
}

func (a *authors) isGit(at, recorded string) bool {
	switch {
	case !a.work.Observed:
		return author.Parse(recorded).Kind == author.Git
	case subpath.InGit(at):
		return a.line.InGitFolder().Kind == author.Git
	}
	return a.inTree.Kind == author.Git
}

// ofOutput returns the output folder that a path lies in, and then its author: a build, a script or a hand.
func (a *authors) ofOutput(at, recorded string) (author.Author, outputFolder) {
	output := a.classifier.outputOf(at)
	if output.path == "" {
		return author.Author{}, output
	}
	if !a.work.Observed {
		if by := author.Parse(recorded); by.Kind != author.Git {
			return by, output
		}
		return author.Author{}, output
	}
	by, known := a.byFolder[output.path]
	if !known {
		by = a.observedIn(output)
		a.byFolder[output.path] = by
	}
	return by, output
}

// serverFiles is how many files a development server writes at least. A person edits one at a time.
const serverFiles = 3

func (a *authors) observedIn(output outputFolder) author.Author {
	name := path.Base(output.path)
	by := a.line.In(name)
	ranInside := strings.Contains(a.work.Dir+"/", "/"+output.path+"/") && !strings.Contains(a.classifier.source+"/", "/"+output.path+"/")
	switch {
	case ranInside && !a.line.OnlyBuilds():
		return author.Author{}
	case by.Kind != author.Unseen:
		return by
	}
	written := 0
	for _, file := range a.work.Written {
		if strings.HasPrefix(file.Path, output.path+"/") {
			written++
		}
	}
	if output.private && written >= serverFiles {
		return author.Author{Kind: author.Build}
	}
	return author.Author{}
}

package repo

import (
	"maps"
	"slices"
	"strings"
)

// maxCommits bounds the search of a history. What lies further back is taken not to be there.
const maxCommits = 20_000

// reachable is what a repository's branches, tags and stash lead to. It reads only as far back as it is asked,
// and each tree once. A commit that only a reflog names is no part of it, since git will prune that.
type reachable struct {
	*objects
	references map[string]string
	commits    []string // in the order in which they are read: the tips, then their parents
	read       int
	known      map[string]bool // the commits and tags
	root       pathHistory
}

// pathHistory holds the objects that have been at one path.
type pathHistory struct {
	parent   *pathHistory
	children map[string]*pathHistory
	versions []string
	has      map[string]bool
	read     int // how many versions have been handed down to the children
}

func (repo *repository) openReachable() *reachable {
	shared := repo.openAt(repo.top, repo.commonDir)
	h := &reachable{objects: repo.openObjects(nil), references: newAnchors().readReferences(shared), known: map[string]bool{}}
	h.addCommit(repo.reference("HEAD"))
	for _, name := range slices.Sorted(maps.Keys(h.references)) { // Branches sort before tags.
		h.addCommit(repo.parseHash(h.references[name]))
	}
	return h
}

func (h *reachable) addCommit(hash string) {
	if hash != "" && !h.known[hash] {
		h.known[hash], h.commits = true, append(h.commits, hash)
	}
}

// readCommit reads one more commit or tag, and reports whether there was one.
func (h *reachable) readCommit() bool {
	if h.read == len(h.commits) || h.read == maxCommits {
		return false
	}
	content := h.objects.read(h.commits[h.read])
	h.read++
	h.addCommit(h.header(content, "object "))
	if commit := h.parseCommit(content); commit != nil {
		h.root.add(commit.tree)
		for _, parent := range commit.parents {
			h.addCommit(parent)
		}
	}
	return true
}

func (h *reachable) hasCommit(hash string) bool {
	if !h.has(hash) {
		return false
	}
	for !h.known[hash] && h.readCommit() {
	}
	return h.known[hash]
}

// hasFile reports whether some commit has this blob under this name.
func (h *reachable) hasFile(name, blob string) bool {
	if !h.has(blob) {
		return false
	}
	file := &h.root
	for part := range strings.SplitSeq(name, "/") {
		file = file.child(part)
	}
	for !file.has[blob] && h.readTree(file.parent) {
	}
	return file.has[blob]
}

// readTree reads one more version of a folder, and reports whether there was one.
func (h *reachable) readTree(folder *pathHistory) bool {
	if folder == nil {
		return h.readCommit()
	}
	for folder.read == len(folder.versions) {
		if !h.readTree(folder.parent) {
			return false
		}
	}
	tree := cursor{data: h.objects.read(folder.versions[folder.read])}
	folder.read++
	for len(tree.data) > 0 {
		tree.until(' ') // the mode
		name := string(tree.until(0))
		folder.child(name).add(string(tree.take(h.hashSize)))
	}
	return true
}

func (p *pathHistory) child(name string) *pathHistory {
	if p.children == nil {
		p.children = map[string]*pathHistory{}
	}
	if p.children[name] == nil {
		p.children[name] = &pathHistory{parent: p}
	}
	return p.children[name]
}

func (p *pathHistory) add(hash string) {
	if p.has == nil {
		p.has = map[string]bool{}
	}
	if !p.has[hash] {
		p.has[hash], p.versions = true, append(p.versions, hash)
	}
}

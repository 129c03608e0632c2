package repo

import (
	"bytes"
	"container/heap"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The modes of a tree's entries that are not blobs.
const (
	treeMode      = "40000"
	submoduleMode = "160000"
)

// need is an object, and the file outside the object store that leads to it.
type need struct{ hash, neededBy string }

// walk follows history as `git rev-list --objects NEW --not OLD` does, so that its time grows only with what is new.
type walk struct {
	objects *objects
	// complete holds the trees and blobs that have been followed, or that the repository needed before.
	complete map[string]bool
	commits  map[string]*commit
	queue    commitQueue
	pending  int // new commits in the queue
	lost     need
}

type commit struct {
	need
	tree      string
	parents   []string
	date      int64
	old, done bool
}

// firstLost returns an object that the new anchors lead to and that cannot be had, or a zero need.
// What the old anchors lead to is taken to be there.
func firstLost(objects *objects, next, old *anchors) need {
	w := &walk{objects: objects, complete: map[string]bool{}, commits: map[string]*commit{}}
	for _, known := range []map[string]string{old.trees, old.blobs} {
		for hash := range known {
			w.complete[hash] = true
		}
	}
	for _, hash := range slices.Sorted(maps.Keys(next.tips)) {
		if old.tips[hash] == "" {
			w.addTip(need{hash, next.tips[hash]})
		}
	}
	if w.pending > 0 {
		for hash := range old.tips {
			w.addOld(hash)
		}
	}
	w.followCommits()
	for hash, file := range next.trees {
		w.addTree(need{hash, file})
	}
	for hash, file := range next.blobs {
		w.addBlob(need{hash, file})
	}
	return w.lost
}

// addTip takes an object of any kind.
func (w *walk) addTip(tip need) {
	if w.commits[tip.hash] != nil || w.lost.hash != "" {
		return
	}
	if !w.objects.obtain(tip.hash) {
		w.lost = tip
		return
	}
	content := w.objects.read(tip.hash)
	if c := w.objects.parseCommit(content); c != nil {
		c.need = tip
		w.pending++
		w.enqueue(c)
	} else if target := w.objects.header(content, "object "); target != "" {
		w.addTip(need{target, tip.neededBy})
	} else if isTree().Match(content[:min(len(content), len(submoduleMode)+1)]) {
		w.addTree(tip)
	}
}

var isTree = pattern(`(40000|100644|100755|120000|160000) .?`)

func (w *walk) addOld(hash string) {
	if c := w.commits[hash]; c != nil {
		if !c.old && !c.done {
			w.pending--
		}
		c.old = true
	} else if c := w.objects.parseCommit(w.objects.read(hash)); c != nil {
		c.hash, c.old = hash, true
		w.enqueue(c)
	}
}

func (w *walk) enqueue(c *commit) {
	if w.objects.shallow[c.hash] {
		c.parents = nil
	}
	w.commits[c.hash] = c
	heap.Push(&w.queue, c)
}

// followCommits goes newest first, so that the old anchors usually reach a commit before the new ones do.
func (w *walk) followCommits() {
	for w.pending > 0 && w.lost.hash == "" {
		c := heap.Pop(&w.queue).(*commit)
		c.done = true
		if c.old {
			for _, parent := range c.parents {
				w.addOld(parent)
			}
			continue
		}
		w.pending--
		w.addTree(need{c.tree, c.neededBy})
		for _, parent := range c.parents {
			w.addTip(need{parent, c.neededBy})
		}
	}
}

// addBlob reports whether an object is there and has not been met before.
func (w *walk) addBlob(blob need) (isNew bool) {
	if w.complete[blob.hash] || w.lost.hash != "" {
		return false
	}
	w.complete[blob.hash] = true
	found := w.objects.obtain(blob.hash)
	if !found && !w.objects.partial {
		w.lost = blob
	}
	return found
}

func (w *walk) addTree(tree need) {
	if !w.addBlob(tree) {
		return
	}
	for c := (cursor{data: w.objects.read(tree.hash)}); len(c.data) > 0; {
		mode := string(c.until(' '))
		c.until(0) // the name
		entry := need{string(c.take(w.objects.hashSize)), tree.neededBy}
		switch {
		case c.failed, mode == submoduleMode:
		case strings.TrimLeft(mode, "0") == treeMode:
			w.addTree(entry)
		default:
			w.addBlob(entry)
		}
	}
}

// header returns the hash on an object's first line, if that starts with key.
func (repo *repository) header(content []byte, key string) string {
	line, _, _ := bytes.Cut(content, []byte{'\n'})
	if hash, ok := bytes.CutPrefix(line, []byte(key)); ok {
		return repo.parseHash(string(hash))
	}
	return ""
}

// parseCommit returns nil for any other kind of object.
func (repo *repository) parseCommit(content []byte) *commit {
	c := &commit{tree: repo.header(content, "tree ")}
	if c.tree == "" {
		return nil
	}
	for line := range bytes.Lines(content) {
		if parent := repo.header(line, "parent "); parent != "" {
			c.parents = append(c.parents, parent)
		} else if words := bytes.Fields(line); len(words) > 2 && string(words[0]) == "committer" {
			c.date, _ = strconv.ParseInt(string(words[len(words)-2]), 10, 64)
			break
		}
	}
	return c
}

// commitQueue is a heap with the newest commit on top.
type commitQueue []*commit

func (q commitQueue) Len() int           { return len(q) }
func (q commitQueue) Less(i, j int) bool { return q[i].date > q[j].date }
func (q commitQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *commitQueue) Push(c any)        { *q = append(*q, c.(*commit)) }

func (q *commitQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

package repo

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// Holdings tells whether a repository still holds what a file once did. It reads each repository
// as it is when first asked, and shares no lock with the Repos that it came from. It is for one goroutine.
type Holdings struct {
	repos     *Repos
	byFolder  map[string]*repository // of a work tree; nil outside any
	byGitDir  map[string]*repository // nil for any other folder
	histories map[string]*reachable  // by git directory
}

// Holdings must be closed.
func (r *Repos) Holdings() *Holdings {
	return &Holdings{r.over(r.fsys), map[string]*repository{}, map[string]*repository{}, map[string]*reachable{}}
}

// Close releases the repositories' files.
func (h *Holdings) Close() {
	for _, each := range h.histories {
		each.close()
	}
}

func (h *Holdings) historyOf(repo *repository) *reachable {
	if h.histories[repo.gitDir] == nil {
		h.histories[repo.gitDir] = repo.openReachable()
	}
	return h.histories[repo.gitDir]
}

// HasTreeFile reports whether a commit that git will not prune has exactly this content at this path of a work tree.
func (h *Holdings) HasTreeFile(at string, content *io.SectionReader) bool {
	folder := path.Dir(at)
	repo, located := h.byFolder[folder]
	if !located {
		repo = h.repos.locate(folder)
		h.byFolder[folder] = repo
	}
	if repo == nil || !(File{Content: content, Size: content.Size()}).canBeHashed() {
		return false
	}
	blob := blobHash(content, content.Size(), repo.hashSize)
	// The path may have led into a linked work tree, of which no sign is left once git has removed it.
	for name, more := repo.inside(at), blob != ""; more; _, name, more = strings.Cut(name, "/") {
		if h.historyOf(repo).hasFile(name, blob) {
			return true
		}
	}
	return false
}

// HasGitFile reports whether the repository still has all that one of its own files held, which was content.
// former reads all of that file, or of another that went with it; or returns nil.
func (h *Holdings) HasGitFile(at string, content *io.SectionReader, former func(at string) []byte) bool {
	repo, name := h.ownerOf(at)
	if repo == nil {
		return false
	}
	history := h.historyOf(repo)
	object, inObjects := strings.CutPrefix(name, "objects/")
	switch {
	case inObjects && derivedName().MatchString(object), inObjects && path.Ext(object) == ".rev", name == "info/refs":
		return true
	case inObjects && repo.hasOtherContent(h.repos.absolute(at), content):
		return false // Its name stands for its content, so something has spoilt it.
	case inObjects && looseName().MatchString(object):
		hash := repo.parseHash(strings.Replace(object, "/", "", 1))
		return hash != "" && history.has(hash)
	case inObjects && strings.HasPrefix(object, "pack/pack-"):
		index := strings.TrimSuffix(at, path.Ext(at)) + ".idx"
		return history.hasPack(h.repos.absolute(index)) || history.hasAllOf(former(index))
	case inObjects:
		return hashedName().MatchString(object) && !strings.HasSuffix(object, ".pack")
	}
	return history.hasRecord(name, former(at))
}

// hasOtherContent reports whether a file exists, and cannot be seen to hold content.
func (repo *repository) hasOtherContent(absolute string, content *io.SectionReader) bool {
	info := repo.stat(absolute)
	if info == nil {
		return false
	}
	present := ""
	if info.Size() == content.Size() {
		repo.withFile(absolute, func(file io.ReaderAt) { present = blobHash(file, info.Size(), repo.hashSize) })
	}
	return present == "" || present != blobHash(content, content.Size(), repo.hashSize)
}

// ownerOf returns the repository whose git directory a file lies in, and its name there. A submodule's lies within another.
func (h *Holdings) ownerOf(at string) (owner *repository, name string) {
	for folder := range subpath.Ancestors(at) {
		repo, looked := h.byGitDir[folder]
		if absolute := h.repos.absolute(folder); !looked && h.repos.isGitDir(absolute) {
			repo = h.repos.openAt(parentDir(absolute), absolute)
		}
		h.byGitDir[folder] = repo
		if repo != nil {
			owner, name = repo, at[len(folder)+1:]
		}
	}
	return owner, name
}

// hasPack reports whether the pack with this index is there. A pack's name is the hash of its content.
func (h *reachable) hasPack(index string) bool {
	return h.stat(index) != nil && h.stat(strings.TrimSuffix(index, ".idx")+".pack") != nil
}

// hasAllOf reports whether every object that a pack's index lists is still there.
func (h *reachable) hasAllOf(index []byte) bool {
	const hashes = 8 + 256*4
	if len(index) < hashes || !bytes.HasPrefix(index, []byte(packIndexHeader)) {
		return false
	}
	h.loadPackIndexes()
	list := cursor{data: index[hashes:]}
	for range binary.BigEndian.Uint32(index[hashes-4:]) {
		if hash := list.take(h.hashSize); list.failed || !h.has(string(hash)) {
			return false
		}
	}
	return true
}

// loadPackIndexes makes many searches cheap.
func (o *objects) loadPackIndexes() {
	for i, p := range o.packs {
		if _, loaded := p.index.(*bytes.Reader); loaded {
			continue
		}
		if content, err := io.ReadAll(io.NewSectionReader(p.index, 0, math.MaxInt64)); err == nil {
			o.packs[i].index = bytes.NewReader(content)
		}
	}
}

// hasRecord judges the files beside the object store: indexes, references and their logs.
func (h *reachable) hasRecord(name string, content []byte) bool {
	base := path.Base(name)
	switch {
	case content == nil:
		return false
	case strings.HasPrefix(name, "refs/"), base == "HEAD" && !strings.Contains(name, "logs/"), base == "ORIG_HEAD", name == "packed-refs":
		return h.hasReferences(string(content))
	case base == "FETCH_HEAD", base == "AUTO_MERGE":
		return true // Git's notes of its latest fetch and merge.
	case base == "index" && bytes.HasPrefix(content, []byte("DIRC")):
		return h.hasStaged(parseIndex(content, h.hashSize))
	}
	now, err := h.repository.read(h.gitDir+"/"+name, maxTableSize)
	return err == nil && bytes.HasPrefix(now, content) // as with a log that has grown
}

func (h *reachable) hasReferences(text string) bool {
	for line := range strings.Lines(text) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch hash := h.parseHash(strings.TrimPrefix(first, "^")); {
		case first == "#", first == "ref:" && h.references[rest] != "":
		case hash == "" || !h.hasCommit(hash):
			return false
		}
	}
	return true
}

func (h *reachable) hasStaged(index *index) bool {
	h.loadPackIndexes()
	isMissing := func(e entry) bool { return !e.submodule && !h.has(e.hash) }
	return !index.damaged && index.shared == "" && !slices.ContainsFunc(index.entries, isMissing)
}

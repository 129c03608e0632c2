package repo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// File is a version of a file, which need not be at its path any more.
type File struct {
	Content  io.ReaderAt // of a link, its target
	Size     int64
	Modified int64 // ns, or 0; it can save reading the content
}

// Committed reports whether file is what a commit that is, or lately was,
// checked out has at that path. Content that is only staged is not committed.
func (r *Repos) Committed(at string, file File) bool { return r.committedIn(at, file) != "" }

// IndexVouches is Committed by the file's size and time alone.
func (r *Repos) IndexVouches(at string, file File) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	repo := r.locate(path.Dir(at))
	if repo == nil {
		return false
	}
	name := repo.inside(at)
	blob := repo.unchangedBlob(name, file)
	return blob != "" && slices.Contains(repo.versions(name, repo.head()), blob)
}

// HasBlob reports whether the repository around a path has a file's content among its objects, as after a commit or a stash.
func (r *Repos) HasBlob(at string, file File) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	repo := r.locate(path.Dir(at))
	if repo == nil || !file.canBeHashed() {
		return false
	}
	blob := blobHash(file.Content, file.Size, repo.hashSize)
	return blob != "" && repo.object(blob) != nil
}

// CommittedNow is Committed for what is at the path now. It returns the absolute path of that repository's work tree, or "".
func (r *Repos) CommittedNow(at string) (top string) {
	switch info, err := fs.Lstat(r.fsys, at); {
	case err != nil:
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := fs.ReadLink(r.fsys, at)
		top = r.committedIn(at, File{Content: strings.NewReader(target), Size: int64(len(target))})
	case info.Mode().IsRegular():
		withFile(r.fsys, at, func(content io.ReaderAt) {
			top = r.committedIn(at, File{content, info.Size(), info.ModTime().UnixNano()})
		})
	}
	return top
}

func (r *Repos) committedIn(at string, file File) (top string) {
	top, blobs, unchanged := r.committedBlobs(at, file)
	if unchanged || len(blobs) > 0 && file.canBeHashed() && file.isAmong(blobs) {
		return top
	}
	return ""
}

// canBeHashed passes over a huge file, which then counts as not committed: git's hash covers even its holes.
func (file File) canBeHashed() bool {
	const largest = 1 << 30
	return file.Content != nil && file.Size <= largest
}

func (file File) isAmong(blobs []string) bool {
	if slices.Contains(blobs, blobHash(file.Content, file.Size, len(blobs[0]))) {
		return true
	}
	// Git may have checked it out with other line ends than it stores.
	text := readAt(file.Content, 0, int(min(file.Size, maxTextSize)))
	stored := bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if file.Size > maxTextSize || len(stored) == len(text) || bytes.IndexByte(text, 0) >= 0 {
		return false
	}
	return slices.Contains(blobs, blobHash(bytes.NewReader(stored), int64(len(stored)), len(blobs[0])))
}

// committedBlobs returns the committed versions of a path, and whether the index vouches that file is one of them.
func (r *Repos) committedBlobs(at string, file File) (top string, blobs []string, unchanged bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	live := r.locate(path.Dir(at))
	for top = r.absolute(path.Dir(at)); ; top = parentDir(top) {
		if repo := r.known[top]; repo != nil {
			name := repo.inside(at)
			blobs = repo.versions(name, repo.head())
			if slices.Contains(blobs, repo.unchangedBlob(name, file)) {
				return top, blobs, true
			}
			blobs = append(blobs, repo.versions(name, repo.formerHeads())...)
			if len(blobs) > 0 || repo == live {
				return top, blobs, false
			}
		}
		if parentDir(top) == top {
			return "", nil, false
		}
	}
}

func (repo *repository) versions(name string, commits []string) (blobs []string) {
	if blob := repo.fixtures[name]; blob != "" {
		blobs = append(blobs, blob)
	}
	for _, commit := range commits {
		if blob := repo.lookUp(commit, name); blob != "" {
			blobs = append(blobs, blob)
		}
	}
	return blobs
}

// unchangedBlob returns the index's blob for a file that passes git's own test for an unchanged one, or "".
// That also holds where a filter such as LFS makes it differ from its blob. A file as young as the index
// may have changed within one tick of the clock.
func (repo *repository) unchangedBlob(name string, file File) string {
	e := repo.loadIndex().find(name)
	if e == nil || repo.index.info == nil || file.Modified == 0 {
		return ""
	}
	if e.size != uint32(file.Size) || e.modified != file.Modified || e.modified >= repo.index.info.ModTime().UnixNano() {
		return ""
	}
	return e.hash
}

func blobHash(content io.ReaderAt, size int64, hashSize int) string {
	hash := sha1.New()
	if hashSize == sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", size)
	if _, err := io.CopyN(hash, io.NewSectionReader(content, 0, size), size); err != nil {
		return ""
	}
	return string(hash.Sum(nil))
}

package repo

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"io"
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(" + expression + ")$") })
}

// The names within an object store; see gitrepository-layout(5). Anything else there is an ordinary file.
var (
	looseName  = pattern(`[0-9a-f]{2}/([0-9a-f]{38}|[0-9a-f]{62})`)
	hashedName = pattern(`(pack|pack/multi-pack-index\.d|info/commit-graphs)/[a-z-]+-[0-9a-f]{40,64}\.[a-z]+`)
	folderName = pattern(`[0-9a-f]{2}|pack|pack/multi-pack-index\.d|info|info/commit-graphs`)
	// Git rewrites these under the same name, or expects only one of them.
	derivedName = pattern(`info/packs|info/commit-graph|info/commit-graphs/commit-graph-chain|` +
		`pack/multi-pack-index|pack/multi-pack-index\.d/multi-pack-index-chain|pack/[a-z-]+-[0-9a-f]+\.bitmap`)
	lfsName = pattern(`objects(/[0-9a-f]{2}(/[0-9a-f]{2}(/[0-9a-f]{64})?)?)?`)

	looseHeader = pattern(`(?s)(blob|tree|commit|tag) [0-9]+\x00.*`)
	hashList    = pattern(`([0-9a-f]{40,64}\n)+`)
)

// maxNameDepth is how many elements the longest of those names has.
const maxNameDepth = 4

// UndoCheck keeps one undo or restore from breaking a repository. It is for one goroutine.
type UndoCheck struct {
	repos  *Repos
	stores map[string]bool // by folder, whether it is git's object store
}

// UndoCheck returns a check that sees the workspace as it is now.
func (r *Repos) UndoCheck() *UndoCheck {
	return &UndoCheck{repos: r.over(r.fsys), stores: map[string]bool{}}
}

// over returns a reader of the same workspace through another view of it.
func (r *Repos) over(fsys fs.FS) *Repos {
	r.mu.Lock()
	defer r.mu.Unlock()
	other := New(fsys, r.source)
	other.files.Roots = slices.Clone(r.files.Roots)
	return other
}

// Object tells the parts of git's and git-lfs's object stores by what the folders hold, whatever they are called.
func (c *UndoCheck) Object(at string) trash.Object {
	folder := at
	for range maxNameDepth + 1 {
		name, _ := subpath.Below(at, folder)
		if object := c.objectIn(folder, name); object.Store != "" || folder == "." {
			return object
		}
		folder = path.Dir(folder)
	}
	return trash.Object{}
}

// objectIn judges a name as part of folder, or with "" the folder itself.
func (c *UndoCheck) objectIn(folder, name string) trash.Object {
	base := path.Base(folder)
	switch {
	case base == "lfs" && (name == "" || lfsName().MatchString(name)):
		if c.isGitDir(path.Dir(folder)) {
			return trash.Object{Store: folder, Founder: "objects"}
		}
	case base == "objects" && (name == "" || isStoreName(name)) && c.isGitDir(path.Dir(folder)):
		derived := derivedName().MatchString(name) && !c.isDamaged(path.Join(folder, name))
		return trash.Object{Store: folder, Founder: "HEAD", Derived: derived}
	case isStoreName(name) && c.holdsObjects(folder): // An alternate, or a repository that has lost its HEAD.
		return trash.Object{Store: folder}
	}
	return trash.Object{}
}

func isStoreName(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	if len(first) != 2 && first != "pack" && first != "info" {
		return false
	}
	return folderName().MatchString(name) || looseName().MatchString(name) || hashedName().MatchString(name) || derivedName().MatchString(name)
}

func (c *UndoCheck) isGitDir(folder string) bool { return c.repos.isGitDir(c.repos.absolute(folder)) }

func (r *Repos) absolute(name string) string { return path.Join(r.source, name) }

func (r *Repos) isGitDir(absolute string) bool {
	head, objects := r.stat(absolute+"/HEAD"), r.stat(absolute+"/objects")
	return head != nil && !head.IsDir() && objects != nil && objects.IsDir()
}

// holdsObjects reports whether a folder has a pack or a loose object of git's.
func (c *UndoCheck) holdsObjects(folder string) bool {
	found, known := c.stores[folder]
	if known {
		return found
	}
	for _, subfolder := range c.repos.list(c.repos.absolute(folder)) {
		if !found && subfolder.IsDir() && folderName().MatchString(subfolder.Name()) {
			found = c.hasObject(folder, subfolder.Name())
		}
	}
	c.stores[folder] = found
	return found
}

func (c *UndoCheck) hasObject(folder, subfolder string) (found bool) {
	for _, file := range c.repos.list(c.repos.absolute(path.Join(folder, subfolder))) {
		name := subfolder + "/" + file.Name()
		if hashedName().MatchString(name) && strings.HasSuffix(name, ".pack") {
			return true
		}
		if looseName().MatchString(name) {
			withFile(c.repos.fsys, path.Join(folder, name), func(file io.ReaderAt) { found = isLooseObject(file) })
			return found
		}
	}
	return false
}

func isLooseObject(file io.ReaderAt) bool {
	const longestHeader = 32
	inflater, err := zlib.NewReader(io.NewSectionReader(file, 0, math.MaxInt64))
	if err != nil {
		return false
	}
	header, _ := io.ReadAll(io.LimitReader(inflater, longestHeader))
	return looseHeader().Match(header)
}

func (r *Repos) list(absolute string) []fs.DirEntry {
	entries, _ := fs.ReadDir(r.files.At(absolute))
	return entries
}

// isDamaged reports whether a derived file is there and is not as git wrote it, as after a careless sed -i.
func (c *UndoCheck) isDamaged(file string) bool {
	content, err := c.repos.read(c.repos.absolute(file), maxTableSize)
	switch {
	case err != nil:
		return false
	case strings.HasSuffix(file, "/packs"): // Only a hint, which git never trusts.
		return true
	case strings.HasSuffix(file, "-chain"):
		return !hashList().Match(content)
	}
	body := func(sumSize int) []byte { return content[:max(len(content)-sumSize, 0)] }
	short, long := sha1.Sum(body(sha1.Size)), sha256.Sum256(body(sha256.Size))
	return !bytes.HasSuffix(content, short[:]) && !bytes.HasSuffix(content, long[:])
}

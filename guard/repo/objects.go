package repo

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"io"
	"io/fs"
	"math"
	"slices"
	"sort"
	"strings"
)

// object returns the content of a commit or tree, or nil; see gitformat-pack(5).
// Unlike [objects.read], it has one pack open at a time, and none afterwards.
func (repo *repository) object(hash string) []byte {
	for _, folder := range repo.objectFolders() {
		if loose, err := repo.read(loosePath(folder, hash), maxObjectSize); err == nil {
			_, content, _ := bytes.Cut(inflate(bytes.NewReader(loose)), []byte{0})
			return content
		}
		for _, each := range repo.list(folder + "/pack") {
			if stem, ok := strings.CutSuffix(each.Name(), ".idx"); ok {
				if content := repo.packed(folder+"/pack/"+stem, hash); content != nil {
					return content
				}
			}
		}
	}
	return nil
}

// objectFolders returns the repository's own object store, then its alternates and theirs.
func (repo *repository) objectFolders() []string {
	const maxFolders = 64
	folders := []string{repo.commonDir + "/objects"}
	for i := 0; i < len(folders) && i < maxFolders; i++ {
		for line := range strings.Lines(repo.text(folders[i] + "/info/alternates")) {
			if alternate := resolve(folders[i], strings.TrimSpace(line)); !slices.Contains(folders, alternate) {
				folders = append(folders, alternate)
			}
		}
	}
	return folders
}

func inflate(compressed io.Reader) []byte {
	reader, err := zlib.NewReader(compressed)
	if err != nil {
		return nil
	}
	content, err := io.ReadAll(io.LimitReader(reader, maxObjectSize))
	if err != nil {
		return nil
	}
	return content
}

func (repo *repository) withFile(absolute string, use func(io.ReaderAt)) {
	fsys, name := repo.files.At(absolute)
	withFile(fsys, name, use)
}

func withFile(fsys fs.FS, name string, use func(io.ReaderAt)) {
	if file, err := fsys.Open(name); err == nil {
		defer file.Close() //nolint:errcheck // only read
		if reader, ok := file.(io.ReaderAt); ok {
			use(reader)
		}
	}
}

func (repo *repository) packed(stem, hash string) (content []byte) {
	repo.withFile(stem+".idx", func(index io.ReaderAt) {
		p := pack{index: index, hashSize: repo.hashSize}
		if offset := p.find(hash); offset > 0 {
			repo.withFile(stem+".pack", func(data io.ReaderAt) {
				p.data = data
				content = p.read(offset)
			})
		}
	})
	return content
}

type pack struct {
	index, data io.ReaderAt
	hashSize    int
}

// readAt returns zeros for what cannot be read.
func readAt(file io.ReaderAt, offset int64, size int) []byte {
	data := make([]byte, size)
	_, _ = file.ReadAt(data, offset)
	return data
}

const packIndexHeader = "\xfftOc\x00\x00\x00\x02"

// find returns an object's offset by a version 2 index, or 0.
func (p *pack) find(hash string) int64 {
	const fanout, hashes = 8, 8 + 256*4
	word := func(at int64) int64 { return int64(binary.BigEndian.Uint32(readAt(p.index, at, 4))) }
	if string(readAt(p.index, 0, fanout)) != packIndexHeader {
		return 0
	}
	first, end, count := int64(0), word(fanout+4*int64(hash[0])), word(hashes-4)
	if hash[0] > 0 {
		first = word(fanout + 4*int64(hash[0]-1))
	}
	i, found := sort.Find(int(end-first), func(i int) int {
		return strings.Compare(hash, string(readAt(p.index, hashes+(first+int64(i))*int64(p.hashSize), p.hashSize)))
	})
	if !found {
		return 0
	}
	offsets := hashes + count*int64(p.hashSize+4)
	offset := word(offsets + 4*(first+int64(i)))
	if offset >= 1<<31 {
		return int64(binary.BigEndian.Uint64(readAt(p.index, offsets+4*count+8*(offset-1<<31), 8)))
	}
	return offset
}

// read follows a chain of deltas down to a whole object, then applies them.
func (p *pack) read(offset int64) []byte {
	const offsetDelta, hashDelta, maxChain, maxHeader = 6, 7, 4096, 64
	var deltas [][]byte
	for total := 0; offset > 0 && len(deltas) < maxChain && total < maxObjectSize; {
		c := cursor{data: readAt(p.data, offset, maxHeader)}
		b := c.byte()
		kind, base := b>>4&7, int64(0)
		for b&0x80 != 0 {
			b = c.byte()
		}
		switch kind {
		case offsetDelta:
			base = offset - int64(c.offset())
		case hashDelta:
			base = p.find(string(c.take(p.hashSize)))
		}
		content := inflate(bufio.NewReader(io.NewSectionReader(p.data, offset+int64(maxHeader-len(c.data)), math.MaxInt32)))
		if kind < offsetDelta {
			for i := len(deltas) - 1; i >= 0 && content != nil; i-- {
				content = applyDelta(content, deltas[i])
			}
			return content
		}
		deltas, offset, total = append(deltas, content), base, total+len(content)
	}
	return nil
}

func applyDelta(base, delta []byte) []byte {
	c := cursor{data: delta}
	baseSize, size := c.size(), c.size()
	if baseSize != uint64(len(base)) || size > maxObjectSize {
		return nil
	}
	result := make([]byte, 0, size)
	for len(c.data) > 0 && uint64(len(result)) <= size {
		instruction := c.byte()
		if instruction&0x80 == 0 {
			result = append(result, c.take(int(instruction))...)
			continue
		}
		start, length := c.sparse(instruction, 4), c.sparse(instruction>>4, 3)
		if length == 0 {
			length = 0x10000
		}
		if start+length > baseSize {
			return nil
		}
		result = append(result, base[start:start+length]...)
	}
	if c.failed || uint64(len(result)) != size {
		return nil
	}
	return result
}

func (c *cursor) size() uint64 {
	size, n := binary.Uvarint(c.data)
	c.take(n)
	return size
}

// sparse reads a little-endian number of which only the bytes marked in present are stored.
func (c *cursor) sparse(present byte, width int) (n uint64) {
	for i := range width {
		if present&(1<<i) != 0 {
			n |= uint64(c.byte()) << (8 * i)
		}
	}
	return n
}

// lookUp returns the hash of what a tree or commit has at name, or "".
func (repo *repository) lookUp(hash, name string) string {
	for part := range strings.SplitSeq(name, "/") {
		hash = repo.tree(hash)[part]
		if hash == "" {
			break
		}
	}
	return hash
}

// tree returns the entries of a tree, or of a commit's.
func (repo *repository) tree(hash string) map[string]string {
	const maxCached = 4096
	if entries, ok := repo.trees[hash]; ok {
		return entries
	}
	content := repo.object(hash)
	if root := repo.header(content, "tree "); root != "" {
		content = repo.object(root)
	}
	if content == nil {
		return nil
	}
	entries := map[string]string{}
	for c := (cursor{data: content}); len(c.data) > 0; {
		c.until(' ')
		name := string(c.until(0))
		entries[name] = string(c.take(repo.hashSize))
	}
	if repo.trees == nil || len(repo.trees) >= maxCached {
		repo.trees = map[string]map[string]string{}
	}
	repo.trees[hash] = entries
	return entries
}

// parseHash returns the bytes of a hash in hexadecimal, or "".
func (repo *repository) parseHash(text string) string {
	hash, err := hex.DecodeString(text)
	if err != nil || len(hash) != repo.hashSize || strings.Trim(text, "0") == "" {
		return ""
	}
	return string(hash)
}

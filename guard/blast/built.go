package blast

import (
	"bytes"
	"encoding/gob"
	"io/fs"

	"github.com/guardian-fs/guardian/guard/author"
	"github.com/guardian-fs/guardian/trash"
)

// builtFiles remembers which files builds wrote, from one review to the next. A file that has changed
// in any way since, seen or not, no longer matches. If the memory is lost, all is precious.
type builtFiles struct {
	Files   map[fileState]builtFile
	Scripts map[scriptIn]script
	changed bool
}

type fileState struct {
	Ino         uint64
	Size, Mtime int64
}

func stateOf(st trash.Stat) fileState { return fileState{st.Ino, st.Size, st.Mtime} }

type builtFile struct {
	Path   string
	Ctime  int64    // 0 if it is not on record
	Script scriptIn // zero for a build tool
	// Missed means that it was not at its path at the last review. The record of its going may yet have been due.
	Missed bool
}

// scriptIn is a script that writes into an output folder.
type scriptIn struct{ Name, Folder string }

// script is taken for a build once it has been run again, unless it ever wrote over what another had built.
type script struct {
	FirstRun         string
	Repeats, Patches bool
}

func readBuiltFiles(memory []byte) (b builtFiles) {
	if gob.NewDecoder(bytes.NewReader(memory)).Decode(&b) != nil {
		b = builtFiles{}
	}
	if b.Files == nil {
		b.Files = map[fileState]builtFile{}
	}
	if b.Scripts == nil {
		b.Scripts = map[scriptIn]script{}
	}
	return b
}

func (b *builtFiles) add(file trash.Written, by author.Author, folder string) {
	before, wasBuilt := b.Files[stateOf(file.Before)]
	if by.Kind == author.Hand || file.Partial && !wasBuilt {
		return
	}
	built := builtFile{Path: file.Path, Ctime: file.Stat.Ctime}
	if by.Kind == author.Script {
		built.Script = scriptIn{by.Name, folder}
		known, seen := b.Scripts[built.Script]
		if !seen {
			known.FirstRun = by.Run
		}
		known.Repeats = known.Repeats || by.Run != known.FirstRun
		known.Patches = known.Patches || wasBuilt && before.Script != built.Script
		b.Scripts[built.Script] = known
	}
	b.Files[stateOf(file.Stat)], b.changed = built, true
}

// pathOf returns where a build left the file that is in this state.
func (b *builtFiles) pathOf(st trash.Stat) (at string, isBuilt bool) {
	file, found := b.Files[stateOf(st)]
	if !found || file.Ctime != 0 && file.Ctime != st.Ctime {
		return "", false
	}
	script, byScript := b.Scripts[file.Script]
	return file.Path, !byScript || script.Repeats && !script.Patches
}

// save forgets the files that are gone, and returns nil if nothing was added.
func (b *builtFiles) save(source fs.FS) []byte {
	if !b.changed {
		return nil
	}
	for state, file := range b.Files {
		info, err := fs.Lstat(source, file.Path)
		missing := err != nil || info.Size() != state.Size || info.ModTime().UnixNano() != state.Mtime
		if missing && file.Missed {
			delete(b.Files, state)
			continue
		}
		file.Missed = missing
		b.Files[state] = file
	}
	var memory bytes.Buffer
	_ = gob.NewEncoder(&memory).Encode(b) // These types can all be encoded.
	return memory.Bytes()
}

package blast

import (
	"bytes"
	"encoding/gob"
	"io/fs"

	"github.com/guardian-fs/guardian/guard/author"
	"github.com/guardian-fs/guardian/trash"
)

// memory is what one review leaves for the next: above all, which files builds wrote. A file that has changed
// in any way since, seen or not, no longer matches. If the memory is lost, all is precious.
type memory struct {
	Files   map[fileState]builtFile
	Scripts map[scriptIn]script
	Busy    map[string]busyFile // by path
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

// script is taken for a build once it has redone what an earlier run had written, unless it ever wrote over what another had built.
// One that only adds files, such as a report for each day, has not shown that they can be made again.
type script struct {
	RunOf            map[string]string // by the paths that it wrote, until it repeats
	Repeats, Patches bool
}

// touch notes that a run has written or removed a path.
func (s *script) touch(at, run string) {
	earlier, known := s.RunOf[at]
	switch {
	case s.Repeats || known && earlier != run:
		s.Repeats, s.RunOf = true, nil
	case s.RunOf == nil:
		s.RunOf = map[string]string{at: run}
	default:
		s.RunOf[at] = run
	}
}

func newMemory() memory {
	return memory{Files: map[fileState]builtFile{}, Scripts: map[scriptIn]script{}, Busy: map[string]busyFile{}}
}

func readMemory(saved []byte) memory {
	m := newMemory()
	if gob.NewDecoder(bytes.NewReader(saved)).Decode(&m) != nil {
		return newMemory()
	}
	return m
}

func (m *memory) noteBuilt(file trash.Written, by author.Author, folder string) {
	before, wasBuilt := m.Files[stateOf(file.Before)]
	if by.Kind == author.Hand || file.Partial && !wasBuilt {
		return
	}
	built := builtFile{Path: file.Path, Ctime: file.Stat.Ctime}
	if by.Kind == author.Script {
		built.Script = scriptIn{by.Name, folder}
		known := m.Scripts[built.Script]
		if !file.Partial { // Adding to a log or a table redoes nothing.
			known.touch(file.Path, by.Run)
		}
		overwritesAnotherBuild := wasBuilt && before.Script != built.Script && !m.Scripts[before.Script].Patches
		known.Patches = known.Patches || overwritesAnotherBuild
		m.Scripts[built.Script] = known
	}
	m.Files[stateOf(file.Stat)], m.changed = built, true
}

// noteRemoved is for a script that clears its earlier output, and writes the new under other names.
func (m *memory) noteRemoved(at string, by author.Author, folder string) {
	key := scriptIn{by.Name, folder}
	if known := m.Scripts[key]; by.Kind == author.Script && known.RunOf[at] != "" {
		known.touch(at, by.Run)
		m.Scripts[key], m.changed = known, true
	}
}

// builtAt returns where a build left the file that is in this state.
func (m *memory) builtAt(st trash.Stat) (at string, isBuilt bool) {
	file, found := m.Files[stateOf(st)]
	if !found || file.Ctime != 0 && file.Ctime != st.Ctime {
		return "", false
	}
	script, byScript := m.Scripts[file.Script]
	return file.Path, !byScript || script.Repeats && !script.Patches
}

// save forgets the files that are gone, and returns nil if nothing was added.
func (m *memory) save(source fs.FS) []byte {
	if !m.changed {
		return nil
	}
	for state, file := range m.Files {
		info, err := fs.Lstat(source, file.Path)
		missing := err != nil || info.Size() != state.Size || info.ModTime().UnixNano() != state.Mtime
		if missing && file.Missed {
			delete(m.Files, state)
			continue
		}
		file.Missed = missing
		m.Files[state] = file
	}
	var saved bytes.Buffer
	_ = gob.NewEncoder(&saved).Encode(m) // These types can all be encoded.
	return saved.Bytes()
}

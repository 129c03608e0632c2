// Package known remembers the secret values of the user's projects, so that any process can keep them out of text.
//
// It holds fingerprints and never a value. They lie in the user's runtime folder, one record for each
// project, and can be made again from its secret files and its trash. A [Project] keeps its record up to date.
// [Mask] and [MaskCommand] use all records and touch no workspace, so they are safe while a hold locks a folder.
package known

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/guard/secrets"
)

var (
	projects = records.Folder[record]{Name: "known", Life: 14 * 24 * time.Hour, Plain: true}
	// projectPrints reads only what masking needs from the same records.
	projectPrints = records.Folder[struct {
		Prints   secrets.Packed
		Ordinary []uint64
	}]{Name: projects.Name, Life: projects.Life, Plain: true}
)

// Mask hides every known value in text.
func Mask(text string) string { return All().Mask(text) }

// MaskCommand hides the known values in a command line or a message, and whatever looks like a secret.
// All such text passes through it on its way into a record.
func MaskCommand(line string) string { return All().MaskCommand(line) }

// loaded spares a process from reading the records again while their folder stays as it is.
var loaded struct {
	sync.Mutex
	folder string
	stamp  stamp
	finder *secrets.Finder
}

// All returns the finder for the values of every project, and of this process's variables.
func All() *secrets.Finder {
	runtime, _ := config.RuntimePath() // Without one there are no records.
	folder := filepath.Join(runtime, projects.Name)
	now := stampOf(os.Stat(folder))
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.finder == nil || loaded.folder != folder || !now.same(loaded.stamp) {
		var lists [][]secrets.Fingerprint
		var all record
		for _, r := range projectPrints.List() {
			lists, all.Ordinary = append(lists, r.Prints), append(all.Ordinary, r.Ordinary...)
		}
		lists = append(lists, all.variables())
		loaded.folder, loaded.stamp, loaded.finder = folder, now, secrets.NewFinder(lists...)
	}
	return loaded.finder
}

// Writer masks what is written through it. It holds back an unfinished line until Flush.
type Writer struct {
	output  io.Writer
	finder  *secrets.Finder
	pending []byte
}

// NewWriter returns a Writer that hides the finder's values.
func NewWriter(output io.Writer, finder *secrets.Finder) *Writer {
	return &Writer{output: output, finder: finder}
}

func (w *Writer) Write(data []byte) (int, error) {
	const longestLine = 16 << 20
	end := bytes.LastIndexByte(data, '\n') + 1
	if len(w.pending) > longestLine {
		end = len(data)
	}
	if end > 0 {
		w.pending = append(w.pending, data[:end]...)
		if err := w.Flush(); err != nil {
			return 0, err
		}
	}
	w.pending = append(w.pending, data[end:]...)
	return len(data), nil
}

// Flush writes what was held back.
func (w *Writer) Flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	_, err := io.WriteString(w.output, w.finder.Mask(string(w.pending)))
	w.pending = w.pending[:0]
	return err
}

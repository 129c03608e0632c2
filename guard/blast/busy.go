package blast

import (
	"hash/crc32"
	"io"
	"path"
	"strings"

	"github.com/guardian-fs/guardian/trash"
)

// A mount sees that one process rewrites a file over and over. A checkpoint sees only that a file
// keeps changing between calls, which for a database or a log means the same.

// busyFile is the latest versions of such a file, by their items' ids, oldest first.
type busyFile struct {
	Latest []string
	// ByServer means that the present content, too, came between calls.
	ByServer bool
	// Size and Sum are those of a log's newest version in Latest.
	Size int64
	Sum  uint32
}

// noteBusy counts a version that was replaced, and returns the one that falls out of the latest, or "".
func (m *memory) noteBusy(file trash.Replaced, byServer bool) (superseded string) {
	busy, known := m.Busy[file.Path]
	if !known && (!byServer || !isServersFile(file)) {
		return ""
	}
	if byServer && busy.ByServer && !file.Deleted {
		busy.add(file)
	}
	if len(busy.Latest) > trash.LatestVersions {
		superseded, busy.Latest = busy.Latest[0], busy.Latest[1:]
	}
	busy.ByServer = byServer && !file.Deleted
	m.Busy[file.Path], m.changed = busy, true
	return superseded
}

// add leaves a log's version precious unless the next one begins with it, since a person may keep and edit a log too.
func (b *busyFile) add(file trash.Replaced) {
	if isLog(file.Path) {
		content, err := file.Open()
		if err != nil {
			b.Latest = nil
			return
		}
		defer content.Close()
		sum := crc32.NewIEEE()
		_, err = io.CopyN(sum, content, b.Size)
		if len(b.Latest) > 0 && (err != nil || sum.Sum32() != b.Sum) {
			b.Latest = b.Latest[:len(b.Latest)-1]
		}
		_, _ = io.Copy(sum, content) // After a failure, the next version does not match.
		b.Size, b.Sum = content.Size(), sum.Sum32()
	}
	b.Latest = append(b.Latest, file.ID)
}

func isLog(at string) bool { return path.Ext(at) == ".log" || path.Base(at) == "nohup.out" }

func isServersFile(file trash.Replaced) bool {
	const sqliteHeader = "SQLite format 3\x00"
	if isLog(file.Path) || strings.HasSuffix(file.Path, "-wal") || strings.HasSuffix(file.Path, "-shm") {
		return true
	}
	content, err := file.Open()
	if err != nil {
		return false
	}
	defer content.Close()
	head := make([]byte, len(sqliteHeader))
	_, _ = content.ReadAt(head, 0) // A shorter file is no database.
	return string(head) == sqliteHeader
}

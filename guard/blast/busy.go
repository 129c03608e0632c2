package blast

import (
	"slices"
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
}

// noteBusy counts a version that was replaced, and returns the one that falls out of the latest, or "".
func (m *memory) noteBusy(file trash.Replaced, byServer bool) (superseded string) {
	busy, known := m.Busy[file.Path]
	if !known && (!byServer || !isServersFile(file)) {
		return ""
	}
	if byServer && busy.ByServer && !file.Deleted {
		busy.Latest = append(busy.Latest, file.ID)
	}
	if len(busy.Latest) > trash.LatestVersions {
		superseded, busy.Latest = busy.Latest[0], busy.Latest[1:]
	}
	busy.ByServer = byServer && !file.Deleted
	m.Busy[file.Path], m.changed = busy, true
	return superseded
}

func isServersFile(file trash.Replaced) bool {
	const sqliteHeader = "SQLite format 3\x00"
	if slices.ContainsFunc([]string{".log", "-wal", "-shm", "nohup.out"}, func(ending string) bool { return strings.HasSuffix(file.Path, ending) }) {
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

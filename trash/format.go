package trash

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

const (
	formatFile    = "format"
	formatName    = "guardian-store"
	formatVersion = 2
)

func formatLine() string { return formatName + " " + strconv.Itoa(formatVersion) }

// readFormat fails for a store that this program must leave alone.
func readFormat(root fsys.Dir, place string) (int, error) {
	name := filepath.Join(place, formatFile)
	data, err := root.ReadFile(formatFile)
	if err != nil {
		return 0, fsys.PathError("read", name, err)
	}
	line := strings.Trim(string(data), "\ufeff \t\r\n\x00")
	if line == "" {
		return 1, nil // it is being written, or the power failed before it had reached the disk
	}
	number, named := strings.CutPrefix(line, formatName+" ")
	version, err := strconv.Atoi(number)
	if !named || err != nil {
		return 0, fmt.Errorf("%s is damaged: it should read %q", name, formatLine())
	}
	if version > formatVersion {
		return 0, fmt.Errorf("%s: %w (format %d; this one reads up to %d): upgrade guardian", place, ErrNewerFormat, version, formatVersion)
	}
	return version, nil
}

// upgrade moves a store of format 1 to the present format. All that format 1 has is still valid, so only the number
// changes, by one rename. It keeps older programs out, which would misread shared files and packed operations.
//
// An older program reads the number only when it opens the store. So the store stays as it is while another process has it open.
func (s *Store) upgrade() {
	if s.upgraded.Load() {
		return
	}
	unlock, _ := s.tryLock()
	if unlock == nil {
		return
	}
	defer unlock()
	format, err := readFormat(s.root, s.path)
	if err == nil && format < formatVersion {
		format, err = s.raiseFormat(format)
	}
	s.upgraded.Store(format == formatVersion)
	s.report("upgrade the trash", fsys.IgnoreFull(err))
}

// noticeUpgrade finds out whether another process has made it.
func (s *Store) noticeUpgrade() {
	if !s.upgraded.Load() {
		format, _ := readFormat(s.root, s.path)
		s.upgraded.CompareAndSwap(false, format == formatVersion)
	}
}

// raiseFormat returns the format that the store then has.
func (s *Store) raiseFormat(old int) (int, error) {
	if s.isOpenElsewhere() {
		return old, nil
	}
	err := fsys.Step("upgrade")
	if err == nil {
		err = s.root.Write(catalog.FileName, os.O_CREATE|os.O_TRUNC, nil) // see mayBeAmended
	}
	if err == nil {
		err = s.root.ReplaceFile(formatFile, []byte(formatLine()+"\n"))
	}
	if err != nil {
		return old, err
	}
	if s.isOpenElsewhere() { // It has just opened the store, and may have read the old number.
		return old, s.root.ReplaceFile(formatFile, fmt.Appendln(nil, formatName, old))
	}
	return formatVersion, s.root.Sync(".")
}

// isOpenElsewhere knows a writer by its lock. A daemon that has not written yet has none, but holds the store's folder open.
func (s *Store) isOpenElsewhere() bool {
	s.mu.Lock()
	own := s.token
	s.mu.Unlock()
	tokens, _ := s.root.Names("writers")
	return slices.ContainsFunc(tokens, func(token string) bool { return token != own && s.writerLives(token) }) || s.root.IsOpenElsewhere()
}

// mayBeAmended checks an entry of the catalog until the upgrade, since an older program withdraws only the entries of its own version.
func (s *Store) mayBeAmended(e *catalog.Entry) bool {
	if s.upgraded.Load() {
		return false
	}
	st, _ := s.root.Lstat(journal.FileName(e.ID))
	return st.Size != e.Size
}

// withdraw takes an operation out of the catalog. Until the upgrade it takes all, as an older program would keep its own entry.
func (s *Store) withdraw(id string) {
	if s.upgraded.Load() {
		catalog.Withdraw(s.root, id)
	} else {
		_ = s.root.Unlink(catalog.FileName)
	}
}

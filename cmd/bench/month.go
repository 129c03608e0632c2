//go:build linux

package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash"
)

const day = 24 * time.Hour

// month replays a month of a web project's life under one way of guarding, and follows the size of its trash.
type month struct {
	*lab
	mounted              bool
	source, folder       string // folder is where the work is done
	store                string
	budget               int64
	random               *rand.Rand
	devServer, appServer *server

	replaced map[[sha256.Size]byte]int64 // the size of each content that an edit replaced
	peak     int64                       // of the store, while precious content alone was within the budget
}

// measureMonths fails unless the trash keeps its promises, in a mount and with checkpoints.
func (l *lab) measureMonths(scale float64) (err error) {
	fmt.Println("guarded by    budget     peak  a week later  inodes  distinct  ratio  CPU (s)  memory")
	// The daemon and the rounds of upkeep then become children of this process, which tells what they cost.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	defer unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) //nolint:errcheck // it has just worked
	for _, guard := range []string{"mount", "checkpoints"} {
		if failure := l.measureMonth(guard, scale); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", guard, failure))
		}
	}
	return err
}

func (l *lab) measureMonth(guard string, scale float64) (err error) {
	l.used = usage{}
	m := &month{
		lab: l, mounted: guard == "mount", source: filepath.Join(l.root, "home", guard), budget: int64(8e6 + 32e6*scale),
		random: rand.New(rand.NewPCG(1, 1)), replaced: map[[sha256.Size]byte]int64{},
	}
	if err := m.prepare(scale); err != nil {
		return err
	}
	if err := m.live(scale); err != nil {
		return err
	}
	status, err := m.status()
	if err != nil {
		return err
	}
	var distinct int64
	for _, size := range m.replaced {
		distinct += size
	}
	size, inodes := diskUse(status.Store)
	err = m.checkVersions(status.Store)
	if m.mounted {
		err = errors.Join(err, m.unmount(m.folder))
	}
	m.collectBackground()
	show := func(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
	fmt.Printf("%-11s %8s %8s  %12s  %6d  %8s  %5.2f  %7.1f  %6s\n", guard, show(m.budget), show(m.peak), show(size), inodes,
		show(distinct), float64(size)/float64(distinct), m.used.cpu.Seconds(), show(m.used.memory))
	if m.peak > m.budget+m.budget/10 {
		err = errors.Join(err, errors.New("the store passed its budget by more than a tenth"))
	}
	// Less than a month gets an allowance, since twenty versions of the database and the indexes do not shrink with the work.
	if fixed := int64(500e3 * max(1-scale, 0)); size > 2*distinct+fixed {
		err = errors.Join(err, errors.New("a week later, the store is more than twice what the edits replaced"))
	}
	return err
}

// collectBackground counts the processes that guardian has started, once they have ended.
func (m *month) collectBackground() {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); {
		var used syscall.Rusage
		switch pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, &used); {
		case err != nil:
			return
		case pid == 0:
			time.Sleep(10 * time.Millisecond)
		default:
			m.used.add(&used)
		}
	}
}

func (m *month) prepare(scale float64) (err error) {
	rows := max(int(100*min(scale, 1)), 1)
	_, err = m.sh(m.root, `git config --global user.name bench; git config --global user.email bench@example.com; git config --global gc.auto 0
		mkdir -p "$HOME/.config/guardian" "$2"; printf 'trash_budget = "%sB"\ndesktop_notifications = false\n' "$3" > "$HOME/.config/guardian/config.toml"; cd "$2"
		`+monthProject, fmt.Sprint(rows), m.source, fmt.Sprint(m.budget))
	if err != nil {
		return err
	}
	if m.mounted {
		m.folder, err = m.mount(guardianName, m.source)
		return err
	}
	m.folder = m.source
	_, err = m.command(m.folder, nil, "checkpoint")
	return err
}

// live goes through the month, and a week of rest.
func (m *month) live(scale float64) (err error) {
	m.devServer, err = m.startServer("dev.py")
	if err != nil {
		return err
	}
	m.appServer, err = m.startServer("server.py")
	if err != nil {
		return errors.Join(err, m.devServer.stop())
	}
	err = errors.Join(m.work(scale), m.devServer.stop(), m.appServer.stop())
	if err != nil {
		return err
	}
	// Upkeep comes round many times in a week. What one round has expired, the next can pack.
	return errors.Join(m.call("git status --short"), m.skip(0), m.skip(7*day+time.Hour), m.skip(time.Hour))
}

func (m *month) work(scale float64) error {
	edits := int(math.Ceil(monthEdits * scale))
	for done := range edits {
		dueOf := func(count int) int { return (done+1)*count/edits - done*count/edits }
		err := m.edit()
		for _, event := range monthEvents {
			if err == nil && dueOf(int(math.Ceil(float64(event.count)*scale))) > 0 {
				err = event.do(m)
			}
		}
		if err == nil && dueOf(min(edits, 300)) > 0 {
			err = m.notePeak()
		}
		if days := dueOf(monthDays); err == nil && days > 0 {
			err = m.skip(time.Duration(days) * day)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// skip moves the store's clock ahead. A daemon's timers go by the real one, so it then asks for the upkeep that would have come.
func (m *month) skip(d time.Duration) error {
	status, err := m.status()
	if err != nil {
		return err
	}
	store, err := trash.Location{Source: m.source, Store: status.Store}.OpenDetached()
	if err != nil {
		return err
	}
	if err := errors.Join(store.SkipTime(d), store.Close()); err != nil {
		return err
	}
	_, err = m.command(m.folder, nil, "upkeep")
	return err
}

type storeStatus struct {
	Store, Error string
	OverBudget   bool `json:"over_budget"`
}

func (m *month) status() (storeStatus, error) {
	var status struct {
		Trash struct{ Stores []storeStatus }
	}
	printed, err := m.command(m.folder, nil, "status", "--json")
	if err == nil {
		err = json.Unmarshal(printed, &status)
	}
	if err != nil || len(status.Trash.Stores) != 1 {
		return storeStatus{}, errors.Join(errors.New("guardian's status does not list one store"), err)
	}
	if problem := status.Trash.Stores[0].Error; problem != "" {
		return storeStatus{}, errors.New("guardian's status says: " + problem)
	}
	m.store = status.Trash.Stores[0].Store
	return status.Trash.Stores[0], nil
}

func (m *month) notePeak() error {
	size, _ := diskUse(m.store)
	if m.store == "" || size > max(m.budget, m.peak) {
		status, err := m.status()
		if err != nil || status.OverBudget {
			return err
		}
	}
	m.peak = max(m.peak, size)
	return nil
}

// diskUse measures as du does, so that guardian's own figures are not taken on trust.
func diskUse(folder string) (size int64, inodes int) {
	seen := map[uint64]bool{}
	var visit func(parent int, name string)
	visit = func(parent int, name string) {
		var st unix.Stat_t
		if unix.Fstatat(parent, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil || seen[st.Ino] {
			return // Upkeep may have just removed it.
		}
		seen[st.Ino], size = true, size+st.Blocks*512
		if st.Mode&unix.S_IFMT != unix.S_IFDIR {
			return
		}
		fd, err := unix.Openat(parent, name, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return
		}
		dir := os.NewFile(uintptr(fd), name)
		defer dir.Close()
		children, _ := dir.Readdirnames(-1)
		for _, child := range children {
			visit(fd, child)
		}
	}
	visit(unix.AT_FDCWD, folder)
	return size, len(seen)
}

// checkVersions reads every kept version of the sources, and has the command restore some.
func (m *month) checkVersions(place string) error {
	const restores = 10
	store, err := trash.Location{Source: m.source, Store: place}.OpenDetached()
	if err != nil {
		return err
	}
	defer store.Close() //nolint:errcheck // it only reads
	items, err := store.Items(trash.ItemQuery{Path: "src", All: true})
	if err != nil {
		return err
	}
	missing := maps.Clone(m.replaced)
	for i, item := range items {
		content, err := m.readVersion(store, item.ID, i%max(len(items)/restores, 1) == 0)
		if err != nil {
			return fmt.Errorf("restore %s: %w", item.ID, err)
		}
		delete(missing, sha256.Sum256(content))
	}
	if len(missing) > 0 {
		return fmt.Errorf("%d of %d versions do not come back as they were", len(missing), len(m.replaced))
	}
	return nil
}

func (m *month) readVersion(store *trash.Store, id string, byCommand bool) ([]byte, error) {
	if byCommand {
		copied := filepath.Join(m.root, "restored-"+id)
		if _, err := m.command(m.folder, nil, "trash", "restore", id, "--to", copied); err != nil {
			return nil, err
		}
		return os.ReadFile(copied)
	}
	content, err := store.Reader().Content(id)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

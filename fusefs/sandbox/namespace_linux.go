package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard/background"
)

// child is the process in the namespaces, until it becomes the command.
type child struct {
	*job
	link    *os.File
	reports *gob.Decoder
	// devices are its descriptors for the daemons' sockets, and daemonEnds their other ends.
	devices    map[string]int
	daemonEnds map[string]*os.File
}

// inheritedPair returns a connected pair, of which the next child inherits one
// under its present number. Renumbering would displace what the user passes on.
func inheritedPair() (ours *os.File, theirs int, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, -1, err
	}
	unix.CloseOnExec(pair[0])
	return os.NewFile(uintptr(pair[0]), "socket"), pair[1], nil
}

// startChild returns a *Shortfall if the system refuses the namespaces.
func startChild(roots []string) (*child, error) {
	link, theirs, err := inheritedPair()
	if err != nil {
		return nil, err
	}
	defer unix.Close(theirs)
	c := &child{link: link, reports: gob.NewDecoder(link), devices: map[string]int{}, daemonEnds: map[string]*os.File{}}
	for _, root := range roots {
		c.daemonEnds[root], c.devices[root], err = inheritedPair()
		if err != nil {
			return nil, err
		}
		defer unix.Close(c.devices[root])
	}
	helper := background.Command(EnterCommand, strconv.Itoa(theirs))
	helper.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
		UidMappings: sameIDs("uid_map", os.Geteuid()), GidMappings: sameIDs("gid_map", os.Getegid()),
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
	}
	c.job, err = startJob(helper)
	if err != nil {
		return nil, namespaceShortfall(errors.Unwrap(err).Error())
	}
	return c, nil
}

// sameIDs maps the user's id to itself, and for root every id, so that owners look as they are.
func sameIDs(file string, own int) (ranges []syscall.SysProcIDMap) {
	var held [2]unix.CapUserData
	const needed = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	if unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]) == nil && held[0].Effective&needed == needed {
		table, _ := os.ReadFile("/proc/self/" + file)
		for line := range strings.Lines(string(table)) {
			var first, outside, count int
			if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
				ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
			}
		}
	}
	if ranges == nil {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	return ranges
}

// enterNamespaces starts the child. It returns a *Shortfall if that may not mount.
func enterNamespaces(roots []string) (*child, error) {
	c, err := startChild(roots)
	if err != nil {
		return nil, err
	}
	var report StartError
	if err := c.reports.Decode(&report); err != nil {
		c.abandon()
		return nil, fmt.Errorf("the run ended while it started: %w", err)
	}
	if report.Message != "" {
		c.abandon()
		return nil, namespaceShortfall(report.Message)
	}
	return c, nil
}

// start returns once the child has become the command, which closes the link.
func (c *child) start(p plan) error {
	if err := gob.NewEncoder(c.link).Encode(p); err != nil {
		return fmt.Errorf("the run ended while it started: %w", err)
	}
	var report StartError
	if err := c.reports.Decode(&report); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	return &report
}

// abandon ends a child that has not become the command.
func (c *child) abandon() {
	c.link.Close()
	_, _ = unix.Wait4(c.pid, nil, 0, nil) // It has nothing more to say.
}

func namespaceShortfall(failure string) *Shortfall {
	is := func(setting, value string) bool {
		text, _ := os.ReadFile("/proc/sys/" + setting)
		return strings.TrimSpace(string(text)) == value
	}
	s := &Shortfall{Cause: "user namespaces are unavailable (" + failure + ")", Unenforced: withoutNamespace}
	switch {
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		s.Cause = "AppArmor restricts user namespaces here"
		s.Remedy = "Install guardian's profile with 'guardian run --apparmor-profile | sudo tee /etc/apparmor.d/guardian && sudo apparmor_parser -r /etc/apparmor.d/guardian'"
	case is("kernel/unprivileged_userns_clone", "0"):
		s.Remedy = "Run 'sudo sysctl kernel.unprivileged_userns_clone=1'"
	case is("user/max_user_namespaces", "0"):
		s.Remedy = "Run 'sudo sysctl user.max_user_namespaces=15000'"
	default:
		s.Remedy = "Use Linux 5.12 or later, outside a container or sandbox that forbids them"
	}
	return s
}

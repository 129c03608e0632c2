package fusefs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	installFUSE = "install FUSE with 'sudo apt install fuse3' (Debian, Ubuntu), 'sudo dnf install fuse3' (Fedora) or 'sudo pacman -S fuse3' (Arch)"
	inContainer = "a container needs '--device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor:unconfined'"

	// StallRemedy is what to do when Mount does not return.
	StallRemedy = "see what holds up fusermount3, such as a network folder above the mount point"

	largestWrite = 1 << 20

	// unmountLimit is how long the helper may take to unmount.
	unmountLimit = 30 * time.Second
)

// Available returns why this user cannot mount, with the remedy, or nil.
func Available() error {
	if _, err := exec.LookPath("fusermount3"); err != nil {
		return errors.New("fusermount3 is not on the PATH: " + installFUSE)
	}
	return DeviceAvailable()
}

// DeviceAvailable is Available for a mount in a user namespace, which needs no helper.
func DeviceAvailable() error {
	switch err := unix.Access("/dev/fuse", unix.R_OK|unix.W_OK); {
	case errors.Is(err, unix.ENOENT):
		return errors.New("/dev/fuse is missing: " + installFUSE + " and run 'sudo modprobe fuse'; " + inContainer)
	case err != nil:
		return errors.New("this user may not open /dev/fuse: run 'sudo chmod 666 /dev/fuse', its usual mode")
	}
	return nil
}

// Mount mounts f and serves it. Mount lists show its source as its name.
func Mount(f *FS) (*Server, error) {
	escaped := strings.NewReplacer(`\`, `\\`, `,`, `\,`).Replace(f.Source)
	options := append(f.MountOptions(), "subtype=guardian", "fsname="+escaped)
	device, err := mountDevice(f.Point, append(options, "noatime"))
	if isDenied(err) {
		// Ubuntu's AppArmor profile lists exact sets of flags. This one only saves requests.
		device, err = mountDevice(f.Point, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, remedyFor(err, f.Point))
	}
	s, err := Serve(f, device)
	if err != nil {
		return nil, errors.Join(err, Unmount(f.Point, true))
	}
	return s, nil
}

// MountOptions are the options that a mount of f needs, beside those that name the device.
func (f *FS) MountOptions() []string {
	options := []string{fmt.Sprintf("max_read=%d", largestWrite)}
	if f.AllowOther {
		// Otherwise every caller is the daemon's user, and the source checks permissions.
		options = append(options, "allow_other", "default_permissions")
	}
	return options
}

// isDenied reports whether the helper's own mount call got EACCES. Being root, it gets that only from a security module.
func isDenied(err error) bool { return helperSaid(err, "mount failed: Permission denied") }

// helperSaid goes by the text, as fusermount3 has one exit status for every failure.
func helperSaid(err error, text string) bool {
	return err != nil && strings.Contains(err.Error(), text)
}

func remedyFor(err error, mountPoint string) string {
	switch {
	case helperSaid(err, "user_allow_other"):
		return "--allow-other needs a line 'user_allow_other' in /etc/fuse.conf; add it as root, or mount without the flag"
	case helperSaid(err, "mount failed: Operation not permitted"):
		return "fusermount3 must be setuid root, and " + inContainer
	case isDenied(err):
		folder := strconv.Quote(mountPoint + "/")
		return "Ubuntu's AppArmor profile allows mount points only below your home folder, /mnt, /media and /tmp. Choose one there, or add " +
			"'mount fstype=fuse.guardian -> " + folder + ",' and 'umount " + folder + ",' to /etc/apparmor.d/local/fusermount3 " +
			"and run 'sudo apparmor_parser -r /etc/apparmor.d/fusermount3'; " + inContainer
	}
	return "choose a folder of your own, or run 'guardian doctor'"
}

// mountDevice has the setuid helper mount, and receives the device from it.
func mountDevice(mountPoint string, options []string) (int, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "fusermount3")
	helper := exec.Command("fusermount3", "-o", strings.Join(options, ","), "--", mountPoint)
	helper.Env, helper.ExtraFiles = append(os.Environ(), "_FUSE_COMMFD=3"), []*os.File{theirs}
	err = runHelper(helper)
	theirs.Close()
	if err != nil {
		return -1, err
	}
	return ReceiveDevice(pair[0])
}

// ReceiveDevice returns the descriptor that the process which mounted sends on socket.
func ReceiveDevice(socket int) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return -1, fmt.Errorf("receive the FUSE device: %w", err)
	}
	if messages, err := unix.ParseSocketControlMessage(control[:size]); err == nil && len(messages) == 1 {
		if fds, err := unix.ParseUnixRights(&messages[0]); err == nil && len(fds) == 1 {
			return fds[0], nil
		}
	}
	return -1, errors.New("no FUSE device was sent")
}

func runHelper(helper *exec.Cmd) error {
	helper.Env = append(helper.Environ(), "LC_ALL=C")
	said, err := helper.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case bytes.Contains(said, []byte("resource busy")):
		return unix.EBUSY
	case len(said) > 0:
		return errors.New(strings.Join(strings.Fields(string(said)), " "))
	}
	return fmt.Errorf("fusermount3: %w", err)
}

// Unmount returns EBUSY while a process uses the mount, unless force is set.
func Unmount(mountPoint string, force bool) error {
	flags := "-u"
	if force {
		flags = "-uz"
	}
	ctx, cancel := context.WithTimeout(context.Background(), unmountLimit)
	defer cancel()
	helper := exec.CommandContext(ctx, "fusermount3", flags, "--", mountPoint)
	helper.WaitDelay = time.Second
	return runHelper(helper)
}

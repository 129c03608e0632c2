package daemon

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/words"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// kernelThreads is the parent of all threads of the kernel. Only a process that sees the whole machine sees it.
const kernelThreads = 2

// isSoleWay reports whether the mount will be the only way to its source: it is in place on a local disk, no process
// is beneath it, and no other mount shows those files, as a container's may. Any doubt makes it false.
func (t Target) isSoleWay() bool {
	if !t.InPlace() {
		return false
	}
	processes, err := proc.All()
	seesAll := slices.ContainsFunc(processes, func(p *proc.Process) bool { return p.PID == kernelThreads && p.Comm == "kthreadd" })
	holder := mountAround(mountsOf(os.Getpid()), t.Source)
	if err != nil || !seesAll || holder == nil || !words.In(holder.FSType, "ext4 xfs btrfs f2fs zfs bcachefs tmpfs") {
		return false
	}
	judged := map[string]bool{} // by mount namespace
	for _, p := range processes {
		if p.PID == kernelThreads || p.PPID == kernelThreads {
			continue
		}
		isInSource := func(file string) bool { return subpath.Within(file, t.Source) }
		if p.PID != os.Getpid() && slices.ContainsFunc(append(p.OpenFiles(), p.Cwd(), p.Exe()), isInSource) {
			return false
		}
		namespace, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/mnt", p.PID))
		if (err != nil || !judged[namespace]) && showsBeneath(mountsOf(p.PID), holder, t.Source) {
			return false
		}
		judged[namespace] = true
	}
	return true
}

// mountsOf returns nothing for a process that has ended.
func mountsOf(pid int) []*mountinfo.Info {
	table, err := os.Open(fmt.Sprintf("/proc/%d/mountinfo", pid))
	if err != nil {
		return nil
	}
	defer table.Close()
	mounts, _ := mountinfo.GetMountsFromReader(table, nil)
	return mounts
}

func mountAround(mounts []*mountinfo.Info, folder string) (innermost *mountinfo.Info) {
	for _, m := range mounts {
		if subpath.Within(folder, m.Mountpoint) && (innermost == nil || len(m.Mountpoint) >= len(innermost.Mountpoint)) {
			innermost = m
		}
	}
	return innermost
}

// showsBeneath reports whether one of the mounts would still show files of source, once that is covered in holder.
func showsBeneath(mounts []*mountinfo.Info, holder *mountinfo.Info, source string) bool {
	onDisk := path.Join(holder.Root, strings.TrimPrefix(source, holder.Mountpoint))
	return slices.ContainsFunc(mounts, func(m *mountinfo.Info) bool {
		if m.ID == holder.ID || m.Major != holder.Major || m.Minor != holder.Minor {
			return false
		}
		return subpath.Within(m.Root, onDisk) || subpath.Within(onDisk, m.Root) && !receivesMounts(m, holder)
	})
}

// receivesMounts reports whether what is mounted in from appears in m too.
func receivesMounts(m, from *mountinfo.Info) bool {
	for field := range strings.FieldsSeq(from.Optional) {
		if group, isShared := strings.CutPrefix(field, "shared:"); isShared {
			return words.In(field, m.Optional) || words.In("master:"+group, m.Optional)
		}
	}
	return false
}

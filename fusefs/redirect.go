//go:build linux || darwin

package fusefs

import (
	"errors"
	"os"
	"path"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// In a mount beside its source, a symbolic link that names the source would lead to unguarded files. The
// kernel asks for a link's text both to follow it and to show it. So whoever follows such a link is given
// the same place in the mount, and whoever reads it is given its true text.

// redirect returns the path in the mount for a link that leads into the source, or "". from is the link's folder.
func (f *FS) redirect(from *node, target string) string {
	if f.Point == f.Source {
		return ""
	}
	if !path.IsAbs(target) {
		if !strings.HasPrefix(target, "../") {
			return ""
		}
		outside, leaves := strings.CutPrefix(path.Join(f.nodes.path(from), target), "../")
		if !leaves {
			return ""
		}
		target = path.Dir(f.Point) + "/" + outside
	}
	if rest, reaches := f.walkToSource(target); reaches {
		return f.Point + rest
	}
	return ""
}

// walkToSource follows an absolute path until it reaches the source, and returns the rest of it.
// It enters no mount that is not on the way there, since that may hang or be this one.
func (f *FS) walkToSource(rest string) (string, bool) {
	const mostLinks = 40
	at, links := "/", 0
	for at != f.Source {
		if rest == "" || links > mostLinks {
			return "", false
		}
		name, _, _ := strings.Cut(rest[1:], "/")
		next := path.Join(at, name)
		rest = rest[1+len(name):]
		if subpath.Within(f.Source, next) {
			at = next
			continue
		}
		if next == f.Point || f.isMountPoint(next) {
			return "", false
		}
		switch target, err := os.Readlink(next); {
		case errors.Is(err, unix.EINVAL): // no link
			at = next
		case err != nil:
			return "", false
		case path.IsAbs(target):
			at, rest, links = "/", target+rest, links+1
		default:
			rest, links = "/"+target+rest, links+1
		}
	}
	return rest, true
}

// keepPrivate stops the kernel from sharing the text of a redirected link between calls, by giving each lookup a node id of its own.
func (f *FS) keepPrivate(n *node, l link, dir int, out *fuse.EntryOut) {
	if n.fileType != unix.S_IFLNK || f.Point == f.Source {
		return
	}
	target, _ := readlinkAt(dir, l.name)
	redirected := f.redirect(l.parent, target)
	if redirected == "" {
		return
	}
	out.NodeId = f.nodes.addID(n)
	out.SetEntryTimeout(0)
	// Older kernels cut the text at this size. A stat asks again, and gets the true one.
	out.Size = max(out.Size, uint64(len(redirected)))
	out.SetAttrTimeout(0)
}

// textFor returns what the thread behind a READLINK is told of the link n.
func (f *FS) textFor(in *fuse.InHeader, n *node, target string) string {
	links := f.nodes.links(n)
	if in.NodeId == n.id || len(links) == 0 {
		return target
	}
	if redirected := f.redirect(links[0].parent, target); redirected != "" && !f.wantsTrueText(in.Pid) {
		return redirected
	}
	return target
}

// wantsTrueText goes by the thread's system call. Where the system hides that,
// the programs that would store a wrong text get the true one.
func (f *FS) wantsTrueText(thread uint32) bool {
	if reads, known := isInReadlink(thread); known {
		return reads
	}
	return f.Gate.Caller(thread).Program().Is(proc.Git | proc.Copier)
}

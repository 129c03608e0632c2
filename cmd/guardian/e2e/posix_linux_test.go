package e2e

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hanwen/go-fuse/v2/posixtest"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestPosixSuite(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, nil, "--max-files", "1000000")
	suite := maps.Clone(posixtest.All)
	// This one wants a process to conflict with its own lock, so a plain folder fails it too.
	// "own lock" in posixScripts takes its place.
	delete(suite, "FcntlFlockLocksFile")
	if rig.LikeMac {
		maps.DeleteFunc(suite, func(name string, _ func(*testing.T, string)) bool { return isLinuxCall(name) })
	}
	// ext4 has no room for this one's attribute.
	suite["XAttrLarge"] = func(t *testing.T, _ string) {
		memory, err := os.MkdirTemp("/dev/shm", "guardian-test-")
		mustSucceed(t, err)
		defer os.RemoveAll(memory) //nolint:errcheck // scratch
		mustSucceed(t, os.Mkdir(memory+"/work", 0o755))
		onMemory := r.In(r.Home).Mount(memory+"/work", r.Path("memory"))
		defer onMemory.Unmount()
		posixtest.XAttrLarge(t, onMemory.Point)
	}
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			t.Cleanup(func() {
				if t.Skipped() {
					t.Error("the suite skips what it finds broken")
				}
			})
			dir := filepath.Join(m.Point, name)
			mustSucceed(t, os.Mkdir(dir, 0o755))
			test(t, dir)
		})
	}
}

// Each script prints what it sees, which must be the same as in a plain folder.
var posixScripts = map[string]string{
	"link counts":    `echo x > a; ln a b; ln a c; rm b; stat -c %h a; mv c a2; rm a2; stat -c %h a; exec 3<a; rm a; stat -Lc %h /proc/self/fd/3`,
	"modes":          `umask 0; mkdir -m 1777 t; mkdir -m 2775 g; mkdir g/h; : > f; chmod 4755 f; stat -c %a t g g/h f; chmod 0 f; stat -c %a f`,
	"times":          `: > f; touch -d '2001-02-03 04:05:06.123456789' f; ln -s f l; touch -hd 1960-01-01 l; stat -c '%x %y' f; stat -c %y l`,
	"xattrs":         `: > f; setfattr -n user.a -v 1 f; setfattr -n user.b -v 2 f; setfattr -x user.a f; getfattr -d f; getfattr -n user.a f`,
	"rmdir":          `mkdir -p d/e; rmdir d; rmdir d/e d; mkdir d; cd d; rmdir ../d; touch x; ls; stat -c %h .`,
	"exec":           `cp /bin/echo e; ./e one; cp /bin/true e; ./e; printf '#!/bin/sh\necho two' > s; ./s; chmod +x s; ./s`,
	"fifo":           `mkfifo p; echo through > p & cat p; wait; exec 3<>p; rm p; stat -Lc %F /proc/self/fd/3`,
	"socket":         `python3 -c 'import socket as s; a=s.socket(s.AF_UNIX); a.bind("s"); a.listen(); b=s.socket(s.AF_UNIX); b.connect("s"); b.send(b"hi"); print(a.accept()[0].recv(2))'; rm s`,
	"fallocate":      `yes | head -c 20000 > f; fallocate -p -o 4096 -l 4096 f; fallocate -l 30000 f; fallocate -n -l 90000 f; cksum f`,
	"unlinked":       `exec 3<>f; rm f; echo abc >&3; chmod 600 /proc/self/fd/3; touch -d 2001-01-01 /proc/self/fd/3; stat -Lc '%a %s %Y' /proc/self/fd/3; cat /proc/self/fd/3`,
	"rename flags":   `echo 1 > a; mkdir b; python3 -c 'import ctypes as c; l=c.CDLL(None,use_errno=True); print([(l.renameat2(-100,b"a",-100,b"b",f), c.get_errno()) for f in (1,2)])'; cat b; ls -F`,
	"rename folders": `mkdir -p a/b c/d e; mv -T a c; mv -T a e; cd e/b; mv ../../e ../../z; echo x > f; cat ../../z/b/f`,
	"tmpfile":        `python3 -c 'import os; f=os.open(".",os.O_TMPFILE|os.O_RDWR,0o640); os.write(f,b"t"); print(os.fstat(f).st_nlink); os.link(f"/proc/self/fd/{f}","n",src_dir_fd=f,follow_symlinks=True); print(os.fstat(f).st_nlink)'; cat n`,
	"deep path":      `n=$(printf %0200d 1); for i in {1..30}; do mkdir $n; cd $n; done; echo a > f; echo b > f; cat f; rm f; ls`,
	"long name":      `touch $(printf %0256d 1) 2>&1 | grep -o 'too long'`,
	"permissions":    `mkdir d; echo x > d/f; cat d/f; chmod 0 d; ls d >/dev/null 2>&1; echo $?; cat d/f; chmod 500 d; rm -f d/f; chmod 700 d; : > r; chmod 444 r; test -w r; echo $?`,
	"append mode":    `python3 -c 'import os,fcntl; f=os.open("f",os.O_CREAT|os.O_RDWR|os.O_APPEND); os.write(f,b"abc"); fcntl.fcntl(f,fcntl.F_SETFL,0); os.pwrite(f,b"X",0); print(os.pread(f,9,0))'`,
	"own lock":       `python3 -c 'import fcntl,os; a=open("f","w+"); b=open("f","r+"); fcntl.lockf(a,6); fcntl.lockf(b,5); t=lambda: os.system("python3 -c \"import fcntl; fcntl.lockf(open(chr(102),chr(97)),6)\" 2>/dev/null"); print(t()); b.close(); print(t())'`,
	"linker":         `python3 -c 'import mmap,os; f=os.open("o",os.O_CREAT|os.O_EXCL|os.O_RDWR); os.ftruncate(f,99999); m=mmap.mmap(f,0); m[:3]=b"abc"; m[-1:]=b"z"; os.pwrite(f,b"X",1); print(m[:3],os.pread(f,3,0)); m[2:3]=b"Y"; m.close()'; cksum o`,
	"sparse copy":    `truncate -s 5M f; echo end >> f; cp f g; cmp f g; stat -c %s g`,
	"tail of a log":  `: > log; exec 3<log; for i in 1 2 3; do echo $i >> log; cat <&3; done`,
}

func isLinuxCall(test string) bool {
	test = strings.ToLower(test)
	return strings.HasPrefix(test, "fallocate") || test == "tmpfile"
}

func TestMountActsLikeAPlainFolder(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3", "setfattr")
	r, m := mountWith(t, nil)
	for name, script := range posixScripts {
		t.Run(name, func(t *testing.T) {
			if isLinuxCall(name) {
				rig.NeedLinux(t, name)
			}
			run := func(parent string) string {
				dir := filepath.Join(parent, name)
				mustSucceed(t, os.Mkdir(dir, 0o755))
				return r.In(dir).Sh("exec 2>&1; " + script).Output()
			}
			if want, got := run(r.Dir("plain")), run(m.Point); got != want || want == "" {
				t.Errorf("in the mount:\n%s\nin a plain folder:\n%s", got, want)
			}
		})
	}
}

func TestInodeNumbersAreTheSources(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"a": "", "d/b": ""})
	const list = "find . -printf '%i %p\n' | sort"
	if got, want := r.Sh(list).OK().Stdout, r.In(m.Source).Sh(list).OK().Stdout; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestReplacingAFileIsAtomicForReaders(t *testing.T) {
	t.Parallel()
	_, m := mountWith(t, map[string]string{"f": strings.Repeat("a", 100)})
	for side, dir := range map[string]string{"mount": m.Point, "source": m.Source} {
		var done atomic.Bool
		var readers sync.WaitGroup
		for range 2 {
			readers.Go(func() {
				for !done.Load() {
					if got, err := os.ReadFile(filepath.Join(m.Point, "f")); err != nil || len(got) != 100 {
						t.Errorf("replaced in the %s: read %d bytes, %v", side, len(got), err)
						return
					}
				}
			})
		}
		for i := range 500 {
			err := os.WriteFile(filepath.Join(dir, "tmp"), []byte(strings.Repeat(string(rune('a'+i%26)), 100)), 0o644)
			if err = errors.Join(err, os.Rename(filepath.Join(dir, "tmp"), filepath.Join(dir, "f"))); err != nil {
				t.Error(err)
				break
			}
		}
		done.Store(true)
		readers.Wait()
	}
}

func TestMountWorksWithFewDescriptors(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, rig.Numbered("d%d/f", 600))
	m.Unmount()
	r.In(r.Home).Sh(`ulimit -n 256; guardian mount "$1" "$2"`, m.Source, m.Point).OK()
	r.Sh(`for f in */f; do echo more >> $f; done; cat */f | grep -c more`).OK().Says("600")
	r.In(r.Home).Guardian("unmount").OK()
}

func TestMountNamesWhatIsMissing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Sh(`PATH=/nowhere "$1" mount . ../m`, rig.Binary(t)).Fails("apt install fuse3")
	if err := unix.Access(r.Path("../m"), unix.F_OK); !errors.Is(err, unix.ENOENT) {
		t.Errorf("the mount point was made: %v", err)
	}
}

func TestRefusedWriteOnlyFileIsUntouched(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	rig.NeedFUSE(t)
	if os.Geteuid() == 0 {
		rig.Need(t, "setpriv")
	}
	r.Write(r.Dir("work"), map[string]string{".guardian.toml": "protect = ['f']", "f": "old"})
	r.Sh(`chmod 200 work/f
		# Root could read the file as it is.
		[ "$(id -u)" = 0 ] && drop='setpriv --bounding-set -dac_override,-dac_read_search'
		$drop guardian mount work guarded || exit
		trap 'guardian unmount --force ~/guarded' EXIT
		before=$(stat -c %z work/f)
		! echo new > guarded/f && [ "$before" = "$(stat -c %z work/f)" ]`).OK().Says("Permission denied")
}

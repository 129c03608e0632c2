package e2e

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// powerChanges are the ways to change the file $f. $new is fresh content, $other another file, $n a random block of $f and $free an unused name.
var powerChanges = []string{
	`cat "$new" > "$f"`,
	`cat "$new" > "$f"`,
	`truncate -s $((n * 4096 + 7)) "$f"`,
	`cat "$new" >> "$f"`,
	`cat "$new" >> "$f"`,
	`dd if="$new" of="$f" bs=4k seek=$n count=2 conv=notrunc status=none`,
	`dd if="$new" of="$f" bs=4k seek=$n count=1 conv=notrunc,fsync status=none`,
	`dd if=/dev/zero of="$f" bs=64k seek=$((n / 32)) count=12 conv=notrunc status=none`,
	`python3 -S -c 'import mmap,sys; f=open(sys.argv[1],"r+b"); m=mmap.mmap(f.fileno(),0); m[int(sys.argv[2])*4096]^=1' "$f" $n`,
	`python3 -S -c 'import os,sys; f=os.open(sys.argv[1],os.O_RDWR); [os.pwrite(f,b"x",i*77777%os.fstat(f).st_size) for i in range(200)]' "$f"`,
	`fallocate --punch-hole -o $((n * 4096)) -l 9000 "$f"`,
	`rm "$f"`,
	`exec 3<> "$f"; rm "$f"; echo written after the delete >&3; exec 3>&-`,
	`ln "$f" "$free"; rm "$f"; dd if="$new" of="$free" count=1 conv=notrunc status=none`,
	`cp "$new" "$free"; mv "$free" "$f"`,
	`mv "$f" "$other"`,
	`mv "$f" "$free"`,
	`ln "$f" "$free"`,
	`chmod 640 "$f"; touch "$f"`,
	`cp "$new" "$free"`,
}

// GUARDIAN_TEST_CUTS sets the number of cuts for each filesystem, and GUARDIAN_TEST_SEED the first seed.
func TestAPowerCutLosesNoDurableContent(t *testing.T) {
	rig.NeedLinux(t, "fallocate")
	t.Parallel()
	rig.Need(t, "python3", "fallocate")
	first := trashtest.Size(t, "GUARDIAN_TEST_SEED", 0)
	for seed := first; seed < first+trashtest.Size(t, "GUARDIAN_TEST_CUTS", 4); seed++ {
		// Without clones, XFS keeps ranges as ext4 does.
		for stream, mkfs := range [][]string{{"mkfs.ext4", "-q", "-b4096"}, {"mkfs.xfs", "-q", fmt.Sprint("-mreflink=", seed%2)}} {
			random := rand.New(rand.NewPCG(uint64(seed), uint64(stream)))
			t.Run(fmt.Sprint(mkfs[0], " ", seed), func(t *testing.T) { newPowerTrial(t, random, mkfs).run() })
		}
	}
}

// powerTrial is random work up to one cut, with what is known of the files' contents.
type powerTrial struct {
	*testing.T
	random  *rand.Rand
	rig     *rig.Rig
	machine *trashtest.Machine
	source  string
	names   int

	durable map[string]string // by sum, a description
	held    map[string]bool   // the sums of all that any file has held between two commands
	inodes  map[uint64]bool   // all that have been in the source
}

// powerFile is a file of the source, under one of its names.
type powerFile struct {
	path string
	size int64
}

func newPowerTrial(t *testing.T, random *rand.Rand, mkfs []string) *powerTrial {
	r := rig.New(t)
	p := &powerTrial{
		T: t, random: random, rig: r.In("/"), machine: trashtest.NewMachine(t, r.Home, mkfs...), source: r.Path("work"),
		durable: map[string]string{}, held: map[string]bool{}, inodes: map[uint64]bool{},
	}
	// The store copies the first sizes, keeps ranges of the rest, and takes no checksum of the last.
	for _, size := range []int{10, 3000, 9000, 9000, 70_000, 200_000, 1_200_000, 1_200_000, 4_300_000, 4_300_000} {
		r.Write(p.source, map[string]string{p.freeName("d"): string(trashtest.Bytes(p.random, size))})
	}
	return p
}

func (p *powerTrial) freeName(folder string) string {
	p.names++
	return fmt.Sprintf("%s/f%d", folder, p.names)
}

func (p *powerTrial) run() {
	m := p.rig.Mount(p.source, p.rig.Path("../guarded"))
	inside := p.rig.In(m.Point)
	p.machine.Sync()
	files := p.look(true)
	var took time.Duration
	for range 1 + p.random.IntN(8) {
		began := time.Now()
		inside.Sh(p.command(files)).OK()
		took = time.Since(began)
		syncs := p.random.IntN(2) == 0
		if syncs {
			p.machine.Sync()
		}
		files = p.look(syncs)
	}

	last := inside.StartSh(p.command(files))
	time.Sleep(time.Duration(p.random.Float64() * float64(took)))
	if p.random.IntN(2) == 0 {
		p.machine.WriteBack(p.source + "/*/*")
	}
	if p.random.IntN(4) == 0 {
		p.machine.WriteBack(p.rig.Path(".local/share/guardian/stores/*/ops/*/journal"))
	}
	if p.random.IntN(4) > 0 {
		p.machine.Commit()
	}
	p.machine.CutPower()
	p.Log("cut during the command:", last.Running())
	m.Kill()
	last.Signal(syscall.SIGKILL)
	last.Wait()
	p.machine.Restart()
	p.check()
}

// look notes what the source holds, and returns each file once.
func (p *powerTrial) look(isDurable bool) (files []powerFile) {
	paths, _ := filepath.Glob(p.source + "/*/*")
	seen := map[uint64]bool{}
	for _, path := range paths {
		content, number := p.rig.Read(path), powerStat(path).Ino
		if content == "" || seen[number] {
			continue
		}
		sum, name := trashtest.Sum([]byte(content)), strings.TrimPrefix(path, p.source+"/")
		seen[number], p.inodes[number], p.held[sum] = true, true, true
		if isDurable {
			p.durable[sum] = name
		}
		files = append(files, powerFile{name, int64(len(content))})
	}
	return files
}

func powerStat(path string) (st syscall.Stat_t) {
	_ = syscall.Lstat(path, &st)
	return st
}

// command changes some files, each once: what a command overwrites of its own work is not kept.
func (p *powerTrial) command(files []powerFile) (script string) {
	defer func() { p.Log(script) }()
	p.random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	switch kind := p.random.IntN(10); {
	case kind == 0 || len(files) < 2:
		return "guardian undo --since 1h --force || true"
	case kind == 1:
		return "guardian undo || true"
	case kind == 2:
		return fmt.Sprintf("guardian trash restore %s; guardian trash restore %s || true", files[0].path, files[1].path)
	}
	folder, other := filepath.Dir(files[0].path), files[0].path
	script = "set -e\n"
	for _, file := range files[1:min(len(files), 6)] {
		content, fresh := trashtest.Bytes(p.random, 1+p.random.IntN(20_000)), filepath.Base(p.freeName("."))
		p.held[trashtest.Sum(content)] = true
		p.rig.Write(p.rig.Root, map[string]string{fresh: string(content)})
		script += fmt.Sprintf("f=%s new=../%s other=%s free=%s n=%d; %s\n", file.path, fresh, other, p.freeName(folder),
			p.random.Int64N(file.size)/4096, powerChanges[p.random.IntN(len(powerChanges))])
	}
	if p.random.IntN(5) == 0 {
		script += fmt.Sprintf("mv %s d%d\n", folder, p.names)
	}
	return script
}

// check requires all that was durable to be in the source or restorable, and every version to be what a file once held.
func (p *powerTrial) check() {
	for _, entry := range trashtest.Read(p, p.source) {
		delete(p.durable, entry.Content)
	}
	store := crashStore(p.T, p.rig, p.source)
	items, err := store.Items(trash.ItemQuery{Path: ".", All: true})
	mustSucceed(p.T, err)
	for _, item := range items {
		if item.Stat.IsDir() {
			continue
		}
		data, err := powerContent(store, item.ID)
		sum, kept := trashtest.Sum(data), powerStat(item.Location)
		delete(p.durable, sum)
		// A file that was itself moved into the store is as whole as the filesystem has left it.
		isOriginal := p.inodes[kept.Ino] || kept.Nlink > 1
		switch {
		case err != nil:
			p.Errorf("%s of %s is listed, but: %v", item.ID, item.Path, err)
		case len(data) == 0 && item.Stat.Size > 0, len(data) > 0 && !p.held[sum] && !isOriginal:
			p.Errorf("%s of %s is listed with content that no file had: %s", item.ID, item.Path, sum)
		}
	}
	for sum, name := range p.durable {
		p.Errorf("a durable content of %s is lost: %s", name, sum)
	}
	if p.Failed() {
		p.logJournals(store)
	}
}

func powerContent(store *trash.Store, id string) ([]byte, error) {
	content, err := store.Reader().Content(id)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(content)
	return data, errors.Join(err, content.Close())
}

func (p *powerTrial) logJournals(store *trash.Store) {
	ops := os.DirFS(store.Dir())
	names, _ := fs.Glob(ops, "ops/*/journal")
	for _, name := range names {
		text, _ := fs.ReadFile(ops, name)
		p.Logf("%s:%s", name, strings.ReplaceAll(string(text), "\x00", ""))
	}
}

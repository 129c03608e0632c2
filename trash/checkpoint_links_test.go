//go:build linux

package trash

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

const packContent = "large enough for a link"

// withPacks gives a rig whose baseline has a small and a large immutable file, and counts how often one is read to be checked.
func withPacks(r *rig) (o CheckpointOptions, checks *int) {
	checks = new(int)
	o = CheckpointOptions{Limits: BaselineLimits{LinkFrom: 10}, Immutable: func(path string) bool { return strings.HasSuffix(path, ".pack") }}
	o.IsIntact = func(_ string, content *io.SectionReader) bool {
		*checks++
		return string(sure(io.ReadAll(content))) == packContent
	}
	r.put("objects/small.pack", "small", "objects/large.pack", packContent)
	r.sh("chmod 444 objects/*; touch -d 2020-01-02 objects/*")
	r.checkpointWith(o)
	return o, checks
}

func linkedPacks(t *testing.T) (r *rig, o CheckpointOptions, checks *int) {
	r = newRig(t)
	r.put("probe", "x")
	if r.sourceDir.Clone("clone", fsys.HandleOf(r.open("probe"))) == nil {
		t.Skip("the temporary folder's filesystem clones, so nothing is linked")
	}
	o, checks = withPacks(r)
	return r, o, checks
}

func TestOnlyALargeImmutableFileIsHeldByALink(t *testing.T) {
	r, o, checks := linkedPacks(t)
	equal(r, "their names", fmt.Sprint(r.stat("objects/small.pack").Nlink, r.stat("objects/large.pack").Nlink), "1 2")
	before := r.tree()
	for _, script := range []string{"rm -rf objects", "mv objects moved", "chmod u+w objects/*; rm objects/*", "sed -i s/a/b/ objects/*"} {
		r.sh(script)
		r.only(r.checkpointWith(o))
		r.must(r.Share(t.Context()))
		sure(r.Expire(Limits{}))
		r.undo(UndoOptions{})
		r.isTree(before)
		equal(r, "operations after the undo of "+script, len(r.checkpointWith(o).Operations), 0)
	}
	equal(r, "checks", *checks, 0)
}

func TestACheckpointLeavesUnchangedImmutableFilesAlone(t *testing.T) {
	r, o, _ := linkedPacks(t)
	time.Sleep(25 * time.Millisecond) // so that no change can hide in their clock tick
	r.checkpointWith(o)
	o.Immutable = func(path string) bool { t.Errorf("%s is taken in again", path); return true }
	r.checkpointWith(o)
}

func TestATouchedPackIsCheckedOnlyWhenItGoes(t *testing.T) {
	r, o, checks := linkedPacks(t)
	r.sh("touch objects/large.pack")
	equal(r, "operations and checks", fmt.Sprint(len(r.checkpointWith(o).Operations), *checks), "0 0")
	r.sh("rm -f objects/large.pack")
	r.checkpointWith(o)
	equal(r, "checks", *checks, 1)
	r.undo(UndoOptions{})
	r.has("objects/large.pack", packContent)
}

func TestALinkThatWasWrittenToIsNeverKeptAsGood(t *testing.T) {
	const spoil = "chmod u+w objects/*; for f in objects/*; do printf X | dd of=$f bs=1 seek=2 conv=notrunc; done; "
	for _, script := range []string{spoil, spoil + "rm objects/*", spoil + "truncate -s 3 objects/*", spoil + "touch objects/*; rm objects/*"} {
		r, o, _ := linkedPacks(t)
		r.sh(script)
		op := r.only(r.checkpointWith(o))
		equal(r, "not kept", fmt.Sprint(op.NotKept), "[{objects/large.pack overwritten in place, and too large for a copy 23}]")
		equal(r, "its versions", len(r.versions("objects/large.pack")), 0)
		equal(r, "not put back", r.undo(UndoOptions{}).Skipped[0].Path, "objects/large.pack")
		r.has("objects/small.pack", "small")
	}
}

func TestAWriteThatPassedForATouchIsFoundWhenTheFileGoes(t *testing.T) {
	r, o, _ := linkedPacks(t)
	r.sh("chmod u+w objects/large.pack; printf X | dd of=objects/large.pack conv=notrunc; touch objects/large.pack")
	r.checkpointWith(o)
	r.sh("rm objects/large.pack")
	equal(r, "not kept", len(r.only(r.checkpointWith(o)).NotKept), 1)
}

func TestAnImmutableFileIsClonedWhereThatCanBeDone(t *testing.T) {
	r := rigIn(t, trashtest.Disk(t, 320<<20, "mkfs.xfs -q -m reflink=1"))
	o, _ := withPacks(r)
	r.sh("shred -fu objects/large.pack")
	r.checkpointWith(o)
	r.undo(UndoOptions{})
	r.has("objects/large.pack", packContent)
}

//go:build linux

package trash

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func (r *rig) checkpointWith(o CheckpointOptions) *Checkpointed {
	r.Helper()
	o.Begin = true
	if o.Charge == nil {
		o.Charge = func(string) Info { return Info{Command: "call"} }
	}
	result, err := r.Checkpoint(r.Context(), o)
	r.must(err)
	return result
}

func (r *rig) checkpoint() *Checkpointed { r.Helper(); return r.checkpointWith(CheckpointOptions{}) }

type recordedChanges struct {
	Recorded
	Changes []Change
}

// recorded takes a checkpoint that has to make one operation.
func (r *rig) recorded() recordedChanges {
	r.Helper()
	return r.only(r.checkpoint())
}

func (r *rig) only(result *Checkpointed) recordedChanges {
	r.Helper()
	if len(result.Operations) != 1 {
		r.Fatalf("the checkpoint made %d operations, want 1", len(result.Operations))
	}
	op := result.Operations[0]
	return recordedChanges{op, sure(r.Changes(op.ID))}
}

func (r *rig) findsNothing() {
	r.Helper()
	for _, op := range r.checkpoint().Operations {
		r.Fatalf("a checkpoint found %q", describeChanges(sure(r.Changes(op.ID))))
	}
}

func describeChanges(changes []Change) (text string) {
	for _, c := range changes {
		if text != "" {
			text += ", "
		}
		text += string(c.Kind) + " " + c.Path
		if c.From != "" {
			text += " from " + c.From
		}
	}
	return text
}

// covered gives a rig whose baseline holds these files.
func covered(t *testing.T, pairs ...string) *rig {
	r := newRig(t)
	r.put(pairs...)
	equal(r, "began", r.checkpoint().Began, true)
	return r
}

func (r *rig) sh(script string) {
	r.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = r.source
	if out, err := command.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v: %s", script, err, out)
	}
}

func skipping(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, filepath.Base(name)) }
}

func TestCheckpointUndoesCommandsExactly(t *testing.T) {
	const project = `mkdir -p src/deep empty lib/.git/objects; echo a > src/a; echo b > src/deep/b; printf 'x\r\n' > crlf.txt
		echo KEY=1 > .env; chmod 600 .env; ln src/a hard; ln -s src/a soft; mkfifo pipe; echo ref > lib/.git/HEAD
		echo object > lib/.git/objects/1; chmod 444 lib/.git/objects/1; touch -d 2020-01-02 src/a crlf.txt; truncate -s 9M holes`
	for script, want := range map[string]string{
		`echo new > crlf.txt`: "modified crlf.txt",
		`cp -p crlf.txt ../t; printf 'y\r\n' > crlf.txt; touch -r ../t crlf.txt`: "modified crlf.txt",
		`sed -i s/a/z/ src/a`:                   "modified src/a",
		`echo more >> hard`:                     "modified hard, modified src/a",
		`rm hard src/a`:                         "deleted hard, deleted src/a",
		`mv src source`:                         "renamed source from src",
		`mv src source; echo c > source/deep/b`: "renamed source from src, modified source/deep/b",
		`mv .env src/env`:                       "renamed src/env from .env",
		`mv .env crlf.txt`:                      "deleted crlf.txt, renamed crlf.txt from .env",
		`rmdir empty; echo x > empty`:           "deleted empty, created empty",
		`rm crlf.txt; mkdir crlf.txt`:           "deleted crlf.txt, created crlf.txt",
		`ln -sfn elsewhere soft`:                "modified soft",
		`chmod 644 .env; chmod 700 empty`:       "metadata .env, metadata empty",
		`rm pipe holes`:                         "deleted holes, deleted pipe",
		`rm -rf lib/.git`:                       "deleted lib/.git, deleted lib/.git/HEAD, deleted lib/.git/objects, deleted lib/.git/objects/1",
		`rm -r src/deep; ln -s /etc src/deep`:   "deleted src/deep, created src/deep, deleted src/deep/b",
	} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t)
			o := CheckpointOptions{Immutable: func(path string) bool { return strings.Contains(path, ".git/objects/") }}
			r.sh(project)
			before := r.tree()
			r.checkpointWith(o)
			r.isTree(before)
			r.sh(script)
			equal(r, "the changes", describeChanges(r.only(r.checkpointWith(o)).Changes), want)
			r.undo(UndoOptions{})
			r.isTree(before)
			equal(r, "operations after the undo", len(r.checkpointWith(o).Operations), 0)
		})
	}
}

func TestCheckpointSeesAChangeInTheSameTick(t *testing.T) {
	r := covered(t, "f", "00")
	for i := 1; i < 40; i++ {
		r.put("f", fmt.Sprintf("%02d", i))
		equal(r, "what was kept", r.kept(r.recorded().Changes[0].Item), fmt.Sprintf("%02d", i-1))
	}
}

func TestCheckpointOfNamedPathsLeavesTheRestForLater(t *testing.T) {
	r := covered(t, "src/a", "a", "src/b", "b")
	r.put("src/a", "edited", "src/b", "by someone else", "new/deep/c", "c")
	edit := r.only(r.checkpointWith(CheckpointOptions{Paths: []string{"src/a", "new/deep/c", "absent/d"}}))
	equal(r, "the edit", describeChanges(edit.Changes), "created new, created new/deep, created new/deep/c, modified src/a")
	r.put("src/later", "")
	equal(r, "the rest", describeChanges(r.recorded().Changes), "modified src/b, created src/later")
}

func TestUndoOfOneOwnerLeavesAnothersWork(t *testing.T) {
	r := covered(t, "mine", "1", "theirs", "1")
	r.put("mine", "2", "theirs", "2", "new/mine", "", "new/theirs", "")
	result := r.checkpointWith(CheckpointOptions{Charge: func(path string) Info {
		if filepath.Base(path) == "theirs" {
			return Info{Role: RoleUnseen}
		}
		return Info{Command: "edit"}
	}})
	equal(r, "unseen", describeChanges(sure(r.Changes(result.Operations[0].ID))), "created new, created new/theirs, modified theirs")
	r.undo(UndoOptions{Op: result.Operations[1].ID})
	r.has("mine", "1")
	r.has("theirs", "2")
	r.has("new/theirs", "")
	r.lacks("new/mine")
}

func TestWhatIsLeftOutIsNamedAndNeverRemoved(t *testing.T) {
	r := newRig(t)
	o := CheckpointOptions{Skip: skipping("cache"), Limits: BaselineLimits{MaxFileSize: 10}}
	r.put("big", "more than ten bytes", "grows", "small", "cache/x", "x", "src/a", "a")
	r.checkpointWith(o)
	b := sure(r.Baseline())
	equal(r, "left out", fmt.Sprint(b.LeftOut[0].Path, b.LeftOut[0].Why, " ", b.LeftOut[1].Why, len(b.LeftOut)), "bigtoo large skipped 2")
	equal(r, "covered", fmt.Sprint(b.Covers("src"), b.Covers("big"), b.Covers("cache/x"), b.Covers(".")), "true false false false")

	r.put("big", "other text of over ten bytes", "grows", "more than ten bytes", "cache/y", "y")
	op := r.only(r.checkpointWith(o))
	equal(r, "the changes", describeChanges(op.Changes), "modified grows")
	equal(r, "not kept", op.NotKept[0].Path, "big")
	r.undo(UndoOptions{})
	r.has("grows", "small")
	r.has("big", "other text of over ten bytes")
	r.has("cache/y", "y")

	r.sh("mv big src/big")
	equal(r, "a move", describeChanges(r.only(r.checkpointWith(o)).Changes), "renamed src/big from big")
	r.findsNothing() // without the limits, what was left out is no creation
	equal(r, "covered now", sure(r.Baseline()).Covers("."), true)
}

func TestFolderThatBecomesSkippedIsNotDeleted(t *testing.T) {
	r := covered(t, "data/lost", "1", "data/stays", "2")
	r.sh("rm data/lost; touch data/CACHEDIR.TAG")
	o := CheckpointOptions{Skip: skipping("data")}
	equal(r, "the changes", describeChanges(r.only(r.checkpointWith(o)).Changes), "created data/CACHEDIR.TAG, deleted data/lost")
	equal(r, "entries", sure(r.Baseline()).Files, 2)
	r.undo(UndoOptions{})
	r.has("data/lost", "1")
	r.lacks("data/CACHEDIR.TAG")
}

func TestUnreadableIsNotDeleted(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read everything")
	}
	r := covered(t, "dir/a", "a", "f", "f")
	before := r.tree()
	r.sh("chmod 0 dir f")
	equal(r, "the changes", describeChanges(r.recorded().Changes), "metadata dir, metadata f")
	r.sh("chmod 755 dir; rm -rf dir f")
	r.recorded()
	r.undo(UndoOptions{Since: time.Unix(1, 0)})
	r.isTree(before)
}

func TestNewProjectWithSkippedFolderIsUndone(t *testing.T) {
	r := covered(t, "f", "f")
	before := r.tree()
	r.put("app/main.js", "x", "app/node_modules/dep/index.js", "y")
	r.checkpointWith(CheckpointOptions{Skip: skipping("node_modules")})
	r.undo(UndoOptions{})
	r.isTree(before)
}

func TestDeletedSourceComesBack(t *testing.T) {
	for _, script := range []string{"rm -r ../work", "cd ..; rm -r work; mkdir work; echo new > work/f"} {
		r := covered(t, "f", "old", "src/a", "a")
		before := r.tree()
		r.sh(script)
		r.must(r.Close())
		var err error
		r.Store, err = Open(r.source, r.folders())
		if err != nil {
			r.Store = sure(Find(r.source, r.folders()))
		}
		r.recorded()
		r.undo(UndoOptions{DryRun: true})
		r.undo(UndoOptions{})
		r.isTree(before)
		r.reopen()
		equal(r, "operations in the folder's store", len(sure(r.Operations(OpQuery{}))), 2)
		r.findsNothing()
	}
}

func TestNewFolderCanUndoTheRecordedDeletionOfTheOld(t *testing.T) {
	r := covered(t, "f", "old")
	r.must(os.RemoveAll(r.source))
	r.recorded()
	r.must(os.Mkdir(r.source, 0o755))
	r.reopen()
	r.findsNothing()
	r.undo(UndoOptions{})
	r.has("f", "old")
}

func TestBaselineOutlastsAStoreInsideItsSource(t *testing.T) {
	r := newRig(t)
	open := func() {
		r.must(errors.Join(r.Close(), os.RemoveAll(r.Dir()), initialise(r.abs(insideName), r.source)))
		r.Store = sure(Open(r.source, r.folders()))
		equal(r, "the store's place", r.Inside(), insideName)
	}
	open()
	r.put("f", "old")
	r.checkpoint()
	r.sh("rm -rf f " + insideName)
	open()
	equal(r, "the changes", describeChanges(r.recorded().Changes), "deleted f")
	r.undo(UndoOptions{})
	r.has("f", "old")
}

func TestBaselineFollowsARenamedSource(t *testing.T) {
	r := covered(t, "f", "old")
	r.sh("rm f; mv ../work ../renamed")
	r.findsNothing()
	r.source = filepath.Join(r.top, "renamed")
	r.reopen()
	equal(r, "the changes", describeChanges(r.recorded().Changes), "deleted f")
}

func TestStoresOwnChangesAreNotRecordedAgain(t *testing.T) {
	r := covered(t, "dir/a", "a", "b", "b", "c", "c")
	r.run(mv("dir", "moved"), overwrite("b", "through a mount"), makeFile("d", "d"))
	r.put("c", "by someone else")
	equal(r, "the changes", describeChanges(r.recorded().Changes), "modified c")
	r.put("b", "later")
	equal(r, "what was kept", r.kept(r.recorded().Changes[0].Item), "through a mount")
}

func TestWhatAnUndoBringsBackIsCoveredAtOnce(t *testing.T) {
	r := covered(t, "f", "old", "g", "old")
	r.sh("rm f")
	id := r.recorded().ID
	r.put("g", "unrecorded")
	r.must(r.BetweenCheckpoints(t.Context(), CheckpointOptions{}, func() error { r.undo(UndoOptions{Op: id}); return nil }))
	r.sh("rm f")
	equal(r, "the changes", describeChanges(r.recorded().Changes), "deleted f")
	equal(r, "kept of g", fmt.Sprint(r.versions("g")), "[old]")
}

func TestRollBackOfACheckpointOverwritesNothing(t *testing.T) {
	r := covered(t, "dir/a", "a", "dir/b", "b", "changed", "1", "link", "was a file")
	r.sh("rm -r dir link; echo -n 2 > changed; ln -s changed link")
	id := r.recorded().ID
	r.put("dir/b", "the person's")
	sure(r.RollBack(t.Context(), id, nil))
	r.has("dir/a", "a")
	r.has("dir/b", "the person's")
	r.has("link", "2")
	equal(r, "the changes", describeChanges(r.recorded().Changes), "created dir, created dir/b")
}

func TestUndoSeesThroughARefreshThatACheckpointFound(t *testing.T) {
	r := covered(t, ".git/index", "empty")
	r.put(".git/index", "staged")
	add := r.recorded().ID
	r.sh("echo refreshed > ../index; mv ../index .git/index")
	r.checkpointWith(CheckpointOptions{Classify: func(Difference) By { return By{Refresh: true} }})
	equal(r, "what a bare undo takes", r.undo(UndoOptions{}).Operations[0].ID, add)
	r.has(".git/index", "empty")
}

func TestUndoSeesThroughARefreshBetweenTwoOfItsCalls(t *testing.T) {
	r := covered(t, ".git/index", "empty")
	write := func(text string) { r.sh("echo " + text + " > ../index; mv ../index .git/index") }
	write("added")
	add := r.recorded().ID
	write("refreshed")
	r.checkpointWith(CheckpointOptions{Classify: func(Difference) By { return By{Refresh: true} }})
	write("committed")
	r.undo(UndoOptions{Op: add, Also: []string{r.recorded().ID}})
	r.has(".git/index", "empty")
}

func TestTreePastTheLimitGetsNoBaseline(t *testing.T) {
	r := newRig(t)
	r.put("a/1", "", "a/2", "", "a/3", "", "b/1", "", "c/1", "")
	o := CheckpointOptions{Begin: true, Limits: BaselineLimits{MaxFiles: 4}}
	_, err := r.Checkpoint(t.Context(), o)
	r.fails(err, ErrTooManyFiles)
	equal(r, "the status", sure(r.Baseline()).Status, BaselineRefused)
	equal(r, "objects", r.objects(), 0)
	r.checkpoint()
	equal(r, "the status", sure(r.Baseline()).Status, BaselineComplete)
}

func (r *rig) objects() int { return len(sure(filepath.Glob(r.poolPlace + "/objects/*/*"))) }

func TestBaselinesShareContentAndABudget(t *testing.T) {
	r := newRig(t)
	o := CheckpointOptions{Limits: BaselineLimits{Budget: 3 << 20}}
	r.put("shared", large())
	r.checkpointWith(o)
	other := &rig{TB: t, top: r.top, source: filepath.Join(r.top, "other")}
	other.put("shared", large(), "small", "x", "large", large()+large())
	other.reopen()
	defer func() { sure(0, other.Close()) }()
	other.checkpointWith(o)
	equal(r, "objects", r.objects(), 2)
	equal(r, "left out", fmt.Sprint(sure(other.Baseline()).LeftOut[0].Why), "no room")

	r.must(sure(other.Baseline()).Drop(t.Context()))
	equal(r, "objects after a drop", r.objects(), 1)
	equal(r, "baselines", len(sure(Baselines(r.folders()))), 1)
}

func TestFreeSpaceFloorLeavesFilesOut(t *testing.T) {
	r := newRig(t)
	r.put("f", "content")
	r.checkpointWith(CheckpointOptions{Limits: BaselineLimits{MinFree: 1 << 60}})
	equal(r, "objects", r.objects(), 0)
	equal(r, "covered", sure(r.Baseline()).Covers("f"), false)
}

func TestPurgedSecretLeavesThePool(t *testing.T) {
	r := covered(t, "secret", "hunter2", "stays", "x")
	r.sh("rm secret")
	sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{r.recorded().ID}}))
	equal(r, "objects", r.objects(), 1)
}

func TestUndoBringsBackAnOverwrittenFileThatWentUnseen(t *testing.T) {
	for script, name := range map[string]string{"rm f": "f", "mv f g": "g"} {
		r := covered(t, "f", "old")
		r.put("f", "half")
		id := r.recorded().ID
		r.sh(script)
		sure(r.Checkpoint(t.Context(), CheckpointOptions{}))
		r.undo(UndoOptions{Op: id})
		r.has(name, "old")
		equal(r, "names after "+script, len(sure(os.ReadDir(r.source))), 1)
	}
}

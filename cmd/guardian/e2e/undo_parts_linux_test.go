package e2e

import (
	"os"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// edgeRig works in a mount, with unmounted files beside it in the home folder.
func edgeRig(t *testing.T) *rig.Rig {
	t.Parallel()
	r, _ := mountWith(t, map[string]string{"README.md": "readme", "notes/a": "note"})
	r.Write(r.Home, map[string]string{"Downloads/in.csv": "only", "Downloads/data/x": "x", "Downloads/data/empty/": "", "cfg": "cfg"})
	return r
}

const edgeListing = `cd; find -L guarded Downloads cfg notes -printf '%p\n' -type f -exec cat {} \; 2>/dev/null | sort`

// hooked runs a command as an agent would, between its two hooks.
func hooked(r *rig.Rig, dir, command string) {
	r.T.Helper()
	p, input := hookProject{r, dir}, map[string]any{"command": command}
	p.before("Bash", input).Omits("deny")
	r.AsAgent().Run("bash", "-c", command).OK()
	p.send(hookPayload("PostToolUse", dir, "Bash", input)).OK()
}

func TestUndoTakesBackACallOnBothSidesOfAMount(t *testing.T) {
	r := edgeRig(t)
	before := r.Sh(edgeListing).Stdout
	for _, command := range []string{"mv ~/Downloads/in.csv .", "mv ~/Downloads/data .", "mv notes ~/notes", "echo x >README.md; echo y >~/cfg"} {
		hooked(r, r.Path("guarded"), command)
		after := r.Sh(edgeListing).Stdout
		var undone struct {
			ID                  string
			Returned, Elsewhere []any
		}
		r.Guardian("undo", "--json").OK().JSON(&undone)
		if got := r.Sh(edgeListing).Stdout; got != before || len(undone.Elsewhere) != 1 || undone.Returned != nil {
			t.Fatalf("after undoing %s: %+v\n%s", command, undone, got)
		}
		r.Guardian("undo", undone.ID).OK()
		if got := r.Sh(edgeListing).Stdout; got != after {
			t.Fatalf("after redoing %s:\n%s", command, got)
		}
		r.Guardian("-C", ".", "undo", "--since", "1h").OK().Omits("Not put back")
		if got := r.Sh(edgeListing).Stdout; got != before {
			t.Fatalf("after undoing all, with %s:\n%s", command, got)
		}
	}
}

func TestUndoOfACallIsAllOrNothing(t *testing.T) {
	r := edgeRig(t)
	hooked(r, r.Path("guarded"), "echo x >README.md; echo y >~/cfg")
	hooked(r, r.Path("guarded"), "echo z >notes/a")
	r.Guardian("undo").OK().Omits("cfg")
	r.Write(r.Home, map[string]string{"cfg": "edited since"})
	r.Guardian("undo").Fails("cfg has changed since")
	shellSays(r, "cat README.md ~/cfg", "x edited since")
	r.Guardian("undo", "--dry-run", "--force").OK().Says("README.md", "cfg")
	r.Guardian("undo", "--force").OK()
	shellSays(r, "cat README.md ~/cfg", "readmecfg")
}

func TestUndoReturnsWhatWasMovedInUnseen(t *testing.T) {
	r := edgeRig(t)
	before := r.Sh(edgeListing).Stdout
	for _, command := range []string{
		"mv ~/Downloads/in.csv .", "mv ../Downloads/in.csv README.md", "mv -t notes ~/Downloads/*", "mv ~/Downloads/data renamed; mv renamed again",
	} {
		r.Sh(command).OK()
		r.Guardian("undo").OK().Says("restore  ~/Downloads/")
		if got := r.Sh(edgeListing).Stdout; got != before {
			t.Fatalf("after undoing %s:\n%s", command, got)
		}
	}
	r.Sh("mv ~/Downloads/in.csv .; echo another file >~/Downloads/in.csv").OK()
	r.Guardian("undo").OK().Says("in.csv was moved here from ~/Downloads/in.csv", "only copy")
	r.Guardian("trash", "show", "in.csv").OK().Says("only")
}

func TestUndoReturnsManyFilesBesideOneThatCannotGo(t *testing.T) {
	r := edgeRig(t)
	r.Sh("cd ~/Downloads; for i in $(seq 60); do echo $i >$i.jpg; done").OK()
	r.Sh("mv ~/Downloads/*.jpg .").OK()
	r.Write(r.Home, map[string]string{"Downloads/7.jpg": "another file"})
	r.Guardian("undo").OK().Says("restore  ~/Downloads/1.jpg", "7.jpg was moved here").Omits("~/Downloads/9.jpg")
	shellSays(r, "cd ~/Downloads; ls *.jpg | wc -l; cat 9.jpg 7.jpg", "60 9 another file")
}

func TestUndoReturnsEachNameOfAFile(t *testing.T) {
	r := edgeRig(t)
	r.Sh("ln ~/Downloads/in.csv ~/Downloads/twin.csv").OK()
	before := r.Sh(edgeListing).Stdout
	r.Sh("mv ~/Downloads/*.csv .").OK()
	r.Guardian("undo").OK().Omits("only copy")
	if got := r.Sh(edgeListing).Stdout; got != before {
		t.Fatalf("after the undo:\n%s", got)
	}
}

func TestUndoTellsANewFileAtTheOriginFromTheOneThatLeft(t *testing.T) {
	r := edgeRig(t)
	r.Sh("mv ~/Downloads/in.csv ~/Downloads/data .").OK()
	r.Sh("cd ~/Downloads; echo an old download >in.csv; touch -d 2020-01-01 in.csv; mkdir data").OK()
	r.Guardian("undo").OK().Says("in.csv was moved here", "data was moved here")
}

func TestUndoReturnsASecretForAPerson(t *testing.T) {
	r := edgeRig(t)
	r.Write(r.Home, map[string]string{"Downloads/.env": "KEY=purplemonkeydishwasher"})
	r.Sh("mv ~/Downloads/.env .").OK()
	r.AsAgent().Guardian("undo", "--since", "1h").Fails("nothing was undone: .env is")
	r.AsPerson().Guardian("undo").OK().Omits("only copy")
	shellSays(r, "cat ~/Downloads/.env", "KEY=purplemonkeydishwasher")
}

func TestSecondUndoPassesOverWhatWentBackToTheSource(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"first": "1", "notes/a": "note"})
	r.Sh("rm first").OK()
	r.Sh(`mv "$1/notes/a" .`, m.Source).OK()
	r.Guardian("undo").OK()
	shellSays(r, "cat notes/a", "note")
	r.Guardian("undo").OK()
	shellSays(r, "cat first notes/a; ls", "1notefirst notes")
}

func TestUndoReturnsWhatAScriptMovedIn(t *testing.T) {
	rig.NeedLinux(t, "a view of what a script reads")
	rig.Need(t, "python3")
	r := edgeRig(t)
	before := r.Sh(edgeListing).Stdout
	for _, call := range []string{"move", "copy", "copy2"} {
		r.Sh(`python3 -c "import shutil; shutil.$1('../Downloads/in.csv', '.')"`, call).OK()
		r.Guardian("undo").OK().Omits("only copy")
		if got := r.Sh(edgeListing).Stdout; got != before {
			t.Fatalf("after undoing shutil.%s:\n%s", call, got)
		}
	}
}

func TestUndoDoesNotListFoldersThatCameAndWent(t *testing.T) {
	r := edgeRig(t)
	r.Sh("mkdir -p stage/inner; echo x >stage/inner/f; rm -r stage notes").OK()
	r.Guardian("undo").OK().Says("restore  notes/").Omits("stage/\n", "inner/\n")
}

func TestUndoOfAMoveBetweenTwoMounts(t *testing.T) {
	r := edgeRig(t)
	other := r.Mount(r.Dir("other"), r.Path("other-guarded"))
	for _, dir := range []string{r.Path("guarded"), other.Point} {
		r.Sh("mv notes ~/other-guarded").OK()
		r.In(dir).Guardian("undo").OK()
		shellSays(r, "cat notes/a; ls ~/other-guarded", "note")
	}
	// In a script, only its previous command is meant.
	r.In(other.Point).Sh("echo kept >../guarded/kept; mv ../guarded/notes .; guardian undo").OK()
	shellSays(r, "cat kept notes/a; ls ~/other-guarded", "kept note")
}

func TestUndoOfAMoveIntoARun(t *testing.T) {
	r := runRig(t)
	outside := t.TempDir()
	download := outside + "/in.csv"
	mustSucceed(t, os.WriteFile(download, []byte("only"), 0o600))
	runScript(r.Env("TMPDIR="+outside), "mv "+download+" .").OK()
	r.Guardian("undo").OK()
	shellSays(r, "cat "+download+"; ls", "onlymain.go")
}

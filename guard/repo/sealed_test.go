package repo

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestSealsShowAnyChange(t *testing.T) {
	large := []byte("a large file")
	files := map[string][]byte{fmt.Sprintf("sub/.git/lfs/objects/ab/cd/%x", sha256.Sum256(large)): large}
	for _, format := range []string{"sha1", "sha256"} {
		dir := t.TempDir()
		git := exec.Command("sh", "-ec", "git init -q --object-format="+format+"; echo a > a; git add a; git -c user.name=a -c user.email=a@example.com commit -qm a; git gc -q")
		git.Dir, git.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		for _, pattern := range []string{"*.pack", "*.idx"} {
			found, _ := filepath.Glob(filepath.Join(dir, ".git/objects/pack", pattern))
			files[".git/objects/pack/"+filepath.Base(found[0])], _ = os.ReadFile(found[0])
		}
	}
	for file, content := range files {
		matches := func() bool {
			return MatchesItsSeal(file, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
		}
		if !IsSealed(file) || IsSealed(file+".keep") || !matches() {
			t.Errorf("%s does not pass as sealed", file)
		}
		content[len(content)/2]++
		if matches() {
			t.Errorf("%s passes with a changed byte", file)
		}
	}
}

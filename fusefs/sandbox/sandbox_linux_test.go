package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/paths"
)

const socketTable = `Num       RefCount Protocol Flags    Type St Inode Path
0000000000000000: 00000002 00000000 00010000 0001 01   812 /home/dev/my sockets/agent
0000000000000000: 00000003 00000000 00000000 0001 03 29311
0000000000000000: 00000002 00000000 00010000 0001 01 18231 @abstract
0000000000000000: 00000002 00000000 00010000 0001 01 18232 relative.sock
`

func TestBoundNames(t *testing.T) {
	if got, want := boundNames(socketTable), []string{"/home/dev/my sockets/agent", "relative.sock"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParsersReturnOnlyWhatTheyRead(f *testing.F) {
	f.Add(socketTable)
	f.Add("Include a \"b\"\r\n include=c")
	f.Fuzz(func(t *testing.T, text string) {
		for _, word := range slices.Concat(boundNames(text), includes(text)) {
			if word == "" || !strings.Contains(text, word) {
				t.Errorf("%q is not from %q", word, text)
			}
		}
	})
}

func TestSSHSettingsFollowIncludesOnce(t *testing.T) {
	dir := paths.Resolve(t.TempDir())
	for name, text := range map[string]string{
		"config": "# Include ignored\r\n  include=*.conf missing\r\n", "a.conf": "Include \"" + dir + "/policy\" config", "policy": "", "ignored": "",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := sshSettings(dir+"/config"), []string{dir + "/config", dir + "/a.conf", dir + "/policy"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAppArmorProfileNamesTheBinary(t *testing.T) {
	if got := AppArmorProfile(`/opt/my [tools]/guardian`); !strings.Contains(got, `profile guardian "/opt/my \[tools\]/guardian" flags=`) {
		t.Error(got)
	}
}

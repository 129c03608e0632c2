package daemon

import (
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
)

func TestOtherMountsOfASourceAreFound(t *testing.T) {
	parse := func(line string) []*mountinfo.Info {
		mounts, err := mountinfo.GetMountsFromReader(strings.NewReader(line+" - btrfs /dev/a rw"), nil)
		if err != nil {
			t.Fatal(err)
		}
		return mounts
	}
	holder := parse("30 1 8:1 /@home /home rw shared:7")[0]
	for line, shows := range map[string]bool{
		"30 1 8:1 /@home /home rw shared:7":          false,
		"90 1 8:1 /@home /home ro master:7":          false, // a service's copy, which gets the mount too
		"90 1 8:1 /@home /home rw":                   true,
		"90 1 8:1 /@home/me/work/db /data rw":        true, // a container's volume
		"90 1 8:1 /@home/me/work /data rw master:7":  true,
		"90 1 8:1 /@home/me/workshop /data rw":       false,
		"90 1 8:2 /@home/me/work /another-device rw": false,
	} {
		if got := showsBeneath(parse(line), holder, "/home/me/work"); got != shows {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

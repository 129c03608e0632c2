//go:build !likemac

package fusefs

import (
	"slices"
	"testing"
)

func TestChangedMountsInsideAFolder(t *testing.T) {
	before := mountTable{"/": "20 ", "/work/a b": "21 ", "/work/stays": "22 ", "/work/covered": "23 "}
	after := mountTable{"/": "20 ", "/workshop/c": "21 ", "/work/stays": "22 ", "/work/covered": "23 24 "}
	got := after.below("/work").changedSince(before.below("/work"))
	slices.Sort(got)
	if want := []string{"a b", "covered"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

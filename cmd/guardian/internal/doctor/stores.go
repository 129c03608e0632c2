package doctor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

func examineStores(settings *config.Settings) []Check {
	folders, err := workspace.Folders(settings)
	var stores trash.Stores
	if err == nil {
		stores, err = trash.List(folders)
	}
	if err != nil {
		return []Check{{"trash", Failure, err.Error(), "make guardian's data folder readable and writable by you"}}
	}
	checks := findLostStores()
	if len(checks)+len(stores.All) == 0 {
		return []Check{{"trash", OK, "nothing has been kept yet", ""}}
	}
	for _, location := range stores.All {
		check := examineStore(location, settings.TrashBudget)
		check.Topic, check.Detail = "trash", nameOf(location)+": "+check.Detail
		checks = append(checks, check)
	}
	return checks
}

func nameOf(location trash.Location) string {
	if source, found := location.FindSource(); found {
		return workspace.Abbreviate(source)
	}
	return fmt.Sprintf("a folder that is no longer at %s (guardian -C %s trash list)", workspace.Abbreviate(location.Source), typed(location.Store))
}

// findLostStores returns a failure for each mount whose store has been deleted.
func findLostStores() (checks []Check) {
	mounts, _ := control.Mounts() // examineMounts reports that.
	for _, m := range mounts {
		covered := slices.ContainsFunc(mounts, func(other control.Mount) bool { return subpath.Within(m.Store, other.Point) })
		inSight := !covered && control.CurrentRun() == ""
		if m.Live && (m.StoreDeleted() || inSight && !exists(filepath.Join(m.Store, "format"))) {
			checks = append(checks, Check{"trash", Failure, "the trash of " + m.Source + " has been deleted, so nothing can be changed in " + m.Point,
				"guardian unmount " + typed(m.Point) + ", then mount again"})
		}
	}
	return checks
}

func examineStore(location trash.Location, budget int64) Check {
	const littleRoom = 1 << 30
	rescue := "kept files are plain files under " + location.Store + ", which you can copy out"
	usage, damaged, err := readStore(location)
	if errors.Is(err, trash.ErrNewerFormat) {
		return Check{Status: Failure, Detail: err.Error(), Fix: "update guardian"}
	}
	if err != nil {
		return Check{Status: Failure, Detail: err.Error(), Fix: "make the store readable and writable by you; " + rescue}
	}
	size := usage.Disk.Total().Bytes
	purge := "guardian -C " + typed(location.Store) + " trash purge --older-than 30d"
	switch info, err := os.Stat(location.Store); {
	case err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		return Check{Status: Failure, Detail: "other users can read its store", Fix: "chmod 700 " + typed(location.Store)}
	case len(damaged) > 0:
		first := damaged[0]
		return Check{Status: Failure, Fix: rescue + "; then: guardian trash purge " + first.Op,
			Detail: fmt.Sprintf("operation %s cannot be undone in full: %s (faults in all: %d)",
				first.Op, strings.TrimSpace(first.Path+" "+first.Reason), len(damaged))}
	case usage.IsFull():
		return Check{Status: Failure, Fix: "delete a dependency or build folder, or free some space with: " + purge,
			Detail: fmt.Sprintf("the disk is full (%s and %d inodes are free), so changes fail; deletes and restores draw on a small reserve", workspace.Size(usage.Free), usage.FreeInodes)}
	case size > budget:
		return Check{Status: Warning, Fix: purge, Detail: fmt.Sprintf("%s is kept, past the budget of %s", workspace.Size(size), workspace.Size(budget))}
	case usage.Capacity > 0 && usage.Free < min(littleRoom, usage.Capacity/20):
		return Check{Status: Warning, Fix: "free some space, for example with: " + purge,
			Detail: fmt.Sprintf("only %s is free, and a change fails if its old content cannot be kept", workspace.Size(usage.Free))}
	}
	return Check{Status: OK, Detail: fmt.Sprintf("%s kept, with every journal readable and every file in place", workspace.Size(size))}
}

func readStore(location trash.Location) (usage trash.Usage, damaged []trash.Problem, err error) {
	store, err := location.OpenDetached()
	if err != nil {
		return usage, nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	damaged, err = store.Verify()
	if err != nil {
		return usage, nil, err
	}
	usage, err = store.Usage()
	return usage, damaged, err
}

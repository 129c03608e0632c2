package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/gitignore"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

const foldersShown = 5

func describeUsage(usage trash.Usage) string {
	if usage.Precious.Files+usage.Disposable.Files == 0 {
		return "empty"
	}
	text := workspace.Count(usage.Precious.Files, "file") + " precious"
	if usage.Disposable.Files > 0 {
		text += ", " + workspace.Count(usage.Disposable.Files, "file") + " disposable"
	}
	return text
}

// printSpace says what the trash takes of the disk, and how to get that back.
func printSpace(out *page, state workspace.State, detailed bool) {
	disk := state.Usage.Disk
	if len(disk.Folders) > 0 {
		out.linef("  %-9s%s: %s", "On disk", workspace.Size(disk.Total().Bytes), describeClasses(disk.ByClass))
	}
	if detailed {
		for _, folder := range disk.Folders[:min(len(disk.Folders), foldersShown)] {
			out.linef("  %-9s%7s  %s (%s)", "", workspace.Size(folder.Total().Bytes), display.Text(state.In.Masked(folder.Path)), describeClasses(folder.ByClass))
		}
	}
	advise := func(label, command, effect string) {
		out.linef("  %-9s%s", label, out.paint(styleCyan, display.Text(command)))
		out.paragraph(strings.Repeat(" ", 11), 11, styleFaint, effect)
	}
	switch command := freeCommand(state); {
	case state.Gone:
		advise("Remove", command, "removes this trash for good")
		return
	case command != "":
		advise("Free", command, fmt.Sprintf("frees about %s, and nothing that is precious", workspace.Size(disk.Disposable.Bytes)))
	}
	if folder, found := preciousBulk(state); found && detailed {
		advise("Look", purgeCommand(state, "--path", "/"+gitignore.Literal(folder.Path), "--dry-run"),
			fmt.Sprintf("%s of it is precious, so only you can tell whether it is still needed", workspace.Size(folder.Precious.Bytes)))
	}
}

func describeClasses(use trash.ByClass) string {
	switch {
	case use.Disposable.Inodes == 0:
		return "precious"
	case use.Precious.Inodes == 0:
		return "disposable"
	}
	return workspace.Size(use.Precious.Bytes) + " precious, " + workspace.Size(use.Disposable.Bytes) + " disposable"
}

// freeCommand returns the command that frees the most without loss, or "". For a folder that is gone, it is the one that removes the store.
func freeCommand(state workspace.State) string {
	switch {
	case state.Gone && state.Store != "":
		return removeStoreCommand(state.Store)
	case state.Usage.Disposable.Files > 0:
		return purgeCommand(state, "--disposable")
	}
	return ""
}

func removeStoreCommand(store string) string {
	return caller.CommandLine("guardian", "-C", store, "trash", "purge", "--all")
}

// purgeCommand names the workspace, so that the command means the same wherever it is pasted.
func purgeCommand(state workspace.State, criteria ...string) string {
	return caller.CommandLine(append([]string{"guardian", "-C", state.In.Root(), "trash", "purge"}, criteria...)...)
}

// preciousBulk returns the folder with the most precious content, if that is worth a person's look:
// it is a build folder that takes most of the store, or the store is past its budget.
func preciousBulk(state workspace.State) (trash.FolderUse, bool) {
	disk := state.Usage.Disk
	if len(disk.Folders) == 0 {
		return trash.FolderUse{}, false
	}
	folder := slices.MaxFunc(disk.Folders, func(a, b trash.FolderUse) int { return cmp.Compare(a.Precious.Bytes, b.Precious.Bytes) })
	isBulk := folder.Precious.Bytes > disk.Total().Bytes/2 && slices.Contains(state.BuildFolders, folder.Path)
	return folder, isBulk || state.OverBudget
}

func printLargest(out *page, holders []trash.Holder) {
	label := "Largest"
	for _, op := range holders {
		size := fmt.Sprintf("%7s", workspace.Size(op.DiskBytes))
		out.linef("  %-9s%s %s  %s", label, out.paint(styleCyan, op.ID), size, out.fit(21+len(op.ID), display.Text(op.Command)))
		label = ""
	}
}

type diskJSON struct {
	DiskBytes           int64 `json:"disk_bytes"`
	Inodes              int64 `json:"inodes"`
	PreciousDiskBytes   int64 `json:"precious_disk_bytes"`
	DisposableDiskBytes int64 `json:"disposable_disk_bytes"`
}

func (d *diskJSON) add(use trash.ByClass) {
	d.DiskBytes += use.Total().Bytes
	d.Inodes += use.Total().Inodes
	d.PreciousDiskBytes += use.Precious.Bytes
	d.DisposableDiskBytes += use.Disposable.Bytes
}

type folderJSON struct {
	Path string `json:"path"`
	diskJSON
}

func newFolderJSON(in *workspace.Client, use trash.FolderUse) folderJSON {
	folder := folderJSON{Path: in.Masked(use.Path)}
	folder.add(use.ByClass)
	return folder
}

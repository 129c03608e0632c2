package trashtest

import "io/fs"

func inodeOf(fs.FileInfo) (number uint64, known bool) { return 0, false }
func xattrs(string) string                            { return "" }

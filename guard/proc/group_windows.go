package proc

// groupExists goes by the process of that number, which is a group of its own on Windows.
func groupExists(pgid int) bool { return lookup(pgid) != nil }

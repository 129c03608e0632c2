//go:build !likemac

package proc

func readEnviron(p *Process) []string { return readList(p, "environ") }
func readCwd(p *Process) string       { return readLink(p.PID, "cwd") }

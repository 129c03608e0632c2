//go:build !likemac

package proc

func readCwd(p *Process) string { return readLink(p.PID, "cwd") }

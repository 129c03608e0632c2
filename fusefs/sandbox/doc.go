// Package sandbox runs a command with the whole home folder guarded.
//
// Three kinds of process make a run. The supervisor is the one that the user
// started; it stands in for the command at the terminal. Its child enters new
// user and mount namespaces, builds the view of the files there, gives up its
// capabilities and becomes the command. A daemon for each guarded folder stays
// outside, where the command can neither signal it nor see what it sees.
//
// run_linux.go is the supervisor and enter_linux.go the child. layout_linux.go plans
// the view, with a file for each kind of exception (caches, state, sockets, ssh, own),
// and mount_linux.go builds it. project.go is what remains without namespaces.
package sandbox

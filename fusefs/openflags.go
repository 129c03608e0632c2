//go:build linux || darwin

package fusefs

import (
	"golang.org/x/sys/unix"
)

// openFlags are the flags that a caller gave to open.
type openFlags uint32

func (o openFlags) has(flag int) bool { return int(o)&flag != 0 }
func (o openFlags) access() int       { return int(o) & unix.O_ACCMODE }
func (o openFlags) reads() bool       { return o.access() != unix.O_WRONLY }
func (o openFlags) writes() bool      { return o.access() != unix.O_RDONLY || o.has(unix.O_TRUNC) }

// backing returns the flags for the backing file. One that will be written is
// opened for reading too, so that its content can be kept. O_NONBLOCK guards
// against a FIFO that has just taken the name.
func (o openFlags) backing() int {
	flags := int(o)&(unix.O_APPEND|unix.O_SYNC|unix.O_DSYNC) | unix.O_NONBLOCK
	if o.writes() {
		return flags | unix.O_RDWR
	}
	return flags | unix.O_RDONLY
}

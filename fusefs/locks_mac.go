//go:build darwin || likemac

package fusefs

// lockTable is empty on macOS, where the kernel keeps locks within the mount.
type lockTable struct{}

func (*lockTable) dropOwner(uint64)   {}
func (*lockTable) dropHandle(*handle) {}

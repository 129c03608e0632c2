//go:build darwin || likemac

package fusefs

// watcher reports nothing on macOS, so every folder has short time-outs.
type watcher struct{}

func newWatcher(*FS) *watcher                { return &watcher{} }
func (*watcher) add(*node, int, string) bool { return false }
func (*watcher) remove(*node)                {}
func (*watcher) catchUp()                    {}
func (*watcher) close()                      {}

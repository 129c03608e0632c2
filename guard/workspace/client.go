package workspace

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Client reaches one workspace, mounted or not. It is for one goroutine.
type Client struct {
	Source string
	// Mount is the daemon that serves the workspace, or nil.
	Mount *control.Mount
	// Detached is set for the store of a folder that is no longer at Source. Its items can only be copied out.
	Detached *trash.Location

	base   string          // the folder that the user's relative paths start from
	mounts []control.Mount // all that are registered for Source, dead ones too
	local  *Workspace
	values *secrets.Finder // once Masked has needed them

	settled  sync.Once
	caughtUp bool // a checkpoint has recorded its latest changes
}

// Endpoint returns where the gate's requests for this workspace go.
func (c *Client) Endpoint() (control.Endpoint, error) {
	endpoint := c.endpoint()
	mux, isLocal := endpoint.(*control.Mux)
	if !isLocal {
		return endpoint, nil
	}
	gate, err := c.opened().openGate()
	if err == nil {
		gate.Handle(mux)
	}
	return mux, err
}

func (c *Client) endpoint() control.Endpoint {
	c.settled.Do(c.settleRuns)
	if c.Mount != nil {
		return *c.Mount
	}
	return c.opened().handlers()
}

// opened returns the workspace as this process reaches it, without a daemon.
func (c *Client) opened() *Workspace {
	if c.local == nil {
		c.local = Unmounted(c.Source)
		c.local.detached = c.Detached
	}
	return c.local
}

// Close syncs what this process changed in the workspace.
func (c *Client) Close() error {
	local := c.local
	c.local = nil
	if local == nil {
		return nil
	}
	return local.Close()
}

// settleRequest has a daemon end the operations of finished commands, as every request about the history does.
const settleRequest control.Request[control.None, control.None] = "settle"

// settleOthers has the source's other daemons end their finished operations
// too. One that fails leaves them running, which the store allows for.
func (c *Client) settleOthers(ctx context.Context) {
	for _, m := range c.mounts {
		if m.Live && m.Socket != c.Mount.Socket {
			_, _ = settleRequest.Call(ctx, m, control.None{})
		}
	}
}

// settleRuns has the runs that share the store end their finished operations.
// One that does not answer leaves them running, which the store allows for.
func (c *Client) settleRuns() {
	for _, m := range control.Runs() {
		if m.Source == c.Source {
			ctx, cancel := context.WithTimeout(context.Background(), reportLimit)
			_, _ = settleRequest.Call(ctx, m, control.None{})
			cancel()
		}
	}
}

// Root returns the folder where the user works: the mount point, unless there
// is none or the user is in the source.
func (c *Client) Root() string {
	if c.Mount == nil || subpath.Within(c.base, c.Source) {
		return c.Source
	}
	return c.Mount.Point
}

// Absolute returns the full name of a path of the workspace.
func (c *Client) Absolute(path string) string {
	return filepath.Join(c.Root(), filepath.FromSlash(path))
}

// Show names a path of the workspace as the user would type it: from the
// current folder if that is in the workspace, and otherwise in full.
// The result may need display.Text.
func (c *Client) Show(path string) string {
	path = c.Masked(path)
	if subpath.Within(c.base, c.Root()) {
		if relative, err := filepath.Rel(c.base, c.Absolute(path)); err == nil {
			return relative
		}
	}
	return Abbreviate(c.Absolute(path))
}

// Abbreviate writes the home folder in an absolute path as ~.
func Abbreviate(path string) string {
	home, err := config.Home()
	if err != nil || filepath.Separator != '/' || home == "/" || !subpath.Within(path, home) {
		return path
	}
	return "~" + path[len(home):]
}

// relative returns where an absolute path lies in the workspace, on either side of a mount.
func (c *Client) relative(path string) (string, bool) {
	for _, m := range c.mounts {
		if relative, inside := subpath.InRoot(path, m.Point); inside {
			return relative, true
		}
	}
	return subpath.InRoot(path, c.Source)
}

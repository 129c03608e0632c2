package workspace

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/paths"
)

const (
	// upkeepInterval is how often an idle store is checked for expired content.
	upkeepInterval = time.Hour
	// upkeepDelay is how soon upkeep follows work, and so its highest rate.
	upkeepDelay = 15 * time.Second
)

// Mount is what a daemon offers to its workspace.
type Mount struct {
	// Mount needs its Point, Refresh and Log; Serve fills in Ended and Scheduled. Began is also told
	// of the operations that a run makes by a request, and Notify of a trash past its budget.
	guard.Mount
	// Run is the id of the `guardian run` that the mount serves, or "".
	Run string
	// Version and SettingsDigest go into the registry.
	Version, SettingsDigest string
	// Unmount must not wait for Server.Close.
	Unmount func(force bool) error
}

// Server answers a mounted workspace's control socket and looks after its store.
type Server struct {
	control *control.Server
	stop    context.CancelFunc
	upkeep  sync.WaitGroup
}

// SettingsChanged reports whether mounting again would read other settings files than m did.
func SettingsChanged(m control.Mount) bool {
	return m.SettingsDigest != "" && m.SettingsDigest != config.Digest(m.Source, paths.ConfiguredProjects(m.Source))
}

// SettingsChangedInSight is SettingsChanged without touching the mount, where a hold may have locked
// a folder. A mount in place covers the workspace's files, so there it compares only the user's.
func SettingsChangedInSight(m control.Mount) bool {
	if m.Point != m.Source {
		return SettingsChanged(m)
	}
	return m.SettingsDigest != "" && !strings.HasPrefix(m.SettingsDigest, config.UserDigest())
}

// Serve answers for the mount in the background until Close. Nobody asks before Register.
func (w *Workspace) Serve(mount Mount) (*Server, error) {
	w.mount = &mount
	w.store.OnError(func(err error) { mount.Log.Print(display.Text(err.Error())) })
	worked := make(chan struct{}, 1)
	w.jobs.Alias(mount.Point)
	mount.Scheduled = w.jobs.Running
	mount.Ended = func() {
		select {
		case worked <- struct{}{}:
		default:
		}
	}
	w.gate.Attach(mount.Mount)
	w.gate.Recover()
	mux := w.handlers()
	w.gate.Handle(mux)
	control.UnmountRequest.Handle(mux, func(_ context.Context, peer control.Peer, force bool) (control.None, error) {
		if control.RunOf(peer.PID) != "" {
			return control.None{}, ErrNeedsPerson.Errorf("cannot unmount from inside 'guardian run': ask the user to do it in another terminal")
		}
		return control.None{}, mount.Unmount(force)
	})
	socket, err := control.Listen(control.Mount{
		Source: w.source, Point: mount.Point, Store: w.store.Dir(), Run: mount.Run, Version: mount.Version, SettingsDigest: mount.SettingsDigest,
	}, mux, mount.Log)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	server := &Server{control: socket, stop: stop}
	server.upkeep.Go(func() { w.learnSecrets(w.store) })
	server.upkeep.Go(func() { w.lookAfter(ctx, worked, socket) })
	return server, nil
}

// Register makes the mount known, once it serves.
func (s *Server) Register() error { return s.control.Register() }

// Close leaves the registry and waits for the requests and the upkeep under way.
func (s *Server) Close() error {
	s.stop()
	s.upkeep.Wait()
	return s.control.Close()
}

// lookAfter runs upkeep soon after work and hourly otherwise. It never polls.
func (w *Workspace) lookAfter(ctx context.Context, worked <-chan struct{}, socket *control.Server) {
	timer := time.NewTimer(upkeepDelay)
	defer timer.Stop()
	var wake <-chan struct{} // nil while upkeep is already due soon
	warned := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-wake:
			wake = nil
			timer.Reset(upkeepDelay)
		case <-timer.C:
			if err := socket.Renew(); err != nil {
				w.mount.Log.Printf("renew the registration: %v", err)
			}
			warned = w.expireAndWarn(warned)
			wake = worked
			timer.Reset(upkeepInterval)
		}
	}
}

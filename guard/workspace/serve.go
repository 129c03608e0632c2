package workspace

import (
	"context"
	"sync"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
)

// Mount is what a daemon offers to its workspace.
type Mount struct {
	// Mount needs its Point, Refresh and Log; Serve fills in Ended and Scheduled. Began is also told
	// of the operations that a run makes by a request, and Notify of a trash past its budget.
	guard.Mount
	// Run is the id of the `guardian run` that the mount serves, or "".
	Run string
	// Version goes into the registry.
	Version string
	// LoadSettings, if set, is called when a settings file has changed. Projects are the folders below the source that have one.
	LoadSettings SettingsLoader
	Projects     []string
	// Unmount must not wait for Server.Close.
	Unmount func(force bool) error
}

// Server answers a mounted workspace's control socket and looks after its store.
type Server struct {
	control  *control.Server
	stop     context.CancelFunc
	upkeep   sync.WaitGroup
	reloader *reloader // nil for a run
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
	mux, server := w.handlers(), &Server{}
	if mount.LoadSettings != nil {
		server.reloader = newReloader(w, mount)
		mount.RefreshSettings = server.reloader.refresh
		mount.Configured = func(folder string) { go server.reloader.addProjects(folder) }
		settingsRequest.Handle(mux, server.reloader.answer)
	}
	w.gate.Attach(mount.Mount)
	w.gate.Recover()
	w.gate.Handle(mux)
	control.UnmountRequest.Handle(mux, func(_ context.Context, peer control.Peer, force bool) (control.None, error) {
		if control.RunOf(peer.PID) != "" {
			return control.None{}, ErrNeedsPerson.Errorf("cannot unmount from inside 'guardian run': ask the user to do it in another terminal")
		}
		return control.None{}, mount.Unmount(force)
	})
	socket, err := control.Listen(control.Mount{
		Source: w.source, Point: mount.Point, Store: w.store.Dir(), Run: mount.Run, Version: mount.Version,
	}, mux, mount.Log)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	server.control, server.stop = socket, stop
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
	if s.reloader != nil {
		s.reloader.stop()
	}
	return s.control.Close()
}

// Package rig runs the built guardian binary in tests. On Windows it has no mounts and no terminals.
//
// Each test gets a scratch home folder and a clean environment. Commands are
// detached from whatever runs the tests, so that an agent above `go test` does
// not change what guardian makes of them.
//
//	r := rig.New(t)
//	source := r.Dir("work")
//	r.Write(source, map[string]string{"notes.md": "hi"})
//	m := r.Mount(source, r.Path("guarded"))
//	r.In(m.Point).AsAgent().Sh("rm notes.md").OK()
//	r.In(m.Point).AsPerson().Guardian("trash", "restore", "notes.md").OK()
package rig

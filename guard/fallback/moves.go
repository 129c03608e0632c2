package fallback

import (
	"errors"

	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// Moves is what a call may move that is too large to copy. Its inode tells afterwards where each has gone.
type Moves struct {
	Info    trash.Info
	From    map[string]trash.Stat
	Targets []string // where nothing was
}

// expectMoves returns nil if the effects have no move.
func expectMoves(effects []screen.Effect) *Moves {
	m := &Moves{From: map[string]trash.Stat{}}
	for _, effect := range effects {
		switch {
		case effect.Kind == screen.Creates:
			m.Targets = append(m.Targets, effect.Path)
		case effect.Kind == screen.Deletes && effect.Lossless:
			m.From[effect.Path] = trash.StatAt(effect.Path)
		}
	}
	if len(m.From) == 0 {
		return nil
	}
	return m
}

// record notes those that have happened.
func (m *Moves) record() (err error) {
	arrived := map[trash.Inode]string{}
	for _, to := range m.Targets {
		if st := trash.StatAt(to); st.Exists() {
			arrived[st.Inode()] = to
		}
	}
	for from, was := range m.From {
		if to, found := arrived[was.Inode()]; found && !trash.StatAt(from).Exists() {
			err = errors.Join(err, workspace.NoteMove(m.Info, from, to, was))
		}
	}
	return err
}

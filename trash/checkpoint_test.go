//go:build linux

package trash

func (r *rig) checkpointWith(o CheckpointOptions) *Checkpointed {
	r.Helper()
	o.Begin = true
	if o.Charge == nil {
		o.Charge = func(string) Info { return Info{Command: "call"} }
	}
	result, err := r.Checkpoint(r.Context(), o)
	r.must(err)
	return result
}

func (r *rig) checkpoint() *Checkpointed { r.Helper(); return r.checkpointWith(CheckpointOptions{}) }

// recorded takes a checkpoint that has to make one operation.
func (r *rig) recorded() Recorded {
	r.Helper()
	return r.only(r.checkpoint())
}

func (r *rig) only(result *Checkpointed) Recorded {
	r.Helper()
	if len(result.Operations) != 1 {
		r.Fatalf("the checkpoint made %d operations, want 1", len(result.Operations))
	}
	return result.Operations[0]
}

func (r *rig) findsNothing() {
	r.Helper()
	for _, op := range r.checkpoint().Operations {
		r.Fatalf("a checkpoint found %q", describeChanges(op.Changes))
	}
}

func describeChanges(changes []Change) (text string) {
	for _, c := range changes {
		if text != "" {
			text += ", "
		}
		text += string(c.Kind) + " " + c.Path
		if c.From != "" {
			text += " from " + c.From
		}
	}
	return text
}

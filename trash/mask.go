package trash

import "slices"

// MaskWith makes queries pass the command lines, prompts and notes that they return through a mask,
// which newMask gives anew for each query. An older store may hold text that was not masked when it was recorded.
func (s *Store) MaskWith(newMask func() func(string) string) { s.newMask.Store(&newMask) }

func (v *view) masked(text string) string {
	if v.mask == nil {
		newMask := v.store.newMask.Load()
		if newMask == nil {
			return text
		}
		v.mask = (*newMask)()
	}
	return v.mask(text)
}

func (v *view) maskedInfo(info Info) Info {
	info.Command, info.PromptText = v.masked(info.Command), v.masked(info.PromptText)
	return info
}

func (v *view) maskedOperation(op Operation) Operation {
	op.Info, op.Notes = v.maskedInfo(op.Info), slices.Clone(op.Notes)
	for i := range op.Notes {
		op.Notes[i].Text = v.masked(op.Notes[i].Text)
	}
	return op
}

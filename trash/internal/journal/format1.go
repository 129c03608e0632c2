package journal

// Format 1 wrote five different numbers under the key "files". Its journals are never rewritten, so they are translated as they are read.

// format1Number returns the field that "files" stands for in a record of this kind.
func (r *Record) format1Number() *int {
	switch {
	case r.Kind == KindBegin:
		return &r.Info.SID
	case r.Kind == KindUndoes:
		return &r.FromCommand
	case r.Kind == KindGone && r.Path == "":
		return &r.Following
	case r.Kind == KindGone:
		return &r.FilesGone
	}
	return &r.Files
}

func (r *Record) readFormat1() {
	if number := r.Files; number != 0 {
		r.Files = 0
		*r.format1Number() = number
	}
}

// InFormat1 returns the record as it is written to a store that has yet to be upgraded.
func (r *Record) InFormat1() *Record {
	old := *r
	old.Edit()
	number := *old.format1Number()
	*old.format1Number() = 0
	old.Files = number
	return &old
}

package daemon

// isSoleWay cannot be known on macOS, whose kernel keeps the locks in any case.
func (Target) isSoleWay() bool { return false }

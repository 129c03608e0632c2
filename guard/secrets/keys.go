package secrets

// Key is what an agent may know of one entry in a secret file.
type Key struct {
	Name string `json:"key"`
	// State is "set", "empty" or, for a secret that has not been filled in, "placeholder".
	State string `json:"state"`
}

// Keys lists a file's keys once each, without those that are commented out. The last value of a key gives its state.
func Keys(file string, content []byte) []Key {
	keys, place := []Key{}, map[string]int{}
	values := NewFinder(Fingerprints(Values(file, content)))
	for _, p := range pairs(file, content) {
		if p.commented {
			continue
		}
		key := Key{values.Mask(p.Key), "set"}
		switch {
		case p.Text == "":
			key.State = "empty"
		case SensitiveName(p.Key) && isPlaceholder(p.Text):
			key.State = "placeholder"
		}
		if _, listed := place[key.Name]; !listed {
			place[key.Name], keys = len(keys), append(keys, key)
		}
		keys[place[key.Name]] = key
	}
	return keys
}

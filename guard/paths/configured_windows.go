package paths

// ConfiguredProjects finds none where nothing can be mounted.
func ConfiguredProjects(string) []string { return nil }

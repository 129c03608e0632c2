package paths

import "io/fs"

// forNamesOnly has nothing to save here: a listing comes with each entry's attributes.
func forNamesOnly(folder fs.File) fs.File { return folder }

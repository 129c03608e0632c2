package baseline

import "strings"

// Scope is the part of a tree that a scan looks at. The zero value is the root alone.
// A folder that is new or was left out is always looked at whole.
type Scope struct {
	whole    bool
	children map[string]*Scope
}

// everything stands for a folder with all that it holds.
var everything = &Scope{whole: true}

// Add takes in a path and the folders above it, but not what a folder at that path holds.
func (s *Scope) Add(path string) { s.find(path) }

// AddTree takes in a path with all below it.
func (s *Scope) AddTree(path string) { s.find(path).whole = true }

// IsWhole reports whether the scope is the whole tree.
func (s *Scope) IsWhole() bool { return s.whole }

func (s *Scope) child(name string) *Scope {
	if s.whole {
		return everything
	}
	return s.children[name]
}

func (s *Scope) find(path string) *Scope {
	if path == "." {
		return s
	}
	for name := range strings.SplitSeq(path, "/") {
		if s.children[name] == nil {
			if s.children == nil {
				s.children = map[string]*Scope{}
			}
			s.children[name] = &Scope{}
		}
		s = s.children[name]
	}
	return s
}

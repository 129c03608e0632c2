package shell

import "strings"

// Machine is where a command runs, when that is not here.
type Machine struct {
	Container  bool
	Disposable bool   // a new container: only its binds outlive it
	Binds      []Bind // local folders that it sees
}

// Bind is a local folder as a container sees it.
type Bind struct{ Local, Inside string }

// Scope is the state of one shell.
type Scope struct {
	Dialect Dialect
	Dir     string
	// Stranded is where the shell still is if its last cd failed unnoticed.
	Stranded string
	// Unguarded is set if the shell may really be in another folder, so that no mount can be counted on.
	Unguarded bool
	Args      []string // $0, $1, ...; nil when they are not known
	Stdin     string
	Machine   *Machine
	// Script is the stored script being read, or "" in the command itself.
	Script string
	// Traces is set while the shell prints each command before it runs it.
	Traces bool
	// Doubt counts the enclosing branches that may not be taken.
	Doubt int
	// Missing is a path that an enclosing test has found not to exist.
	Missing string

	parent      *Scope
	newProcess  bool
	variables   map[string]variable
	functions   map[string]any
	environment func(s *Scope, name string) string
}

type variable struct {
	value    string
	exported bool
}

// NewScope returns the scope of a new shell. environment gives the value of a
// variable that the command has not set.
func NewScope(d Dialect, dir string, environment func(s *Scope, name string) string) *Scope {
	return &Scope{Dialect: d, Dir: dir, environment: environment}
}

// Subshell returns a scope that sees s and whose changes s does not see.
func (s *Scope) Subshell() *Scope {
	child := *s
	child.parent, child.newProcess, child.variables, child.functions = s, false, nil, nil
	return &child
}

// Process returns the scope of a child process: only exported variables reach it.
func (s *Scope) Process() *Scope {
	child := s.Subshell()
	child.newProcess, child.Args, child.Traces = true, nil, false
	return child
}

// Elsewhere returns the scope of a shell on another machine.
func (s *Scope) Elsewhere(m *Machine, dir string) *Scope {
	return &Scope{Dialect: Bash, Dir: dir, Machine: m, Script: s.Script, Doubt: s.Doubt, environment: s.environment}
}

// Branch returns a scope for code that may or may not run. See Merge.
func (s *Scope) Branch() *Scope {
	child := s.Subshell()
	child.Doubt++
	return child
}

// Merge makes s stand for both outcomes: that branch ran, and that it did not.
func (s *Scope) Merge(branch *Scope) {
	for name, v := range branch.variables {
		if old, set := s.lookup(name); set && old.value != v.value && old.value != "" && old.value != Unset {
			v.value = either(old.value, v.value)
		}
		s.store(name, v)
	}
	for name, body := range branch.functions {
		s.Define(name, body)
	}
	s.Dir, s.Stranded = branch.Dir, branch.Stranded
	s.Traces = s.Traces && branch.Traces // as in: [ -n "$DEBUG" ] && set -x
}

func either(a, b string) string {
	if b == "" || b == Unset {
		return a
	}
	return Derived(a, b)
}

func (s *Scope) lookup(name string) (variable, bool) {
	inherited := false
	for at := s; at != nil; at = at.parent {
		if v, ok := at.variables[name]; ok && (v.exported || !inherited) {
			return v, true
		}
		inherited = inherited || at.newProcess
	}
	return variable{}, false
}

// Lookup returns a variable that the command has set.
func (s *Scope) Lookup(name string) (string, bool) {
	v, ok := s.lookup(name)
	return v.value, ok
}

// Get returns the value of a variable, set by the command or inherited.
func (s *Scope) Get(name string) string {
	if v, ok := s.lookup(name); ok {
		return v.value
	}
	return s.environment(s, name)
}

// Set assigns a variable.
func (s *Scope) Set(name, value string) {
	old, _ := s.lookup(name)
	s.store(name, variable{value, old.exported || In(name, "HOME PATH TMPDIR")})
}

// Export assigns a variable that child processes see.
func (s *Scope) Export(name, value string) { s.store(name, variable{value, true}) }

func (s *Scope) store(name string, v variable) {
	if len(v.value) > MaxLength {
		v.value = Derived(v.value)
	}
	if s.variables == nil {
		s.variables = map[string]variable{}
	}
	s.variables[name] = v
}

// Define records a function or alias, in its interpreter's own form.
func (s *Scope) Define(name string, body any) {
	if s.functions == nil {
		s.functions = map[string]any{}
	}
	s.functions[name] = body
}

// Function returns what Define recorded, or nil.
func (s *Scope) Function(name string) any {
	for at := s; at != nil; at = at.parent {
		if body, ok := at.functions[name]; ok {
			return body
		}
		if at.newProcess && at.Script != "" {
			break
		}
	}
	return nil
}

// Checked runs code that is reached only if an earlier cd worked.
func (s *Scope) Checked(run func()) {
	stranded := s.Stranded
	s.Stranded = ""
	run()
	if s.Stranded == "" {
		s.Stranded = stranded
	}
}

// List splits a list value into its elements.
func List(value string) []string {
	if value == "" {
		return nil
	}
	return strings.Split(value, Separator)
}

// Package argv splits a program's arguments into options and operands.
package argv

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/guardian-fs/guardian/guard/words"
)

// Syntax is how a program reads its options. Lists are space-separated.
type Syntax struct {
	Valued   string // options that take a value, attached or as the next word
	Attached string // short options whose value, if any, is the rest of the word
	// Words is for programs whose options are whole words after one dash.
	Words bool
	// Slashes is for Windows programs: /s, /c:text, in any case.
	Slashes bool
	// Abbreviated is for programs that accept the start of a long option.
	Abbreviated bool
	// Ordered is for programs whose options end at the first operand.
	Ordered bool
}

// Option is one option as it was given, with its dashes.
type Option struct{ Name, Value string }

// Args are parsed arguments.
type Args struct {
	Options  []Option
	Operands []string
	// Dashes is the number of operands before "--", or -1 without one.
	Dashes int

	afterOption []bool
	abbreviated bool
}

// Parse reads the arguments that follow a program's name.
func (s Syntax) Parse(args []string) Args {
	a := Args{Dashes: -1, abbreviated: s.Abbreviated}
	open := false // the last word was an option that may take a value
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			a.Dashes = len(a.Operands)
			a.Operands = append(a.Operands, args[i+1:]...)
			return a
		case s.isOption(arg):
			options, complete := s.split(arg)
			last := &options[len(options)-1]
			if !complete && words.In(last.Name, s.Valued) && i+1 < len(args) {
				i++
				last.Value, complete = args[i], true
			}
			a.Options, open = append(a.Options, options...), !complete
		case s.Ordered:
			a.Operands, a.afterOption = args[i:], []bool{open}
			return a
		default:
			a.Operands, a.afterOption, open = append(a.Operands, arg), append(a.afterOption, open), false
		}
	}
	return a
}

// Readings yields the ways to read the arguments of a program whose options end at the first operand, and
// may have values that the syntax does not list. Each takes one more word as such a value.
func (s Syntax) Readings(args []string) iter.Seq[Args] {
	const most = 8
	s.Ordered = true
	return func(yield func(Args) bool) {
		a := s.Parse(args)
		for range most {
			if !yield(a) || !a.MaybeValue(0) {
				return
			}
			options := slices.Clone(a.Options)
			if last := options[len(options)-1].Name; words.In(last, "-y --yes --rm --frozen --locked") || strings.HasPrefix(last, "--no-") {
				return // these are switches in every program
			}
			options[len(options)-1].Value = a.Operands[0]
			a = s.Parse(a.From(1))
			a.Options = append(options, a.Options...)
		}
	}
}

// Subcommand returns the reading whose first operand is one of verbs, or else the plain one.
func (s Syntax) Subcommand(args []string, verbs string) Args {
	for a := range s.Readings(args) {
		if words.In(a.Operand(0), verbs) {
			return a
		}
	}
	s.Ordered = true
	return s.Parse(args)
}

func (s Syntax) isOption(arg string) bool {
	return len(arg) > 1 && (arg[0] == '-' || s.Slashes && arg[0] == '/' && isSwitch(arg))
}

// isSwitch tells /s, /s/q, //IM and /c:text from a path with slashes.
func isSwitch(arg string) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "/"), ":")
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > 1 && part != name {
			return false
		}
	}
	// The screen writes wildcards and unknown text as noncharacters.
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return strings.ContainsRune(`.*\`, r) || unicode.Is(unicode.Noncharacter_Code_Point, r)
	})
}

// split returns the options in one word, and whether the last has its value.
func (s Syntax) split(arg string) (options []Option, complete bool) {
	switch {
	case s.Slashes:
		names, value, complete := strings.Cut(strings.TrimLeft(arg, "/-"), ":")
		for name := range strings.SplitSeq(strings.ToLower(names), "/") {
			options = append(options, Option{"/" + name, value})
		}
		return options, complete
	case s.Words:
		name, value, complete := strings.Cut(arg, "=")
		return []Option{{"-" + strings.TrimLeft(name, "-"), value}}, complete
	case arg[1] == '-':
		name, value, complete := strings.Cut(arg, "=")
		return []Option{{name, value}}, complete
	}
	for i := 1; i < len(arg); i++ {
		name, rest := "-"+arg[i:i+1], arg[i+1:]
		if rest != "" && (rest[0] == '=' || words.In(name, s.Valued) || words.In(name, s.Attached)) {
			return append(options, Option{name, cmp.Or(strings.TrimPrefix(rest, "="), rest)}), true
		}
		options = append(options, Option{Name: name})
	}
	return options, false
}

func (a Args) is(given, names string) bool {
	if words.In(given, names) {
		return true
	}
	return a.abbreviated && len(given) > 2 && given[1] == '-' && strings.Contains(" "+names, " "+given)
}

// Has reports whether one of the named options is given and not turned off.
func (a Args) Has(names string) bool {
	on := false
	for _, option := range a.Options {
		if a.is(option.Name, names) {
			on = !words.In(strings.ToLower(option.Value), "false none")
		}
	}
	return on
}

// Values returns the value of each of the named options.
func (a Args) Values(names string) []string {
	var values []string
	for _, option := range a.Options {
		if a.is(option.Name, names) {
			values = append(values, option.Value)
		}
	}
	return values
}

// Value returns the last value of the named options, or "".
func (a Args) Value(names string) string {
	if values := a.Values(names); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Operand returns operand i, or "".
func (a Args) Operand(i int) string {
	if i >= 0 && i < len(a.Operands) {
		return a.Operands[i]
	}
	return ""
}

// From returns the operands from i on.
func (a Args) From(i int) []string { return a.Operands[min(i, len(a.Operands)):] }

// MaybeValue reports whether operand i may be the value of an option that the
// syntax does not list.
func (a Args) MaybeValue(i int) bool { return i < len(a.afterOption) && a.afterOption[i] }

// Help reports whether the program is only asked about itself.
func (a Args) Help() bool {
	return slices.ContainsFunc(a.Options, func(o Option) bool { return words.In(o.Name, "--help -help /? -?") })
}

package posix

import (
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

func (in *interpreter) value(s *shell.Scope, assign *syntax.Assign) string {
	value, joint := in.text(s, assign.Value), ""
	if assign.Array != nil {
		var words []*syntax.Word
		for _, element := range assign.Array.Elems {
			if element.Value != nil {
				words = append(words, element.Value)
			}
		}
		value = strings.Join(in.fields(s, words), shell.Separator)
	}
	if !assign.Append && assign.Index == nil {
		return value
	}
	old, _ := s.Lookup(assign.Name.Value)
	if old != "" && (assign.Array != nil || assign.Index != nil) {
		joint = shell.Separator
	}
	in.budget.Spend(len(old) / 4)
	return old + joint + value
}

// declare runs export, local, declare, typeset and readonly.
func (in *interpreter) declare(s *shell.Scope, clause *syntax.DeclClause) string {
	var options string
	var words []string
	set, assigned := s.Set, false
	for _, assign := range clause.Args {
		if clause.Variant.Value == "export" || strings.Contains(options, "x") {
			set = s.Export
		}
		if assign.Name != nil && shell.In(clause.Variant.Value, "local declare typeset") && !strings.Contains(options, "g") {
			in.shadow(s, assign.Name.Value)
		}
		switch {
		case assign.Name == nil:
			for _, field := range in.fields(s, []*syntax.Word{assign.Value}) {
				if strings.HasPrefix(field, "-") {
					options = withLetters(options, field)
				} else {
					words = append(words, field)
				}
			}
		case assign.Naked:
			words = append(words, assign.Name.Value)
		default:
			set(assign.Name.Value, in.value(s, assign))
			assigned = true
		}
	}
	switch {
	case strings.ContainsAny(options, "fF"):
		return ""
	case len(words) == 0 && !assigned && clause.Variant.Value != "local":
		return shell.Environment + "\n"
	}
	return in.declareWords(s, clause.Variant.Value, options, words, set)
}

func (in *interpreter) shadow(s *shell.Scope, name string) {
	if len(in.calling) == 0 {
		return
	}
	f := in.calling[len(in.calling)-1]
	if f.shadowed == nil {
		f.shadowed = map[string]string{}
	}
	if _, hidden := f.shadowed[name]; !hidden {
		f.shadowed[name] = s.Get(name)
	}
}

// declareWords handles the arguments of a declaration that are not spelled as assignments.
func (in *interpreter) declareWords(s *shell.Scope, builtin, options string, words []string, set func(name, value string)) string {
	var out strings.Builder
	for _, word := range words {
		switch name, value, assigns := strings.Cut(word, "="); {
		case assigns:
			set(name, value)
		case !shell.Literal(word):
			out.WriteString(in.host.Run(s, []string{"export", word}, ""))
		case strings.Contains(options, "p") && in.budget.Spend(len(s.Get(name))):
			out.WriteString(s.Get(name) + "\n")
		case builtin == "export":
			set(name, s.Get(name))
		}
	}
	return out.String()
}

// withLetters adds those of an option's letters that are new, so that letters stays short.
func withLetters(letters, option string) string {
	for _, letter := range option {
		if letter < utf8.RuneSelf && !strings.ContainsRune(letters, letter) {
			letters += string(letter)
		}
	}
	return letters
}

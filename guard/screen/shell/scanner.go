package shell

import "strings"

// Scanner is the code that a parser has yet to read.
type Scanner struct {
	Text string
	// Budget hears of the limits that the code passes.
	Budget *Budget
	Depth  int

	parts   int
	tooLong bool
}

// At reports whether the next byte is in set.
func (s *Scanner) At(set string) bool { return s.Text != "" && strings.IndexByte(set, s.Text[0]) >= 0 }

// Advance reads n bytes, or as many as are left.
func (s *Scanner) Advance(n int) string {
	taken := s.Text[:min(n, len(s.Text))]
	s.Text = s.Text[len(taken):]
	return taken
}

// Take reads prefix, and reports whether that came next.
func (s *Scanner) Take(prefix string) bool { return s.TakeAny(prefix) != "" }

// TakeAny reads and returns the first of prefixes that comes next, or "".
func (s *Scanner) TakeAny(prefixes ...string) string {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s.Text, prefix) {
			return s.Advance(len(prefix))
		}
	}
	return ""
}

// Through reads up to and including end, and returns what came before that.
func (s *Scanner) Through(end string) (before string) {
	before, s.Text, _ = strings.Cut(s.Text, end)
	return before
}

// RestOfLine reads up to the next line break.
func (s *Scanner) RestOfLine() string {
	line, _, _ := strings.Cut(s.Text, "\n")
	return s.Advance(len(line))
}

// Enter goes one level deeper, and past the limit drops the rest of the code. Leave must follow.
func (s *Scanner) Enter() {
	s.Depth++
	if s.Depth > MaxDepth+1 {
		s.Text, s.Budget.TooDeep = "", true
	}
}

// Leave undoes Enter.
func (s *Scanner) Leave() { s.Depth-- }

// Count notes one more part that the parser builds, and past the limit drops the rest of the code.
func (s *Scanner) Count(limit int) {
	s.parts++
	if s.parts > limit {
		s.Text, s.tooLong = "", true
	}
}

// Finish exhausts the budget if Count has dropped code. What was read must have been judged by then.
func (s *Scanner) Finish() {
	if s.tooLong {
		s.Budget.Left = -1
	}
}

// WordLength returns how many bytes at the start of text are letters, digits, underscores, beyond ASCII or in extra.
func WordLength(text, extra string) int {
	for i := range len(text) {
		if c := text[i]; !IsWordByte(c) && c < 0x80 && strings.IndexByte(extra, c) < 0 {
			return i
		}
	}
	return len(text)
}

// IsWordByte reports whether c is an ASCII letter, a digit or an underscore.
func IsWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

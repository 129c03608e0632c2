// Package posix works through bash, sh and zsh commands without running them.
package posix

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// outcome is a command's exit status, where that is known.
type outcome int

const (
	undecided outcome = iota
	succeeded
	failed
)

// jump is a change of control flow that is certain to happen.
type jump int

const (
	none jump = iota
	continuing
	breaking
	returning
	exiting
)

type interpreter struct {
	host    shell.Host
	budget  *shell.Budget
	status  outcome
	jump    jump
	errexit bool
	calling []*function
	forks   int // enclosing pipelines and background jobs
	traps   []string
	folders []string // of pushd
}

// Run hands every call that code could make to host and returns its output.
func Run(host shell.Host, s *shell.Scope, code string) string {
	in := &interpreter{host: host, budget: host.Budget()}
	statements, rest, err := parse(code)
	if errors.Is(err, errTooDeep) {
		in.budget.TooDeep = true
		return ""
	}
	outputs := []string{in.list(s, statements)}
	if s.Script == "" {
		outputs = append(outputs, in.salvage(s, rest))
	}
	for _, trap := range in.traps {
		outputs = append(outputs, host.Interpret(s, shell.Bash, trap))
	}
	return strings.Join(outputs, "")
}

// decided returns the last status if it may be used to skip code. That is only
// in stored scripts, whose other modes are not the caller's intent. Everything
// in the command itself is judged.
func (in *interpreter) decided(s *shell.Scope) outcome {
	if s.Script == "" {
		return undecided
	}
	return in.status
}

func (in *interpreter) list(s *shell.Scope, statements []*syntax.Stmt) string {
	var out strings.Builder
	for _, statement := range statements {
		if in.jump != none && s.Script != "" {
			break
		}
		out.WriteString(in.statement(s, statement))
		if in.errexit {
			s.Stranded = ""
		}
	}
	return out.String()
}

// nested is list one level down.
func (in *interpreter) nested(s *shell.Scope, statements []*syntax.Stmt) string {
	if !in.budget.Enter() {
		return ""
	}
	defer in.budget.Leave()
	return in.list(s, statements)
}

func (in *interpreter) subshell(s *shell.Scope, statements []*syntax.Stmt) string {
	jump, errexit := in.jump, in.errexit
	out := in.nested(s.Subshell(), statements)
	in.jump, in.errexit = jump, errexit
	return out
}

func (in *interpreter) statement(s *shell.Scope, statement *syntax.Stmt) string {
	if !in.budget.Spend(16) {
		return ""
	}
	if statement.Background {
		s = s.Subshell()
		in.forks++
		defer func() { in.forks-- }()
	}
	out := in.redirected(s, statement)
	if statement.Negated && in.status != undecided {
		in.status = succeeded + failed - in.status
	}
	in.budget.Spend(len(out) / 4)
	return out
}

func (in *interpreter) command(s *shell.Scope, command syntax.Command) string {
	in.status = undecided
	switch c := command.(type) {
	case *syntax.CallExpr:
		return in.call(s, c)
	case *syntax.BinaryCmd:
		return in.chain(s, c)
	case *syntax.Block:
		return in.nested(s, c.Stmts)
	case *syntax.Subshell:
		return in.subshell(s, c.Stmts)
	case *syntax.IfClause:
		return in.conditional(s, c)
	case *syntax.WhileClause:
		return in.while(s, c)
	case *syntax.ForClause:
		return in.loop(s, c)
	case *syntax.CaseClause:
		return in.choice(s, c)
	case *syntax.FuncDecl:
		return in.define(s, c)
	case *syntax.DeclClause:
		return in.declare(s, c)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return in.nested(s, []*syntax.Stmt{c.Stmt})
		}
	case *syntax.CoprocClause:
		in.subshell(s, []*syntax.Stmt{c.Stmt})
	case *syntax.TestClause:
		in.status = in.testExpression(s, c.X)
	case *syntax.ArithmCmd, *syntax.LetClause:
		in.substitutions(s, c)
	}
	return ""
}

// match is shell.Match, paid for at its worst case.
func (in *interpreter) match(pattern, text string) bool {
	return in.budget.Spend(len(pattern)*len(text)/16) && shell.Match(pattern, text)
}

// substitutions runs the commands inside a node whose own value does not matter.
func (in *interpreter) substitutions(s *shell.Scope, node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			in.subshell(s, n.Stmts)
			return false
		case *syntax.BinaryArithm:
			in.arithmetic(s, n)
			return false
		}
		return in.budget.Spend(1)
	})
}

// arithmetic follows the left operands in a loop, since a long sum is a deep tree.
func (in *interpreter) arithmetic(s *shell.Scope, n *syntax.BinaryArithm) {
	for in.budget.Spend(1) {
		if word, ok := n.X.(*syntax.Word); ok && shell.In(n.Op.String(), "= += -=") {
			s.Set(word.Lit(), shell.Token)
		}
		in.substitutions(s, n.Y)
		left, ok := n.X.(*syntax.BinaryArithm)
		if !ok {
			in.substitutions(s, n.X)
			return
		}
		n = left
	}
}

package screen

import (
	"cmp"
	"strings"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/screen/batch"
	"github.com/guardian-fs/guardian/guard/screen/posix"
	"github.com/guardian-fs/guardian/guard/screen/powershell"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// Work allowed for a command and for all the stored scripts that it runs, in
// the units of shell.Budget. The first grows with the command's length.
const (
	commandWork = 8 << 20
	workPerByte = 12
	scriptWork  = 2 << 20
)

// check is the judging of one request.
type check struct {
	*workspace
	env          []string
	budget       shell.Budget
	scriptBudget int

	calls   [][]string // the current call and those that led to it
	rule    *rules.Rule
	subject string
	radius  blast.Radius // of the files that are deleted one by one
	changes Changes
	noted   map[string]int // indexes of the effects, by path

	written       map[string]string           // content that the command puts in files
	appended      map[string]*strings.Builder // what written is built in, so that appending stays linear
	made          map[string]bool             // folders that it creates
	repositories  map[string]repo.Places      // that it creates, by work tree
	followed      map[string]bool             // folders that it searches through links
	moved         []move
	copiedTrees   []move
	inlineCode    string            // that is being read
	stashedSecret string            // one that the command puts in a stash
	goingSecrets  []string          // that it deletes, so that none is another's copy
	unread        []string          // files that the file marks stand for
	origins       map[string]origin // of the secrets in flight, by mark
	running       []string          // scripts

	resolved  map[string]string
	guards    map[guardKey]*paths.Rule
	tools     rules.Matcher
	secretsIn map[string][]string // see secretFiles

	created     map[string]bool // names that programs without a judge were given to make
	production  bool            // the command has read a variable that is named for a live system
	listedJobs  bool            // it has read the crontab
	gitSettings []string        // that it has stored, as NAME=VALUE
	pasteBuffer string          // tmux's
	brokenQuote bool            // cmd is reading a string that PowerShell cut short
}

var _ shell.Host = (*check)(nil)

func (s *Screen) begin(request Request) (*check, *shell.Scope) {
	dir := s.dir
	if request.Dir != "" {
		dir = absoluteDir(request.Dir)
	}
	c := &check{
		env:          request.Env,
		budget:       shell.Budget{Left: commandWork + workPerByte*len(request.Command)},
		scriptBudget: scriptWork,
		changes:      Changes{ReadOnly: true},
		noted:        map[string]int{},
		written:      map[string]string{},
		appended:     map[string]*strings.Builder{},
		resolved:     map[string]string{},
		guards:       map[guardKey]*paths.Rule{},
		tools:        rules.Matcher{},
		secretsIn:    map[string][]string{},
		made:         map[string]bool{},
		repositories: map[string]repo.Places{},
		followed:     map[string]bool{},
		created:      map[string]bool{},
		origins:      map[string]origin{},
	}
	c.workspace = newWorkspace(s, c.findHome(dir), request.CallersShell)
	return c, shell.NewScope(cmp.Or(request.Shell, Bash), dir, c.variable)
}

// Budget implements shell.Host.
func (c *check) Budget() *shell.Budget { return &c.budget }

// Interpret implements shell.Host.
func (c *check) Interpret(s *shell.Scope, d shell.Dialect, code string) string {
	if !c.budget.Spend(len(code)+64) || !c.budget.Enter() {
		return ""
	}
	defer c.budget.Leave()
	code = c.contents(code)
	s.Dialect = d
	if shell.Opaque(code) || d != Bash && !isPlainPipeline(code) {
		c.changes.ReadOnly = false
	}
	switch d {
	case PowerShell:
		return powershell.Run(c, s, code)
	case Cmd:
		return batch.Run(c, s, code)
	}
	return posix.Run(c, s, code)
}

// ForkBomb implements shell.Host.
func (c *check) ForkBomb(s *shell.Scope) { c.report(s, rules.ForkBomb, "") }

// maxSubject bounds what a message quotes of the command.
const maxSubject = 300

// report records that a rule is broken. The first of the gravest is the answer.
func (c *check) report(s *shell.Scope, rule *rules.Rule, subject string) {
	if c.outranked(rule) || c.excepted(rule) {
		return
	}
	subject = shell.Spell(subject)
	if len(subject) > maxSubject {
		subject = c.secretValues().Mask(subject) // A value that is cut in two would not be recognised later.
	}
	c.rule, c.subject = rule, display.Shorten(subject, maxSubject)
	if s.Script != "" {
		inScript := *rule
		inScript.Reason = "In " + display.Shorten(shell.Spell(c.shown(s.Script)), maxSubject) + ": " + rule.Reason
		c.rule = &inScript
	}
}

func (c *check) outranked(rule *rules.Rule) bool {
	return c.rule != nil && (c.rule.Verdict == Block || rule.Verdict != Block)
}

func (c *check) result() Result {
	if c.rule == nil {
		return Result{Verdict: Allow, Warning: c.settingsWarning(), Changes: c.changes}
	}
	fill := func(text string) string { return display.Text(strings.ReplaceAll(text, "{}", c.subject)) }
	result := Result{Verdict: c.rule.Verdict, Rule: display.Text(c.rule.ID), Reason: fill(c.rule.Reason), Instead: fill(c.rule.Instead)}
	if result.Verdict != Block {
		result.Changes = c.changes
	}
	return result
}

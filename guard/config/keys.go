package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// entry is one key and its value, from a file or a variable.
type entry struct {
	key       string
	value     any
	origin    Origin
	lines     []int // of each element, when the value is a list
	workspace bool
}

func (e entry) originOf(element int) Origin {
	if element < len(e.lines) && e.lines[element] > 0 {
		return Origin{e.origin.Source, e.lines[element]}
	}
	return e.origin
}

// key is one row of the table of settings.
type key struct {
	name string
	// tightens marks those that a workspace's file may set too, toward more safety.
	tightens bool
	shown    any // the value in force, or nil for a list
	assign   func(entry) error
}

func (s *Settings) keys() []key {
	const anywhere, userOnly = true, false
	return []key{
		{"max_files", anywhere, s.MaxFiles, single(&s.MaxFiles, parseCount, func(n int) bool { return n > s.MaxFiles })},
		{"max_bytes", anywhere, formatSize(s.MaxBytes), single(&s.MaxBytes, parseSize, func(n int64) bool { return n > s.MaxBytes })},
		{"hold_timeout", userOnly, FormatDuration(s.HoldTimeout), single(&s.HoldTimeout, parseHoldTimeout, nil)},
		{"confirm_by", anywhere, s.ConfirmBy, s.assignConfirmBy},
		{"notify", userOnly, programOf(s.Notify), s.assignNotify},
		{"desktop_notifications", userOnly, s.DesktopNotifications, single(&s.DesktopNotifications, parseSwitch, nil)},
		{"trash_dir", userOnly, cmp.Or(s.TrashDir, "automatic"), s.assignTrashDir},
		{"trash_budget", userOnly, formatSize(s.TrashBudget), single(&s.TrashBudget, parseSize, nil)},
		{"checkpoints", userOnly, s.Checkpoints, single(&s.Checkpoints, parseSwitch, nil)},
		{"checkpoint_budget", userOnly, formatSize(s.CheckpointBudget), single(&s.CheckpointBudget, parseSize, nil)},
		{"retention", userOnly, FormatLife(s.Retention), single(&s.Retention, parseRetention, nil)},
		{"disposable_expiry", userOnly, FormatDuration(s.DisposableExpiry), single(&s.DisposableExpiry, parseExpiry, nil)},
		{"shared_tree", anywhere, s.SharedTree, single(&s.SharedTree, parseSwitch, func(on bool) bool { return s.SharedTree && !on })},
		{"pinned_installs", anywhere, s.PinnedInstalls, single(&s.PinnedInstalls, parseSwitch, func(on bool) bool { return s.PinnedInstalls && !on })},
		{"record_prompts", anywhere, s.RecordPrompts, single(&s.RecordPrompts, parseSwitch, func(on bool) bool { return on && !s.RecordPrompts })},
		{"protect", anywhere, nil, func(e entry) error { return s.addPatterns(e, &s.Protect, guards) }},
		{"secret", anywhere, nil, func(e entry) error { return s.addPatterns(e, &s.Secret, guards) }},
		{"not_secret", userOnly, nil, func(e entry) error { return s.addPatterns(e, &s.NotSecret, lifts) }},
		{"disposable", userOnly, nil, func(e entry) error { return s.addPatterns(e, &s.Disposable, lifts) }},
		{"rule", anywhere, nil, s.addRules},
		{"exception", userOnly, nil, s.addExceptions},
	}
}

// EachValue visits the keys that have a single value, with that as a person would write it.
func (s *Settings) EachValue(visit func(key, value string)) {
	for _, k := range s.keys() {
		if k.shown != nil {
			visit(k.name, fmt.Sprint(k.shown))
		}
	}
}

// programOf leaves out the arguments, which often hold a webhook's token.
func programOf(words []string) string {
	if len(words) == 0 {
		return "none"
	}
	return words[0]
}

var errLoosens = errors.New("a workspace can only tighten the settings")

func (s *Settings) apply(e entry) error {
	err := s.assign(e)
	switch {
	case errors.Is(err, errLoosens):
		s.ignore(e.origin, e.key, err.Error())
	case err != nil:
		return err
	default:
		s.setOrigin(e.key, e.origin)
	}
	return nil
}

func (s *Settings) ignore(origin Origin, what, why string) {
	s.Ignored = append(s.Ignored, fmt.Sprintf("%s: %s is ignored: %s", origin, what, why))
}

func (s *Settings) assign(e entry) error {
	var known []string
	for _, k := range s.keys() {
		switch allowed := k.tightens || !e.workspace; {
		case k.name == e.key && allowed:
			return k.assign(e)
		case k.name == e.key:
			file, _ := UserFile()
			return fmt.Errorf("%w; move this key to %s", errLoosens, file)
		case allowed:
			known = append(known, k.name)
		}
	}
	return unknownKey(known)
}

func unknownKey(known []string) error {
	return fmt.Errorf("unknown key; the keys are %s", strings.Join(known, ", "))
}

// single returns how to parse one value into target, unless a workspace would loosen it.
func single[T any](target *T, parse func(string) (T, error), loosens func(T) bool) func(entry) error {
	return func(e entry) error {
		text, err := scalar(e.value)
		if err != nil {
			return err
		}
		value, err := parse(text)
		if err != nil {
			return err
		}
		if e.workspace && loosens(value) {
			return errLoosens
		}
		*target = value
		return nil
	}
}

func scalar(value any) (string, error) {
	switch v := value.(type) {
	case string:
		return strings.TrimSpace(v), nil
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), nil
	case int64, bool:
		return fmt.Sprint(v), nil
	}
	return "", errors.New("needs a single value, not a list, table or date")
}

func (s *Settings) assignConfirmBy(e entry) error {
	err := single(&s.ConfirmBy, parseConfirmBy, func(by ConfirmBy) bool { return by == Anyone && s.ConfirmBy == Person })(e)
	if err == nil && e.workspace && s.ConfirmBy == Person {
		s.StandingConfirmBy = Person
	}
	return err
}

func (s *Settings) assignTrashDir(e entry) error {
	return single(&s.TrashDir, func(text string) (string, error) { return folderPath(text, e.origin.Line == 0) }, nil)(e)
}

func (s *Settings) assignNotify(e entry) error {
	words, ok := stringList(e.value)
	noProgram := len(words) > 0 && (blank(words[0]) || strings.Contains(words[0], " -") && !filepath.IsAbs(ExpandHome(words[0])))
	if !ok || noProgram {
		return errors.New(`needs a program and its arguments as a list, such as ["notify-send", "-u", "critical"]`)
	}
	if len(words) > 0 {
		words[0] = ExpandHome(homeAsTilde(words[0]))
	}
	s.Notify = words
	return nil
}

func stringList(value any) ([]string, bool) {
	list, ok := value.([]any)
	texts := make([]string, len(list))
	for i := 0; ok && i < len(list); i++ {
		texts[i], ok = list[i].(string)
	}
	return texts, ok
}

// folderPath makes text absolute. Only a variable may give a relative path: a
// file's would move with the current folder.
func folderPath(text string, mayBeRelative bool) (string, error) {
	path := ExpandHome(homeAsTilde(unquote(text)))
	if !mayBeRelative && !filepath.IsAbs(path) {
		return "", fmt.Errorf("%q is not a full path; begin it at the root or with ~/", text)
	}
	return filepath.Abs(path)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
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

var (
	workspaceKeys = [...]string{"max_files", "max_bytes", "confirm_by", "protect", "secret", "shared_tree", "pinned_installs", "record_prompts", "rule"}
	userOnlyKeys  = [...]string{"hold_timeout", "notify", "desktop_notifications", "trash_dir", "retention", "disposable_expiry", "trash_budget", "checkpoints", "checkpoint_budget", "disposable", "not_secret", "exception"}
)

var errLoosens = errors.New("a workspace can only tighten the settings")

func (s *Settings) apply(e entry) error {
	if e.workspace && slices.Contains(userOnlyKeys[:], e.key) {
		file, _ := UserFile()
		s.ignore(e.origin, e.key, fmt.Sprintf("%v; move this key to %s", errLoosens, file))
		return nil
	}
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
	switch e.key {
	case "max_files":
		return set(e, &s.MaxFiles, parseCount, func(n int) bool { return n > s.MaxFiles })
	case "max_bytes":
		return set(e, &s.MaxBytes, parseSize, func(n int64) bool { return n > s.MaxBytes })
	case "confirm_by":
		return s.assignConfirmBy(e)
	case "shared_tree":
		return set(e, &s.SharedTree, parseSwitch, func(on bool) bool { return s.SharedTree && !on })
	case "pinned_installs":
		return set(e, &s.PinnedInstalls, parseSwitch, func(on bool) bool { return s.PinnedInstalls && !on })
	case "record_prompts":
		return set(e, &s.RecordPrompts, parseSwitch, func(on bool) bool { return on && !s.RecordPrompts })
	case "hold_timeout":
		return set(e, &s.HoldTimeout, parseHoldTimeout, nil)
	case "retention":
		return set(e, &s.Retention, parseRetention, nil)
	case "disposable_expiry":
		return set(e, &s.DisposableExpiry, parseExpiry, nil)
	case "trash_budget":
		return set(e, &s.TrashBudget, parseSize, nil)
	case "checkpoints":
		return set(e, &s.Checkpoints, parseSwitch, nil)
	case "checkpoint_budget":
		return set(e, &s.CheckpointBudget, parseSize, nil)
	case "trash_dir":
		return set(e, &s.TrashDir, func(text string) (string, error) { return folderPath(text, e.origin.Line == 0) }, nil)
	case "notify":
		return s.assignNotify(e)
	case "desktop_notifications":
		return set(e, &s.DesktopNotifications, parseSwitch, nil)
	case "protect":
		return s.addPatterns(e, &s.Protect, guards)
	case "secret":
		return s.addPatterns(e, &s.Secret, guards)
	case "not_secret":
		return s.addPatterns(e, &s.NotSecret, lifts)
	case "disposable":
		return s.addPatterns(e, &s.Disposable, lifts)
	case "rule":
		return s.addRules(e)
	case "exception":
		return s.addExceptions(e)
	}
	known := workspaceKeys[:]
	if !e.workspace {
		known = slices.Concat(known, userOnlyKeys[:])
	}
	return unknownKey(known)
}

func unknownKey(known []string) error {
	return fmt.Errorf("unknown key; the keys are %s", strings.Join(known, ", "))
}

// set parses a single value into target, unless a workspace would loosen it.
func set[T any](e entry, target *T, parse func(string) (T, error), loosens func(T) bool) error {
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
	err := set(e, &s.ConfirmBy, parseConfirmBy, func(by ConfirmBy) bool { return by == Anyone && s.ConfirmBy == Person })
	if err == nil && e.workspace && s.ConfirmBy == Person {
		s.StandingConfirmBy = Person
	}
	return err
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

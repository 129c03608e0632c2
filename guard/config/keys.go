package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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
	workspaceKeys = [...]string{"max_files", "max_bytes", "confirm_by", "protect", "secret", "shared_tree", "pinned_installs", "rule"}
	userOnlyKeys  = [...]string{"hold_timeout", "notify", "desktop_notifications", "trash_dir", "retention", "disposable_expiry", "trash_budget", "disposable", "not_secret", "exception"}
)

var errLoosens = errors.New("a workspace can only tighten the settings")

func (s *Settings) apply(e entry) error {
	if e.workspace && slices.Contains(userOnlyKeys[:], e.key) {
		file, _ := UserFile()
		return fmt.Errorf("%w; move this key to %s", errLoosens, file)
	}
	err := s.assign(e)
	switch {
	case errors.Is(err, errLoosens):
		s.Ignored = append(s.Ignored, fmt.Sprintf("%s: %s is ignored: %v", e.origin, e.key, err))
	case err != nil:
		return err
	default:
		s.setOrigin(e.key, e.origin)
	}
	return nil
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
	case "hold_timeout":
		return set(e, &s.HoldTimeout, parseHoldTimeout, nil)
	case "retention":
		return set(e, &s.Retention, parseRetention, nil)
	case "disposable_expiry":
		return set(e, &s.DisposableExpiry, parsePositiveDuration, nil)
	case "trash_budget":
		return set(e, &s.TrashBudget, parseSize, nil)
	case "trash_dir":
		return set(e, &s.TrashDir, func(text string) (string, error) { return folderPath(text, e.origin.Line == 0) }, nil)
	case "notify":
		return s.assignNotify(e)
	case "desktop_notifications":
		return set(e, &s.DesktopNotifications, parseSwitch, nil)
	case "protect":
		return addPatterns(e, &s.Protect)
	case "secret":
		return addPatterns(e, &s.Secret)
	case "not_secret":
		return addPatterns(e, &s.NotSecret)
	case "disposable":
		return addPatterns(e, &s.Disposable)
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
	if !ok || len(words) > 0 && blank(words[0]) {
		return errors.New(`needs a program and its arguments as a list, such as ["notify-send", "-u", "critical"]`)
	}
	if len(words) > 0 {
		words[0] = ExpandHome(words[0])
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

func addPatterns(e entry, target *[]Pattern) error {
	texts, ok := stringList(e.value)
	if !ok {
		return errors.New(`needs a list of patterns, such as ["data/", "*.sqlite"]`)
	}
	var problem error
	for i, text := range texts {
		text = strings.TrimSpace(text)
		if err := checkPattern(text); err != nil {
			problem = lineError{e.originOf(i).Line, fmt.Errorf("%q %w", text, err)}
			continue
		}
		*target = append(*target, Pattern{text, e.originOf(i)})
	}
	return problem
}

// checkPattern refuses what would silently match nothing.
func checkPattern(text string) error {
	glob := strings.TrimPrefix(text, "!")
	switch {
	case strings.Trim(glob, "/.") == "":
		return errors.New(`names no file; for all of them write "*"`)
	case slices.Contains(strings.Split(glob, "/"), ".."):
		return errors.New("leaves the workspace; write the full path")
	case hasBackslashSeparator(glob):
		return errors.New("has a backslash between names; patterns use / on every system")
	case !doublestar.ValidatePattern(strings.NewReplacer("{", "", "}", "").Replace(glob)):
		return errors.New(`has an unclosed [ or ends in a backslash; write \[ for a bracket`)
	}
	return nil
}

func hasBackslashSeparator(glob string) bool {
	for i := 0; i < len(glob)-1; i++ {
		if glob[i] == '\\' {
			if i++; !strings.ContainsRune(`*?[]{}!# \`, rune(glob[i])) {
				return true
			}
		}
	}
	return false
}

// folderPath makes text absolute. Only a variable may give a relative path: a
// file's would move with the current folder.
func folderPath(text string, mayBeRelative bool) (string, error) {
	path := ExpandHome(text)
	if !mayBeRelative && !filepath.IsAbs(path) {
		return "", fmt.Errorf("%q is not a full path; begin it at the root or with ~/", text)
	}
	return filepath.Abs(path)
}

func (s *Settings) applyProtectedPaths(variable string) error {
	for text := range strings.SplitSeq(os.Getenv(variable), ",") {
		if blank(text) {
			continue
		}
		path, err := folderPath(strings.TrimSpace(text), true)
		if err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
		origin := Origin{Source: variable}
		s.ProtectedPaths = append(s.ProtectedPaths, Pattern{path, origin})
		// Mounts, hooks and servers start in different folders, so a relative
		// path is also taken from the workspace's root.
		if relative := filepath.Clean(ExpandHome(strings.TrimSpace(text))); filepath.IsLocal(relative) && relative != "." {
			s.Protect = append(s.Protect, Pattern{"./" + quotePattern(filepath.ToSlash(relative)), origin})
		}
	}
	return nil
}

func quotePattern(literal string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`).Replace(literal)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

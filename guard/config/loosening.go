package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// formerPrefix marks the origin of patterns that a file had before. They form a list of their own, which no new "!" reaches.
const formerPrefix = "the earlier "

// Tighten returns next without what it loosens of the settings in force, and says what that is.
// It concerns the settings that a mount goes by.
func Tighten(inForce, next *Settings) (tightened *Settings, loosened []string) {
	s := *next
	keep := func(isLooser bool, key string, from, to any, restore func()) {
		if isLooser {
			loosened = append(loosened, fmt.Sprintf("%s goes from %v to %v", key, from, to))
			restore()
		}
	}
	endsSooner := func(from, to time.Duration) bool { return to != 0 && to < cmp.Or(from, to+1) }
	was := inForce
	keep(s.MaxFiles > was.MaxFiles, "max_files", was.MaxFiles, s.MaxFiles, func() { s.MaxFiles = was.MaxFiles })
	keep(s.MaxBytes > was.MaxBytes, "max_bytes", formatSize(was.MaxBytes), formatSize(s.MaxBytes), func() { s.MaxBytes = was.MaxBytes })
	keep(s.ConfirmBy == Anyone && was.ConfirmBy == Person, "confirm_by", was.ConfirmBy, s.ConfirmBy, func() { s.ConfirmBy = Person })
	keep(endsSooner(was.Retention, s.Retention), "retention", FormatLife(was.Retention), FormatLife(s.Retention), func() { s.Retention = was.Retention })
	keep(endsSooner(was.DisposableExpiry, s.DisposableExpiry), "disposable_expiry", FormatLife(was.DisposableExpiry), FormatLife(s.DisposableExpiry),
		func() { s.DisposableExpiry = was.DisposableExpiry })
	keep(s.TrashBudget < was.TrashBudget, "trash_budget", formatSize(was.TrashBudget), formatSize(s.TrashBudget), func() { s.TrashBudget = was.TrashBudget })

	for _, guard := range []patternList{{"protect", was.Protect, &s.Protect}, {"secret", was.Secret, &s.Secret}} {
		loosened = append(loosened, guard.keepCovered()...)
	}
	for _, lift := range []patternList{{"not_secret", was.NotSecret, &s.NotSecret}, {"disposable", was.Disposable, &s.Disposable}} {
		loosened = append(loosened, lift.coverNoMore()...)
	}
	return &s, loosened
}

// patternList is one key's patterns, as they are in force and as they are to be.
type patternList struct {
	key  string
	was  []Pattern
	next *[]Pattern
}

// keepCovered makes a list of guarded paths cover all that it did.
func (l patternList) keepCovered() (loosened []string) {
	newExceptions := missingFrom(l.was, *l.next, true)
	loosened = l.describe(missingFrom(*l.next, l.was, false), newExceptions)
	if len(loosened) == 0 {
		return nil
	}
	// An exception that came into force here would pass for an agreed one when the file is next read.
	both := without(*l.next, newExceptions)
	for _, pattern := range l.was {
		pattern.Origin.Source = formerPrefix + strings.TrimPrefix(pattern.Origin.Source, formerPrefix)
		if !slices.Contains(both, pattern) {
			both = append(both, pattern)
		}
	}
	*l.next = both
	return loosened
}

// coverNoMore keeps a list that lifts a guard from covering anything new.
func (l patternList) coverNoMore() (loosened []string) {
	dropped, added := missingFrom(*l.next, l.was, true), missingFrom(l.was, *l.next, false)
	*l.next = append(without(*l.next, added), dropped...)
	return l.describe(dropped, added)
}

func (l patternList) describe(dropped, added []Pattern) (changes []string) {
	for _, pattern := range dropped {
		changes = append(changes, l.key+" loses "+pattern.Text)
	}
	for _, pattern := range added {
		changes = append(changes, l.key+" gains "+pattern.Text)
	}
	slices.Sort(changes)
	return slices.Compact(changes)
}

// missingFrom returns the patterns that list lacks, of those with "!" or of those without.
func missingFrom(list, patterns []Pattern, negated bool) []Pattern {
	has := map[string]bool{}
	for _, pattern := range list {
		has[pattern.Text] = true
	}
	return slices.DeleteFunc(slices.Clone(patterns), func(p Pattern) bool { return has[p.Text] || strings.HasPrefix(p.Text, "!") != negated })
}

func without(list, unwanted []Pattern) []Pattern {
	return slices.DeleteFunc(slices.Clone(list), func(p Pattern) bool { return slices.Contains(unwanted, p) })
}

package config

import (
	"fmt"
	"strings"
	"time"
)

// The forms of a date and of a clock time. Go's parser accepts one digit for the hour, and fractions after the seconds.
var (
	dateLayouts  = []string{time.DateOnly, "2006/1/2", "2006-1-2"}
	clockLayouts = []string{"15:04", time.TimeOnly, "3pm", "3:04pm", "3:04:05pm"}
)

// ParseMoment reads a time in the past: a length of time before now, a clock time, "today", "yesterday",
// a date, or one of those days with a clock time. A clock time alone is the latest time that the clock showed it.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	words := strings.ToLower(strings.Join(strings.Fields(text), " "))
	moment, ok := parseCalendarTime(words, now)
	if !ok {
		age, err := ParseDuration(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), " ago")))
		if _, unit := soleUnit(text); unit == "M" {
			return moment, err
		}
		moment, ok = now.Add(-age), err == nil
	}
	switch {
	case !ok:
		return moment, fmt.Errorf("%q is not a time; write a length of time (10m, 2h, 7d), a clock time (14:30), yesterday or a date (%s)", text, now.Format(time.DateOnly))
	case moment.After(now):
		return moment, fmt.Errorf("%q is in the future; it is now %s", text, now.Format(time.DateTime))
	case moment.Before(time.Unix(0, 0)):
		return time.Unix(0, 0), nil // The zero time would mean that none was given.
	}
	return moment, nil
}

func parseCalendarTime(words string, now time.Time) (time.Time, bool) {
	if exact, err := time.Parse(time.RFC3339, strings.ToUpper(words)); err == nil {
		return exact, true
	}
	if clock, ok := parseAny(clockLayouts, words); ok {
		if today := onDay(now, clock, now); !today.After(now) {
			return today, true
		}
		return onDay(now.AddDate(0, 0, -1), clock, now), true
	}
	dayText, clockText, _ := strings.Cut(words, " ")
	if n := len(time.DateOnly); len(words) > n && words[n] == 't' {
		dayText, clockText = words[:n], words[n+1:]
	}
	day, isDay := parseAny(dateLayouts, dayText)
	switch dayText {
	case "today":
		day, isDay = now, true
	case "yesterday":
		day, isDay = now.AddDate(0, 0, -1), true
	}
	clock, isClock := parseAny(clockLayouts, clockText)
	return onDay(day, clock, now), isDay && (isClock || clockText == "")
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, strings.ReplaceAll(text, " ", "")); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

// onDay returns a clock time on a day, in the zone of now.
func onDay(day, clock, now time.Time) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), now.Location())
}

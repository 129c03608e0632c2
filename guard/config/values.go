package config

import (
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// maxHoldTimeout is bounded because the kernel keeps a folder locked while a delete in it waits.
func maxHoldTimeout() time.Duration {
	if runtime.GOOS == "darwin" {
		return 9 * time.Minute // macFUSE ends the mount when a request has taken ten
	}
	return time.Hour
}

// parseCount reads a positive number of files.
func parseCount(text string) (int, error) {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(n >= 1) || math.IsInf(n, 0) || n != math.Trunc(n) {
		return 0, fmt.Errorf("%q is not a count; write a whole number above 0, such as 100", text)
	}
	return int(min(n, math.MaxInt32)), nil
}

// parseSize reads a positive size such as 1000000, 1e9, 500MB or 1.5 GiB.
func parseSize(text string) (int64, error) {
	size, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	// humanize drops commas, and would read the 1,5GB of half the world as 15GB.
	if err != nil && !strings.Contains(text, ",") {
		var bytes uint64
		bytes, err = humanize.ParseBytes(strings.TrimSpace(text))
		size = float64(bytes)
	}
	if err != nil || !(size >= 1) || math.IsInf(size, 0) {
		return 0, fmt.Errorf("%q is not a size; write one above 0 and without commas, such as 500MB or 1.5GB", text)
	}
	return int64(min(size, 1<<62)), nil
}

func formatSize(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// ParseDuration reads a length of time such as 30s, 10m, 1h30m, 7d or "2 weeks".
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.Join(strings.Fields(text), " "))
	if number, unit := soleUnit(text); unit == "M" {
		return 0, minutesOrMonths(text, number)
	}
	if rest == "0" {
		return 0, nil
	}
	for total := 0.0; ; {
		var number, unit string
		number, rest = cutWhile(rest, isNumeral)
		unit, rest = cutWhile(rest, unicode.IsLetter)
		n, err := strconv.ParseFloat(number, 64)
		total += n * float64(unitLength(unit))
		if err != nil || unitLength(unit) == 0 || total >= math.MaxInt64 {
			return 0, fmt.Errorf("%q is not a length of time; write a number and a unit, such as 30s, 10min, 12h, 7d or 2w", text)
		}
		if rest == "" {
			return time.Duration(math.Round(total)), nil
		}
	}
}

// soleUnit splits a text such as "6 m". For any other, number is 0 or unit is not one.
func soleUnit(text string) (number float64, unit string) {
	digits, unit := cutWhile(strings.TrimSpace(text), isNumeral)
	number, _ = strconv.ParseFloat(digits, 64)
	return number, unit
}

func isNumeral(r rune) bool { return r == '.' || '0' <= r && r <= '9' }

func minutesOrMonths(text string, number float64) error {
	return fmt.Errorf("%q could mean minutes or months; write %gmin or %gd", text, number, 30*number)
}

// parseAge reads the age at which something is destroyed. There, "6m" is too easily meant as half a year.
func parseAge(text string) (time.Duration, error) {
	if number, unit := soleUnit(text); unit == "m" && number > 0 {
		return 0, minutesOrMonths(text, number)
	}
	return ParseDuration(text)
}

func cutWhile(text string, belongs func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, belongs)
	return text[:len(text)-len(rest)], strings.TrimLeft(rest, " ")
}

func unitLength(unit string) time.Duration {
	switch unit {
	case "ns":
		return time.Nanosecond
	case "us", "µs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	}
	return 0
}

// FormatDuration writes d so that ParseDuration reads it back: 7d, 10m, 1m30s.
func FormatDuration(d time.Duration) string {
	for _, unit := range [...]string{"d", "h", "m"} {
		if length := unitLength(unit); d > 0 && d%length == 0 {
			return strconv.FormatInt(int64(d/length), 10) + unit
		}
	}
	return d.String()
}

// FormatLife says how long content stays.
func FormatLife(d time.Duration) string {
	if d == 0 {
		return "for ever"
	}
	return FormatDuration(d)
}

// positive refuses what a parser reads as no time.
func positive(parse func(string) (time.Duration, error), text string) (time.Duration, error) {
	d, err := parse(text)
	if err == nil && d == 0 {
		err = fmt.Errorf("%q is no time at all; write a length such as 30s or 7d", text)
	}
	return d, err
}

// parseHoldTimeout reads how long a delete may wait, which cannot be months.
func parseHoldTimeout(text string) (time.Duration, error) {
	d, err := positive(ParseDuration, strings.ToLower(text))
	if err == nil && d > maxHoldTimeout() {
		err = fmt.Errorf("%q is too long, since a waiting delete locks its folder; the most is %s", text, FormatDuration(maxHoldTimeout()))
	}
	return d, err
}

func parseExpiry(text string) (time.Duration, error) { return positive(parseAge, text) }

func parseRetention(text string) (time.Duration, error) {
	if strings.EqualFold(text, "forever") {
		return 0, nil
	}
	d, err := parseExpiry(text)
	if err == nil && d < day {
		err = fmt.Errorf("%q would purge files before anyone misses them; write 1d or more", text)
	}
	if err != nil {
		return 0, fmt.Errorf(`%w, or "forever"`, err)
	}
	return d, nil
}

// parseConfirmBy reads "person" or "anyone".
func parseConfirmBy(text string) (ConfirmBy, error) {
	if by := ConfirmBy(strings.ToLower(strings.TrimSpace(text))); by == Person || by == Anyone {
		return by, nil
	}
	return "", fmt.Errorf(`%q is neither "person" nor "anyone"`, text)
}

func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, fmt.Errorf("%q is neither true nor false", text)
	}
	return on, nil
}

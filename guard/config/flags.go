package config

import (
	"strconv"
	"time"
)

// Flag is a pflag.Value that reads what a settings file would.
type Flag[T any] struct {
	target *T
	kind   string
	parse  func(string) (T, error)
	format func(T) string
}

// Set stores the value that text spells.
func (f Flag[T]) Set(text string) error {
	value, err := f.parse(text)
	if err == nil {
		*f.target = value
	}
	return err
}

func (f Flag[T]) String() string { return f.format(*f.target) }

// Type names the flag's argument in help.
func (f Flag[T]) Type() string { return f.kind }

// CountFlag reads a number of files.
func CountFlag(target *int) Flag[int] { return Flag[int]{target, "count", parseCount, strconv.Itoa} }

// SizeFlag reads a size.
func SizeFlag(target *int64) Flag[int64] {
	return Flag[int64]{target, "size", parseSize, formatSize}
}

// DurationFlag reads a length of time, days included.
func DurationFlag(target *time.Duration) Flag[time.Duration] {
	return Flag[time.Duration]{target, "duration", ParseDuration, FormatDuration}
}

// AgeFlag reads the age past which something is destroyed.
func AgeFlag(target *time.Duration) Flag[time.Duration] {
	return Flag[time.Duration]{target, "duration", parseAge, FormatDuration}
}

// HoldTimeoutFlag reads how long a delete may wait.
func HoldTimeoutFlag(target *time.Duration) Flag[time.Duration] {
	return Flag[time.Duration]{target, "duration", parseHoldTimeout, FormatDuration}
}

// ConfirmByFlag reads "person" or "anyone".
func ConfirmByFlag(target *ConfirmBy) Flag[ConfirmBy] {
	return Flag[ConfirmBy]{target, "person|anyone", parseConfirmBy, func(by ConfirmBy) string { return string(by) }}
}

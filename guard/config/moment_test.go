package config

import (
	"strings"
	"testing"
	"time"
)

var momentNow = time.Date(2026, 3, 10, 15, 0, 0, 0, time.FixedZone("east", 2*3600))

func TestParseMoment(t *testing.T) {
	for text, want := range map[string]string{
		"10m": "2026-03-10 14:50:00", "2 hours ago": "2026-03-10 13:00:00", "14:30": "2026-03-10 14:30:00", "9:05:07": "2026-03-10 09:05:07",
		"23:50": "2026-03-09 23:50:00", "2pm": "2026-03-10 14:00:00", "Yesterday": "2026-03-09 00:00:00", "yesterday 18:00": "2026-03-09 18:00:00",
		"today": "2026-03-10 00:00:00", "2026-03-01": "2026-03-01 00:00:00", "2026-03-01T08:15": "2026-03-01 08:15:00",
		"2026-03-10T12:00:00.5Z": "2026-03-10 14:00:00", "0001-01-01": "1970-01-01 02:00:00",
		"25:00": "not a time", "soon": "not a time", "-5m": "not a time", "10": "not a time", "2026-02-30": "not a time", "": "not a time",
		"2026-03-11": "in the future", "today 16:00": "in the future",
	} {
		moment, err := ParseMoment(text, momentNow)
		got := moment.In(momentNow.Location()).Format(time.DateTime)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func FuzzParseMoment(f *testing.F) {
	f.Add("yesterday 2:30 pm")
	f.Fuzz(func(t *testing.T, text string) {
		if moment, err := ParseMoment(text, momentNow); err == nil && (moment.IsZero() || moment.After(momentNow)) {
			t.Errorf("%q gives %v", text, moment)
		}
	})
}

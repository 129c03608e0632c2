package secrets

import (
	"strings"
	"testing"
)

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]address{
		"postgres://me:a@b#c%@db:5432/shop?ssl=1": {"me", "a@b#c%", "db", "shop"},
		"jdbc:mysql://db/a@b":                     {host: "db", path: "a@b"},
		"redis://:pass@cache?db=1":                {password: "pass", host: "cache"},
		"see https://example.com":                 {},
		"me@example.com":                          {},
	} {
		if got, ok := parseAddress(text); got != want || ok != (want != address{}) {
			t.Errorf("%s: got %+v, %v", text, got, ok)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	f.Add("https://me:hunter22@example.com:1/a?b")
	f.Fuzz(func(t *testing.T, text string) {
		if a, _ := parseAddress(text); strings.Contains(a.host, "@") || !strings.Contains(text, a.password) {
			t.Errorf("%q: %+v", text, a)
		}
	})
}

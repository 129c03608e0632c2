package secrets

import "strings"

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// address is what matters here of scheme://user:password@host:port/path?query.
type address struct{ user, password, host, path string }

// parseAddress also takes a password that was pasted without escapes, which net/url refuses.
func parseAddress(text string) (a address, ok bool) {
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok || scheme == "" || strings.Trim(scheme, letters+digits+"+-.:") != "" {
		return address{}, false
	}
	authority, path, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		a.user, a.password, _ = strings.Cut(authority[:at], ":")
		authority = authority[at+1:]
	}
	a.host = authority[:strings.IndexAny(authority+":", ":?# ")]
	a.path, _, _ = strings.Cut(path, "?")
	return a, true
}

func hasLogin(text string) bool {
	a, _ := parseAddress(text)
	return a.user != "" || a.password != ""
}

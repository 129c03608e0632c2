package percent

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzAgreesWithNetURL(f *testing.F) {
	for _, seed := range []string{"p%40ss wé", "!\"#$&'()*+,-./:;<=>?@[\\]^_`{|}~\x00\xff", "100%", "%4", "%zz%41", "%2541"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		decoded, err := url.PathUnescape(text)
		if err != nil {
			decoded = text
		}
		got := [...]string{Encode(text), EncodeSegment(text), Decode(text)}
		if want := [...]string{strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), url.PathEscape(text), decoded}; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	})
}

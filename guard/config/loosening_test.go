package config

import (
	"slices"
	"testing"
)

func TestReadingLooserSettingsAgainAgreesToNothing(t *testing.T) {
	scratchHome(t)
	settings := func(text string) *Settings {
		s, err := load(t, text, "")
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	const agreed = "protect = ['data/']\nsecret = ['*.token']\nnot_secret = ['a.pem', '!b.pem']"
	for text, want := range map[string]string{
		"protect = ['data/', '!data/a']\nsecret = ['*.token']": "protect gains !data/a",
		"protect = ['data/']": "secret loses *.token",
		"protect = ['data/']\nsecret = ['*.token']\ndisposable = ['x']": "disposable gains x",
		"not_secret = ['a.pem']":     "not_secret loses !b.pem",
		agreed + "\nmax_files = 500": "max_files goes from 100 to 500",
	} {
		inForce := settings(agreed)
		for reading := range 3 {
			var loosened []string
			inForce, loosened = Tighten(inForce, settings(text))
			if !slices.Contains(loosened, want) {
				t.Errorf("%q, reading %d: got %q, want %q", text, reading+1, loosened, want)
			}
		}
	}
}

package secrets

import (
	"slices"
	"strings"
	"unicode"

	"github.com/guardian-fs/guardian/guard/words"
)

// SensitiveName reports whether a variable, flag, header or field of this name holds a secret.
func SensitiveName(name string) bool {
	parts := splitWords(name)
	if len(parts) == 0 || endsIn(parts, settingWords) || parts[0] == "no" || isPublic(parts) {
		return false
	}
	for i, word := range parts {
		switch word {
		case "pass", "auth", "authorization", "credential", "credentials", "dsn", "sig", "signature", "salt", "pat", "cookie":
			if i == len(parts)-1 && word != "authorization" {
				return true
			}
		case "pwd":
			if name != "PWD" {
				return true
			}
		case "key":
			if i == 0 && len(parts) == 1 || i > 0 && !words.In(parts[i-1], ordinaryKeys) {
				return true
			}
		}
		for _, ending := range [...]string{"password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey"} {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
	}
	return false
}

// hintsAtSecret is for the words of a key in a secret file, where less evidence will do than SensitiveName asks for.
func hintsAtSecret(key []string) bool {
	if len(key) == 0 {
		return false
	}
	last := key[len(key)-1]
	isJoined := last != "key" && last != "bypass" && (strings.HasSuffix(last, "key") || strings.HasSuffix(last, "pass"))
	return isJoined || key[0] == "key" || slices.Contains(key, "pass") || words.In(last, "pw pin keys secrets passwords mnemonic phrase")
}

// NamesPassword reports whether a value is known by what its key says or by its place in an address, and not just by its length.
func NamesPassword(key string) bool {
	return SensitiveName(key) || slices.ContainsFunc(splitWords(key), func(word string) bool {
		return word == "url" || word == "uri" || word == "address" || word == "connection"
	})
}

func isPublic(parts []string) bool {
	return slices.Contains(parts, "public") || slices.Contains(parts, "publishable")
}

const (
	// settingWords end a name that is about a secret or a service, but holds no secret.
	settingWords = "file path dir stdin name type length size count limit ttl timeout expiry expires " +
		"host hostname port region model env environment user username login version level " +
		"bucket email domain mode enabled driver database db locale timezone tz id checking " +
		"arn header prefix module class backend algorithm provider project registry machine context cluster namespace kind scope scopes " +
		"field param parameter claim storage"
	// ordinaryKeys stand before a key that opens nothing.
	ordinaryKeys = "sort cache primary foreign partition host recv idempotency config routing metadata"
)

// endsIn reports whether the last word of a name is in list.
func endsIn(parts []string, list string) bool {
	return len(parts) > 0 && words.In(parts[len(parts)-1], list)
}

// splitWords cuts API_KEY, api-key and apiKey alike into lower-case words.
func splitWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.Fields(spaced.String())
}

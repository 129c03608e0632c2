package secrets

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/percent"
)

// A program may print a part of a value: it splits a list, parses a connection string, or reads stray quotes in its own way.

// embedded returns the URL passwords and well-known tokens within text.
func embedded(text string) (found []string) {
	if isPrivateKey(text) {
		return nil
	}
	lower := strings.ToLower(text)
	for _, span := range slices.Concat(urlPassword.find(text, lower), knownToken.find(text, lower)) {
		secret := text[span[0]:span[1]]
		found = append(found, secret)
		if plain := percent.Decode(secret); plain != secret {
			found = append(found, plain)
		}
	}
	return found
}

func holdsEmbedded(text string) bool {
	return slices.ContainsFunc(embedded(text), func(secret string) bool { return !isPlaceholder(secret) })
}

// namedWithin returns the secrets that a connection string, a query, a header or a JSON document names.
func namedWithin(text string) (found []string) {
	if isPrivateKey(text) || !strings.ContainsAny(text, `="( `) {
		return nil
	}
	lower := strings.ToLower(text)
	for _, span := range slices.Concat(namedValue.find(text, lower), bearerToken.find(text, lower), dsnPassword.find(text, lower)) {
		// Prose and templates have the same shapes.
		secret := strings.Trim(text[span[0]:span[1]], `\"'`)
		if len(secret) >= shortestPart && !isPlaceholder(secret) && !isDottedName(secret) && !strings.ContainsAny(secret, "{}[](,") {
			found = append(found, secret)
		}
	}
	return found
}

// shortestPart is longer than MinLength, since a part is more likely to be an ordinary word.
const shortestPart = 8

// piecesOf cuts a secret at what is more often punctuation around it than a character of it.
func piecesOf(secret Value) (pieces []string) {
	isNamed := SensitiveName(secret.Key) || hintsAtSecret(splitWords(secret.Key))
	if !isNamed || isPlaceholder(secret.Text) || strings.ContainsAny(secret.Text, "{\n") || strings.Contains(secret.Text, "://") || isPrivateKey(secret.Text) {
		return nil
	}
	for piece := range strings.FieldsFuncSeq(secret.Text, func(r rune) bool { return strings.ContainsRune(",;:#\"'“”‘’\u200b", r) }) {
		piece = strings.Trim(piece, " \t")
		isMostOfIt := 3*len(piece) > 2*len(secret.Text)
		if len(piece) >= shortestPart && !strings.Contains(piece, " ") && (isMostOfIt || len(piece) >= fragmentSize || !IsWord(piece)) {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// withoutVariable turns ${NAME:-default} into the default.
func withoutVariable(text string) string {
	if name, rest, hasDefault := strings.Cut(text, ":-"); hasDefault && strings.HasPrefix(name, "${") && strings.HasSuffix(rest, "}") {
		return rest[:len(rest)-1]
	}
	return text
}

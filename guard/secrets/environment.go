package secrets

import (
	"os"
	"strings"
)

// Environment is the File of a value that comes from a variable.
const Environment = "the environment"

// shortestVariable is longer than MinLength, since no file vouches that a variable is secret.
const shortestVariable = 8

// Variables returns the secrets among this process's variables.
func Variables() (values []Value) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		switch {
		case len(value) < shortestVariable:
		case SensitiveName(name) && !isPath(value) && !isPlaceholder(value) && !isPlainAddress(Value{Key: name, Text: value}):
			values = append(values, Value{File: Environment, Key: name, Text: value})
		case hasLogin(value):
			values = append(values, Values(Environment, []byte(variable))...)
		}
	}
	return values
}

// isPath tells the place of a key, as in SSH_AUTH_SOCK, from a key in base64 that begins with a slash.
func isPath(value string) bool {
	top, _, nested := strings.Cut(value[1:], "/")
	if value[0] != '/' || !nested {
		return false
	}
	_, err := os.Lstat("/" + top)
	return top != "" && err == nil
}

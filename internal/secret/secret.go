// Package secret decides what is a secret, by name and by value.
package secret

import "regexp"

var (
	secretWord  = regexp.MustCompile(`(?i)(^|[_-])(passwords?|passwd|pass|secrets?|tokens?|credentials?|keys?|apikey|dsn)($|[_-])`)
	aboutSecret = regexp.MustCompile(`(?i)(kms|public)_key|(^|[_-])(ids?|names?|path|file|version|ttl|length|ring|prefix|accessors|labels)$`)
	// A URL with a password, or a private key.
	secretValue = regexp.MustCompile(`://[^/\s:@]+:[^/\s@]+@|PRIVATE KEY-----`)
)

// IsName reports whether a value of that name is most likely a secret.
func IsName(name string) bool { return secretWord.MatchString(name) && !aboutSecret.MatchString(name) }

// IsValue reports whether a text holds a secret, whatever it is called.
func IsValue(value string) bool { return secretValue.MatchString(value) }

// Is reports whether a named value is a secret.
func Is(name, value string) bool { return IsName(name) || IsValue(value) }

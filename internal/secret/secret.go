// Package secret decides what is a secret, by name and by value.
package secret

import (
	"regexp"
	"strings"
)

// harmless matches a value that is no secret under any name: a switch, a pointer to a secret, or the public half of one.
var harmless = regexp.MustCompile(`^(?:(?i:|true|false|null|none)` +
	`|projects/[^/\s]+/(?:secrets|locations)/\S+|arn:aws[\w-]*:\S+|alias/[\w/-]+|https://[\w-]+\.vault\.azure\.net/[\w/-]+` +
	`|(?:\.{0,2}|~)/[\w./-]+\.[a-z]{2,7}|(?:\.{1,2}|~|/run|/etc|/var)/[\w./-]+|[\w./-]+\.(?:json|pem|pub|p12|tfstate|zip)` +
	`|(?:ssh-(?:rsa|ed25519)|ecdsa-sha2-\w+) AAAA.*|pk_(?:live|test)_\w+|(?s:-----BEGIN (?:CERTIFICATE|[A-Z ]*PUBLIC KEY).*))$`)

// Is reports whether a named value is a secret.
func Is(name, value string) bool {
	// A Firebase key or a Sentry DSN has the shape of a secret, and is made to be handed to browsers.
	if isPublished(name) {
		return len(find(value, false)) > 0
	}
	return isByName(name, value) || IsValue(value)
}

func isByName(name, value string) bool {
	return IsName(name) && !harmless.MatchString(strings.TrimSpace(value))
}

// IsEntry is Is for an entry of a map, an object or a JSON text, where a bare "key" is the partner of a "value".
func IsEntry(key, value string) bool {
	if strings.EqualFold(key, "key") {
		key = ""
	}
	return Is(key, value)
}

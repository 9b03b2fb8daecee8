package project

import (
	"maps"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Many projects do not mark their secrets as sensitive, so names and values count too.

var (
	secretWord  = regexp.MustCompile(`(?i)(^|[_-])(passwords?|passwd|pass|secrets?|tokens?|credentials?|keys?|apikey|dsn)($|[_-])`)
	aboutSecret = regexp.MustCompile(`(?i)(kms|public)_key|(^|[_-])(ids?|names?|path|file|version|ttl|length|ring|prefix|accessors|labels)$`)
	// A URL with a password, or a private key.
	secretValue = regexp.MustCompile(`://[^/\s:@]+:[^/\s@]+@|PRIVATE KEY-----`)
)

// shortestUnmarkedSecret keeps a mere word, in a variable that is only named like a secret, from being masked everywhere.
const shortestUnmarkedSecret = 8

// IsSecretName reports whether a value of that name is most likely a secret.
func IsSecretName(name string) bool {
	return secretWord.MatchString(name) && !aboutSecret.MatchString(name)
}

// noteSecrets marks a variable whose value looks secret, and has that masked.
func (r *Root) noteSecrets(v *Variable) {
	v.Secret = v.Secret || slices.ContainsFunc(stringsWithin(v.value), secretValue.MatchString)
	if kind := v.value.Type(); v.value.IsKnown() && !v.value.IsNull() && (kind.IsMapType() || kind.IsObjectType()) {
		v.Secret = v.Secret || slices.ContainsFunc(slices.Collect(maps.Keys(v.value.AsValueMap())), IsSecretName)
	}
	if v.Sensitive {
		r.addSecrets(v.value)
	} else if text, _ := asString(v.value); v.Secret && v.Source != DefaultSource && len(text) >= shortestUnmarkedSecret {
		r.addSecrets(v.value)
	}
}

func (r *Root) addSecrets(value cty.Value) {
	for _, secret := range stringsWithin(value) {
		if secret != "" {
			r.Secrets = append(r.Secrets, secret)
		}
	}
}

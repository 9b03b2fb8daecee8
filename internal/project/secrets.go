package project

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhatch/tfhatch/internal/secret"
)

// Many projects do not mark their secrets as sensitive, so names and values count too.

// shortestUnmarkedSecret keeps a mere word, in a variable that is only named like a secret, from being masked everywhere.
const shortestUnmarkedSecret = 8

// noteSecrets marks a variable whose value looks secret, and has that masked.
func (r *Root) noteSecrets(v *Variable) {
	v.Secret = v.Secret || slices.ContainsFunc(stringsWithin(v.value), secret.IsValue)
	if kind := v.value.Type(); v.value.IsKnown() && !v.value.IsNull() && (kind.IsMapType() || kind.IsObjectType()) {
		v.Secret = v.Secret || slices.ContainsFunc(slices.Collect(maps.Keys(v.value.AsValueMap())), secret.IsName)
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

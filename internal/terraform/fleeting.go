package terraform

import (
	"regexp"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

var (
	knownData    = regexp.MustCompile(`^(google_|aws_|terraform_remote_state$)`)
	fleetingData = regexp.MustCompile(`image|registry|_ecr|token|_auth$|client_config|_jwt$|signed_url`)
)

// readsFleetingData holds for any data source but the clouds' own that give neither an image nor a token.
func readsFleetingData(module *tfjson.ConfigModule) bool {
	if module == nil {
		return false
	}
	for _, call := range module.ModuleCalls {
		if readsFleetingData(call.Module) {
			return true
		}
	}
	return slices.ContainsFunc(module.Resources, func(r *tfjson.ConfigResource) bool {
		return r.Mode != tfjson.ManagedResourceMode && (!knownData.MatchString(r.Type) || fleetingData.MatchString(r.Type))
	})
}

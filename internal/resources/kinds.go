package resources

import (
	"slices"
	"strings"
)

// Repeatable reports whether creating a resource of the type a second time neither fails nor duplicates anything.
func Repeatable(resourceType string) bool {
	switch resourceType {
	case "google_project_service", "google_project_service_identity", "google_storage_bucket_object", "google_project_iam_member_remove",
		"terraform_data", "docker_image", "docker_tag", "docker_registry_image", "ko_build":
		return true
	}
	provider, _, _ := strings.Cut(resourceType, "_")
	return slices.Contains([]string{"null", "time", "random", "tls", "local", "archive"}, provider) ||
		(provider == "google" && policyPart.MatchString(resourceType)) || knownOfAWS().Repeatable.has(awsName(resourceType))
}

// IsDrawn reports whether a resource of the type is a value that comes out otherwise each time, and that only the state keeps.
func IsDrawn(resourceType string) bool {
	return strings.Contains(resourceType, "random_") || strings.HasPrefix(resourceType, "tls_")
}

// HoldsData reports whether taking over someone else's resource of the type would put their data at risk.
func HoldsData(resourceType string) bool {
	return known().HoldsData.has(googleName(resourceType)) || knownOfAWS().HoldsData.has(awsName(resourceType))
}

// IsWholeIfThere reports whether a tainted AWS resource of the type can be kept,
// because a later plan mends any setting that its create did not reach.
func IsWholeIfThere(resourceType string) bool {
	return knownOfAWS().WholeIfThere.has(awsName(resourceType))
}

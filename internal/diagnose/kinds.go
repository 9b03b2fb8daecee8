package diagnose

import "slices"

// The kinds of failure that a run treats alike, by their IDs.

// IsAboutCredentials holds for a failure after which no other request can succeed.
func IsAboutCredentials(id string) bool {
	return slices.Contains([]string{
		"gcp-no-credentials", "gcp-bad-credentials", "gcp-adc-expired", "gcp-token-rejected", "gcp-token-expired", "gcp-impersonation-denied",
		"aws-no-credentials", "aws-bad-credentials", "aws-sso-expired", "aws-token-expired", "aws-assume-role-denied",
	}, id)
}

// IsExpiredToken holds for what a new token mends.
func IsExpiredToken(id string) bool {
	return slices.Contains([]string{"gcp-token-expired", "aws-token-expired", "ecr-token-expired"}, id)
}

// IsAboutDisabledAPI holds for what every new project answers to a check, and a deploy need not warn of.
func IsAboutDisabledAPI(id string) bool {
	return slices.Contains([]string{"gcp-api-not-enabled", "gcp-base-api-not-enabled", "gcp-billing-api-disabled", "gcp-api-propagating"}, id)
}

// IsImmutableTag holds for a push that the repository's settings forbid.
func IsImmutableTag(id string) bool { return id == "ar-immutable" || id == "ecr-immutable" }

// IsMissingRepository holds for an image that has nowhere to go.
func IsMissingRepository(id string) bool { return id == "ar-repo-missing" || id == "ecr-repo-missing" }

// DidNotStart holds for a failure that lies in the image.
func DidNotStart(id string) bool {
	return LogAccess(id) != "" || id == "run-wrong-platform" || id == "ecs-wrong-platform"
}

// LogAccess is what it takes to read the log of a container that has failed so. It is "" where there is no log.
func LogAccess(id string) string {
	return map[string]string{"run-container-failed": "roles/logging.viewer", "ecs-task-exited": "logs:GetLogEvents"}[id]
}

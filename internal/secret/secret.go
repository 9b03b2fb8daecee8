// Package secret decides what is a secret, by name and by value.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// harmless matches a value that is no secret under any name: a switch, a stand-in, a pointer to a secret, or the public half of one.
var harmless = regexp.MustCompile(`^(?:(?i:|true|false|yes|no|on|off|v?\d|null|none|dummy|placeholder)` +
	`|projects/[^/\s]+/(?:secrets|locations)/\S+|arn:aws[\w-]*:\S+|alias/[\w/-]+|https://[\w-]+\.vault\.azure\.net/[\w/-]+` +
	`|(?:\.{0,2}|~)/[\w./-]+\.[a-z]{2,7}|(?:\.{1,2}|~|/(?:run|etc|var|home|root|tmp|opt|mnt|Users))/[\w./-]+|[\w./-]+\.(?:json|pem|pub|p12|tfstate|zip)` +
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

// EntryName is the name by which to judge an entry of a map or a setting of a backend. There, a bare "key" opens nothing.
func EntryName(key string) string {
	if strings.EqualFold(key, "key") {
		return ""
	}
	return key
}

var (
	mereWord     = regexp.MustCompile(`^\pL{0,7}$`)
	passwordName = regexp.MustCompile(`(?i)pass|pw`)
)

// Texts returns what to mask of a named value: nothing, unless it is a secret.
func Texts(name, value string) []string {
	switch {
	case !Is(name, value):
		return nil
	case !isByName(name, value) && strings.Contains(value, "\n"):
		return Parts(value) // the rest of a script or a file of settings is plain
	case mereWord.MatchString(value) && !passwordName.MatchString(name):
		return nil // auth = "basic"
	}
	return Whole(value)
}

// Whole returns what to mask of a value that is known to be a secret.
func Whole(value string) []string {
	if value == "" {
		return nil
	}
	return append([]string{value}, slices.DeleteFunc(Parts(value), func(part string) bool { return part == value })...)
}

// browserKey matches the words of a key that its service makes to be shipped, and sometimes issues for servers too.
var browserKey = regexp.MustCompile(`\b(?:(?:firebase|maps?|posthog|amplitude|bugsnag|algolia search|segment write|browser|frontend)(?: (?:api|web|js))* key` +
	`|(?:mixpanel|mapbox)(?: access)? token|sentry(?: \w+)? dsn)$`)

// MayShip reports whether an image may hold a value that Is takes for a secret, as it does a Firebase key or a Sentry DSN.
func MayShip(name, value string) bool {
	isMapboxSecret := strings.HasPrefix(value, "sk.")
	return browserKey.MatchString(strings.Join(words(name), " ")) && len(find(value, false)) == 0 && !isMapboxSecret
}

// CredentialVariables name a file or a folder with credentials. Some may hold the secret itself instead.
var CredentialVariables = strings.Fields(`GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CREDENTIALS GOOGLE_BACKEND_CREDENTIALS GOOGLE_CLOUD_KEYFILE_JSON GCLOUD_KEYFILE_JSON
	GOOGLE_OAUTH_ACCESS_TOKEN CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE CLOUDSDK_AUTH_ACCESS_TOKEN_FILE CLOUDSDK_CONFIG
	AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
	ARM_CLIENT_CERTIFICATE_PATH ARM_CLIENT_SECRET_FILE_PATH ARM_OIDC_TOKEN_FILE_PATH AZURE_CONFIG_DIR
	DOCKER_CONFIG KUBECONFIG SOPS_AGE_KEY_FILE TF_CLI_CONFIG_FILE`)

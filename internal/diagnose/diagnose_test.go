package diagnose

import (
	"strings"
	"testing"
)

const apiOff = "googleapi: Error 403: Cloud Run Admin API has not been used in project 42 before or it is\ndisabled. " +
	"Enable it by visiting https://console.developers.google.com/apis/api/run.googleapis.com/overview?project=42 then retry."

func TestEveryKindIsRecognised(t *testing.T) {
	enabled := Situation{APIEnabled: func(project, api string) bool { return project == "42" && api == "run.googleapis.com" }}
	building := Situation{Building: true}
	cases := []struct {
		text      string
		situation Situation
		id        string
		transient bool
	}{
		{apiOff, Situation{}, "gcp-api-not-enabled", false},
		{apiOff, enabled, "gcp-api-propagating", true},
		{strings.ReplaceAll(apiOff, "42", "77"), enabled, "gcp-api-not-enabled", false},
		{"Error 400: Service account web@acme.iam.gserviceaccount.com does not exist., invalid", Situation{}, "gcp-account-missing", false},
		{"Error 400: Service account web@acme.iam.gserviceaccount.com does not exist.", Situation{NewAccounts: true}, "gcp-account-propagating", true},
		{"Error 403: Permission 'iam.serviceaccounts.actAs' denied", Situation{}, "gcp-permission-denied", false},
		{"403: Permission 'iam.serviceAccounts.getAccessToken' denied", Situation{}, "gcp-impersonation-denied", false},
		{`auth: "invalid_grant" "Token has been expired or revoked."`, Situation{}, "gcp-adc-expired", false},
		{"googleapi: Error 401: Invalid Credentials", Situation{}, "gcp-token-rejected", false},
		{"Error 403: The billing account for the owning project is disabled in state absent", Situation{}, "gcp-billing-disabled", false},
		{"Error 409: The requested bucket name is not available.", Situation{}, "gcs-name-taken", false},
		{"Error 403: me does not have storage.objects.list access to the bucket", Situation{}, "gcs-bucket-denied", false},
		{"Error acquiring the state lock\n* Error 412: conditionNotMet\n* storage: object doesn't exist", Situation{}, "gcs-lock-race", true},
		{"Error acquiring the state lock\nconditionNotMet\nLock Info:\n  ID: 17\n  Who: me@host", Situation{}, "tf-lock-held", false},
		{"Failed to save state\nError 503: backend error", Situation{}, "tf-errored-state", false},
		{"Backend configuration changed", Situation{}, "tf-backend-changed", false},
		{"Moved resource instances excluded by targeting", Situation{}, "tf-moved-held-back", false},
		{"Requested image was not found.\n  with data.google_artifact_registry_docker_image.app,", Situation{}, "tf-image-data-source", false},
		{strings.ReplaceAll(apiOff, "42", "764086051850"), Situation{}, "gcp-quota-project", false},
		{strings.ReplaceAll(apiOff, "run.", "serviceusage."), Situation{}, "gcp-base-api-not-enabled", false},
		{"Permission denied on secret: projects/p/secrets/db/versions/1 for Revision", Situation{}, "run-secret-denied", false},
		{"Permission denied on secret: projects/p/secrets/db/versions/1", Situation{NewGrants: true}, "run-secret-grant-propagating", true},
		{"Secret projects/p/secrets/db/versions/latest was not found", Situation{NewGrants: true}, "run-secret-no-version", false},
		{"Error 404: Resource 'web' of kind 'SERVICE' in region 'r' in project 'p' does not exist.", Situation{}, "run-named-too-early", true},
		{"unexpected status from PUT request to https://r.example/v2/blobs: 503 Service Unavailable", Situation{}, "gcp-unavailable", true},
		{"failed to authorize: failed to fetch oauth token: unexpected status: 403 Forbidden", Situation{}, "ar-denied", false},
		{`Put "https://r.example/v2/": context deadline exceeded`, Situation{}, "network-interrupted", true},
		{"Saved plan is stale", Situation{}, "tf-stale-plan", true},
		{"Unsupported OpenTofu Core version", Situation{}, "tf-version", false},
		{"Error code 13, message: Image 'r/app:1' not found.", Situation{}, "run-image-missing", false},
		{"Container manifest type 'index' must support amd64/linux.", Situation{}, "run-wrong-platform", false},
		{"Error code 9, message: The user-provided container failed to start and listen on the port", Situation{}, "run-container-failed", false},
		{"One or more users named in the policy do not belong to a permitted customer", Situation{}, "run-public-forbidden", false},
		{"cannot destroy service without setting deletion_protection=false", Situation{}, "gcp-deletion-protection", false},
		{"Error 403: Google Cloud Run Service Agent does not have permission to get access tokens", Situation{}, "gcp-run-agent", true},
		{"Error 409: There were concurrent policy changes.", Situation{}, "gcp-iam-concurrent", true},
		{`name unknown: Repository "web" not found`, Situation{}, "ar-repo-missing", false},
		{"name invalid: Missing image name.", Situation{}, "ar-name-invalid", false},
		{"The repository has enabled tag immutability", Situation{}, "ar-immutable", false},
		{`denied: Permission "artifactregistry.repositories.uploadArtifacts" denied`, Situation{}, "ar-denied", false},
		{"permission denied while trying to connect to the Docker daemon socket", Situation{}, "docker-socket-denied", false},
		{"ERROR: Cannot connect to the Docker daemon at unix:///run/docker.sock.", building, "docker-not-running", false},
		{"the --chmod option requires BuildKit", building, "docker-needs-buildkit", false},
		{"exec /bin/sh: exec format error", building, "docker-no-emulation", false},
		{"toomanyrequests: You have reached your unauthenticated pull rate limit.", building, "docker-hub-limit", false},
		{`failed to do request: Head "https://registry.example/v2/": net/http: TLS handshake timeout`, building, "docker-pull-interrupted", true},
		{"Error 409: Resource 'web' already exists.", Situation{}, "gcp-already-exists", false},
		{"Error 429: Quota exceeded for limit 'Write requests per minute'", Situation{}, "gcp-rate-limit", true},
		{"Error 429: Quota limit 'CpusPerRegion' has been exceeded. Limit: 0", Situation{}, "gcp-quota", false},
		{"received unexpected HTTP status: 502 Bad Gateway", Situation{}, "gcp-unavailable", true},
		{"dial tcp: lookup run.example: no such host", Situation{}, "network-unreachable", false},
		{"dial tcp 127.0.0.1:9: connect: connection refused", Situation{}, "network-refused", true},
		{"read tcp 127.0.0.1:5: read: connection reset by peer", Situation{}, "network-interrupted", true},

		{"Error code 13, message: Something went wrong inside.", Situation{}, "", false},
		{"#7 2.1 test failed: want Error 503, got connection reset", building, "", false},
	}
	untested := map[string]bool{}
	for _, e := range catalogue() {
		untested[e.ID] = true
	}
	for _, c := range cases {
		got, _ := Diagnose(c.text, c.situation)
		if got.ID != c.id || (got.Patience > 0) != c.transient {
			t.Errorf("%q is %q with patience %v, want %q", c.text, got.ID, got.Patience, c.id)
		}
		if c.id != "" && !c.transient && got.Fix == "" {
			t.Errorf("%s has no fix", c.id)
		}
		delete(untested, c.id)
	}
	if len(untested) > 0 {
		t.Errorf("no case for %v", untested)
	}
}

func TestFixesHoldTheUsersOwnValues(t *testing.T) {
	situation := Situation{Project: "acme", Terraform: "tofu"}
	for text, want := range map[string]string{
		apiOff:                    "gcloud services enable run.googleapis.com --project 42",
		"Billing must be enabled": "linkedaccount?project=acme",
		"Error acquiring the state lock\nLock Info:\n  ID:   17\n  Path: p\n  Who:  me@host": "tofu force-unlock 17",
	} {
		if got, _ := Diagnose(text, situation); !strings.Contains(got.Fix, want) {
			t.Errorf("the fix is %q, want %q in it", got.Fix, want)
		}
	}
}

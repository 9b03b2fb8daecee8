package starter

import (
	"cmp"
	"os"
)

// What the files are for, in words.
const (
	Cloud          = "Google Cloud"
	Target         = "Google Cloud Run"
	ModuleContents = "APIs, image repository, service account and Cloud Run service"
	UsualRegion    = "us-central1"
)

// StateURL is where an environment keeps its state.
func (s Spec) StateURL(environment string) string {
	return "gs://" + s.Bucket() + "/" + s.Prefix(environment)
}

// SuggestProject is the one that the environment names, or "".
func SuggestProject() string {
	return cmp.Or(os.Getenv("GOOGLE_PROJECT"), os.Getenv("GOOGLE_CLOUD_PROJECT"), os.Getenv("CLOUDSDK_CORE_PROJECT"))
}

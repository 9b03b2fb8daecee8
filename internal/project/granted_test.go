package project

import (
	"strings"
	"testing"
)

func TestWhichWorkloadAGrantIsOn(t *testing.T) {
	own := []Recorded{
		{Type: "google_cloud_run_v2_service", Values: []byte(`{"name":"web"}`)},
		{Type: "google_cloudfunctions2_function", Values: []byte(`{"name":"onUpload"}`)},
		{Type: "aws_lambda_function", Values: []byte(`{"function_name":"zip"}`)},
		{Type: "google_artifact_registry_repository", Values: []byte(`{"name":"api"}`)},
	}
	for creation, want := range map[string]string{
		`google_cloud_run_v2_service_iam_member {"name":"api"}`:                       "service api",
		`google_cloud_run_service_iam_policy {"service":"projects/p/services/api"}`:   "service api",
		`google_cloud_run_v2_job_iam_binding {"name":"nightly"}`:                      "job nightly",
		`aws_lambda_permission {"function_name":"arn:aws:lambda:r:1:function:app:v"}`: "function app",
		`aws_lambda_permission {"function_name":"zip"}`:                               " ",
		`google_cloud_run_v2_service_iam_member {"name":"web"}`:                       " ",
		`google_cloud_run_service_iam_member {"service":"onupload"}`:                  " ",
		`google_cloud_run_v2_service_iam_member {}`:                                   " ",
		`google_cloud_run_v2_service {"name":"api"}`:                                  " ",
		`google_storage_bucket_iam_member {"bucket":"api"}`:                           " ",
	} {
		resourceType, values, _ := strings.Cut(creation, " ")
		w := GrantedOn(Recorded{Type: resourceType, Values: []byte(values)}, own)
		if got := string(w.Kind) + " " + w.Name; got != want {
			t.Errorf("%s is on %q", creation, got)
		}
	}
}

func TestWhichSecretGetsANewVersion(t *testing.T) {
	own := []Recorded{{Type: "google_secret_manager_secret", Values: []byte(`{"secret_id":"own"}`)}}
	for values, want := range map[string]string{
		`{"secret":"projects/q/secrets/db"}`: "q/db", `{"secret":"db","project":"p"}`: "p/db", `{"secret":"projects/p/secrets/own"}`: "/", `{}`: "/",
	} {
		read := VersionOf(Recorded{Type: "google_secret_manager_secret_version", Values: []byte(values)}, own)
		if got := read.Project + "/" + read.Name; got != want {
			t.Errorf("%s is one of %q", values, got)
		}
	}
}

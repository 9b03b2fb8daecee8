package discover

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

func TestWhatStateRestsOnIsKept(t *testing.T) {
	stays := []terraform.Resource{
		recordedAs("aws_dynamodb_table.locks", `{"name":"locks"}`),
		recordedAs("aws_dynamodb_table.others_locks", `{"name":"other","hash_key":"LockID"}`),
		recordedAs("aws_kms_alias.state", `{"id":"alias/state"}`),
		recordedAs("aws_kms_key.backend", `{"id":"key-1"}`),
		recordedAs("aws_kms_key.for_another_root", `{"id":"key-2"}`),
		recordedAs("aws_kms_key.state", `{"id":"key-3"}`),
		recordedAs(`aws_s3_bucket.all["state"]`, `{"bucket":"state"}`),
		recordedAs("aws_s3_bucket_server_side_encryption_configuration.state", `{"bucket":"state"}`),
		recordedAs("google_kms_crypto_key_iam_member.agent", `{"id":"rings/r/keys/k/role","crypto_key_id":"rings/r/keys/k"}`),
		recordedAs("google_kms_key_ring.state", `{"id":"rings/r"}`),
		recordedAs("google_project.this", `{}`),
		recordedAs("google_project_iam_member.storage_agent", `{"role":"roles/cloudkms.cryptoKeyEncrypterDecrypter"}`),
		recordedAs("google_storage_bucket_iam_member.ci", `{"bucket":"b/gcs-state"}`),
		recordedAs("random_id.suffix", `{}`),
	}
	stays = append(stays, recordedAs(`aws_s3_bucket.all["sibling"]`, `{"bucket":"sibling"}`), recordedAs(`aws_s3_bucket_public_access_block.sibling`, `{"bucket":"sibling"}`))
	goes := []terraform.Resource{
		recordedAs("aws_dynamodb_table.orders", `{"name":"orders","hash_key":"id"}`),
		recordedAs("aws_iam_policy.reads_state", `{"name":"state"}`),
		recordedAs("aws_kms_key.data", `{"id":"key-4"}`),
		recordedAs("aws_s3_bucket.assets", `{"bucket":"assets"}`),
		recordedAs("aws_s3_bucket_object.note", `{"bucket":"state"}`),
		recordedAs("aws_s3_bucket_versioning.assets", `{"bucket":"assets"}`),
		recordedAs("google_kms_crypto_key.data", `{"id":"rings/r/keys/data"}`),
		recordedAs("google_project_iam_member.viewer", `{"role":"roles/viewer"}`),
	}
	stored := terraform.Snapshot{State: terraform.State{Resources: slices.Concat(goes, stays)}, Dependencies: map[string][]string{
		`aws_s3_bucket.all["state"]`: {"random_id.suffix"}, "aws_iam_policy.reads_state": {"aws_s3_bucket.all", "aws_kms_key.state"},
		"aws_s3_bucket_server_side_encryption_configuration.state": {"aws_s3_bucket.all", "aws_kms_key.state"}, "aws_kms_alias.state": {"aws_kms_key.state"},
	}}
	backends := []project.Backend{{Type: "local"}, {Type: "s3", Bucket: "state", LockTable: "locks", KMSKey: "arn:key/key-1"}, {Type: "gcs", Bucket: "gcs-state", KMSKey: "rings/r/keys/k"}}
	elsewhere := []terraform.Resource{
		recordedAs("aws_s3_bucket_server_side_encryption_configuration.far", `{"bucket":"state","key":"key-2"}`), recordedAs("aws_s3_bucket.far", `{"bucket":"far","key":"key-4"}`),
	}
	var want []string
	for _, r := range stays {
		want = append(want, r.Address)
	}
	slices.Sort(want)
	if got := StateRestsOn(stored, backends, elsewhere); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func recordedAs(address, values string) terraform.Resource {
	kind, _, _ := strings.Cut(address, ".")
	return terraform.Resource{Address: address, Type: kind, Values: []byte(values)}
}

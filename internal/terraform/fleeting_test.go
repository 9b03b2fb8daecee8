package terraform

import (
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

func TestWhichDataSourcesAreFleeting(t *testing.T) {
	for kind, want := range map[string]bool{
		"google_project": false, "aws_iam_policy_document": false, "aws_secretsmanager_secret": false, "terraform_remote_state": false,
		"google_artifact_registry_docker_image": true, "aws_ecr_repository": true, "docker_registry_image": true, "external": true, "http": true,
		"google_service_account_access_token": true, "google_client_config": true, "aws_eks_cluster_auth": true,
	} {
		inner := &tfjson.ConfigModule{Resources: []*tfjson.ConfigResource{{Mode: tfjson.DataResourceMode, Type: kind}}}
		root := &tfjson.ConfigModule{
			Resources:   []*tfjson.ConfigResource{{Mode: tfjson.ManagedResourceMode, Type: "aws_ecr_repository"}},
			ModuleCalls: map[string]*tfjson.ModuleCall{"app": {Module: inner}},
		}
		if got := readsFleetingData(root); got != want {
			t.Errorf("%s: %v", kind, got)
		}
	}
}

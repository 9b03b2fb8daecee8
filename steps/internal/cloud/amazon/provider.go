// Package amazon is AWS: signing in, S3, ECR, ECS, Lambda and App Runner, and their checks.
package amazon

import (
	"cmp"
	"os"
	"sync"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

// New returns the cloud for one run.
func New() cloud.Provider { return &provider{} }

// provider shares a login among the roots that have the same, so that a credential process or SSO is asked once.
type provider struct {
	mu      sync.Mutex
	known   []login
	expired string // the last profile whose SSO session was not there
}

func (*provider) Terms() cloud.Terms {
	return cloud.Terms{
		Name: "AWS", ProviderName: "AWS", Home: "account", Backend: "s3",
		Reference: "ACCOUNT.dkr.ecr.REGION.amazonaws.com/REPOSITORY:TAG",
		Workload:  "workload", Where: " on AWS", AnyWorkload: "ECS service, App Runner service or function from an image",
		Registry: "ECR", Tables: "DynamoDB",
		SettingHelp: "Such as eu-west-1.",
		Redeploy:    "Start it afresh, with the same settings?",
		NoRepository: runner.Failure{
			ID: "ecr-repo-missing", Fix: "Make the image's account, region and name match an aws_ecr_repository, or create that repository first.",
		},
		ShownLate: runner.Failure{
			ID: "missing-provider", Fix: `Add this line to the root, then run again: provider "aws" {}`,
			Summary: "The modules that init has downloaded deploy to AWS, and the root has no aws provider block to say as whom.",
		},
		AlreadyExists: "aws-already-exists", WrongHome: "aws-wrong-account",
		MayEmptyRepository: "ecr:ListImages and ecr:BatchDeleteImage", MayListServices: "ecs:ListServices",
		MayReadBucketKey: "s3:GetEncryptionConfiguration",
		HasAccounts:      true, HasClusters: true, StartsAfterApply: true,
	}
}

// TerraformEnv has the region, since the s3 backend takes none from a profile.
func (*provider) TerraformEnv(root cloud.Root) map[string]string {
	switch {
	case root.Region != "":
		return map[string]string{project.RegionVariable: root.Region}
	case root.Backend.Type == "s3" && root.Backend.AWS.Region == "" && root.Provider.Region != "":
		return map[string]string{project.RegionVariable: root.Provider.Region}
	}
	return nil
}

func (*provider) Situate(root cloud.Root, situation *diagnose.Situation) {
	situation.AWS, situation.Account, situation.Profile = true, root.Provider.Project, profileOf(root)
}

func profileOf(root cloud.Root) string {
	return cmp.Or(root.Provider.AWS.Profile, os.Getenv("AWS_PROFILE"))
}

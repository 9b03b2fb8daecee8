// Package amazon is AWS: signing in, S3, ECR, ECS, Lambda and App Runner, and their checks.
package amazon

import (
	"cmp"
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"sync"

	"github.com/tfhatch/tfhatch/internal/aws"
	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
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

func (p *provider) SignIn(ctx context.Context, t *runner.Task, root cloud.Root, backend project.Backend) (cloud.Account, error) {
	block, a := root.Provider.AWS, &account{root: root}
	if root.Provider.Place.File == "" && !root.Module.DeclaresIn(project.AWS) && !root.Module.HasUnreadParts() {
		block = backend.AWS // only its state is in AWS
	}
	var err error
	if a.provider, err = p.signInAs(ctx, t, root, block, cmp.Or(root.Provider.Region, block.Region)); err != nil {
		return nil, err
	}
	if a.region = a.provider.Region; backend.Type == "s3" {
		a.backend, err = p.signInAs(ctx, t, root, backend.AWS, cmp.Or(backend.AWS.Region, a.region))
	}
	return a, err
}

func (p *provider) FindHome(ctx context.Context, t *runner.Task, root cloud.Root) (cloud.Home, error) {
	a, err := p.SignIn(ctx, t, root, project.Backend{AWS: root.Backend.AWS})
	if err != nil {
		return cloud.Home{}, err
	}
	return a.Home(), nil
}

func (p *provider) FindCaller(ctx context.Context, t *runner.Task, root cloud.Root) (string, error) {
	caller, err := p.signInAs(ctx, t, root, project.AWSLogin{}, "")
	if err != nil {
		return "", err
	}
	return caller.ID, nil
}

func (p *provider) Relogin(root cloud.Root, failureID string) *cloud.Login {
	p.mu.Lock()
	defer p.mu.Unlock()
	profile := cmp.Or(p.expired, profileOf(root))
	if failureID != "aws-sso-expired" || profile == "" {
		return nil
	}
	return &cloud.Login{Command: ssoLogin(profile), Expired: "Your SSO session has expired."}
}

type login struct {
	config  aws.Config
	account *aws.Account
}

func (p *provider) shared(ctx context.Context, t *runner.Task, config aws.Config) (*aws.Account, error) {
	if len(config.Login.ConfigFiles)+len(config.Login.KeyFiles) == 0 && config.Login.WebIdentity.TokenFile+config.Login.CABundle == "" {
		config.Dir = "" // it has no paths
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.known, func(known login) bool { return reflect.DeepEqual(known.config, config) }); i >= 0 {
		return p.known[i].account, nil
	}
	hiding := config
	hiding.Hide = t.Hide
	account, err := aws.SignIn(ctx, hiding)
	if err == nil {
		p.known = append(p.known, login{config, account})
	} else if sso, ok := errors.AsType[*aws.SSOError](err); ok {
		p.expired = sso.Profile
	}
	return account, err
}

func (p *provider) signInAs(ctx context.Context, t *runner.Task, root cloud.Root, login project.AWSLogin, region string) (*aws.Account, error) {
	config := aws.Config{Dir: root.Dir, Login: aws.Login{
		Region: region, Profile: login.Profile, AccessKey: login.AccessKey, SecretKey: login.SecretKey, Token: login.Token,
		ConfigFiles: login.ConfigFiles, KeyFiles: login.KeyFiles, WebIdentity: aws.WebIdentity(login.WebIdentity), Endpoints: login.Endpoints,
		PathStyle: login.PathStyle, SkipAccount: login.SkipAccount, NoMetadata: login.NoMetadata, CABundle: login.CABundle,
	}}
	for _, role := range login.Roles {
		config.Login.Roles = append(config.Login.Roles, aws.Role(role))
	}
	config.Outer = aws.Role(root.Unit().Role)
	account, err := p.shared(ctx, t, config)
	if err != nil {
		return nil, explainLogin(err)
	}
	return account, nil
}

func explainLogin(err error) error {
	if sso, ok := errors.AsType[*aws.SSOError](err); ok {
		return &runner.Failure{
			ID: "aws-sso-expired", Summary: "The SSO session of the profile " + sso.Profile + " has expired, or was never started.", Detail: err.Error(),
			Fix: "Sign in with: " + prose.Command(ssoLogin(sso.Profile)...), NeedsInput: true,
		}
	}
	if profile, ok := errors.AsType[*aws.ProfileError](err); ok {
		return &runner.Failure{
			ID: "aws-bad-credentials", Summary: "The profile " + profile.Profile + " cannot be used.", Detail: err.Error(), NeedsInput: true,
			Fix: "List the profiles with: aws configure list-profiles\nTerraform cannot ask for an MFA code. For such a profile, remove it from the files and run:\n" +
				`eval "$(` + prose.Command("aws", "configure", "export-credentials", "--format", "env", "--profile", profile.Profile) + `)"`,
		}
	}
	if errors.Is(err, aws.ErrNoCredentials) {
		return &runner.Failure{
			ID: "aws-no-credentials", Summary: "No AWS credentials were found.", NeedsInput: true,
			Fix: "Choose a profile with AWS_PROFILE, or make one with: aws configure sso\nOr set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
		}
	}
	return err
}

func ssoLogin(profile string) []string { return []string{"aws", "sso", "login", "--profile", profile} }

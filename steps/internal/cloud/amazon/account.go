package amazon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tfhatch/tfhatch/internal/aws"
	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

// account is AWS, reached as the provider and the backend reach it.
type account struct {
	root     cloud.Root
	provider *aws.Account
	backend  *aws.Account // nil unless the backend is s3
	region   string       // the provider's

	cloud.OCI
	cloud.Cache
	statuses cloud.Answers[aws.Name, aws.Status]
}

func (a *account) Identify(_ context.Context, _ *runner.Task, r preflight.Reporter) ([]runner.Fact, error) {
	who := func(account *aws.Account) string {
		return cmp.Or(account.ARN, "an identity that AWS was not asked to name")
	}
	facts := []runner.Fact{{Label: "Acting as", Value: who(a.provider), Source: a.provider.Source}}
	r.Pass(who(a.provider) + ", " + a.provider.Source)
	if a.backend != nil && a.backend.ID != a.provider.ID {
		facts = append(facts, runner.Fact{Label: "State as", Value: who(a.backend), Source: a.backend.Source})
		r.Pass("the state as " + who(a.backend) + ", " + a.backend.Source)
	}
	return facts, nil
}

func (a *account) Home() cloud.Home { return cloud.Home{Account: a.provider.ID, Region: a.region} }

func (a *account) ToolEnv(ctx context.Context) (map[string]string, error) {
	block := a.root.Provider.AWS
	if block.Profile+block.AccessKey+block.WebIdentity.ARN+a.root.Unit().Role.ARN == "" &&
		len(block.Roles)+len(block.ConfigFiles)+len(block.KeyFiles) == 0 {
		// It finds the same credentials by itself, and can renew them.
		return map[string]string{project.RegionVariable: a.region}, nil
	}
	return a.provider.Env(ctx)
}

func (a *account) ImportEnv(ctx context.Context) (map[string]string, error) {
	return a.provider.Env(ctx)
}

func (a *account) Situate(_ context.Context, situation *diagnose.Situation) {
	situation.Renewable = a.provider.Renewable()
}

func (a *account) Now() time.Time { return a.provider.Now() }

func (a *account) Renew() {
	a.provider.Renew()
	if a.backend != nil {
		a.backend.Renew()
	}
}

func (*account) CanFind(resourceType string) bool  { return aws.CanFind(resourceType) }
func (*account) IsParent(resourceType string) bool { return aws.IsParent(resourceType) }

func (a *account) Candidates(ctx context.Context, resourceType string, planned json.RawMessage) (list []cloud.Candidate, _ error) {
	found, err := a.provider.Candidates(ctx, resourceType, planned)
	for _, candidate := range found {
		list = append(list, cloud.Candidate(candidate))
	}
	return list, err
}

func (a *account) Locate(ctx context.Context, image project.Image) (string, bool, error) {
	absent, err := a.LacksRepository(ctx, image.Repository)
	return image.Ref, !absent && err == nil, err
}

func (a *account) LacksRepository(ctx context.Context, repository project.Repository) (bool, error) {
	if !repository.ECR {
		return false, errors.New("its repository is not known")
	}
	exists, err := a.provider.RepositoryExists(ctx, repository.Project, repository.Location, repository.ID)
	return !exists && err == nil, err
}

func (a *account) Login(ctx context.Context, repository project.Repository) (registry.Login, error) {
	user, password, err := a.provider.RegistryLogin(ctx, cmp.Or(repository.Location, a.region))
	return registry.Login{User: user, Password: password}, err
}

func (a *account) ImageDigests(ctx context.Context, r project.Repository) ([]string, error) {
	return a.provider.ImageDigests(ctx, r.Project, r.Location, r.ID)
}

func (a *account) DeleteImages(ctx context.Context, r project.Repository, digests []string) error {
	return a.provider.DeleteImages(ctx, r.Project, r.Location, r.ID, digests)
}

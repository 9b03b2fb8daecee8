package amazon

import (
	"cmp"
	"context"
	"errors"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
)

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
